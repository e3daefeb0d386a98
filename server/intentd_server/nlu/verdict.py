"""From a reading to an intent or a rejection, under the caller's options."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import Mask
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.reading import Reading

# The runner-up has at least this share of the winner's probability.
CLOSE_CALL_RATIO = 1 / 3
# An intent outside allowed_intents keeps this share of its odds, so it has to be the likelier by
# ten to one before it makes a message out of domain.
EXCLUDED_ODDS = 0.1


class Verdict(NamedTuple):
    """The first fields of an `Answer`."""

    ranking: Sequence[tuple[str, float]]
    out_of_domain: bool
    psi: float
    close_call: bool
    refused_intent: str | None


NO_INTENTS = Verdict((), True, math.inf, False, None)


def decide(
    reading: Reading, names: Sequence[str], allowed: Mask | None, options: Options
) -> Verdict:
    order, shares, accepted = reading.order, reading.shares, reading.accepted
    if allowed is not None:
        shares = np.where(allowed, shares, EXCLUDED_ODDS * shares)
        shares /= shares.sum()
        order = order[allowed[order]]
        accepted = accepted and bool(shares[allowed].sum() >= 0.5)
    in_domain, refusal, declined = reading.in_domain, reading.refusal, False
    if refusal and len(order) and (declined := bool(refusal.ruled_out[order[0]])):
        in_domain *= 1 - refusal.probability
    best = order[: max(2, options.top_k)]
    ranking = [
        (names[label], in_domain * share)
        for label, share in zip(best.tolist(), shares[best].tolist(), strict=True)
    ]
    if options.confidence_threshold is not None:
        confidence = ranking[0][1] if ranking else 0.0
        accepted = confidence > 0 and confidence >= options.confidence_threshold
    accepted = accepted and not declined
    close = accepted and len(ranking) > 1 and ranking[1][1] >= CLOSE_CALL_RATIO * ranking[0][1]
    refused = None if refusal is None or refusal.intent is None else names[refusal.intent]
    return Verdict(ranking[: options.top_k], not accepted, reading.psi, close, refused)
