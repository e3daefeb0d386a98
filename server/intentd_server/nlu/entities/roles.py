"""Telling a type's roles apart by the words around a value, and never by the value itself.

With a few examples, "Los Angeles" looks more like the destination "New York" than like the origin
"Rome". So the tagger finds the cities, and a linear ridge regression reads "from" and "to".
"""

from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import Floats, Ints, Mask, unit
from intentd_server.nlu.entities.everyday import DETERMINERS
from intentd_server.nlu.entities.kernel import DECAY
from intentd_server.text.offsets import Word

# The shares of the word before, of all words before, and of the word after; then the ridge, and
# what a score is worth in log-odds. `benchmarks.entities_roles` fits them.
_SHARES = np.sqrt(np.array([[0.63], [0.11], [0.26]], np.float32))
_RIDGE, _SHARPNESS = 0.01, 3.4
_EXPECTED = 1.5
# The odds of a role that another value of the request has, unless some example has it twice.
_REPEAT_ODDS = 0.1
MOST_SPANS = 500


def contexts(words: Sequence[Word], vectors: Floats, spans: Sequence[tuple[int, int]]) -> Floats:
    """For each of one type's spans (first, last) among a sentence's words: (spans, 3 (width + 1)).

    A context ends at the next value. The last dimension stands for having none.
    """
    parts = np.zeros((len(spans), 3, vectors.shape[1] + 1), np.float32)
    starts = [0, *(last + 1 for _, last in spans)]
    stops = [*(first for first, _ in spans[1:]), len(vectors)]
    for own, (first, last), start, stop in zip(parts, spans, starts, stops, strict=False):
        while first > start and words[first - 1].folded in DETERMINERS:
            first -= 1  # "From my" is no nearer to "to my" than "from" is to "to".
        if first > start:
            own[0, :-1] = vectors[first - 1]
            own[1, :-1] = unit(DECAY ** np.arange(first - start)[::-1] @ vectors[start:first])
        else:
            own[:2, -1] = 1
        if last + 1 < stop:
            own[2, :-1] = vectors[last + 1]
        else:
            own[2, -1] = 1
    return (parts * _SHARES).reshape(len(spans), -1)


def fit(examples: Floats, roles: Ints, count: int) -> Floats:
    """From `contexts` and their roles' numbers: each role's weights, in log-odds."""
    targets = np.eye(count)[roles] - 1 / count
    duals = np.linalg.solve(examples @ examples.T + _RIDGE * np.eye(len(roles)), targets)
    return np.asarray(_SHARPNESS * duals.T @ examples, np.float32)


def probabilities(scores: Floats, expected: Mask, repeatable: Mask) -> Floats:
    """(spans, roles), from their log-odds. Each span makes its role less likely for the others."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True) + _EXPECTED * expected)
    alone = odds / odds.sum(axis=1, keepdims=True)
    left = np.log1p((_REPEAT_ODDS - 1) * alone * ~repeatable)
    others = left.sum(axis=0) - left
    odds = alone * np.exp(others - others.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)
