"""Choosing the spans that together explain a request best: a beam search over segmentations."""

import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled

_BEAM = 16
# A span is not extended once its words together speak this much against it.
_HOPELESS = -14.0
# A reading this far behind the best so far has no share worth counting.
_MARGIN = 10.0
_LONGEST_SPAN = 64
_NONE = -1e9
BARRED = -1e3


@compiled
def decode(
    odds: Floats,
    transitions: Floats,
    repeats: Floats,
    bias: Floats,
    offers: Ints,
    bonuses: Floats,
) -> tuple[Ints, Floats]:
    """Give the best spans as (first word, last word, label, offer or -1), the last span first.

    Also give each span's probability: the share of the beam's readings that have it.

    `odds` is (words, L, 3), from the head. Any words may form a span of any label, with the
    greatest `bias` (words, L) among them. The `offers` (first, last, label) are spans that another
    source has seen, sorted by their last word, each with a bonus in place of the bias. Label L is
    none of the tagger's.
    """
    count, labels = odds.shape[0], odds.shape[1]
    scores = np.full((count + 1, _BEAM), _NONE)
    # Each reading's last step: its first word, label and offer, its parent, and the labels so far.
    steps = np.zeros((count + 1, _BEAM, 5), np.int64)
    scores[0, 0], steps[0, 0, 1] = 0, labels
    bound = 2 * max(transitions.max(), 0)
    offer, no_offer = np.int64(0), np.int64(-1)
    for last in range(count):
        _extend(scores, steps, transitions, repeats, last, last, labels, no_offer, 0.0)
        for label in range(labels):
            inside, support = 0.0, BARRED
            for first in range(last, max(last - _LONGEST_SPAN, -1), -1):
                inside += odds[first, label, 0]
                support = max(support, bias[first, label])
                if inside < _HOPELESS:
                    break
                gain = inside + odds[first, label, 1] + odds[last, label, 2] + support
                if scores[first, 0] + gain + bound > scores[last + 1, 0] - _MARGIN:
                    _extend(scores, steps, transitions, repeats, first, last, label, no_offer, gain)
        while offer < len(offers) and offers[offer, 1] == last:
            first, label, gain = offers[offer, 0], offers[offer, 2], float(bonuses[offer])
            if label < labels:
                gain += odds[first : last + 1, label, 0].sum()
                gain += odds[first, label, 1] + odds[last, label, 2]
            _extend(scores, steps, transitions, repeats, first, last, label, offer, gain)
            offer += 1
    return _best_spans(scores[count], steps, labels)


@compiled
def _extend(
    scores: Floats,
    steps: Ints,
    transitions: Floats,
    repeats: Floats,
    first: int,
    last: int,
    label: int,
    offer: np.int64,
    gain: float,
) -> None:
    """Add a span to each reading that ends before it. The beams stay sorted, best first."""
    outside, beam = len(repeats), scores[last + 1]
    if last + 2 == len(scores):
        gain += transitions[label, outside]
    bit = 1 << label % 63 if label < outside else 0
    for parent in range(_BEAM):
        if scores[first, parent] == _NONE:
            break
        score = scores[first, parent] + gain + transitions[steps[first, parent, 1], label]
        used = steps[first, parent, 4]
        if used & bit:
            score -= repeats[label]
        if score <= max(beam[-1], beam[0] - _MARGIN):
            continue
        place = _BEAM - 1
        while place and beam[place - 1] < score:
            beam[place] = beam[place - 1]
            for part in range(5):
                steps[last + 1, place, part] = steps[last + 1, place - 1, part]
            place -= 1
        beam[place] = score
        step = steps[last + 1, place]
        step[0], step[1], step[2], step[3], step[4] = first, label, offer, parent, used | bit


@compiled
def _best_spans(scores: Floats, steps: Ints, labels: int) -> tuple[Ints, Floats]:
    count, found, total = len(steps) - 1, 0, 0.0
    spans, shares = np.empty((count, 4), np.int64), np.zeros(count)
    for score in scores:
        total += np.exp(score - scores[0])
    for reading in range(_BEAM):
        if scores[reading] == _NONE:
            break
        stop, place = count, reading
        while stop:
            first, label, offer, place, _ = steps[stop, place]
            if label < labels or offer >= 0:
                if not reading:
                    new = spans[found]
                    new[0], new[1], new[2], new[3] = first, stop - 1, label, offer
                    found += 1
                for span in range(found):
                    if spans[span, 0] == first and spans[span, 1] == stop - 1:
                        shares[span] += (
                            (spans[span, 2] == label) * np.exp(scores[reading] - scores[0]) / total
                        )
            stop = first
    return spans[:found], np.minimum(shares[:found], 1)
