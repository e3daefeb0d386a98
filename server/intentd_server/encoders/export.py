"""The child process that turns a sentence-transformers model into ONNX.

`export MODEL FOLDER PRECISION`
"""

import hashlib
import logging
import os
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from intentd_server.arrays import Floats
from intentd_server.encoders import torch_model
from intentd_server.encoders.cache import ERROR_FILE, MODEL_FILE, TOKENIZER_FILE, Manifest
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.graph import write_graph
from intentd_server.encoders.onnx_runner import OnnxRunner
from intentd_server.encoders.probes import PROBES
from intentd_server.encoders.vocabulary import for_folded_text
from intentd_server.errors import SetupError

# The least mean cosine to torch. The built-in models reach 0.983 or more in int8; a model that
# quantises badly is near 0.9.
INT8_PARITY = 0.98
FP32_PARITY = 0.999
_WEIGHTS_FILE = "model.weights"


def export(name: str, folder: Path, precision: str = "int8") -> Manifest:
    """Write the graph, tokenizer and manifest. If int8 disagrees with torch, it is fp32."""
    _report(f"[1/4] Downloading or reading {name}")
    model = torch_model.load(name)
    expected = np.asarray(model.encode(list(PROBES), normalize_embeddings=True))
    digest, prompt = torch_model.weights_digest(model), torch_model.prompt_of(model)
    manifest = Manifest(digest, "", expected.shape[1], precision, 0, prompt)

    _report("[2/4] Exporting to ONNX")
    graphs = {kind: folder / f"{kind}.onnx" for kind in ("int8", "fp32")}
    tokenizer = torch_model.tokenizer_of(model)
    write_graph(model, tokenizer.encode(PROBES[2]).ids, graphs["fp32"])

    if precision == "int8":
        _report("[3/4] Quantising to int8")
        quantize_dynamic(
            graphs["fp32"],
            graphs["int8"],
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # Full-range weights overflow on AVX2 without VNNI.
        )

    _report("[4/4] Checking against the torch model")
    parity = _install(graphs[precision], manifest, tokenizer, expected)
    if precision == "int8" and not parity >= INT8_PARITY:
        _report(f"int8 reached a cosine of only {parity:.3f}, so this model runs in fp32")
        precision, parity = "fp32", _install(graphs["fp32"], manifest, tokenizer, expected)
    if precision == "fp32" and not parity >= FP32_PARITY:
        raise SetupError(
            f"The ONNX export of {name} does not match the model (cosine {parity:.3f}). "
            "Choose another model."
        )
    for graph in graphs.values():
        graph.unlink(missing_ok=True)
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


def main(name: str, folder: Path, precision: str) -> None:
    # Tracer and quantiser advice is for us, not for the operator; the parity check is the judge.
    warnings.simplefilter("ignore")
    logging.getLogger().setLevel(logging.ERROR)
    try:
        export(name, folder, precision)
    except SetupError as error:
        (folder / ERROR_FILE).write_text(str(error), encoding="utf-8")
        sys.exit(1)
    for file in folder.iterdir():  # A power cut must not leave a cache of empty files.
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
