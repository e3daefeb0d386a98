"""Which of a bot's intents a message declines: "don't cancel it" is about cancelling."""

from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import REFUSAL, REQUEST, STANCES, Floats, Halves, Mask, unit
from intentd_server.nlu.intents.examples import Examples

# Chosen on held-out mock bots and the validation splits; docs/methods.md gives the rule.
DECLINED_FROM = 0.5
# An intent asks for something, or is for refusals, if this share of its examples are that.
_ASKING_SHARE, _REFUSING_SHARE = 0.5, 0.25
# Cosines of centred meanings. A message is about the nearest intent if that is near enough, or
# about one a little behind it that has the same action.
_LEAST_NEARNESS, _BEHIND_NEAREST, _SAME_ACTION = 0.25, 0.2, 0.25
# An example at this cosine says the same, and one at the first says something else.
_ECHO_BETWEEN = 0.2, 0.5
_MISREAD_COST = 0.55
_MAX_EXAMPLES = 1_000
_ACTION = slice(len(STANCES), None)


class Refusal(NamedTuple):
    intent: int | None
    """The one that the message is about, if the bot has it."""
    ruled_out: Mask
    """(K,): the intents that the message must not get."""
    probability: float

    def but_for(self, intents: list[int]) -> Self:
        ruled_out = self.ruled_out.copy()
        ruled_out[intents] = False
        return self._replace(ruled_out=ruled_out)


class Refusals:
    def __init__(self, examples: Examples, centre: Floats) -> None:
        self._centre = centre[: examples.dimension]
        self._topics = unit(examples.centroids[1] - self._centre).astype(np.float16)
        self._profiles = examples.purpose_profiles
        self._asking = np.minimum(self._profiles[:, REQUEST] / _ASKING_SHARE, 1)
        own = np.flatnonzero(examples.labels[: examples.taught] < len(examples.names))
        # "Cancels an order" is worded as a statement, and names an action all the same.
        described = np.bincount(examples.labels[own], minlength=len(examples.names)) == 0
        self._asking[described] = 1 - self._profiles[described, REFUSAL]
        refusing = own[examples.purposes(own)[:, REFUSAL] >= DECLINED_FROM]
        rows = refusing[:: 1 + len(refusing) // _MAX_EXAMPLES]
        self._labels, self._purposes = examples.labels[rows], examples.purposes(rows)
        self._meanings = unit(examples.meanings(rows) - self._centre).astype(np.float16)
        # An example that seems to refuse what the rest of its intent ask for was misread.
        rest = self._profiles[self._labels, _ACTION] * self._asking[self._labels, None]
        self._misread = np.maximum(np.vecdot(unit(self._purposes[:, _ACTION]), rest), 0)
        self.nbytes = sum(array.nbytes for array in vars(self).values())

    def of(self, vector: Halves) -> Refusal | None:
        """None unless the message declines something."""
        purpose = vector[-self._profiles.shape[1] :]
        if (probability := float(purpose[REFUSAL])) < DECLINED_FROM:
            return None
        meaning = unit(vector[: len(self._centre)] - self._centre)
        action = purpose[_ACTION].astype(np.float32)
        agreement = self._profiles[:, _ACTION] @ action
        echo = self._echo(meaning, action)
        # "Don't renew it" does not decline cancelling: it asks for it.
        declines = probability * self._asking * (1 - echo) * (1 + np.minimum(agreement, 0))
        declined = declines >= DECLINED_FROM

        nearness = self._topics @ meaning
        behind = np.where(agreement > _SAME_ACTION, _BEHIND_NEAREST, 0)
        meant = declined & (nearness >= np.maximum(nearness.max() - behind, _LEAST_NEARNESS))
        if not meant.any():
            return Refusal(None, declined, probability)
        intent = int(np.where(meant, nearness + agreement / 2, -np.inf).argmax())
        # Nor may the message fall to a neighbour, unless that was taught refusals.
        fitting = (echo >= DECLINED_FROM) | (self._profiles[:, REFUSAL] >= _REFUSING_SHARE)
        return Refusal(intent, declined | ~fitting, probability)

    def _echo(self, meaning: Floats, action: Floats) -> Floats:
        """How nearly each intent was taught this very refusal, from 0 to 1. (K,)."""
        least, most = _ECHO_BETWEEN
        cosines = self._meanings @ meaning - _MISREAD_COST * self._misread
        alike = np.clip((cosines - least) / (most - least), 0, 1)
        unopposed = 1 + np.minimum(self._purposes[:, _ACTION] @ action, 0)
        echo = np.zeros(len(self._profiles), dtype=np.float32)
        np.maximum.at(echo, self._labels, self._purposes[:, REFUSAL] * alike * unopposed)
        return echo
