"""A bot's intents for yes, no and a person's name, which the reply head knows better than it does.

They are told by their examples, whatever they are called.
"""

import math
from collections.abc import Container, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import Floats, Halves, Mask, unit
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.reading import Reading
from intentd_server.nlu.intents.reply_head import Kind, Reply, ReplyHead
from intentd_server.text.folding import fold

# docs/methods.md gives the rules.
_OF_A_KIND_FROM = 0.6
_UNLIKELY, _LIKELY, _SURE, _CERTAIN = 0.2, 0.5, 0.8, 0.98
# The cosine of centred meanings from which a message says what an example says.
_ECHO_FROM = 0.7
# Against the method's own probability, in the choice among several intents of one kind.
_PLAINNESS_WEIGHT = 0.2
# These bound a fit's time. An intent is read only if one of its shortest examples is a reply.
_PROBES, _PROBE_CHARACTERS, _SAMPLE, _OUT_OF_DOMAIN_SAMPLE = 2, 32, 24, 64
_LEAST_NAMES = 3
_OPPOSITE = {Kind.YES: Kind.NO, Kind.NO: Kind.YES}


class Role(NamedTuple):
    kind: Kind
    plainness: float
    general: bool
    """Whether it was taught a plain yes or no. "Keep my plan" is a no, but not to any question."""


