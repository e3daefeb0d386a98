"""The two small networks that weigh a message's parts. `training.turns` fits them, once."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from intentd_server.arrays import Floats
from intentd_server.weights_file import SHIPPED

# Not named *.safetensors, since every file of that name in the folder is an encoder's.
JUDGES_FILE = SHIPPED / "turns.tensors"


class Judge(NamedTuple):
    """sigmoid(x linear + tanh(x inner + inner_bias) outer + bias), over F features and H units."""

    linear: Floats
    inner: Floats
    inner_bias: Floats
    outer: Floats
    bias: Floats

    def __call__(self, rows: Sequence[Sequence[float]]) -> list[float]:
        features = np.array(rows, dtype=np.float32).reshape(len(rows), len(self.linear))
        hidden = np.tanh(features @ self.inner + self.inner_bias)
        odds = features @ self.linear + hidden @ self.outer + self.bias
        return [float(probability) for probability in expit(odds)]


class Judges(NamedTuple):
    point: Judge
    """The probability that a part's intent is what the message asks for."""
    pair: Judge
    """The probability that two clauses are two requests, each with its own intent."""


def prefix(stances: bool) -> str:
    return "with_stances" if stances else "without_stances"


@cache
def shipped(stances: bool) -> Judges:
    """For an encoder that reads stances, or for one that does not."""
    tensors = load_file(JUDGES_FILE)
    return Judges._make(
        Judge._make(tensors[f"{prefix(stances)}.{judge}.{name}"] for name in Judge._fields)
        for judge in Judges._fields
    )
