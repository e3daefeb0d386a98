"""What a bot's own examples say about it, when each is scored by a fit that lacks it."""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import Floats, Ints

# Counted as one more example of each intent, to steady the mean for small ones.
_USUAL_SCORE = 0.3
# Two intents are hard to tell apart when this share of their examples change sides.
_CONFUSED_SHARE = 0.25
# An example that resembles nothing goes to some intent by chance, with less than this score.
_CONFUSED_SCORE = 0.3


class LeftOut(NamedTuple):
    own_score: Floats
    """(K,): the mean score that each intent gives its own examples."""
    confused: list[tuple[int, int]]
    """Pairs of intents that take each other's examples, worst first."""

    @classmethod
    def of(cls, scores: Floats, labels: Ints, sizes: Ints | None = None) -> Self:
        """`scores` is (N, K), and `labels` (N,). Give `sizes` if the intents have more examples."""
        count = scores.shape[1]
        scored = np.bincount(labels, minlength=count)
        sizes = scored if sizes is None else sizes
        totals = np.bincount(labels, scores[np.arange(len(labels)), labels], count)
        own_score = ((totals + _USUAL_SCORE) / (scored + 1)).astype(np.float32)

        guesses = scores.argmax(axis=1)
        swapped = (guesses != labels) & (scores.max(axis=1) > _CONFUSED_SCORE)
        pairs = np.sort(np.column_stack([labels, guesses])[swapped]).tolist()
        swaps = Counter((a, b) for a, b in pairs)
        shares = {(a, b): n / (sizes[a] + sizes[b]) for (a, b), n in swaps.items() if n >= 2}
        confused = [pair for pair, share in shares.items() if share >= _CONFUSED_SHARE]
        return cls(own_score, sorted(confused, key=lambda pair: -shares[pair]))
