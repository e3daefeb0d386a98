"""Fitting a method's gate to the traffic of mock bots."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from intentd_server.arrays import Floats, Halves, Ints
from intentd_server.nlu.intents.adaptive import Adaptive
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import CONTENDERS, MAX_LOG_FACTOR, Gate, contenders
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.methods import CLOSED_FORMS
from intentd_server.training.mock_bots import MockBot

# The share of out-of-domain traffic at which confidences are calibrated.
OUT_OF_DOMAIN_PRIOR = 0.2
# For descriptions. It is the least at which `english` rejects 80% of the outsiders in each
# validation set of tools.
_DESCRIBED_PRIOR = 0.25
# No team would run a bot that is right less often. Such mock bots come from intents that only
# name slot combinations, and they make the gate timid.
_USABLE_ACCURACY = 0.8
# With light decay throughout, the gate sets alike features against each other, and then turns away
# messages of bots whose intents are many and close.
_WEIGHT_DECAY, _LIGHT_DECAY = 3e-3, 3e-4
_ITERATIONS = 200
_NEVER = -10.0  # Log odds.


class Traffic(NamedTuple):
    features: Floats
    contenders: Floats
    rank: Ints
    """Of the right intent among the scores; -1 for a message that is out of domain."""
    special: Floats

    @property
    def accuracy(self) -> float:
        return float((self.rank == 0).sum() / max(1, (self.rank >= 0).sum()))


def observe(bot: MockBot, method: str, vectors: Mapping[str, Halves], spaces: Spaces) -> Traffic:
    """Run a bot's traffic through the same code that serves it."""
    examples = Examples.of(bot.content, vectors, spaces.dimension)
    texts = [text for text, _ in bot.messages]
    scorer = CLOSED_FORMS[method](examples, spaces)
    evidence = scorer.evidence(texts, np.array([vectors[text] for text in texts]))
    ranks = [
        -1 if name is None else (row > row[examples.names.index(name)]).sum()
        for row, (_, name) in zip(evidence.scores, bot.messages, strict=True)
    ]
    gaps = contenders(evidence.scores)
    return Traffic(evidence.features, gaps, np.array(ranks), evidence.special)


def fit_gate(bots: Sequence[Traffic], method: str) -> Gate:
    traffic = _joined([bot for bot in bots if bot.accuracy >= _USABLE_ACCURACY] or bots)
    mean, used = traffic.features.mean(axis=0), _used(traffic, method)
    start, ones = np.zeros_like(used[-1]), np.ones(len(traffic.rank), dtype=np.float32)
    decay = np.full_like(used[:-1], _WEIGHT_DECAY)
    decay[list(CLOSED_FORMS[method].MAIN_FEATURES)] = decay[:, 3:] = _LIGHT_DECAY
    fitted = _fit(traffic, mean, used, start, ones, decay=decay)
    return Gate(mean, fitted[:-1], fitted[-1])


def with_shifts(gate: Gate, described: Sequence[Traffic], unfamiliar: Sequence[Traffic]) -> Gate:
    """Fit the adaptive gate to its special cases, and leave it as it is for all other bots."""
    usual = np.vstack([gate.weight, gate.bias])
    shifts = np.zeros((2, *usual.shape), dtype=np.float32)
    if traffic := _where_special(described, 0):
        # The usual weights give way to new ones, but for the objections.
        shifts[0, :-1], share = -gate.weight, traffic.special[:, 0]
        shifts[0, list(Adaptive.OBJECTIONS)] = 0
        centred, used = traffic.features - gate.mean, np.zeros_like(usual)
        start = centred @ gate.weight + gate.bias + share[:, None] * (centred @ shifts[0, :-1])
        used[list(Adaptive.TOPIC_FEATURES), :3] = used[-1] = 1
        shifts[0] += _fit(traffic, gate.mean, used, start, share, _DESCRIBED_PRIOR)
    if traffic := _where_special(unfamiliar, 1):
        # Encoders crowd some unknown languages more than others. Only spelling carries over.
        used = np.zeros_like(usual)
        used[list(Adaptive.ENCODER_FREE_FEATURES), 1] = used[-1] = 1
        ones = np.ones(len(traffic.rank), dtype=np.float32)
        odds = _fit(traffic, gate.mean, used, np.zeros_like(gate.bias), ones)[:, 1]
        never = np.append(np.zeros_like(gate.mean), _NEVER)
        shifts[1] = np.column_stack([odds, odds, usual[:, 2], never]) - usual
    return replace(gate, shifts=shifts)


