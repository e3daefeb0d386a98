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
    first, first_bias, second, second_bias, last, last_bias, direct = _weights()
    count, labels, width = features.shape
    cells = features.reshape(-1, width)
    hidden = np.maximum(cells @ first + first_bias, 0).reshape(count, labels, -1)
    mixed = np.maximum(_surroundings(hidden) @ second + second_bias, 0)
    odds: Floats = mixed @ last + last_bias + cells @ direct
    return odds.reshape(count, labels, 3)


@compiled
def _surroundings(hidden: Floats) -> Floats:
    """Each cell, those of the words beside it, and the peaks over all labels and over all words."""
    count, labels, width = hidden.shape
    of_word, of_label = np.zeros((count, width), np.float32), np.zeros((labels, width), np.float32)
    for word in range(count):
        for label in range(labels):
            for at in range(width):
                of_word[word, at] = max(of_word[word, at], hidden[word, label, at])
                of_label[label, at] = max(of_label[label, at], hidden[word, label, at])
    joined = np.zeros((count, labels, 5, width), np.float32)
    for word in range(count):
        for label in range(labels):
            cell = joined[word, label]
            for at in range(width):
                cell[0, at] = hidden[word, label, at]
                cell[1, at] = hidden[word - 1, label, at] if word else 0
                cell[2, at] = hidden[word + 1, label, at] if word + 1 < count else 0
                cell[3, at], cell[4, at] = of_word[word, at], of_label[label, at]
    return joined.reshape(count * labels, -1)
