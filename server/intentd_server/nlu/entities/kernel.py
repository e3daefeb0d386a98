"""How alike two words are, in themselves and in their neighbourhoods.

Words are laid out sentence after sentence, so the likeness of two words' neighbours is the next
cell on a diagonal of the cosines. Context takes no memory, and no product of its own.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.nlu.entities.sentences import UNKNOWN_CASE

Bytes = NDArray[np.int8]

# The rows of `Words.facts`. The first four are those of `Sentence.marks`.
_FIRST, _LAST, _JOINED, _CASE, INTENT, _CONTEXT_SCALE, _STEP = range(7)
_FACTS = _STEP + 2

# The kernel is a sum of two RBFs, one about the word and one about what precedes it. A term costs
# its weight times (1 - cosine), or its weight if two marks differ. `benchmarks.entities_kernel`
# fits these numbers, down to the whitening.
#                word, word's context, left, left's context, right, all before, joined
_WORD_COSTS = (0.55, 0.53, 0.00, 0.00, 0.08, 0.08, 0.12)
_LEAD_COSTS = (0.30, 0.45, 0.03, 0.35, 0.08, 0.25, 0.19)
_WORD_SHARE, _CASE_COST, _INTENT_COST = 0.79, 0.17, 0.42
# In "all before", each step back counts this much less.
DECAY = 0.59
# The power of its spread that divides each dimension of the two vectors.
_WHITENING = np.array([[0.14], [-0.42]], np.float32)
# A word takes twice this many bytes, with any encoder. On validation rows, 320 are no better and
# 192 cost half a point of F1.
WIDTH = 256
_PEAK_STEPS = 4_096


class Space(NamedTuple):
    """The dimensions that a lesson keeps of both vectors, and their scales: each (2, width)."""

    kept: Ints
    centre: Floats
    factors: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        """Those that vary most among these words' vectors."""
        spreads = vectors.std(axis=1) + np.float32(0.01)
        kept = np.sort(np.argsort(-spreads, axis=1, kind="stable")[:, :WIDTH], axis=1)
        parts = vectors.mean(axis=1), spreads**-_WHITENING
        return cls(kept, *(np.take_along_axis(part, kept, axis=1) for part in parts))


class Words(NamedTuple):
    levels: Bytes
    """Each word's two unit vectors, in steps of its own: (2, N, width)."""
    facts: Floats
    """(`_FACTS`, N)."""

    @classmethod
    def of(cls, vectors: Floats, marks: Floats, intents: Ints | int, space: Space) -> Self:
        levels, facts = _quantised(vectors, marks, *space)
        facts[INTENT] = intents
        return cls(levels, facts)

    def take(self, which: Ints) -> Self:
        """Whole sentences only."""
        return type(self)(self.levels.take(which, axis=1), self.facts.take(which, axis=1))

    @property
    def cased(self) -> bool:
        return bool(self.facts[_CASE].max() > 0)

    def hide_case(self, which: Ints | slice) -> None:
        self.facts[_CASE, which] = UNKNOWN_CASE

    def unit_vectors(self) -> Floats:
        return self.levels * self.facts[_STEP:, :, None]


def many_cosines(rows: Floats, columns: Floats) -> Floats:
    """Between two sets of `unit_vectors`: (2, N, M)."""
    product = np.empty((2, rows.shape[1], columns.shape[1]), np.float32)
    for view in range(2):  # numpy halves the work for a matrix times its own transpose.
        np.matmul(rows[view], columns[view].T, out=product[view])
    return product


@compiled
def compared(
    levels: Bytes, facts: Floats, their_levels: Bytes, their_facts: Floats, with_case: bool
) -> tuple[Floats, Floats]:
    """The cosines and the kernel between a message's `Words` and a tagger's."""
    rows = np.empty(levels.shape, np.float32)
    for view in range(2):
        for word in range(levels.shape[1]):
            for at in range(levels.shape[2]):
                rows[view, word, at] = levels[view, word, at] * facts[_STEP + view, word]
    cosines = _few_cosines(rows, their_levels, their_facts)
    return cosines, kernel(cosines, facts, their_facts, with_case)


@compiled
def _few_cosines(rows: Floats, levels: Bytes, facts: Floats) -> Floats:
    """`many_cosines` between a few `unit_vectors` and `Words`, which need not be widened.

    Four rows and two columns are taken at once, so that each number is loaded less often. At an
    edge, the last one is taken twice.
    """
    count, size, width = rows.shape[1], levels.shape[1], levels.shape[2]
    product = np.empty((2, count, size), np.float32)
    for view in range(2):
        own, theirs, out = rows[view], levels[view], product[view]
        for left in range(0, size, 2):
            right = min(left + 1, size - 1)
            for i in range(0, count, 4):
                j, k, m = min(i + 1, count - 1), min(i + 2, count - 1), min(i + 3, count - 1)
                a = b = c = d = e = f = g = h = np.float32(0)
                for at in range(width):
                    x, y = np.float32(theirs[left, at]), np.float32(theirs[right, at])
                    p, q, r, s = own[i, at], own[j, at], own[k, at], own[m, at]
                    a, b, c, d = a + x * p, b + x * q, c + x * r, d + x * s
                    e, f, g, h = e + y * p, f + y * q, g + y * r, h + y * s
                out[i, left], out[j, left], out[k, left], out[m, left] = a, b, c, d
                out[i, right], out[j, right], out[k, right], out[m, right] = e, f, g, h
        for row in range(count):
            for column in range(size):
                out[row, column] *= facts[_STEP + view, column]
    return product