def _where_special(bots: Sequence[Traffic], case: int) -> Traffic | None:
    """None unless there are messages both in and out of domain."""
    if not bots:
        return None
    traffic = _joined(bots)
    traffic = Traffic._make(own[traffic.special[:, case] > 0] for own in traffic)
    return traffic if 0 < (traffic.rank >= 0).sum() < len(traffic.rank) else None


def _used(traffic: Traffic, method: str) -> Floats:
    """Which features each of the gate's outputs reads, and then whether it has a bias.

    The odds by example have none. With one, the fit often sends it to minus infinity at once.
    """
    kind, rows = CLOSED_FORMS[method], traffic.features.shape[1] + 1
    used = np.ones((rows, 3 + bool(kind.EXAMPLE_FEATURES)), dtype=np.float32)
    used[kind.SPELLING_FEATURES, 1] = used[:, 3:] = 0
    used[list(kind.EXAMPLE_FEATURES), 3:] = 1
    return used


def _joined(bots: Sequence[Traffic]) -> Traffic:
    return Traffic(*map(np.concatenate, zip(*bots, strict=True)))


def _fit(
    traffic: Traffic,
    mean: Floats,
    used: Floats,
    start: Floats,
    share: Floats,
    prior: float = OUT_OF_DOMAIN_PRIOR,
    decay: Floats | float = _LIGHT_DECAY,
) -> Floats:
    """Maximise the likelihood of the right answers, out of domain included.

    The outputs are start + share * (weight * features + bias). Give the weight, then the bias.
    """
    scale = 1 / (traffic.features.std(axis=0) + 1e-3)
    inputs = torch.from_numpy((traffic.features - mean) * scale)
    rank = torch.from_numpy(traffic.rank)
    inside, ranked = rank >= 0, (rank >= 0) & (rank < CONTENDERS)
    gaps = torch.from_numpy(traffic.contenders)[ranked]
    missing, gaps = gaps.isinf(), gaps.nan_to_num(neginf=0)

    bias = torch.zeros(start.shape[-1], requires_grad=True)
    weight = torch.zeros(len(mean), len(bias), requires_grad=True)
    mask, has_bias = torch.from_numpy(used[:-1]), torch.from_numpy(used[-1])
    optimiser = torch.optim.LBFGS(
        [weight, bias], max_iter=_ITERATIONS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        added = torch.from_numpy(share)[:, None] * (inputs @ (weight * mask) + bias * has_bias)
        outputs = torch.from_numpy(start) + added
        usual = torch.cat([outputs[:, :1], outputs[:, 3:]], dim=1).logsumexp(dim=1)
        log_odds = torch.stack([usual, outputs[:, 1]], dim=1)
        factor = outputs[ranked, 2:3].clamp(max=MAX_LOG_FACTOR).exp()
        choice = cross_entropy((factor * gaps).masked_fill(missing, -1e9), rank[ranked])
        total = (
            (1 - prior) * (softplus(-log_odds[inside]).mean(dim=0).sum() + choice)
            + prior * softplus(log_odds[~inside]).mean(dim=0).sum()
            + (torch.as_tensor(decay) * weight.square()).sum()
        )
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)
    return np.vstack([(weight * mask).detach().numpy() * scale[:, None], bias.detach().numpy()])
