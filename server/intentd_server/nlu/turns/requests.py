"""Which parts of a message are its requests."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from intentd_server.nlu.turns import features
from intentd_server.nlu.turns.features import PROBLEM, SOCIAL
from intentd_server.nlu.turns.judges import Judges
from intentd_server.nlu.turns.parts import Part, Turn
from intentd_server.nlu.turns.standing import is_aside, is_simple, is_social, may_stand
from intentd_server.text.segmenter import Joint, asks, count_words, extent

# Chosen on the corpus's turns, held out by bot, on the validation splits, and on turns composed of
# SNIPS training rows. docs/conversation.md says when each applies.
CONFIRM_FROM, POINT_FROM, RESCUE_FROM = 0.45, 0.65, 0.75
ANNOUNCED_FROM, LISTED_FROM, PAIR_FROM = 0.1, 0.3, 0.7
# A list's lower bars need two clauses of so many words, and this likely to be in domain.
_LISTED_WORDS, _WEAKER_FROM, _STRONGER_FROM = 3, 0.6, 0.8
# Only so many of a message's clauses are compared in pairs, which bounds that work.
_MAX_CONTENDERS = 8
_LEAST_CONFIDENCE = 0.02


class Found(NamedTuple):
    part: Part
    confidence: float
    accepted: bool
    start: int
    end: int


def find(turn: Turn, judges: Judges) -> list[Found]:
    """Give the requests in the text's order, or else the likeliest reading, not accepted."""
    whole = turn.whole
    as_whole = Found(whole, whole.confidence, whole.accepted, *_place_of_point(turn, whole))
    if beside := _beside_reply(turn):
        return beside
    if whole.reading.is_reply or len(turn.clauses) == 1:
        return [as_whole]
    if several := _several(turn, judges):
        return several
    if whole.accepted and is_simple(turn):
        return [as_whole]
    judged = zip(judges.point(features.of_points(turn)), turn.parts(), strict=True)
    standing = [
        (chance, part)
        for chance, part in judged
        if may_stand(turn, part) and not (part is whole and whole.only_described)
    ]
    chance, best = max(standing, key=lambda one: one[0], default=(0.0, whole))
    if chance >= _needed_for_point(turn, best):
        return [Found(best, chance, True, *_place_of_point(turn, best))]
    if whole.vetoed or is_simple(turn):
        return [as_whole]
    # With no clear point, the whole is the best guide to the likeliest intents.
    chance, best = next((one for one in standing if one[1] is whole), (chance, best))
    return [Found(best, chance, False, *_place_of_point(turn, best))]


def _needed_for_point(turn: Turn, part: Part) -> float:
    """The point judge needs more to overrule the gate than to agree with it."""
    if turn.whole.accepted and turn.whole.intent == part.intent and not is_social(part):
        return CONFIRM_FROM
    return RESCUE_FROM if is_simple(turn) else POINT_FROM


def contenders(turn: Turn) -> list[int]:
    """The clauses that could be one of several requests."""
    places = [
        place
        for place, part in enumerate(turn.clauses)
        if part.confidence >= _LEAST_CONFIDENCE and not is_social(part) and may_stand(turn, part)
    ]
    return sorted(sorted(places, key=lambda at: -turn.clauses[at].confidence)[:_MAX_CONTENDERS])


def pairs(turn: Turn) -> list[tuple[int, int]]:
    intents = [part.intent for part in turn.clauses]
    return [
        pair for pair in combinations(contenders(turn), 2) if intents[pair[0]] != intents[pair[1]]
    ]


def _several(turn: Turn, judges: Judges) -> list[Found]:
    """Start from the likeliest pair, and add each clause that pairs with one of those chosen."""
    if not (compared := pairs(turn)):
        return []
    rows = [features.of_pair(turn, *pair) for pair in compared]
    chances = dict(zip(compared, judges.pair(rows), strict=True))
    passed = [pair for pair in compared if chances[pair] >= _needed_for_pair(turn, *pair)]
    chosen: dict[int, float] = {}
    for pair in sorted(passed, key=chances.__getitem__, reverse=True):
        if not chosen or not chosen.keys().isdisjoint(pair):
            chosen = dict.fromkeys(pair, chances[pair]) | chosen
    return _placed(turn, chosen)