@compiled
def kernel(cosines: Floats, rows: Floats, columns: Floats, with_case: bool) -> Floats:
    """From the cosines and both sides' facts: (N, M). It is 1 between a word and itself."""
    count, size = cosines.shape[1], cosines.shape[2]
    one, decay = np.float32(1), np.float32(DECAY)
    other_case = _falling(np.float32(_CASE_COST)) if with_case else one
    result = np.empty((count, size), np.float32)
    before, left, left_context, right = np.zeros((4, size), np.float32)
    first, last, context_scale = columns[_FIRST], columns[_LAST], columns[_CONTEXT_SCALE]
    joined, case, intent = columns[_JOINED], columns[_CASE], columns[INTENT]
    for row in range(count):
        # The edge of a sentence is like another edge, and like no word.
        if rows[_FIRST, row]:
            for at in range(size):
                before[at], left[at], left_context[at] = 0, first[at], first[at]
        else:
            above, above_context, running = cosines[0, row - 1], cosines[1, row - 1], np.float32(0)
            for at in range(size):
                running *= decay - decay * first[at]
                before[at] = decay * before[at] + running
                running += above[at]
            left[0] = left_context[0] = 0
            for at in range(size - 1):
                left[at + 1] = above[at] * (one - first[at + 1])
                left_context[at + 1] = above_context[at] * (one - first[at + 1])
        if rows[_LAST, row]:
            for at in range(size):
                right[at] = last[at]
        else:
            below = cosines[0, row + 1]
            right[-1] = 0
            for at in range(size - 1):
                right[at] = below[at + 1] * (one - last[at])
        word, context, out = cosines[0, row], cosines[1, row], result[row]
        own_first, own_scale = rows[_FIRST, row], rows[_CONTEXT_SCALE, row] / decay
        own_joined, own_case, own_intent = rows[_JOINED, row], rows[_CASE, row], rows[INTENT, row]
        for at in range(size):
            gaps = (
                one - word[at],
                one - context[at],
                one - left[at],
                one - left_context[at],
                one - right[at],
                one - before[at] * own_scale * context_scale[at] - own_first * first[at],
                np.float32(joined[at] != own_joined),
            )
            other_intent = np.float32(_INTENT_COST) * np.float32(intent[at] != own_intent)
            itself = np.float32(_WORD_SHARE) * _falling(other_intent + _weighed(_WORD_COSTS, gaps))
            lead = np.float32(1 - _WORD_SHARE) * _falling(_weighed(_LEAD_COSTS, gaps))
            out[at] = lead + itself * (one if case[at] == own_case else other_case)
    return result


@compiled
def _weighed(costs: tuple[float, ...], gaps: tuple[np.float32, ...]) -> np.float32:
    total = np.float32(0)
    for term in range(len(costs)):
        total += np.float32(costs[term]) * gaps[term]
    return total


@compiled
def _falling(cost: np.float32) -> np.float32:
    """exp(-cost) as (1 - cost / 32)^32, which is still a kernel and needs no library call."""
    power = np.float32(1) - cost * np.float32(1 / 32)
    for _ in range(5):
        power *= power
    return power


@compiled
def _quantised(
    vectors: Floats, marks: Floats, kept: Ints, centre: Floats, factors: Floats
) -> tuple[Bytes, Floats]:
    count, width = vectors.shape[1], kept.shape[1]
    levels = np.empty((2, count, width), np.int8)
    facts = np.zeros((_FACTS, count), np.float32)
    scaled, before = np.zeros((2, width), np.float32)
    for word in range(count):
        for mark in range(INTENT):
            facts[mark, word] = marks[mark, word]
        for view in range(2):
            own = vectors[view, word]
            for at in range(width):
                scaled[at] = (own[np.uint64(kept[view, at])] - centre[view, at]) * factors[view, at]
            # Among whole numbers, the compiler takes many steps of a maximum at once.
            peak, squares = np.int32(0), np.float32(1)
            for at in range(width):
                peak = max(peak, np.int32(abs(scaled[at]) * np.float32(_PEAK_STEPS)))
            factor = np.float32(127 * _PEAK_STEPS / (peak + 1))
            for at in range(width):
                level = np.rint(scaled[at] * factor)
                levels[view, word, at] = np.int32(level)
                squares += level * level
            facts[_STEP + view, word] = squares**-0.5
        if marks[_FIRST, word]:
            before[:] = 0
            continue
        length = np.float32(1e-9)
        for at in range(width):
            before[at] *= np.float32(DECAY)
            before[at] += levels[0, word - 1, at] * facts[_STEP, word - 1]
            length += before[at] * before[at]
        facts[_CONTEXT_SCALE, word] = length**-0.5
    return levels, facts
