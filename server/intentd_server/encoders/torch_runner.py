"""A model on a torch device, through sentence-transformers. Only `--device` imports this."""

import hashlib
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from intentd_server.domain.errors import SetupError
from intentd_server.encoders import torch_model
from intentd_server.encoders.adapter import Adapter, adapter_files
from intentd_server.encoders.cache import Manifest
from intentd_server.encoders.encoder import Encoder, Output, in_batches
from intentd_server.encoders.head import Head, tapped
from intentd_server.encoders.vocabulary import for_folded_text

_SHORTEST_ROW = 32
# A GPU takes hardly longer for a full batch than for one text. A CPU does.
_GPU_BATCH_TOKENS, _CPU_BATCH_TOKENS = 2_048, 128


class TorchRunner:
    """Batches have a few fixed shapes, and a text's own length chooses among them.

    torch picks its kernels by shape. With fixed ones, a text gets the same digits in any company.
    """

    def __init__(self, model: SentenceTransformer, head: Head | None, device: torch.device) -> None:
        self._model = model.to(device)
        self._head = head and head.to(device)
        self._device = device
        self._padding: int = model.tokenizer.pad_token_id or 0
        self._longest: int = model.max_seq_length or 512
        self._tokens = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
        self.batch_size = self._tokens // _SHORTEST_ROW
        self._lock = threading.Lock()  # Two threads that launch kernels only slow each other.

    def run(self, texts: Sequence[Sequence[int]], *, layers: bool, threads: int) -> list[Output]:
        return in_batches(texts, self._width, self._tokens, partial(self._batch, layers))

    def _width(self, ids: Sequence[int]) -> int:
        return min(max(_SHORTEST_ROW, 1 << (len(ids) - 1).bit_length()), self._longest)

    def _batch(self, with_layers: bool, texts: list[Sequence[int]], width: int) -> list[Output]:
        rows = max(1, self._tokens // width)
        filled = texts + [[self._padding]] * (rows - len(texts))
        padded = [[*ids, *[self._padding] * (width - len(ids))] for ids in filled]
        with self._lock, torch.inference_mode():
            lengths = torch.tensor([[len(ids)] for ids in filled], device=self._device)
            mask = (torch.arange(width, device=self._device) < lengths).long()
            ids = torch.tensor(padded, device=self._device)
            meaning, each = torch_model.hidden_states(self._model, ids, mask)
            purpose = self._head(tapped(each), mask) if self._head else None
            wording = (torch_model.inner(each) * mask[..., None]).sum(dim=1)
            meaning, wording = map(torch.nn.functional.normalize, (meaning, wording))
            vectors = torch_model.views(meaning, wording, purpose).cpu().numpy()
            states = torch.stack(each, dim=1)[: len(texts)].cpu().numpy() if with_layers else None
        return [
            (vectors[row], None if states is None else states[row, :, : len(ids)])
            for row, ids in enumerate(texts)
        ]


def open_on_device(
    name: str, device: str, remember: int = 0, own_weights: Path | None = None
) -> Encoder:
    try:
        place = torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        raise SetupError(
            f"--device {device} cannot be used ({error}). Install a build of torch for it, or "
            "leave the option out."
        ) from error
    model = torch_model.load(name)
    digest = torch_model.weights_digest(model)
    adapter = Adapter.for_model(digest, adapter_files(own_weights))
    head = torch_model.adapt(model, adapter)
    tokenizer = for_folded_text(torch_model.tokenizer_of(model))
    dimension = len(model.encode("hello"))
    identity = f"torch {digest}{adapter.digest} {tokenizer.to_str()}"
    files, prompt = hashlib.sha256(identity.encode()).hexdigest(), torch_model.prompt_of(model)
    manifest = Manifest(digest, files, dimension, "fp32", 1.0, prompt, adapter.digest)
    return Encoder(manifest, tokenizer, TorchRunner(model, head, place), remember)
