"""A bot's kernel ridge regression, and the choice of its landmarks."""

import zlib
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load, save

from intentd_server.arrays import Floats, Ints
from intentd_server.lane import on_two_threads
from intentd_server.nlu.intents.examples import Examples, chunks
from intentd_server.nlu.intents.kernel import Landmarks
from intentd_server.nlu.intents.left_out import LeftOut
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.ridge import Rows, fit_exact, fit_ridge

# Chosen on the validation splits; docs/methods.md lists them.
RIDGE = 0.1
MAX_LANDMARKS = 3_000
_SPREAD_SHARE = 2 / 3
_ROWS_IN_CACHE = 32
# Raise it when the same examples would give another solution. Stored ones are then not used.
SOLUTION_VERSION = 3


class Solution(NamedTuple):
    """What is slow to compute about a regression."""

    chosen: Ints
    """The landmarks' rows, ascending."""
    weights: Floats
    own_score: Floats
    confused: Ints

    def to_bytes(self) -> bytes:
        return save(self._asdict())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**load(stored))


class Regression(NamedTuple):
    """A fit of all the examples through some of them. Out of domain is the last class."""

    landmarks: Landmarks
    solution: Solution


def regression(
    examples: Examples, spaces: Spaces, limit: int, known: Solution | Regression | None = None
) -> Regression:
    """Fit through at most `limit` landmarks, unless the solution is `known`.

    If not every example can be one, most places are spread evenly over the intents, and the
    rest go to the examples that a fit through those explains worst.
    """
    if isinstance(known, Regression):
        return known
    if known:
        return Regression(landmarks_of(examples, spaces, known.chosen), known)
    if len(examples.texts) <= limit:
        everything = np.arange(len(examples.texts))
        return _fit(examples, spaces, everything, everything)
    queue, spread = _in_turns(examples), round(_SPREAD_SHARE * limit)
    typical, rest = np.sort(queue[:spread]), queue[spread:]
    first = _fit(examples, spaces, typical, typical)
    own = np.concatenate([_own_score(first, examples, rest[part]) for part in chunks(len(rest))])
    hardest = rest[np.argsort(own, kind="stable")[: limit - spread]]
    del first
    return _fit(examples, spaces, np.union1d(typical, hardest), typical)


def ridges_of(examples: Examples) -> Floats:
    """By class. A stiffer ridge for larger intents keeps them from swallowing small ones."""
    sizes = np.bincount(examples.labels, minlength=len(examples.names) + 1)
    ridges: Floats = (RIDGE * np.sqrt(sizes / sizes[:-1].mean())).astype(np.float32)
    return ridges


def landmarks_of(examples: Examples, spaces: Spaces, rows: Ints) -> Landmarks:
    texts = [examples.texts[row] for row in rows]
    return Landmarks(texts, examples.vectors[rows], spaces)


def kernel_of(landmarks: Landmarks, examples: Examples, rows: Ints) -> Floats:
    kernel = np.empty((len(rows), len(landmarks.texts)), np.float32)

    def fill(part: slice) -> None:
        texts = [examples.texts[row] for row in rows[part]]
        kernel[part] = landmarks.compare(texts, examples.vectors[rows[part]]).kernel

    on_two_threads(fill, list(chunks(len(rows), _ROWS_IN_CACHE)))
    return kernel


def _fit(examples: Examples, spaces: Spaces, chosen: Ints, typical: Ints) -> Regression:
    """`chosen` are the landmarks' rows, and `typical` those of them that are a fair sample."""
    landmarks, count = landmarks_of(examples, spaces, chosen), len(examples.names)
    ridges = ridges_of(examples)

    def rows(which: Ints) -> Rows:
        labels = examples.labels[which]
        return Rows(kernel_of(landmarks, examples, which), labels, ridges[labels])

    own, labels = rows(chosen), examples.labels[chosen]
    if len(rest := np.setdiff1d(np.arange(len(examples.texts)), chosen)):
        fit = fit_ridge(own, (rows(rest[part]) for part in chunks(len(rest))), count + 1)
    else:
        fit = fit_exact(own, count + 1)
    sample = np.isin(chosen, typical) & (chosen < examples.taught) & (labels < count)
    left_out = LeftOut.of(fit.left_out[sample, :count], labels[sample])
    confused = np.array(left_out.confused, dtype=np.int64).reshape(-1, 2)
    return Regression(landmarks, Solution(chosen, fit.weights, left_out.own_score, confused))


def _own_score(fitted: Regression, examples: Examples, rows: Ints) -> Floats:
    weights = fitted.solution.weights.T[examples.labels[rows]]
    scores: Floats = np.vecdot(kernel_of(fitted.landmarks, examples, rows), weights)
    return scores


def _in_turns(examples: Examples) -> Ints:
    """All rows, the intents taking turns, each in an order that a new example hardly disturbs."""
    lots = np.array([zlib.crc32(text.encode()) for text in examples.texts])
    order: Ints = np.lexsort((lots, examples.labels))
    labels = examples.labels[order]
    turns = np.arange(len(order)) - np.searchsorted(labels, labels)
    return order[np.argsort(turns, kind="stable")]
