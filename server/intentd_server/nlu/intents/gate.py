"""The meta-learned model that turns a method's evidence into probabilities."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from intentd_server.arrays import Floats, row_by_row

# Only the best few intents share the probability, so that it does not thin out as a bot grows.
CONTENDERS = 10
MAX_LOG_FACTOR = 8.0


class Evidence(NamedTuple):
    """What a method makes of N messages, for a bot of K intents."""

    scores: Floats
    """(N, K); higher is likelier."""
    psi: Floats
    features: Floats
    """(N, F), the gate's input."""
    foreign: Floats
    """(N,), from 0 to 1: how much a message looks like another language than the bot's."""
    outvoted: Floats
    """(N,): by how much the out-of-domain examples outscore the best intent, if they do."""
    special: Floats | None = None
    """(N, 2), from 0 to 1: how far the best intent rests on its description, and how far both it
    and the message are in a language that the encoder does not know. None if no intent does."""


def contenders(scores: Floats) -> Floats:
    """Each row's best scores, less its very best, descending; padded with -inf. (N, CONTENDERS)."""
    best = np.full((len(scores), CONTENDERS), -np.inf, dtype=np.float32)
    best[:, : scores.shape[1]] = -np.sort(-scores, axis=1)[:, :CONTENDERS]
    return best - best[:, :1]


@dataclass(frozen=True)
class Gate:
    """Three or four linear functions of F features, meta-learned over mock bots.

    They give the log odds of being in domain, the same from the message's meaning alone, and the
    log of the factor that makes softmax(scores) the probability of each intent. The fourth gives
    further odds from the nearest example: a broad intent's messages can be far from its prototype.
    """

    mean: Floats
    weight: Floats
    """(F, 3) or (F, 4)."""
    bias: Floats
    shifts: Floats | None = None
    """(2, F + 1, 4): what each of `Evidence.special` adds to the weight, and then to the bias."""

    def __call__(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Give P(in domain) and the softmax factor, each (N,)."""
        # New features come last, so a gate from before them still works.
        centred = evidence.features[:, : len(self.mean)] - self.mean
        outputs = row_by_row(centred, self.weight) + self.bias
        if evidence.special is not None and self.shifts is not None:
            for share, shift in zip(evidence.special.T, self.shifts, strict=True):
                outputs += share[:, None] * (row_by_row(centred, shift[:-1]) + shift[-1])
        for by_example in outputs.T[3:]:
            outputs[:, 0] = np.logaddexp(outputs[:, 0], by_example)
        usual, by_meaning = expit(outputs[:, :2]).T
        # A translation shares no spelling with the examples, and that says nothing against it.
        in_domain = usual + evidence.foreign * np.maximum(by_meaning - usual, 0)
        factor = np.exp(np.minimum(outputs[:, 2], MAX_LOG_FACTOR))
        # However well a message fits an intent, its owner's correction fits it better.
        return in_domain * np.exp(-factor * evidence.outvoted), factor

    def ignoring(self, first: int) -> Self:
        """Hold the `first` features at their training means."""
        kept = (np.arange(len(self.weight) + 1) >= first)[:, None]
        shifts = None if self.shifts is None else self.shifts * kept
        return replace(self, weight=self.weight * kept[:-1], shifts=shifts)
