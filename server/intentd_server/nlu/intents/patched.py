"""A bot's vectors after an edit, without a copy of those that stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from intentd_server.arrays import Halves, Ints

Rows = int | slice | Ints


@dataclass(frozen=True)
class Patched:
    """It is read as an array is: by rows, or by rows and a slice of columns."""

    base: Halves
    more: Halves
    places: Ints
    """Of each row, in `base` followed by `more`."""

    @classmethod
    def of(cls, before: "Halves | Patched", sources: Ints, new: Sequence[Halves]) -> Self:
        """The rows of `before` that `sources` name, with the next of `new` for each -1."""
        if not isinstance(before, Patched):
            before = cls(before, before[:0], np.arange(len(before)))
        base, places = before.base, before.places[sources]
        places[sources < 0] = len(base) + len(before.more) + np.arange(len(new))
        is_more = places >= len(base)
        more = np.vstack([before.more, *new])[places[is_more] - len(base)]
        places[is_more] = len(base) + np.arange(len(more))
        return cls(base, more, places)

    def __getitem__(self, key: Rows | tuple[Rows, slice]) -> Halves:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        places, size = self.places[rows], len(self.base)
        if not places.ndim:
            return (self.base[places] if places < size else self.more[places - size])[columns]
        taken, is_more = self.base[np.minimum(places, size - 1), columns], places >= size
        taken[is_more] = self.more[places[is_more] - size, columns]
        return taken

    @property
    def nbytes(self) -> int:
        return self.base.nbytes + self.more.nbytes + self.places.nbytes
