"""Training an encoder's adapter: tuning its layers, then a stance head on the result."""

import asyncio
import hashlib
import json
import logging
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from intentd_server import weights_file
from intentd_server.arrays import Floats
from intentd_server.encoders import torch_model
from intentd_server.encoders.adapter import Adapter, adapter_files, packed_delta
from intentd_server.encoders.cache import exported
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.training.embedding_cache import EmbeddingCache
from intentd_server.training.head_training import purposes, report, train_head
from intentd_server.training.reply_sentences import ANY_LANGUAGE
from intentd_server.training.sentences import Sentence
from intentd_server.training.tuning import TUNING_VERSION, tune
from intentd_server.training.written_corpus import WrittenCorpus

logger = logging.getLogger(__name__)

# From each language's grammar. A step on the encoder costs thirty times one on the head.
_TUNING_SENTENCES, _HEAD_SENTENCES, _HELD_OUT_SENTENCES = 3_000, 8_000, 1_000


@dataclass(frozen=True)
class Base:
    """A model as it comes from the hub."""

    model: str
    weights_digest: str
    prompt: str
    cache: Path

    @classmethod
    def of(cls, name: str, cache: Path, prompt: str | None = None) -> Self:
        model = torch_model.load(name)
        prompt = prompt or torch_model.prompt_of(model)
        return cls(name, torch_model.weights_digest(model), prompt, cache)

    @property
    def identity(self) -> str:
        return self.weights_digest + self.prompt

    def write(self, adapter: Adapter, file: Path) -> None:
        about = {"weights_digest": self.weights_digest, "adapter_digest": adapter.digest}
        weights_file.write(file, adapter.tensors, about)

    def served(self, adapter: Adapter) -> Encoder:
        with tempfile.TemporaryDirectory() as scratch:
            self.write(adapter, file := Path(scratch) / "adapter")
            folder = asyncio.run(exported(self.model, self.cache, own_weights=file))
        return open_exported(folder).prompted(self.prompt)

    def meanings(self, texts: Iterable[str]) -> dict[str, Floats]:
        # A head alone changes no meaning, and that export may be in the cache already.
        shipped = Adapter.for_model(self.weights_digest, adapter_files())
        encoder = self.served(Adapter() if shipped.deltas else shipped)
        vectors = EmbeddingCache(encoder, self.cache).vectors(texts).items()
        return {text: vector[: encoder.manifest.dimension].astype("f4") for text, vector in vectors}


class Teacher(NamedTuple):
    base: Base
    languages: Sequence[str]
    """The ones that it teaches; all, if there are none."""

    def meanings(self, sentences: Sequence[Sentence]) -> dict[str, Floats]:
        own = (one for one in sentences if not self.languages or one.language in self.languages)
        return self.base.meanings(one.text for one in own)


def tuned(
    base: Base, teachers: Sequence[Teacher], corpus: WrittenCorpus, epochs: int, seed: int
) -> Adapter:
    """It takes long, so the result is kept in the cache for the next run with the same input."""
    # The corpus has few subjects. With it alone, the encoder forgets what it knew of the others.
    words = filter(corpus.usable, base.served(Adapter()).common_words())
    sentences = corpus.sentences(_TUNING_SENTENCES, seed)
    sentences += (Sentence(word, ANY_LANGUAGE, "vocabulary") for word in words)
    taught_by = [(teacher.base.identity, *teacher.languages) for teacher in teachers]
    recipe = json.dumps([TUNING_VERSION, base.identity, taught_by, sentences, epochs, seed])
    file = base.cache / "tuned" / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.safetensors"
    if not file.exists():
        own = base.meanings(one.text for one in sentences)
        student = np.array([own[one.text] for one in sentences])
        taught = [teacher.meanings(sentences) for teacher in teachers]
        model = torch_model.load(base.model)
        before = [matrix.detach().numpy().copy() for matrix in torch_model.tunable(model)]
        tune(model, sentences, student, taught, base.prompt, epochs, seed)
        deltas: dict[str, NDArray[Any]] = {}
        for old, new in zip(before, torch_model.tunable(model), strict=True):
            deltas |= packed_delta(old, new.numpy())
        file.parent.mkdir(exist_ok=True)
        base.write(Adapter(deltas), file)
    return Adapter.for_model(base.weights_digest, [file])


def with_new_head(
    base: Base, adapter: Adapter, corpus: WrittenCorpus, epochs: int, seed: int
) -> Adapter:
    """The head learns apart from the layers, on their token states from the cache."""
    embeddings = EmbeddingCache(base.served(replace(adapter, head={})), base.cache)
    training = corpus.for_head(_HEAD_SENTENCES, seed)
    head = train_head(training, dict(embeddings.states(one.text for one in training)), epochs, seed)
    held_out = corpus.for_head(_HELD_OUT_SENTENCES, seed, held_out=True)
    read = purposes(head, embeddings.states(one.text for one in held_out))
    logger.info("On held-out bots, verbs and frames, in %%:\n%s", report(held_out, read))
    tensors = {name: tensor.half().numpy() for name, tensor in head.state_dict().items()}
    return replace(adapter, head=tensors)


class AdaptedEncoder:
    """A base model with an adapter, as it is served."""

    def __init__(self, base: Base, adapter: Adapter) -> None:
        self.base, self.adapter, self.served = base, adapter, base.served(adapter)
        self.vectors = EmbeddingCache(self.served, base.cache).vectors
