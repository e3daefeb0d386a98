"""A small network that turns a tagger's features into the log-odds that the decoder adds up.

It treats all labels alike and sees no word vector, so it knows nothing of any subject or encoder.
What it has learned, once and for all bots, is how far a tagger of a few examples can be trusted,
and where spans tend to begin and end. `benchmarks/entities_head.py` trains it.
"""

from functools import cache

import numpy as np

from intentd_server.arrays import Floats
from intentd_server.compiled import compiled
from intentd_server.weights_file import SHIPPED

HEAD_FILE = SHIPPED / "tagger-head.npz"
PARTS = ("first", "first_bias", "second", "second_bias", "last", "last_bias", "direct")
# The weights of the examples' own transitions and repeats, beside these log-odds.
TRANSITION_WEIGHT, REPEAT_WEIGHT = 0.2, 0.5


@cache
def _weights() -> tuple[Floats, ...]:
    with np.load(HEAD_FILE) as file:
        return tuple(file[part].astype(np.float32) for part in PARTS)


def log_odds(features: Floats) -> Floats:
    """(words, labels, features) -> (words, labels, 3): inside a span, begins it, ends it."""
    return _log_odds(features, *_weights())


@compiled
def _log_odds(
    features: Floats,
    first: Floats,
    first_bias: Floats,
    second: Floats,
    second_bias: Floats,
    last: Floats,
    last_bias: Floats,
    direct: Floats,
) -> Floats:
    """The second layer reads each cell, those of the words beside it, and two peaks."""
    count, labels, width = features.shape[0], features.shape[1], len(first_bias)
    cells = features.reshape(count * labels, -1)
    hidden = cells @ first
    of_word, of_label = np.zeros((count, width), np.float32), np.zeros((labels, width), np.float32)
    for word in range(count):
        for label in range(labels):
            cell = word * labels + label
            for at in range(width):
                value = hidden[cell, at] = max(hidden[cell, at] + first_bias[at], np.float32(0))
                of_word[word, at] = max(of_word[word, at], value)
                of_label[label, at] = max(of_label[label, at], value)
    parts = second.reshape(5, width, -1)
    mixed, to_next, to_last = hidden @ parts[0], hidden @ parts[1], hidden @ parts[2]
    from_word, from_label = of_word @ parts[3], of_label @ parts[4]
    odds = (cells @ direct).reshape(count, labels, 3)
    for word in range(count):
        has_before, has_after = np.float32(word > 0), np.float32(word + 1 < count)
        for label in range(labels):
            cell = word * labels + label
            left, right = max(cell - labels, 0), min(cell + labels, len(cells) - 1)
            inside, begins, ends = last_bias[0], last_bias[1], last_bias[2]
            for at in range(len(second_bias)):
                value = mixed[cell, at] + from_word[word, at] + from_label[label, at]
                value += has_before * to_next[left, at] + has_after * to_last[right, at]
                value = max(value + second_bias[at], np.float32(0))
                inside += value * last[at, 0]
                begins += value * last[at, 1]
                ends += value * last[at, 2]
            odds[word, label, 0] += inside
            odds[word, label, 1] += begins
            odds[word, label, 2] += ends
    return odds
