"""The child process that turns a sentence-transformers model into ONNX: `export MODEL FOLDER`."""

import hashlib
import logging
import os
import shutil
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from intentd_server.arrays import Floats
from intentd_server.encoders.cache import ERROR_FILE, MODEL_FILE, TOKENIZER_FILE, Manifest
from intentd_server.encoders.onnx_encoder import OnnxModel
from intentd_server.encoders.probes import PROBES
from intentd_server.encoders.vocabulary import for_folded_text
from intentd_server.errors import SetupError

# The least mean cosine to torch. The built-in models reach 0.983 or more in int8; a model that
# quantises badly is near 0.9.
INT8_PARITY = 0.98
FP32_PARITY = 0.999


class _Embedder(torch.nn.Module):
    """For one unpadded text: the model's own embedding, and the mean of its inner layers."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model
        transformer: Any = model[0].auto_model
        transformer.config.output_hidden_states = True

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        inner = torch.cat(output["all_layer_embeddings"][:-1], dim=1)
        return output["sentence_embedding"], inner.mean(dim=1)


class _RowScaledLinear(torch.nn.Module):
    """The same linear map, with each token scaled into [-1, 1] around the multiplication.

    A few tokens have huge activations inside the feed-forward block, and one int8 scale for the
    sentence would round the others away. On all-mpnet-base-v2 this lifts parity from 0.90 to 0.98.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        scale = tokens.abs().amax(-1, keepdim=True).clamp_min(1e-6)
        return (tokens / scale) @ self.linear.weight.T * scale + self.linear.bias


class _HalfEmbedding(torch.nn.Module):
    """A vocabulary table at half the size: it is most of a multilingual model."""

    def __init__(self, table: torch.nn.Embedding) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(table.weight.half(), requires_grad=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding(ids, self.weight).float()


def export(name: str, folder: Path) -> Manifest:
    """Write the graph, tokenizer and manifest: int8 if that agrees with torch, else fp32."""
    _report(f"[1/4] Downloading or reading {name}")
    model = _load(name)
    prompt = model.prompts.get(model.default_prompt_name or "") or ""
    expected = np.asarray(model.encode(list(PROBES), normalize_embeddings=True))
    weights_digest = _weights_digest(model)

    _report("[2/4] Exporting to ONNX")
    fp32 = folder / "fp32.onnx"
    tokenizer = _write_tokenizer(model, folder)
    _write_graph(model, tokenizer.encode(PROBES[2]).ids, fp32)

    _report("[3/4] Quantising to int8")
    quantize_dynamic(
        fp32,
        folder / MODEL_FILE,
        op_types_to_quantize=["MatMul"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # Full-range weights overflow on AVX2 without VNNI.
    )

    _report("[4/4] Checking against the torch model")
    precision, parity = "int8", _parity(folder, prompt, expected)
    if not parity >= INT8_PARITY:
        _report(f"int8 reached a cosine of only {parity:.3f}, so this model runs in fp32")
        shutil.copyfile(fp32, folder / MODEL_FILE)
        precision, parity = "fp32", _parity(folder, prompt, expected)
        if not parity >= FP32_PARITY:
            raise SetupError(
                f"The ONNX export of {name} does not match the model (cosine {parity:.3f}). "
                "Choose another model."
            )
    fp32.unlink()
    for_folded_text(tokenizer).save(str(folder / TOKENIZER_FILE), pretty=False)

    files = hashlib.sha256()
    for file in (MODEL_FILE, TOKENIZER_FILE):
        files.update((folder / file).read_bytes())
    manifest = Manifest(
        weights_digest, files.hexdigest(), expected.shape[1], precision, round(parity, 4), prompt
    )
    manifest.write(folder)
    _report(f"Ready: {precision}, cosine {parity:.3f} to the torch model")
    return manifest


def _load(name: str) -> SentenceTransformer:
    try:
        model = SentenceTransformer(
            name,
            device="cpu",
            model_kwargs={"attn_implementation": "eager", "dtype": torch.float32},
        )
    except Exception as error:  # The hub client and its HTTP library share no base error.
        raise SetupError(
            f"Cannot load the model {name} ({type(error).__name__}: {str(error)[:200]}). "
            "Check its name, and that huggingface.co can be reached (HF_ENDPOINT names a mirror). "
            "Without a network, run `intentd prepare` on a connected machine and copy its "
            "--cache-dir here, or name a model folder with --add-encoder ALIAS=FOLDER."
        ) from error
    if not hasattr(model[0], "auto_model"):
        raise SetupError(f"{name} is not a transformer model, so it cannot be exported to ONNX.")
    return model.eval()


def _weights_digest(model: SentenceTransformer) -> str:
    # Sorted by content, since library versions rename and reorder the same tensors.
    parts = [hashlib.sha256(p.detach().numpy().tobytes()).digest() for p in model.parameters()]
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:16]


def _write_tokenizer(model: SentenceTransformer, folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    # The file's own padding and length limit are not the ones that sentence-transformers uses.
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length or 512)
    tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    return tokenizer


def _write_graph(model: SentenceTransformer, sample_ids: list[int], path: Path) -> None:
    for parent in list(model[0].modules()):
        for name, child in list(parent.named_children()):
            if type(child) is torch.nn.Linear:
                if child.in_features > child.out_features and child.bias is not None:
                    setattr(parent, name, _RowScaledLinear(child))
            elif type(child) is torch.nn.Embedding and name == "word_embeddings":
                setattr(parent, name, _HalfEmbedding(child))
    torch.onnx.export(
        _Embedder(model).eval(),
        (torch.tensor([sample_ids]),),
        path,
        input_names=["ids"],
        output_names=["meaning", "wording"],
        dynamic_axes={"ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,  # Tracing takes seconds, and ONNX Runtime fuses its graphs well.
    )


def _parity(folder: Path, prompt: str, expected: Floats) -> float:
    model = OnnxModel(folder, prompt)
    actual = np.stack([model.run(text).vector[: expected.shape[1]] for text in PROBES])
    return float((actual * expected).sum(axis=1).mean())


def _report(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


def main(name: str, folder: Path) -> None:
    # Tracer and quantiser advice is for us, not for the operator; the parity check is the judge.
    warnings.simplefilter("ignore")
    logging.getLogger().setLevel(logging.ERROR)
    try:
        export(name, folder)
    except SetupError as error:
        (folder / ERROR_FILE).write_text(str(error), encoding="utf-8")
        sys.exit(1)
    for file in folder.iterdir():  # A power cut must not leave a cache of empty files.
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
