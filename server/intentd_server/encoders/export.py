"""The child process that turns a sentence-transformers model into ONNX.

`export MODEL FOLDER PRECISION [FILE...]`, where one of the files may hold the model's adapter.
"""

import hashlib
import logging
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from tokenizers import Tokenizer

from intentd_server.arrays import Floats
from intentd_server.domain.errors import SetupError
from intentd_server.encoders import torch_model
from intentd_server.encoders.adapter import Adapter
from intentd_server.encoders.cache import ERROR_FILE, MODEL_FILE, TOKENIZER_FILE, Manifest
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.graph import Graph, Scheme
from intentd_server.encoders.onnx_runner import OnnxRunner
from intentd_server.encoders.probes import CALIBRATION, PROBES
from intentd_server.encoders.vocabulary import for_folded_text

# Quickest first, each with the least mean cosine to torch at which it is used. A model that
# quantises badly is near 0.9.
PARITY: dict[Scheme, float] = {"fixed": 0.985, "by token": 0.98, "fp32": 0.999}
_WEIGHTS_FILE = "model.weights"


def export(
    name: str, folder: Path, precision: str = "int8", adapters: Sequence[Path] = ()
) -> Manifest:
    """Write the graph, tokenizer and manifest. If int8 disagrees with torch, it is fp32."""
    _report(f"[1/3] Downloading or reading {name}")
    model = torch_model.load(name)
    digest, prompt = torch_model.weights_digest(model), torch_model.prompt_of(model)
    adapter = Adapter.for_model(digest, adapters)
    head = torch_model.adapt(model, adapter)
    expected = np.asarray(model.encode(list(PROBES), normalize_embeddings=True))
    manifest = Manifest(digest, "", expected.shape[1], precision, 0, prompt, adapter.digest)

    _report("[2/3] Exporting to ONNX, and checking against the torch model")
    tokenizer = torch_model.tokenizer_of(model)
    graph = Graph(model, head, [tokenizer.encode(prompt + text).ids for text in CALIBRATION])
    draft = folder / "draft.onnx"
    for scheme in (scheme for scheme in PARITY if precision in ("int8", scheme)):
        graph.write(draft, scheme)
        if (parity := _install(draft, manifest, tokenizer, expected)) >= PARITY[scheme]:
            break
        _report(f"With {scheme} scales it reached a cosine of only {parity:.3f}")
    else:
        raise SetupError(f"The ONNX export of {name} does not match it. Choose another model.")
    precision = "fp32" if scheme == "fp32" else "int8"

    _report("[3/3] Saving")
    draft.unlink()
    for_folded_text(tokenizer).save(str(folder / TOKENIZER_FILE), pretty=False)

    files = hashlib.sha256()
    for file in (MODEL_FILE, _WEIGHTS_FILE, TOKENIZER_FILE):
        files.update((folder / file).read_bytes())
    manifest = replace(
        manifest, files_digest=files.hexdigest(), precision=precision, parity=round(parity, 4)
    )
    manifest.write(folder)
    _report(f"Ready: {precision}, cosine {parity:.3f} to the torch model")
    return manifest


def _install(graph: Path, manifest: Manifest, tokenizer: Tokenizer, expected: Floats) -> float:
    """Make `graph` its folder's model, and give its mean cosine to the `expected` embeddings."""
    folder = graph.parent
    (folder / _WEIGHTS_FILE).write_bytes(b"")  # onnx appends, and would make it private.
    # In a file of their own the weights are mapped, so only the words in use take memory.
    model = onnx.load(graph)
    onnx.save(model, folder / MODEL_FILE, save_as_external_data=True, location=_WEIGHTS_FILE)
    embeddings = Encoder(manifest, tokenizer, OnnxRunner(folder)).embed_verbatim(PROBES)
    actual = np.stack([embedding.vector[: manifest.dimension] for embedding in embeddings])
    return float((actual * expected).sum(axis=1).mean())


def _report(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


def main(name: str, folder: Path, precision: str, adapters: Sequence[Path]) -> None:
    # Tracer and quantiser advice is for us, not for the operator; the parity check is the judge.
    warnings.simplefilter("ignore")
    logging.getLogger().setLevel(logging.ERROR)
    try:
        export(name, folder, precision, adapters)
    except SetupError as error:
        (folder / ERROR_FILE).write_text(str(error), encoding="utf-8")
        sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3], [Path(file) for file in sys.argv[4:]])
