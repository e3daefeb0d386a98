"""A sentence-transformers model in torch: loading it, and what we read from it."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from intentd_server.domain.errors import SetupError
from intentd_server.encoders.adapter import Adapter
from intentd_server.encoders.head import Head


def load(name: str) -> SentenceTransformer:
    try:
        model = SentenceTransformer(
            name,
            device="cpu",
            # Else the library looks a folder's path up on the hub, for a model card.
            local_files_only=Path(name).is_dir(),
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
        raise SetupError(f"{name} is not a transformer model, so it cannot be served.")
    transformer: Any = model[0].auto_model
    transformer.config.output_hidden_states = True
    return model.eval()


def weights_digest(model: SentenceTransformer) -> str:
    # Sorted by content, since library versions rename and reorder the same tensors.
    parts = [hashlib.sha256(p.detach().numpy().tobytes()).digest() for p in model.parameters()]
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:16]


def prompt_of(model: SentenceTransformer) -> str:
    return model.prompts.get(model.default_prompt_name or "") or ""


def tokenizer_of(model: SentenceTransformer) -> Tokenizer:
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    # The file's own padding and length limit are not the ones that sentence-transformers uses.
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length or 512)
    return tokenizer


def tunable(model: SentenceTransformer) -> list[torch.Tensor]:
    """The matrices that an adapter may change."""
    return [part.weight for part in model[0].modules() if type(part) is torch.nn.Linear]


def adapt(model: SentenceTransformer, adapter: Adapter) -> Head | None:
    """Change the model's layers in place, and give the adapter's head."""
    for matrix in tunable(model) if adapter.deltas else ():
        matrix.data = torch.from_numpy(adapter.changed(matrix.detach().numpy()))
    return head_of(adapter)


def head_of(adapter: Adapter) -> Head | None:
    tensors = {name: torch.tensor(tensor) for name, tensor in adapter.head.items()}
    return Head.of(tensors) if tensors else None


def hidden_states(
    model: SentenceTransformer, ids: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, list[torch.Tensor]]:
    """Give the sentence embeddings (N, D), and the token vectors (N, T, H) of L + 1 layers."""
    mask = torch.ones_like(ids) if mask is None else mask
    output = model({"input_ids": ids, "attention_mask": mask})
    return output["sentence_embedding"], list(output["all_layer_embeddings"])


def inner(layers: list[torch.Tensor]) -> torch.Tensor:
    """The sum of all layers but the last, (N, T, H). Its tokens add up to the wording."""
    return sum(layers[1:-1], layers[0])


def views(
    meaning: torch.Tensor, wording: torch.Tensor, purpose: torch.Tensor | None
) -> torch.Tensor:
    """Join the parts of `Embedding.vector`, in half precision."""
    return torch.cat([meaning, wording, *([] if purpose is None else [purpose])], dim=1).half()
