"""How alike two texts are, in meaning, wording, spelling and purpose."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from intentd_server.arrays import (
    ACTION_WIDTH,
    PURPOSE_WIDTH,
    REFUSAL,
    Floats,
    Halves,
    row_by_row,
    unit,
)
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.ngrams import NgramIndex, Product

# Chosen on the validation splits; docs/methods.md lists them.
MEANING_WEIGHT, WORDING_WEIGHT, SPELLING_WEIGHT = 0.42, 0.38, 0.2
SHARPNESS = 2.0
# What a squared difference in refusal and action costs. The other stances cost fine-grained bots
# two points here, since one intent is asked for as a question, a complaint and a request.
PURPOSE_COST = 0.3

_RBF_RANGE = float(np.expm1(SHARPNESS))
_PURPOSE_COLUMNS = np.array([REFUSAL - PURPOSE_WIDTH, *range(-ACTION_WIDTH, 0)])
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
    purpose: Floats | None
    """An RBF on refusal and action, if the encoder reads them: 1 if they are the same."""

    def kernel(self) -> Floats:
        """A weighted sum of two RBF kernels and the n-gram cosine: 1 if equal, 0 if unrelated.

        An RBF here is exp(s cos), moved to pass through 0 and 1. Its series has no negative term,
        so it is a kernel. So is its product with `purpose`: the same words count for less when
        they ask for something else.
        """
        total: Floats = SPELLING_WEIGHT * self.spelling
        total -= (MEANING_WEIGHT + WORDING_WEIGHT) / _RBF_RANGE
        for weight, cosines in ((MEANING_WEIGHT, self.meaning), (WORDING_WEIGHT, self.wording)):
            term = SHARPNESS * cosines
            np.exp(term, out=term)
            term *= weight / _RBF_RANGE
            total += term
        if self.purpose is not None:
            total *= self.purpose
        return total


class Landmarks:
    """The examples that every text is compared with."""

    def __init__(self, texts: Sequence[str], vectors: Halves, spaces: Spaces) -> None:
        self._centre = spaces.centre  # What all texts share, and is taken away.
        self._meaning = slice(spaces.dimension)
        self._wording = slice(spaces.dimension, -PURPOSE_WIDTH if spaces.has_purpose else None)
        self._purposes = _purposes(vectors) if spaces.has_purpose else np.empty((0, 0), np.float32)
        self._purpose_norms = np.vecdot(self._purposes, self._purposes)
        kind: type[np.number[Any]] = np.int16 if len(texts) <= _SMALL_BOT else np.float32
        self._meanings, self._wordings = (
            np.rint(view * _FIXED_POINT).astype(kind, copy=False).T for view in self._views(vectors)
        )
        self._ngrams = NgramIndex(texts)
        parts = self._meanings, self._wordings, self._purposes, self._ngrams
        self.nbytes = sum(part.nbytes for part in parts)

    def among_themselves(self) -> Likeness:
        """Most of a small bot's refit, which someone is waiting for, so it takes two threads."""
        views = (view / _FIXED_POINT for view in (self._meanings, self._wordings))
        with ThreadPoolExecutor(1) as pool:
            # numpy halves the work for a matrix times its own transpose.
            dense = pool.map(lambda view: view.T @ view, views)
            spelling = self._ngrams.among_themselves()
        meaning, wording = dense
        purpose = self._purpose(self._purposes, np.matmul) if self._purposes.size else None
        return Likeness(meaning, wording, spelling, np.ones(len(spelling), np.float32), purpose)

    def compare(
        self, texts: Sequence[str], vectors: Halves | Floats, product: Product = row_by_row
    ) -> Likeness:
        """A fit passes `np.matmul` as the `product`, since its rows always come together."""
        meanings, wordings = self._views(vectors)
        return Likeness(
            product(meanings / _FIXED_POINT, self._meanings),
            product(wordings / _FIXED_POINT, self._wordings),
            *self._ngrams.compare(texts, product),
            self._purpose(_purposes(vectors), product) if self._purposes.size else None,
        )

    def _purpose(self, purposes: Floats, product: Product) -> Floats:
        """exp(-|p - q|^2)."""
        exponents = product(2 * purposes, self._purposes.T)
        exponents -= self._purpose_norms
        exponents -= np.vecdot(purposes, purposes)[:, None]
        return np.exp(exponents, out=exponents)

    def _views(self, vectors: Halves | Floats) -> tuple[Floats, Floats]:
        centred = vectors - self._centre
        return unit(centred[:, self._meaning]), unit(centred[:, self._wording])


def _purposes(vectors: Halves | Floats) -> Floats:
    scaled: Floats = vectors.take(_PURPOSE_COLUMNS, axis=1) * np.float32(PURPOSE_COST**0.5)
    return scaled
