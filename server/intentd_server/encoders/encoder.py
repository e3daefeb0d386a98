"""Texts to embeddings: normalising and tokenising, in front of whatever runs the model."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Protocol, Self

from tokenizers import Tokenizer

from intentd_server.arrays import Embedding, Floats, Halves
from intentd_server.encoders.cache import Manifest
from intentd_server.groups import in_groups
from intentd_server.text.folding import NORMALISATION_VERSION, encoder_input

Output = tuple[Halves, Floats | None]
"""A text's vector, and its layers if they were asked for."""

_COMMON_ENTRIES = 30_000


class Runner(Protocol):
    """Runs a model, so that no text's result depends on the others. Threads may share one."""

    batch_size: int
    """The most texts worth giving to one call."""

    def run(
        self, texts: Sequence[Sequence[int]], *, layers: bool, threads: int
    ) -> Sequence[Output]: ...


def in_batches(
    texts: Sequence[Sequence[int]],
    width_of: Callable[[Sequence[int]], int],
    tokens: int,
    run: Callable[[list[Sequence[int]], int], Sequence[Output]],
) -> list[Output]:
    """Run texts of one width together, about so many `tokens` at a time, and keep their order."""

    if len(texts) == 1:
        return [*run([*texts], width_of(texts[0]))]

    def run_all(same: list[Sequence[int]]) -> list[Output]:
        rows = max(1, tokens // (width := width_of(same[0])))
        return [one for at in range(0, len(same), rows) for one in run(same[at : at + rows], width)]

    return in_groups(texts, width_of, run_all)


class Encoder:
    def __init__(
        self, manifest: Manifest, tokenizer: Tokenizer, runner: Runner, remember: int = 0
    ) -> None:
        self.manifest = manifest
        self.batch_size = runner.batch_size
        identity = f"{manifest.files_digest} {manifest.prompt} {NORMALISATION_VERSION}"
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self._tokenizer = tokenizer
        self._runner = runner
        self._remember = remember
        self._recent: OrderedDict[str, Embedding] = OrderedDict()
        self._lock = threading.Lock()
        self._threads = 1

    def prompted(self, prompt: str | None) -> "Encoder":
        """The same model with that before each text, in place of its own default."""
        if prompt is None or prompt == self.manifest.prompt:
            return self
        manifest = replace(self.manifest, prompt=prompt)
        return Encoder(manifest, self._tokenizer, self._runner, self._remember)

    @cached_property
    def on_two_threads(self) -> Self:
        """The same encoder, free to use two cores. A short text gains nothing from more."""
        twin = copy(self)
        twin._threads = 2
        return twin

    def embed(self, texts: Sequence[str], *, layers: bool = False) -> list[Embedding]:
        inputs = [encoder_input(text) for text in texts]
        if layers or not self._remember:
            return self.embed_verbatim(inputs, layers=layers)
        with self._lock:
            known = {text: self._recent[text] for text in inputs if text in self._recent}
        new = [text for text in inputs if text not in known]
        known.update(zip(new, self.embed_verbatim(new), strict=True))
        with self._lock:
            for text, embedding in known.items():
                self._recent[text] = embedding
                self._recent.move_to_end(text)
            while len(self._recent) > self._remember:
                self._recent.popitem(last=False)
        return [known[text] for text in inputs]

    def embed_verbatim(self, texts: Sequence[str], *, layers: bool = False) -> list[Embedding]:
        prompt = self.manifest.prompt
        encoded = [self._tokenizer.encode(prompt + text) for text in texts]
        outputs = self._runner.run([e.ids for e in encoded], layers=layers, threads=self._threads)
        return [
            Embedding(vector, bool(tokens.overflowing), states, prompt + text, tokens.offsets)
            if layers
            else Embedding(vector, bool(tokens.overflowing))
            for text, tokens, (vector, states) in zip(texts, encoded, outputs, strict=True)
        ]

    def forget(self) -> None:
        """Drop the remembered texts, since some may have been erased."""
        with self._lock:
            self._recent.clear()

    def vectors(self, texts: Sequence[str]) -> list[Halves]:
        return [embedding.vector for embedding in self.embed(texts)]

    def is_word(self, word: str) -> bool:
        """Whether the vocabulary has it in one piece, and so it is probably no typo."""
        return len(self._tokenizer.encode(word, add_special_tokens=False)) == 1

    def common_words(self) -> list[str]:
        """The words among the vocabulary's first entries, which are its most frequent."""
        first = range(min(self._tokenizer.get_vocab_size(), _COMMON_ENTRIES))
        pieces = {self._tokenizer.decode([number]).strip() for number in first}
        return sorted(piece for piece in pieces if piece.isalpha() and len(piece.encode()) > 2)
