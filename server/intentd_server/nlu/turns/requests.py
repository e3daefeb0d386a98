"""Which parts of a message are its requests."""

from collections.abc import Sequence
from itertools import combinations, groupby
from typing import NamedTuple

from intentd_server.nlu.turns import features
from intentd_server.nlu.turns.features import SOCIAL
from intentd_server.nlu.turns.judges import Judges
from intentd_server.nlu.turns.parts import Part, Turn
from intentd_server.text.segmenter import Joint, asks, count_words

# Chosen on the corpus's turns, held out by bot, and on the validation splits.
POINT_FROM = 0.6
PAIR_FROM = 0.7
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
    as_whole = Found(whole, whole.confidence, whole.accepted, whole.start, whole.end)
    if whole.reading.is_reply:
        return _beside_reply(turn) or [as_whole]
    if len(turn.clauses) == 1:
        return [as_whole]
    if several := _several(turn, judges):
        return several
    if whole.accepted and is_simple(turn):
        return [as_whole]
    judged = zip(judges.point(features.of_points(turn)), turn.parts(), strict=True)
    standing = [(chance, part) for chance, part in judged if may_stand(turn, part)]
    chance, best = max(standing, key=lambda one: one[0], default=(0.0, whole))
    if chance >= POINT_FROM:
        return [Found(best, chance, True, *_place_of_point(turn, best))]
    if whole.vetoed or is_simple(turn):
        return [as_whole]
    # With no clear point, the whole is the best guide to the likeliest intents.
    chance, best = next((one for one in standing if one[1] is whole), (chance, best))
    return [Found(best, chance, False, *_place_of_point(turn, best))]


def is_simple(turn: Turn) -> bool:
    """Whether the gate's word on the whole can stand. It is calibrated on short messages."""
    if turn.outline.long or not may_stand(turn, turn.whole):
        return False
    return not _is_social(turn.whole) or all(map(_is_social, turn.clauses))


def refused(turn: Turn) -> list[int]:
    """The intents that the message declines, the likeliest first."""
    refusals = (part.reading.refusal for part in (*turn.clauses, turn.whole))
    known = sorted(filter(None, refusals), key=lambda refusal: -refusal.probability)
    return [refusal.intent for refusal in known if refusal.intent is not None]


def may_stand(turn: Turn, part: Part) -> bool:
    """Whether it could be a request, given what the rest of the message says."""
    if part.vetoed or _taken_back(turn, part):
        return False
    if part.reading.is_reply and part is not turn.whole:
        return False
    return not (_is_social(part) and any(map(_says_more, turn.clauses)))


def contenders(turn: Turn) -> list[int]:
    """The clauses that could be one of several requests."""
    places = [
        place
        for place, part in enumerate(turn.clauses)
        if part.confidence >= _LEAST_CONFIDENCE and not _is_social(part) and may_stand(turn, part)
    ]
    return sorted(sorted(places, key=lambda at: -turn.clauses[at].confidence)[:_MAX_CONTENDERS])


def pairs(turn: Turn) -> list[tuple[int, int]]:
    intents = [part.intent for part in turn.clauses]
    return [
        pair for pair in combinations(contenders(turn), 2) if intents[pair[0]] != intents[pair[1]]
    ]


def _several(turn: Turn, judges: Judges) -> list[Found]:
    """Start from the likeliest pair, and add each clause that also pairs with those chosen."""
    if not (compared := pairs(turn)):
        return []
    rows = [features.of_pair(turn, *pair) for pair in compared]
    chances = dict(zip(compared, judges.pair(rows), strict=True))
    best = max(chances, key=chances.__getitem__)
    if chances[best] < PAIR_FROM:
        return []
    chosen = dict.fromkeys(best, chances[best])
    for place in contenders(turn):
        own = [chances.get((min(place, at), max(place, at))) for at in chosen]
        if None not in own and (chance := sum(filter(None, own)) / len(own)) >= PAIR_FROM:
            chosen[place] = chance
    return _placed(turn, chosen)


def _beside_reply(turn: Turn) -> list[Found]:
    """A yes or a no takes in what follows it, unless that is announced as a further request."""
    first = next((at for at, joint in enumerate(turn.joints) if at and joint.announced), None)
    if first is None:
        return []
    further = {
        turn.clauses[at].intent: at
        for at in reversed(contenders(turn))
        if at >= first
        and turn.clauses[at].accepted
        and turn.clauses[at].intent != turn.whole.intent
    }
    found = _placed(turn, {at: turn.clauses[at].confidence for at in further.values()}, first)
    reply = Found(turn.whole, turn.whole.confidence, True, 0, turn.joints[first - 1].end)
    return [reply, *found] if found and turn.whole.accepted else []


def _placed(turn: Turn, chosen: dict[int, float], first: int = 0) -> list[Found]:
    """Give each request its clause, and neighbours that go on with it, as half a title does."""
    owners = [_owner(turn, place, sorted(chosen)) for place in range(first, len(turn.clauses))]
    found = []
    for owner, run in groupby(zip(owners, turn.joints[first:], strict=True), lambda one: one[0]):
        joints = [joint for _, joint in run]
        if owner is not None:
            part = turn.clauses[owner]
            confidence = max(chosen[owner], part.confidence)
            found.append(Found(part, confidence, True, joints[0].start, joints[-1].end))
    return found


def _owner(turn: Turn, place: int, chosen: Sequence[int]) -> int | None:
    """The nearest request before it that nothing parts it from, or else the nearest after it."""
    if place in chosen:
        return place
    before = [at for at in chosen if at < place][-1:]
    after = [at for at in chosen if at > place][:1]
    for at in (*before, *after):
        passed = turn.clauses[min(at, place) : max(at, place) + 1]
        joints = turn.joints[min(at, place) + 1 : max(at, place) + 1]
        parted = any(joint.joint is Joint.STOP or joint.announced for joint in joints)
        if not parted and not any(_is_aside(one) for one in passed if one is not turn.clauses[at]):
            return at
    return None


def _place_of_point(turn: Turn, part: Part) -> tuple[int, int]:
    """A lone request has its whole sentence, unless that also declines something."""
    if any(clause.reading.refusal for clause in turn.clauses if not clause.overlaps(part)):
        return part.start, part.end
    if not turn.outline.long or part is turn.whole:
        return turn.whole.start, turn.whole.end
    return next(sentence[:2] for sentence in turn.sentences if sentence.overlaps(part))


def _taken_back(turn: Turn, part: Part) -> bool:
    """Whether a clause declines its intent, and no later one asks for it again."""
    for clause in reversed(turn.clauses):
        if (refusal := clause.reading.refusal) and refusal.intent == part.intent:
            return True
        if clause.accepted and clause.intent == part.intent:
            return False
    return False


def _is_social(part: Part) -> bool:
    """Whether its intent is a greeting, thanks or other small talk."""
    return part.usual_stance[SOCIAL] >= 0.5 and not part.reading.is_reply


def _is_aside(part: Part) -> bool:
    return part.stance[SOCIAL] >= 0.5 or part.reading.refusal is not None


def _says_more(part: Part) -> bool:
    """Whether it is clearly no small talk."""
    if _is_social(part) or part.reading.is_reply or part.stance[SOCIAL] >= 0.1:
        return False
    return part.accepted or (count_words(part.text) > 2 and asks(part.text))
