"""The folder of exported encoders, filled by a child process so that torch stays out of ours."""

import asyncio
import hashlib
import json
import logging
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from intentd_server.child import child_process
from intentd_server.domain.errors import SetupError
from intentd_server.encoders import sealed
from intentd_server.encoders.adapter import adapter_digest, adapter_files

logger = logging.getLogger(__name__)

# Raise it when `export.py` would write other files for the same model.
EXPORT_VERSION = 5
MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
ERROR_FILE = "error.txt"
_MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    """What an export found out about its model."""

    weights_digest: str
    """Of the torch weights. MetaWeights spaces belong to these, whatever the precision."""
    files_digest: str
    """Of the ONNX graph and the tokenizer as they are served."""
    dimension: int
    precision: str
    parity: float
    """Mean cosine between the exported model's embeddings and the torch model's."""
    prompt: str
    adapter_digest: str = ""
    """Empty if the model runs as it came."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _MANIFEST_FILE).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / _MANIFEST_FILE).write_text(json.dumps(asdict(self), indent=2))


async def exported(
    model: str, cache: Path, precision: str = "int8", own_weights: Path | None = None
) -> Path:
    """Give the folder that holds `model` as ONNX, downloading and exporting it on first use.

    It has the adapter that ships for it, or that of `own_weights`, a file from meta-train.
    """
    adapters = adapter_files(own_weights)
    folder = cache / "encoders" / _folder_name(model, precision, adapters)
    if await asyncio.to_thread(sealed.is_intact, folder):
        return folder
    if damaged := folder.exists():
        logger.warning("The files in %s are damaged. Exporting %s again.", folder, model)
    else:
        logger.info("Preparing %s. This happens once; later starts need no network.", model)
    try:
        with ExitStack() as drafting:
            draft = drafting.enter_context(sealed.writing(folder))
            await _run_export(model, draft, precision, adapters)
            await asyncio.to_thread(drafting.pop_all().close)
    except OSError as error:
        if not await asyncio.to_thread(sealed.is_intact, folder):  # Or another process won.
            raise SetupError(
                f"The files in {folder} are damaged. "
                * damaged
                + f"Cannot write to the encoder cache ({error.strerror}). "
                "Give --cache-dir a writable folder with 2 GB free."
            ) from error
    return folder


async def _run_export(model: str, draft: Path, precision: str, adapters: Sequence[Path]) -> None:
    command = "intentd_server.encoders.export", model, str(draft), precision, *map(str, adapters)
    async with child_process(*command, stdin=subprocess.DEVNULL) as child:
        status = await asyncio.to_thread(child.wait)
    if (draft / ERROR_FILE).exists():
        raise SetupError((draft / ERROR_FILE).read_text(encoding="utf-8"))
    if status:
        raise SetupError(
            f"Exporting {model} to ONNX ended with status {status}; the server's log has the "
            "cause. An export needs about 3 GB of memory."
        )


def _folder_name(model: str, precision: str, adapters: Sequence[Path]) -> str:
    identity = [str(EXPORT_VERSION), model, precision, *map(adapter_digest, adapters)]
    if (source := Path(model)).is_dir():
        # A model that is retrained in place must be exported again.
        files = sorted(path for path in source.rglob("*") if path.is_file())
        identity += [f"{path.resolve()} {path.stat().st_mtime_ns}" for path in files]
    digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()
    return f"{source.name}-{digest[:12]}"
