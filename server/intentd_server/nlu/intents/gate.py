"""The meta-learned model that turns a method's evidence into probabilities."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled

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
    special: Floats
    """(N, 2), from 0 to 1: how far the best intent rests on its description, and how far both it
    and the message are in a language that the encoder does not know."""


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
        _, _, features, foreign, outvoted, special = evidence
        return _gate(features, foreign, outvoted, special, self.mean, self._layers)

    @cached_property
    def _layers(self) -> Floats:
        """The weight above the bias, and then the shifts."""
        usual = np.vstack([self.weight, self.bias])[None]
        return np.vstack([usual, *([] if self.shifts is None else [self.shifts])], dtype=np.float32)

    def ignoring(self, first: int) -> Self:
        """Hold the `first` features at their training means."""
        kept = (np.arange(len(self.weight) + 1) >= first)[:, None]
        shifts = None if self.shifts is None else self.shifts * kept
        return replace(self, weight=self.weight * kept[:-1], shifts=shifts)


@compiled
def _gate(
    features: Floats,
    foreign: Floats,
    outvoted: Floats,
    special: Floats,
    mean: Floats,
    layers: Floats,
) -> tuple[Floats, Floats]:
    """A gate from before some features were added reads the first ones."""
    assert layers.shape[1] == len(mean) + 1 <= features.shape[1] + 1
    in_domain, factors = np.empty(len(features), np.float32), np.empty(len(features), np.float32)
    for row in range(len(features)):
        outputs = np.zeros(layers.shape[2])
        for layer in range(len(layers)):
            share = special[row, layer - 1] if layer else 1.0
            for at in range(layers.shape[1]):
                value = features[row, at] - mean[at] if at < len(mean) else 1.0
                for output in range(len(outputs)):
                    outputs[output] += share * value * layers[layer, at, output]
        odds = math.exp(outputs[0]) + (math.exp(outputs[3]) if len(outputs) > 3 else 0.0)
        usual, by_meaning = 1 / (1 + 1 / odds), 1 / (1 + math.exp(-outputs[1]))
        # A translation shares no spelling with the examples, and that says nothing against it.
        usual += foreign[row] * max(by_meaning - usual, 0.0)
        factors[row] = factor = math.exp(min(outputs[2], MAX_LOG_FACTOR))
        # However well a message fits an intent, its owner's correction fits it better.
        in_domain[row] = usual * math.exp(-factor * outvoted[row])
    return in_domain, factors


@compiled
def softmax(logits: Floats, factors: Floats, orders: Ints) -> Floats:
    """Over each row's contenders, whom its order lists first. (N, K), and 0 for the others."""
    shares = np.zeros(logits.shape, np.float32)
    for row in range(len(logits)):
        leading, total = orders[row][:CONTENDERS], 0.0
        for intent in leading:
            gap = logits[row, intent] - logits[row, leading[0]]
            shares[row, intent] = math.exp(factors[row] * gap)
            total += shares[row, intent]
        for intent in leading:
            shares[row, intent] /= total
    return shares
