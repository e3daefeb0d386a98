"""The safetensors file that meta-training writes for one encoder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from intentd_server.domain.errors import SetupError

SHIPPED = Path(__file__).parent / "weights"
# Format 1 has no adapter, and none of the tensors and gate features that need a stance head.
FORMAT = "2"
_READABLE = ("1", FORMAT)
_REMEDY = "Make the file with this release's `intentd meta-train`."


def about(path: Path) -> dict[str, str]:
    with _opened(path) as file:
        return dict(file.metadata())


def for_model(weights_digest: str, files: Iterable[Path]) -> Path | None:
    """The first of the files that was trained for the model with these weights."""
    return next((f for f in files if about(f).get("weights_digest") == weights_digest), None)


def read_tensors(path: Path, prefix: str) -> dict[str, NDArray[Any]]:
    """The tensors whose names start with `prefix`, by the rest of their names."""
    with _opened(path) as file:
        names = (name for name in file.offset_keys() if name.startswith(prefix))
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}


def write(path: Path, tensors: Mapping[str, NDArray[Any]], metadata: Mapping[str, str]) -> None:
    draft = path.with_name(f"{path.name}.partial")
    in_order = {name: tensor.copy(order="C") for name, tensor in tensors.items()}
    draft.write_bytes(save(in_order, {"format": FORMAT, **metadata}))
    draft.replace(path)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "numpy") as file:
            if (file.metadata() or {}).get("format") not in _READABLE:
                raise SetupError(f"{path} does not hold spaces in format {FORMAT}. {_REMEDY}")
            yield file
    except (OSError, SafetensorError) as error:
        raise SetupError(f"Cannot read {path} ({error}). {_REMEDY}") from error
