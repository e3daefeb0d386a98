"""Array types and the operations that several stages share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Halves = NDArray[np.float16]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

STANCES = ("request", "refusal", "status", "info", "problem", "social")
REQUEST, REFUSAL = map(STANCES.index, ("request", "refusal"))
ACTION_WIDTH = 32
PURPOSE_WIDTH = len(STANCES) + ACTION_WIDTH


class Embedding(NamedTuple):
    vector: Halves
    """Two unit vectors, end to end: the text's meaning, then its wording.

    The meaning is the model's sentence embedding, `Manifest.dimension` wide. The wording is the
    mean of its inner layers, which keep what the last layer was trained to discard. Half precision
    rounds far less than int8 does, and halves the store.

    An encoder with a stance head appends the text's purpose: the probability of each of `STANCES`,
    then its action. Two actions' product is 1 if they are the same, and -1 if they are opposite.
    """
    truncated: bool
    layers: Floats | None = None
    """Each layer's token vectors, (layers + 1, tokens, width); only when asked for."""
    text: str = ""
    """With `layers`: the string that the encoder read."""
    offsets: Sequence[tuple[int, int]] = ()
    """With `layers`: each token's place in `text`. A special token's is empty."""


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / (lengths + np.float32(1e-12))
    return scaled
