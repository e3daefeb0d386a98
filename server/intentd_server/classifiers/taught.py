"""Finding a message among a bot's own examples."""

import numpy as np

from intentd_server.arrays import Halves
from intentd_server.classifiers.answer import Neighbor
from intentd_server.classifiers.examples import Examples, chunks
from intentd_server.text import canonical, fold

NEIGHBORS = 5


class Taught:
    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        texts = examples.texts[: examples.taught]
        hashes = np.array([hash(canonical(text)) for text in texts], dtype=np.int64)
        self._rows = np.argsort(hashes, kind="stable")
        self._hashes = hashes[self._rows]
        self.nbytes = examples.vectors.nbytes + sum(80 + len(text.encode()) for text in texts)

    def labels_of(self, text: str) -> list[int]:
        """Give the labels under which `text` is taught, going by the closest spelling there is."""
        key = hash(canonical(text))
        rows = self._rows[self._hashes.searchsorted(key) : self._hashes.searchsorted(key, "right")]
        if len(rows):
            for form in (str, fold, canonical):
                wanted = form(text)
                if found := [row for row in rows if form(self._examples.texts[row]) == wanted]:
                    return sorted(set(self._examples.labels[found].tolist()))
        return []

    def nearest(self, vector: Halves) -> list[Neighbor]:
        examples = self._examples
        if not examples.taught:
            return []
        meaning = vector[: examples.dimension].astype(np.float32)
        parts = [examples.meanings(part) @ meaning for part in chunks(examples.taught)]
        cosines = np.concatenate(parts)[: examples.taught].clip(-1, 1)
        names = [*examples.names, None]
        return [
            Neighbor(examples.texts[row], names[examples.labels[row]], float(cosines[row]))
            for row in np.argsort(-cosines, kind="stable")[:NEIGHBORS]
        ]
