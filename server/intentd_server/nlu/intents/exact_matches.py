"""Finding a message among a bot's own examples."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import Halves, Ints, Mask
from intentd_server.nlu.answer import Neighbor
from intentd_server.nlu.intents.examples import Change, Examples, chunks
from intentd_server.text.folding import bare, canonical, fold

NEIGHBORS = 5


def _hash(text: str) -> int:
    return hash(text) >> 1  # So that adding 1 cannot overflow.


def _accented(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text.casefold())))


class ExactMatches:
    def __init__(
        self, examples: Examples, last: "tuple[ExactMatches, Change] | None" = None
    ) -> None:
        self._examples = examples
        self._texts = texts = examples.texts[: examples.taught]
        hashes, is_new = np.zeros(len(examples.texts) + 1, np.int64), np.ones(len(texts), bool)
        if last:
            rows = last[1].rows[last[0]._rows]
            hashes[rows] = last[0]._hashes  # Those that are gone land on the spare one at the end.
            is_new[rows[(rows >= 0) & (rows < len(texts))]] = False
        hashes = hashes[: len(texts)]
        hashes[is_new] = [_hash(bare(texts[row])) for row in np.flatnonzero(is_new).tolist()]
        self._rows: Ints = np.argsort(hashes, kind="stable")
        self._hashes: Ints = hashes[self._rows]
        self.nbytes = 80 * len(texts) + len("".join(texts).encode())

    def sample(self, about: int) -> Sequence[str]:
        """Some of the bot's examples, from all over it."""
        return self._texts[:: 1 + len(self._texts) // about]

    def labels_of(self, text: str, allowed: Mask | None) -> list[int]:
        """Give the labels under which `text` is taught, going by the closest spelling there is.

        If it is taught under some `allowed` intents, in any spelling, only those count.
        """
        texts, labels = self._examples.texts, self._examples.labels
        rows = self._rows_like(text)
        if allowed is not None:
            intents = (row for row in rows if labels[row] < len(allowed))
            rows = [row for row in intents if allowed[labels[row]]] or rows
        if len(rows) > 1:
            for closer in (canonical, fold, _accented, str):
                spelling = closer(text)
                rows = [row for row in rows if closer(texts[row]) == spelling] or rows
        return sorted({int(labels[row]) for row in rows})

    def has_with_same_accents(self, text: str) -> bool:
        texts = self._examples.texts
        return any(_accented(texts[row]) == _accented(text) for row in self._rows_like(text))

    def _rows_like(self, text: str) -> list[int]:
        wanted, texts = bare(text), self._examples.texts
        start, end = self._hashes.searchsorted((_hash(wanted), _hash(wanted) + 1)).tolist()
        return [row for row in self._rows[start:end] if bare(texts[row]) == wanted]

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
