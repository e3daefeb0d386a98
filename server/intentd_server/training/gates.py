"""Fitting a method's gate to the traffic of mock bots."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from intentd_server.arrays import Floats, Halves, Ints
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import CONTENDERS, MAX_LOG_FACTOR, Gate, contenders
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.methods import CLOSED_FORMS
from intentd_server.training.mock_bots import MockBot

# The share of out-of-domain traffic at which confidences are calibrated.
OUT_OF_DOMAIN_PRIOR = 0.2
# No team would run a bot that is right less often. Such mock bots come from intents that only
# name slot combinations, and they make the gate timid.
_USABLE_ACCURACY = 0.8
_WEIGHT_DECAY = 5e-4
_ITERATIONS = 200


class Traffic(NamedTuple):
    features: Floats
    contenders: Floats
    rank: Ints
    """Of the right intent among the scores; -1 for a message that is out of domain."""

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
    return Traffic(evidence.features, contenders(evidence.scores), np.array(ranks))


def fit_gate(
    bots: Sequence[Traffic], spelling_features: slice, example_features: Sequence[int]
) -> Gate:
    """Maximise the likelihood of the right answers, out of domain included."""
    usable = [bot for bot in bots if bot.accuracy >= _USABLE_ACCURACY] or bots
    traffic = Traffic(*map(np.concatenate, zip(*usable, strict=True)))
    mean, scale = traffic.features.mean(axis=0), 1 / (traffic.features.std(axis=0) + 1e-3)
    inputs = torch.from_numpy((traffic.features - mean) * scale)
    rank = torch.from_numpy(traffic.rank)
    inside, ranked = rank >= 0, (rank >= 0) & (rank < CONTENDERS)
    gaps = torch.from_numpy(traffic.contenders)[ranked]
    missing, gaps = gaps.isinf(), gaps.nan_to_num(neginf=0)

    # The odds by example start small, so that they take over only what the others leave.
    bias = torch.tensor([0.0, 0.0, 0.0] + [-2.0] * bool(example_features), requires_grad=True)
    weight = torch.zeros(len(mean), len(bias), requires_grad=True)
    used = torch.ones_like(weight)
    used[spelling_features, 1] = used[:, 3:] = 0
    used[list(example_features), 3:] = 1
    optimiser = torch.optim.LBFGS(
        [weight, bias], max_iter=_ITERATIONS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        outputs = inputs @ (weight * used) + bias
        usual = torch.cat([outputs[:, :1], outputs[:, 3:]], dim=1).logsumexp(dim=1)
        log_odds = torch.stack([usual, outputs[:, 1]], dim=1)
        factor = outputs[ranked, 2:3].clamp(max=MAX_LOG_FACTOR).exp()
        choice = cross_entropy((factor * gaps).masked_fill(missing, -1e9), rank[ranked])
        total = (
            (1 - OUT_OF_DOMAIN_PRIOR) * (softplus(-log_odds[inside]).mean(dim=0).sum() + choice)
            + OUT_OF_DOMAIN_PRIOR * softplus(log_odds[~inside]).mean(dim=0).sum()
            + _WEIGHT_DECAY * weight.square().sum()
        )
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)
    return Gate(mean, (weight * used).detach().numpy() * scale[:, None], bias.detach().numpy())