class Replies:
    def __init__(
        self,
        head: ReplyHead,
        roles: dict[int, Role],
        exceptions: Sequence[tuple[Kind, Halves]],
        centre: Floats,
    ) -> None:
        """`exceptions` are examples that are not what the head takes them for, with that kind."""
        self._head, self.roles, self._centre = head, roles, centre
        self._exceptions = {
            kind: unit(np.array(own) - centre).astype(np.float16)
            for kind in Kind
            if (own := [meaning for read, meaning in exceptions if read == kind])
        }
        self.nbytes = sum(own.nbytes for own in self._exceptions.values())

    @classmethod
    def of(
        cls,
        examples: Examples,
        head: ReplyHead,
        centre: Floats,
        among: Container[int] | None = None,
    ) -> Self | None:
        """None for a bot without such intents. They may be known to be `among` a few."""
        texts, count = examples.texts, len(examples.names)
        bounds = np.searchsorted(examples.labels[: examples.taught], np.arange(count + 2)).tolist()
        *intents, out_of_domain = (range(*ends) for ends in pairwise(bounds))

        def read(row: int) -> Reply:
            return head.read(fold(texts[row]), examples.vectors[row])

        def shortest(rows: range, most: int) -> list[int]:
            short = (row for row in rows if len(texts[row]) <= _PROBE_CHARACTERS)
            return sorted(short, key=lambda row: len(texts[row]))[:most]

        roles, misread = {}, []
        for label, rows in enumerate(intents):
            if among is not None and label not in among:
                continue
            if any(read(row).kind for row in shortest(rows, _PROBES)):
                sample = {row: read(row) for row in rows[:: 1 + (len(rows) - 1) // _SAMPLE]}
                if role := _role(list(sample.values())):
                    roles[label] = role
                    misread += [(r.kind, row) for row, r in sample.items() if r.kind != role.kind]
        if not roles:
            return None
        negatives = shortest(out_of_domain, _OUT_OF_DOMAIN_SAMPLE)
        misread += [(kind, row) for row in negatives if (kind := read(row).kind)]
        exceptions = [(kind, examples.vectors[row, : examples.dimension]) for kind, row in misread]
        return cls(head, roles, exceptions, centre[: examples.dimension])

    def applied(self, reading: Reading, text: str, vector: Halves, allowed: Mask | None) -> Reading:
        roles = self.roles
        if allowed is not None and not (roles := {n: r for n, r in roles.items() if allowed[n]}):
            return reading
        reply = self._head.read(text, vector)
        chosen = int(reading.order[0]) if reading.accepted else -1
        if (reply.kind == Kind.OTHER and chosen not in roles) or self._is_exception(reply, vector):
            return reading

        # The caller has asked such a question if little else is allowed.
        choices = len(reading.shares) if allowed is None else int(np.count_nonzero(allowed))
        asked = 2 * len(roles) > choices
        if reply.probabilities[reply.kind] >= _needed(reply, reading, roles, allowed, asked=asked):
            both = asked and {role.kind for role in roles.values()} >= {Kind.YES, Kind.NO}
            takers = {n: role for n, role in roles.items() if role.general or both or n == chosen}
            if shares := _shares(reading, reply, takers):
                total = sum(shares.values())
                given = reading.given({n: share / total for n, share in shares.items()}, total)
                return given._replace(is_reply=reply.kind in _OPPOSITE)
        if (role := roles.get(chosen)) and _contradicts(reply, role):
            in_domain = reading.in_domain * reply.probabilities[role.kind]
            return reading._replace(in_domain=in_domain, accepted=False)
        return reading

    def _is_exception(self, reply: Reply, vector: Halves) -> bool:
        if (exceptions := self._exceptions.get(reply.kind)) is None:
            return False
        meaning = unit(vector[: len(self._centre)] - self._centre)
        return bool((exceptions @ meaning).max() >= _ECHO_FROM)


def _needed(
    reply: Reply, reading: Reading, roles: dict[int, Role], allowed: Mask | None, *, asked: bool
) -> float:
    """The probability from which the head overrules the method."""
    best, plain = int(reading.order[0]), reply.plain >= _LIKELY
    if reading.refusal and reading.refusal.intent is not None and not (asked or plain):
        return math.inf
    if reading.accepted and best not in roles:
        # "No, I want a refund" is best answered as the request that it is, if that is allowed.
        return _SURE if plain or (allowed is not None and not allowed[best]) else math.inf
    if asked or (reply.kind == Kind.NAME and best in roles):
        return _LIKELY
    # Out of the blue, "I can't come tonight" is more often a request than a no.
    expected = plain or reading.accepted or allowed is not None or reply.kind == Kind.NAME
    return _SURE if expected else _CERTAIN


def _contradicts(reply: Reply, role: Role) -> bool:
    """Whether a message is not the yes or the no that it resembles, as "are you sure?" is not."""
    if role.kind not in _OPPOSITE or reply.probabilities[role.kind] >= _UNLIKELY:
        return False
    return role.general or reply.kind == _OPPOSITE[role.kind]


def _role(replies: Sequence[Reply]) -> Role | None:
    for kind in (Kind.YES, Kind.NO, Kind.NAME):
        if fmean(reply.probabilities[kind] for reply in replies) >= _OF_A_KIND_FROM:
            if kind == Kind.NAME:
                return Role(kind, 1.0, True) if len(replies) >= _LEAST_NAMES else None
            plain = [reply.plain * reply.probabilities[kind] for reply in replies]
            return Role(kind, fmean(plain), max(plain) >= _SURE)
    return None


def _shares(reading: Reading, reply: Reply, roles: dict[int, Role]) -> dict[int, float]:
    """The head divides a reply between yes and no, and the method among the intents of each."""
    shares: dict[int, float] = {}
    kind = reply.kind
    own = [label for label, role in roles.items() if role.kind == kind]
    # Several intents of names are each for certain people.
    if not own or (kind == Kind.NAME and len(own) > 1):
        return shares
    opposite = [label for label, role in roles.items() if role.kind == _OPPOSITE.get(kind)]
    for labels in filter(None, (own, opposite)):
        weights = [
            reading.in_domain * float(reading.shares[n]) + _PLAINNESS_WEIGHT * roles[n].plainness
            for n in labels
        ]
        scale = reply.probabilities[roles[labels[0]].kind] / (sum(weights) + 1e-9)
        shares |= {label: scale * weight for label, weight in zip(labels, weights, strict=True)}
    return shares
