"""The verdict on a turn of several parts, under the caller's options."""

from collections.abc import Sequence
from typing import NamedTuple

from intentd_server.arrays import Mask
from intentd_server.nlu.answer import Options, Request
from intentd_server.nlu.intents.model import IntentModel
from intentd_server.nlu.intents.reading import Reading
from intentd_server.nlu.turns import judges, requests, standing
from intentd_server.nlu.turns.parts import Turn
from intentd_server.nlu.verdict import Verdict, decide

Judged = tuple[requests.Found, Verdict]


class Outcome(NamedTuple):
    verdict: Verdict
    requests: Sequence[Request]
    judged: Sequence[Judged]
    """One for each request, or else the likeliest reading."""


def outcome_of(turn: Turn, intents: IntentModel, allowed: Mask | None, options: Options) -> Outcome:
    """The main request is the one that the whole message is most like."""
    found = requests.find(turn, judges.shipped(intents.stances is not None))
    verdicts = [decide(_as_judged(one), intents.names, allowed, options) for one in found]
    kept = [pair for pair in zip(found, verdicts, strict=True) if not pair[1].out_of_domain]
    shares = turn.whole.reading.shares
    main = max(kept, key=lambda pair: shares[pair[0].part.intent])[1] if kept else verdicts[0]
    asked = {one.part.intent for one, _ in kept}
    refused = (intents.names[one] for one in standing.refused(turn) if one not in asked)
    return Outcome(
        main._replace(psi=turn.whole.reading.psi, refused_intent=next(refused, None)),
        [Request(*verdict.ranking[0], one.start, one.end) for one, verdict in kept],
        kept or [(found[0], verdicts[0])],
    )


def _as_judged(found: requests.Found) -> Reading:
    """Its part's reading, scaled to the confidence that the rest of the message gives it."""
    reading, own = found.part.reading, found.part.confidence
    in_domain = min(reading.in_domain * found.confidence / own, 1.0) if own else 0.0
    return reading._replace(in_domain=in_domain, accepted=found.accepted)
