"""How alike two texts are, in meaning, wording and spelling."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from intentd_server.arrays import Floats, Halves, row_by_row, unit
from intentd_server.classifiers.ngrams import NgramIndex, Product

# Chosen on the validation splits; docs/methods.md lists them.
MEANING_WEIGHT, WORDING_WEIGHT, SPELLING_WEIGHT = 0.42, 0.38, 0.2
SHARPNESS = 2.0

_RBF_RANGE = float(np.expm1(SHARPNESS))
# Small bots are the many. Their landmarks stay in 16 bits, and are widened for each message.
_SMALL_BOT = 300
_FIXED_POINT = np.float32(2**15 - 1)


class Likeness(NamedTuple):
    """Cosines of N texts to M landmarks, each (N, M)."""

    meaning: Floats
    wording: Floats
    spelling: Floats
    known_spelling: Floats
    """The share of each text's n-gram weight that some landmark has, (N,)."""

    def kernel(self) -> Floats:
        """A weighted sum of two RBF kernels and the n-gram cosine: 1 if equal, 0 if unrelated.

        An RBF here is exp(s cos), moved to pass through 0 and 1. Its series has no negative term,
        so it is a kernel.
        """
        total: Floats = SPELLING_WEIGHT * self.spelling
        total -= (MEANING_WEIGHT + WORDING_WEIGHT) / _RBF_RANGE
        for weight, cosines in ((MEANING_WEIGHT, self.meaning), (WORDING_WEIGHT, self.wording)):
            term = SHARPNESS * cosines
            np.exp(term, out=term)
            term *= weight / _RBF_RANGE
            total += term
        return total


class Landmarks:
    """The examples that every text is compared with."""

    def __init__(self, texts: Sequence[str], vectors: Halves, centre: Floats, split: int) -> None:
        """`centre` is what all texts share and is taken away; `split` the width of the meaning."""
        self._centre = centre
        self._split = split
        kind: type[np.number[Any]] = np.int16 if len(texts) <= _SMALL_BOT else np.float32
        self._meanings, self._wordings = (
            np.rint(view * _FIXED_POINT).astype(kind, copy=False).T for view in self._views(vectors)
        )
        self._ngrams = NgramIndex(texts)
        self.nbytes = self._meanings.nbytes + self._wordings.nbytes + self._ngrams.nbytes

    def among_themselves(self) -> Likeness:
        """Most of a small bot's refit, which someone is waiting for, so it takes two threads."""
        views = (view / _FIXED_POINT for view in (self._meanings, self._wordings))
        with ThreadPoolExecutor(1) as pool:
            # numpy halves the work for a matrix times its own transpose.
            dense = pool.map(lambda view: view.T @ view, views)
            spelling = self._ngrams.among_themselves()
        meaning, wording = dense
        return Likeness(meaning, wording, spelling, np.ones(len(spelling), dtype=np.float32))

    def compare(
        self, texts: Sequence[str], vectors: Halves | Floats, product: Product = row_by_row
    ) -> Likeness:
        """A fit passes `np.matmul` as the `product`, since its rows always come together."""
        meanings, wordings = self._views(vectors)
        return Likeness(
            product(meanings / _FIXED_POINT, self._meanings),
            product(wordings / _FIXED_POINT, self._wordings),
            *self._ngrams.compare(texts, product),
        )

    def _views(self, vectors: Halves | Floats) -> tuple[Floats, Floats]:
        centred = vectors - self._centre
        return unit(centred[:, : self._split]), unit(centred[:, self._split :])
