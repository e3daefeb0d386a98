"""A bot's kernel ridge regression, and the choice of its landmarks."""

import zlib
from typing import Self

import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.classifiers.examples import Examples, chunks
from intentd_server.classifiers.kernel import Landmarks
from intentd_server.classifiers.left_out import LeftOut
from intentd_server.classifiers.ridge import Rows, fit_ridge

# Chosen on the validation splits; docs/methods.md lists them.
RIDGE = 0.1
MAX_LANDMARKS = 3_000
_SPREAD_SHARE = 2 / 3


class Regression:
    """A fit of all the examples through some of them. Out of domain is the last class."""

    def __init__(self, examples: Examples, centre: Floats, chosen: Ints, typical: Ints) -> None:
        """`chosen` are the landmarks' rows, and `typical` those of them that are a fair sample."""
        self.labels = examples.labels[chosen]
        texts = [examples.texts[row] for row in chosen]
        self.landmarks = Landmarks(texts, examples.vectors[chosen], centre, examples.dimension)

        count = len(examples.names)
        sizes = np.bincount(examples.labels, minlength=count + 1)
        # A stiffer ridge for larger intents keeps them from swallowing small ones.
        ridges = (RIDGE * np.sqrt(sizes / sizes[:count].mean())).astype(np.float32)

        def rows(which: Ints) -> Rows:
            labels = examples.labels[which]
            return Rows(self._kernel(examples, which), labels, ridges[labels])

        rest = np.setdiff1d(np.arange(len(examples.texts)), chosen)
        fit = fit_ridge(rows(chosen), (rows(rest[part]) for part in chunks(len(rest))), count + 1)
        self.weights = fit.weights
        self.nbytes = self.landmarks.nbytes + self.weights.nbytes

        sample = np.isin(chosen, typical) & (chosen < examples.taught) & (self.labels < count)
        self.left_out = LeftOut.of(fit.left_out[sample, :count], self.labels[sample])

    @classmethod
    def of(cls, examples: Examples, centre: Floats, limit: int = MAX_LANDMARKS) -> Self:
        """Fit through at most `limit` landmarks.

        If not every example can be one, most places are spread evenly over the intents, and the
        rest go to the examples that a fit through those explains worst.
        """
        queue = _in_turns(examples)
        spread = len(queue) if len(queue) <= limit else round(_SPREAD_SHARE * limit)
        typical, rest = np.sort(queue[:spread]), queue[spread:]
        first = cls(examples, centre, typical, typical)
        if not len(rest):
            return first
        own = np.concatenate([first._own_score(examples, rest[p]) for p in chunks(len(rest))])
        hardest = rest[np.argsort(own, kind="stable")[: limit - spread]]
        return cls(examples, centre, np.union1d(typical, hardest), typical)

    def _kernel(self, examples: Examples, rows: Ints) -> Floats:
        texts = [examples.texts[row] for row in rows]
        return self.landmarks.compare(texts, examples.vectors[rows]).kernel()

    def _own_score(self, examples: Examples, rows: Ints) -> Floats:
        weights = self.weights.T[examples.labels[rows]]
        scores: Floats = np.einsum("ij,ij->i", self._kernel(examples, rows), weights)
        return scores


def _in_turns(examples: Examples) -> Ints:
    """All rows, the intents taking turns, each in an order that a new example hardly disturbs."""
    lots = np.array([zlib.crc32(text.encode()) for text in examples.texts])
    order: Ints = np.lexsort((lots, examples.labels))
    labels = examples.labels[order]
    turns = np.arange(len(order)) - np.searchsorted(labels, labels)
    return order[np.argsort(turns, kind="stable")]
