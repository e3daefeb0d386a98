"""Groups of messages that mean the same, and a name for each."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import regex

from intentd_server.arrays import Floats, Ints, unit
from intentd_server.nlu.intents.examples import chunks
from intentd_server.text.folding import fold

# Cosines between centred meanings, chosen on validation bots; docs/feedback.md says how.
NEIGHBOUR = 0.55
MEMBER = 0.7
SMALLEST = 3
_SETTLING_STEPS = 4
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]{1,19}")
_NAME_WORDS = 2


def groups(meanings: Floats, counts: Ints, limit: int) -> list[Ints]:
    """Give up to `limit` groups of rows, the largest first, each with its most typical row first.

    `meanings` are unit vectors. A group starts at the row with the most neighbours, and its centre
    moves to the mean of its members until it settles. Unlike k-means, most rows may stay in none.
    """
    # Repeats count, but far less than different wordings do.
    weights = (1 + np.log(counts)).astype(np.float32)
    density = np.zeros(len(meanings), dtype=np.float32)
    for part in chunks(len(meanings), 512):
        density[part] = _nearness(meanings[part], meanings) @ weights
    free, found = np.ones(len(meanings), dtype=bool), []
    for _ in range(min(4 * limit, len(meanings))):
        if density[seed := density.argmax()] <= 0:
            break
        cosines = meanings @ meanings[seed]
        members = np.flatnonzero(free & (cosines > NEIGHBOUR))
        for _ in range(_SETTLING_STEPS):
            cosines = meanings @ unit(meanings[members].sum(axis=0))
            members = np.flatnonzero(free & (cosines > MEMBER))
        density[seed] = -np.inf
        if len(members) >= SMALLEST:
            found.append(members[np.argsort(-cosines[members], kind="stable")])
            free[members] = False
            density -= weights[members] @ _nearness(meanings[members], meanings)
            density[members] = -np.inf
    return sorted(found, key=lambda members: -weights[members].sum())[:limit]


def _nearness(some: Floats, others: Floats) -> Floats:
    nearness: Floats = np.maximum(some @ others.T - NEIGHBOUR, 0)
    return nearness


def names(
    grouped: Sequence[Sequence[str]], background: Sequence[str], taken: Collection[str]
) -> list[str]:
    """Name each group by the words that most of it has and most of `background` lacks."""
    usual = Counter(word for text in background for word in set(_words(text)))
    chosen: list[str] = []
    for texts in grouped:
        worded = [_words(text) for text in texts]
        own = Counter(word for words in worded for word in dict.fromkeys(words))
        # How often the group has a word, times how surely the word points at the group.
        score = {w: math.sqrt(n) * n / (max(usual[w], n) + 1) for w, n in own.items()}
        best = sorted(score, key=score.__getitem__, reverse=True)[:_NAME_WORDS]
        best = [word for word in best if score[word] >= score[best[0]] / 3]
        # In the order in which people say them.
        model = next((words for words in worded if set(best) <= set(words)), best)
        base = "_".join(sorted(best, key=model.index)) or "new_intent"
        numbered = (
            f"{base}_{n}" if n > 1 else base for n in range(1, len(taken) + len(chosen) + 2)
        )
        chosen.append(next(name for name in numbered if name not in taken and name not in chosen))
    return chosen


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text))
