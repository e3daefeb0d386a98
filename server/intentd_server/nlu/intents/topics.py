"""How near a message is to what each described intent is about.

A description shares little wording or spelling with a request, and names no action as one does. So
a cosine in a space that was learned for the two ranks it better than the kernel alone.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from intentd_server.arrays import Floats, unit
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.products import row_by_row

# Chosen on held-out routes. Many tools' names are brands, which say little.
NAME_WEIGHT = 0.4


@dataclass(frozen=True)
class Topics:
    space: Floats
    """(D, D): the map for requests."""
    origin: Floats
    """The usual request's place in it."""
    points: Floats
    """(D, K): a unit vector for each intent with a description, and 0 for the others."""

    @classmethod
    def of(cls, examples: Examples, spaces: Spaces) -> Self | None:
        """None if no intent has a description, or the weights have no such space."""
        maps, origins = spaces.topic, spaces.topic_origins
        if examples.taught == examples.written or maps is None or origins is None:
            return None
        rows = np.arange(examples.taught, len(examples.labels))
        rows = rows[np.isin(examples.labels[rows], examples.labels[rows[rows < examples.written]])]
        weights = np.where(rows < examples.written, 1, NAME_WEIGHT)[:, None]
        points = np.zeros((len(examples.names), spaces.dimension), np.float32)
        placed = unit(examples.meanings(rows) @ maps[1] - origins[1])
        np.add.at(points, examples.labels[rows], weights * placed)
        return cls(maps[0], origins[0], np.ascontiguousarray(unit(points).T))

    @property
    def nbytes(self) -> int:
        return self.points.nbytes

    def cosines(self, vectors: Floats) -> Floats:
        """(N, K)."""
        return row_by_row(unit(row_by_row(vectors, self.space) - self.origin), self.points)
