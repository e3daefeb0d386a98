"""Finding a message among a bot's own examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from intentd_server.arrays import Halves, Mask
from intentd_server.nlu.answer import Neighbor
from intentd_server.nlu.intents.examples import Examples, chunks
from intentd_server.text.folding import canonical, fold

NEIGHBORS = 5


def _hash(text: str) -> int:
    return hash(text) >> 1  # So that adding 1 cannot overflow.


class ExactMatches:
    def __init__(self, examples: Examples) -> None:
        meanings = examples.vectors[: examples.taught, : examples.dimension].copy()
        self._examples = replace(examples, vectors=meanings)
        self._texts = texts = examples.texts[: examples.taught]
        hashes = np.array([_hash(canonical(text)) for text in texts], dtype=np.int64)
        self._rows = np.argsort(hashes, kind="stable")
        self._hashes = hashes[self._rows]
        self.nbytes = meanings.nbytes + sum(80 + len(text.encode()) for text in texts)

    def sample(self, about: int) -> Sequence[str]:
        """Some of the bot's examples, from all over it."""
        return self._texts[:: 1 + len(self._texts) // about]

    def labels_of(self, text: str, allowed: Mask | None) -> list[int]:
        """Give the labels under which `text` is taught, going by the closest spelling there is.

        If it is taught under some `allowed` intents, in any spelling, only those count.
        """
        texts, labels = self._examples.texts, self._examples.labels
        wanted = canonical(text)
        start, end = self._hashes.searchsorted((_hash(wanted), _hash(wanted) + 1)).tolist()
        rows = [row for row in self._rows[start:end] if canonical(texts[row]) == wanted]
        if allowed is not None:
            intents = (row for row in rows if labels[row] < len(allowed))
            rows = [row for row in intents if allowed[labels[row]]] or rows
        if len(rows) > 1:
            folded = fold(text)
            rows = [row for row in rows if fold(texts[row]) == folded] or rows
            rows = [row for row in rows if texts[row] == text] or rows
        return sorted({int(labels[row]) for row in rows})

    def nearest(self, vector: Halves) -> list[Neighbor]:
        examples = self._examples
        if not examples.taught:
            return []
        meaning = vector[: examples.dimension].astype(np.float32)
        parts = [examples.meanings(part) @ meaning for part in chunks(examples.taught)]
        cosines = np.concatenate(parts).clip(-1, 1)
        names = [*examples.names, None]
        return [
            Neighbor(examples.texts[row], names[examples.labels[row]], float(cosines[row]))
            for row in np.argsort(-cosines, kind="stable")[:NEIGHBORS]
        ]