def _needed_for_pair(turn: Turn, first: int, second: int) -> float:
    """Less is needed where the writer lists things to do or to answer, in so many words."""
    pair, between = (turn.clauses[first], turn.clauses[second]), turn.joints[first + 1 : second + 1]
    weaker, stronger = sorted(part.reading.in_domain for part in pair)
    is_short = any(count_words(part.text) < _LISTED_WORDS for part in pair)
    if is_short or weaker < _WEAKER_FROM or stronger < _STRONGER_FROM:
        return PAIR_FROM
    if turn.outline.long and len(turn.sentences) > 2 and not all(asks(one.text) for one in pair):
        return PAIR_FROM  # A story has "and" and "then" too.
    in_a_list = all(one.joint in (Joint.COMMA, Joint.AND) for one in between)
    statements = [part for part in pair if part.stance[PROBLEM] + part.stance[SOCIAL] >= 0.5]
    if between[-1].announced or (in_a_list and any(one.announced for one in between)):
        return ANNOUNCED_FROM if all(part.accepted for part in statements) else PAIR_FROM
    listed = in_a_list and any(one.conjoined for one in between) and not statements
    return LISTED_FROM if listed else PAIR_FROM


def _beside_reply(turn: Turn) -> list[Found]:
    """An opening yes or no, with the requests that are announced as further ones."""
    reply = next((one for one in (turn.clauses[0], turn.whole) if one.reading.is_reply), None)
    first = next((at for at, joint in enumerate(turn.joints) if at and joint.announced), None)
    if reply is None or first is None or not reply.accepted:
        return []
    further = (at for at in contenders(turn) if at >= first and turn.clauses[at].accepted)
    found = _placed(turn, dict.fromkeys(further, 0.0), first)
    span = turn.joints[0].start, turn.joints[first - 1].end
    return [Found(reply, reply.confidence, True, *span), *found] if found else []


def _placed(turn: Turn, chosen: Mapping[int, float], first: int = 0) -> list[Found]:
    """Give each request its clause, and neighbours that go on with it, as half a title does."""
    found: list[Found] = []
    joined = False
    for place in range(first, len(turn.clauses)):
        if (owner := _owner(turn, place, sorted(chosen))) is not None:
            part, (start, end) = turn.clauses[owner], turn.clauses[place][:2]
            if joined and found[-1].part.intent == part.intent:
                found[-1] = found[-1]._replace(end=end)
            else:
                found.append(Found(part, max(chosen[owner], part.confidence), True, start, end))
        joined = owner is not None
    return found


def _owner(turn: Turn, place: int, chosen: Sequence[int]) -> int | None:
    """The nearest request before it that nothing parts it from, or else the nearest after it."""
    if place in chosen:
        return place
    before = [at for at in chosen if at < place][-1:]
    after = [at for at in chosen if at > place][:1]
    for at in (*before, *after):
        first, last = _ordered(at, place)
        joints = turn.joints[first + 1 : last + 1]
        passed = (turn.clauses[one] for one in range(first, last + 1) if one != at)
        parted = any(joint.joint is Joint.STOP or joint.announced for joint in joints)
        if not (parted or any(map(is_aside, passed))):
            return at
    return None


def _ordered(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _place_of_point(turn: Turn, part: Part) -> tuple[int, int]:
    """A lone request has a short message, or its sentence of a long one, but no refusal's words."""
    if any(clause.reading.refusal for clause in turn.clauses if not clause.overlaps(part)):
        return part.start, part.end
    if not turn.outline.long:
        return extent(turn.outline.unquoted)
    if part is turn.whole:
        return part.start, part.end
    return next(sentence[:2] for sentence in turn.sentences if sentence.overlaps(part))
