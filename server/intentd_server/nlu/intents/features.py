"""The `adaptive` method's scores, and what its gate is told about the best intent."""

import math
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import STANCES, Floats, Ints
from intentd_server.compiled import compiled

# Chosen on the validation splits; docs/methods.md lists them.
STANCE_WEIGHT = 0.05
# The cosine to a described topic at which it is level with an intent that has examples.
_FAIR_TOPIC = 0.2
# On xSID's validation rows, a message in the bot's language rarely has less known spelling.
_FOREIGN_BETWEEN = 0.25, 0.15
# Along `Spaces.unfamiliar`.
_UNFAMILIAR_BETWEEN = 0.3, 0.6
# The range that the gate was trained on.
_FEWEST_BYTES, _MOST_BYTES = 4, 150

FEATURES = (
    *("psi", "noise", "closeness", "meaning", "nearer_negative", "log_length", "log_size"),
    *(
        "tightness",
        "ridge",
        "best_three",
        "negative",
        "nearest",
        "wording",
        "spelling",
        "own_score",
    ),
    # Only with a stance head.
    *("same_action", "opposite_action", "nearer_elsewhere", "same_stance", "both_problems"),
    # Only for an intent with a description.
    "topic",
)
"""In the order that weights files have. New ones come last, so that older files still work."""
_COUNT = len(FEATURES)
_STANCES, _PROBLEM = len(STANCES), STANCES.index("problem")


class Facts(NamedTuple):
    """Of a bot with K intents and M landmarks, whose meanings are D wide."""

    labels: Ints
    """(M,)."""
    by_intent: Floats
    """(K, 7): a factor on the fitted score, the log of the size, the centroid's length, its noise,
    its own score, how far it rests on its description, and how unfamiliar its language is."""
    profiles: Floats
    """(K, PURPOSE_WIDTH), the mean purposes; (K, 0) without a stance head."""
    noise: Floats
    """(D,)."""
    unfamiliar: Floats
    """(D + 1,), a direction and its offset."""
    prototype_weight: float


@compiled
def _ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0.0), 1.0)


@compiled
def _dot(first: Floats, second: Floats) -> np.float32:
    """As far as the first goes."""
    total = np.float32(0)
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@compiled
def _best_three(ridge: Floats) -> float:
    """Intents that share a message, as twins do, together vouch for it."""
    first = second = third = 0.0
    for value in ridge:
        if value > third:
            first, second, third = (
                max(first, value),
                max(second, min(first, value)),
                min(second, value),
            )
    return first + second + third


@compiled
def evidence(
    vectors: Floats,
    lengths: Ints,
    likeness: tuple[Floats, Floats, Floats, Floats, Floats],
    fitted: Floats,
    phi: Floats,
    psi: Floats,
    on_topic: Floats,
    facts: tuple[Ints, Floats, Floats, Floats, Floats, float],
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """Give the fields of `Evidence`, for texts of these `lengths` in bytes.

    score_k = ridge_k - a * phi(x, c_k)^2 + b * P(the same stance as k's examples), plus `on_topic`
    as far as k rests on its description. That is empty for a bot without descriptions.

    The features are those of the best k. None describes the bot as a whole: those made the gate a
    little sharper, but then adding unrelated intents turned accepted messages away.
    """
    kernel, meanings, wordings, spellings, known_spelling = likeness
    labels, by_intent, profiles, noise_direction, unfamiliar, prototype_weight = facts
    (texts, count), has_head = phi.shape, profiles.shape[1] > 0
    scores = np.empty((texts, count), np.float32)
    features = np.zeros((texts, _COUNT), np.float32)
    foreign, outvoted = np.empty(texts, np.float32), np.empty(texts, np.float32)
    special = np.empty((texts, 2), np.float32)
    for row in range(texts):
        vector, ridge, negative = vectors[row], fitted[row][:count], fitted[row, count]
        purpose, best, best_ridge = vector[len(vector) - profiles.shape[1] :], 0, 0.0
        for intent in range(count):
            score = by_intent[intent, 0] * ridge[intent] - prototype_weight * phi[row, intent] ** 2
            if on_topic.size:
                score += by_intent[intent, 5] * (on_topic[row, intent] - _FAIR_TOPIC)
            for stance in range(_STANCES * has_head):
                score += STANCE_WEIGHT * purpose[stance] * profiles[intent, stance]
            scores[row, intent], best_ridge = score, max(best_ridge, ridge[intent])
            if scores[row, intent] > scores[row, best]:
                best = intent

        nearest = meaning = wording = spelling = nearest_negative = 0.0
        anywhere = -1.0
        for landmark in range(len(labels)):
            anywhere = max(anywhere, meanings[row, landmark])
            if labels[landmark] == best:
                nearest = max(nearest, kernel[row, landmark])
                meaning = max(meaning, meanings[row, landmark])
                wording = max(wording, wordings[row, landmark])
                spelling = max(spelling, spellings[row, landmark])
            elif labels[landmark] == count:
                nearest_negative = max(nearest_negative, kernel[row, landmark])

        own, found = by_intent[best], features[row]
        found[0] = psi[row]
        # Against the intent's own, since a bot may well ask for a code or a number.
        found[1] = _ramp(_dot(noise_direction, vector) - np.float64(own[3]), 0.0, 1.0)
        found[1] *= 1 - spelling
        found[2], found[3] = -prototype_weight * phi[row, best] ** 2, meaning
        found[4] = max(nearest_negative - nearest, 0.0)
        found[5] = math.log(min(max(lengths[row], _FEWEST_BYTES), _MOST_BYTES))
        found[6], found[7], found[8], found[9] = own[1], own[2], ridge[best], _best_three(ridge)
        found[10], found[11], found[12] = negative, nearest, wording
        found[13], found[14] = spelling, own[4]
        if has_head:
            agreement = _dot(purpose[_STANCES:], profiles[best][_STANCES:])
            found[15], found[16] = max(agreement, 0.0), min(agreement, 0.0)
            # The object may be one that only the opposite intent was taught.
            found[17], found[18] = anywhere - meaning, _dot(purpose[:_STANCES], profiles[best])
            # A fault is described in far more ways than an action is asked for.
            found[19] = purpose[_PROBLEM] * profiles[best, _PROBLEM]
        if on_topic.size:
            found[20] = on_topic[row, best]

        foreign[row] = _ramp(np.float64(known_spelling[row]), *_FOREIGN_BETWEEN)
        outvoted[row] = max(negative - best_ridge, 0.0)
        along = _dot(unfamiliar[:-1], vector) + np.float64(unfamiliar[-1])
        special[row, 0], special[row, 1] = own[5], own[6] * _ramp(along, *_UNFAMILIAR_BETWEEN)
    return scores, psi, features, foreign, outvoted, special
