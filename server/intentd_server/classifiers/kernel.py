"""How alike two texts are, in meaning, wording and spelling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import Floats, Halves, unit
from intentd_server.classifiers.ngrams import NgramIndex

# Chosen on the validation splits; docs/methods.md lists them.
MEANING_WEIGHT, WORDING_WEIGHT, SPELLING_WEIGHT = 0.42, 0.38, 0.2
SHARPNESS = 2.0


class Likeness(NamedTuple):
    """Cosines of N texts to M landmarks, each (N, M)."""

    meaning: Floats
    wording: Floats
    spelling: Floats
    known_spelling: Floats
    """The share of each text's n-gram weight that some landmark has, (N,)."""

    def kernel(self) -> Floats:
        """A weighted sum of two RBF kernels and the n-gram cosine: 1 if equal, 0 if unrelated."""
        dense = MEANING_WEIGHT * _rbf(self.meaning) + WORDING_WEIGHT * _rbf(self.wording)
        total: Floats = dense + SPELLING_WEIGHT * self.spelling
        return total


def _rbf(cosines: Floats) -> Floats:
    # exp(s cos), moved to pass through 0 and 1. Its series has no negative term, so it is a kernel.
    scaled: Floats = (np.exp(SHARPNESS * cosines) - 1) / float(np.expm1(SHARPNESS))
    return scaled


class Landmarks:
    """The examples that every text is compared with."""

    def __init__(self, texts: Sequence[str], vectors: Halves, centre: Floats, split: int) -> None:
        """`centre` is what all texts share and is taken away; `split` the width of the meaning."""
        self._centre = centre
        self._split = split
        self._meanings, self._wordings = self._views(vectors)
        self._ngrams = NgramIndex(texts)
        self.nbytes = 2 * vectors.nbytes + self._ngrams.nbytes

    def compare(self, texts: Sequence[str], vectors: Halves) -> Likeness:
        meanings, wordings = self._views(vectors)
        return Likeness(
            meanings @ self._meanings.T, wordings @ self._wordings.T, *self._ngrams.compare(texts)
        )

    def _views(self, vectors: Halves) -> tuple[Floats, Floats]:
        centred = vectors.astype(np.float32) - self._centre
        return unit(centred[:, : self._split]), unit(centred[:, self._split :])
