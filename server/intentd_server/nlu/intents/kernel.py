"""How alike two texts are, in meaning, wording, spelling and purpose."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import ACTION_WIDTH, PURPOSE_WIDTH, REFUSAL, Floats, Halves, Ints
from intentd_server.compiled import compiled
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.ngrams import NgramIndex

# Chosen on the validation splits; docs/methods.md lists them.
MEANING_WEIGHT, WORDING_WEIGHT, SPELLING_WEIGHT = map(np.float32, (0.42, 0.38, 0.2))
SHARPNESS = np.float32(2.0)
# What a squared difference in refusal and action costs. The other stances cost fine-grained bots
# two points here, since one intent is asked for as a question, a complaint and a request.
PURPOSE_COST = 0.3

_ONE = np.float32(1)
_RBF_SCALE = 1 / np.expm1(SHARPNESS)
_PURPOSE_COLUMNS = np.array([REFUSAL - PURPOSE_WIDTH, *range(-ACTION_WIDTH, 0)])
_SERIES = tuple(np.float32(1 / math.factorial(power) / 8**power) for power in range(6, -1, -1))
_LEVELS = np.float32(127)
# This many landmarks stay in the processor's nearest cache while a batch passes them.
_BLOCK = 64

Levels = NDArray[np.int8]
_Layout = tuple[Floats, int, int, Ints]
"""A vector's usual value, where its meaning and its wording end, and its purpose's columns."""
_Views = tuple[Levels, Floats, Levels, Floats, Floats]
"""Meanings and wordings, each with its scales, and purposes, (P, N)."""


class Likeness(NamedTuple):
    """Of N texts to M landmarks, each (N, M)."""

    kernel: Floats
    meaning: Floats
    wording: Floats
    spelling: Floats
    known_spelling: Floats
    """The share of each text's n-gram weight that some landmark has, (N,)."""


class Landmarks:
    """The examples that every text is compared with."""

    def __init__(self, texts: Sequence[str], vectors: Halves, spaces: Spaces) -> None:
        self.texts = texts
        columns = _PURPOSE_COLUMNS if spaces.has_purpose else _PURPOSE_COLUMNS[:0]
        end = len(spaces.centre) - PURPOSE_WIDTH * spaces.has_purpose
        self._layout = spaces.centre, spaces.dimension, end, columns
        self._views = _views(vectors.astype(np.float32), self._layout)
        self._ngrams = NgramIndex.of(texts)
        self.nbytes = sum(part.nbytes for part in (*self._views, self._ngrams))

    def compare(self, texts: Sequence[str], vectors: Halves | Floats) -> Likeness:
        spelling, known = self._ngrams.compare(texts)
        widened = np.ascontiguousarray(vectors, np.float32)
        kernel, meaning, wording = _compare(widened, spelling, self._layout, self._views)
        return Likeness(kernel, meaning, wording, spelling, known)


@compiled
def _views(vectors: Floats, layout: _Layout) -> _Views:
    centre, middle, end, columns = layout
    assert vectors.shape[1] == len(centre)
    meanings, meaning_scales = _quantised(vectors, centre, np.int64(0), middle)
    wordings, wording_scales = _quantised(vectors, centre, middle, end)
    purposes = np.empty((len(columns), len(vectors)), np.float32)
    for place in range(len(columns)):
        for row in range(len(vectors)):
            purposes[place, row] = vectors[row, columns[place]] * PURPOSE_COST**0.5
    return meanings, meaning_scales, wordings, wording_scales, purposes


@compiled
def _quantised(vectors: Floats, centre: Floats, start: Any, end: int) -> tuple[Levels, Floats]:
    """Some columns in 8 bits, less the `centre` that all texts share, and one over each norm."""
    levels = np.empty((len(vectors), end - start), np.int8)
    scales, shared = np.empty(len(vectors), np.float32), centre[start:end]
    for row in range(len(vectors)):
        own, peak, squares = vectors[row][start:end], np.float32(1e-12), np.float32(0)
        for at in range(len(own)):
            peak = max(peak, abs(own[at] - shared[at]))
        for at in range(len(own)):
            level = np.rint((own[at] - shared[at]) * (_LEVELS / peak))
            levels[row, at] = level
            squares += level * level
        scales[row] = 1 / math.sqrt(max(squares, _ONE))
    return levels, scales


@compiled
def _cosines(texts: Levels, text_scales: Floats, landmarks: Levels, scales: Floats) -> Floats:
    cosines = np.empty((len(texts), len(landmarks)), np.float32)
    wide = np.empty(texts.shape, np.int16)  # Processors multiply and add these in one step.
    for row in range(len(texts)):
        for at in range(texts.shape[1]):
            wide[row, at] = texts[row, at]
    for block in range(0, len(landmarks), _BLOCK):
        for row in range(len(texts)):
            for other in range(block, min(block + _BLOCK, len(landmarks))):
                total = np.int32(0)
                for at in range(landmarks.shape[1]):
                    total = np.int32(total + wide[row, at] * landmarks[other, at])
                cosines[row, other] = np.float32(total) * text_scales[row] * scales[other]
    return cosines


@compiled
def _exp(exponent: np.float32) -> np.float32:
    """exp(x / 8)^8 by its series, for |x| < 3. The library's exp takes one value at a time."""
    value = np.float32(0)
    for coefficient in _SERIES:
        value = value * exponent + coefficient
    value *= value
    value *= value
    return value * value


@compiled
def _compare(
    vectors: Floats, spelling: Floats, layout: _Layout, landmarks: _Views
) -> tuple[Floats, Floats, Floats]:
    """Give the kernel, and the cosines of meanings and of wordings.

    The kernel is a weighted sum of two RBFs and the n-gram cosine: 1 if equal, 0 if unrelated. An
    RBF here is exp(s cos), moved to pass through 0 and 1. Its series has no negative term, so it is
    a kernel. So is its product with exp(-|p - q|^2) for the purposes p and q: the same words count
    for less when they ask for something else.
    """
    assert len(vectors) == len(spelling)
    meanings, meaning_scales, wordings, wording_scales, purposes = landmarks
    own = _views(vectors, layout)
    meaning = _cosines(own[0], own[1], meanings, meaning_scales)
    wording = _cosines(own[2], own[3], wordings, wording_scales)
    kernel = np.zeros(meaning.shape, np.float32)
    for row in range(len(vectors)):
        totals = kernel[row]
        for place in range(len(purposes)):
            ours, theirs = own[4][place, row], purposes[place]
            for other in range(len(totals)):
                totals[other] -= (ours - theirs[other]) * (ours - theirs[other])
        for other in range(len(totals)):
            rbfs = MEANING_WEIGHT * (_exp(SHARPNESS * meaning[row, other]) - _ONE)
            rbfs += WORDING_WEIGHT * (_exp(SHARPNESS * wording[row, other]) - _ONE)
            total = _RBF_SCALE * rbfs + SPELLING_WEIGHT * spelling[row, other]
            totals[other] = total * _exp(totals[other])
    return kernel, meaning, wording
