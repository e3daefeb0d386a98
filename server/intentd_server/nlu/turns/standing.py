"""What rules a part out as a request: a refusal, a correction, a plainer request, or small talk."""

from intentd_server.nlu.intents.refusals import Refusal
from intentd_server.nlu.turns.features import PROBLEM, REQUEST, SOCIAL
from intentd_server.nlu.turns.parts import Part, Turn
from intentd_server.text.segmenter import asks, correction, count_words, refers_back

# After "no wait", so few words are another value for the same request.
_VALUE_WORDS = 3
# Below this probability of small talk, a clause is clearly something else.
_NOT_SOCIAL = 0.1
# A description matches loosely, and the judges learned from examples. So a part needs this much to
# overrule the whole's rejection. Chosen on the corpus's routes and on SGD's first turns.
_SURE = 0.95
# A request outranks the complaint before it from this confidence and so many words. "Please help
# me" only points back at the complaint.
_PLAIN_FROM, _PLAIN_WORDS = 0.9, 4


def may_stand(turn: Turn, part: Part) -> bool:
    """Whether it could be a request, given what the rest of the message says."""
    if part.vetoed or _is_taken_back(turn, part) or _is_under_refusal(turn, part):
        return False
    if _is_only_complained_of(turn, part):
        return False
    if part.is_reply:
        return part is turn.whole
    if part.only_described and part is not turn.whole:
        return part.accepted and (turn.whole.accepted or part.reading.in_domain >= _SURE)
    return not (is_social(part) and any(map(_says_more, turn.clauses)))


def is_simple(turn: Turn) -> bool:
    """Whether the gate's word on the whole can stand. It is calibrated on short messages."""
    if not may_stand(turn, turn.whole):
        return False
    if turn.whole.only_described:
        return True
    if turn.outline.long:
        return False
    return not is_social(turn.whole) or all(map(is_social, turn.clauses))


def refused(turn: Turn) -> list[int]:
    """The intents that the message declines, the likeliest first."""
    refusals = filter(None, (*(part.reading.refusal for part in turn.clauses), _refusal_of(turn)))
    likeliest = sorted(refusals, key=lambda refusal: -refusal.probability)
    return [refusal.intent for refusal in likeliest if refusal.intent is not None]


def is_social(part: Part) -> bool:
    """Whether its intent is a greeting, thanks or other small talk."""
    return part.usual_stance[SOCIAL] >= 0.5 and not part.is_reply


def is_aside(part: Part) -> bool:
    return part.stance[SOCIAL] >= 0.5 or part.reading.refusal is not None


def _is_request(part: Part) -> bool:
    return part.accepted and not (part.is_reply or is_social(part))


def _says_more(part: Part) -> bool:
    if is_social(part) or part.is_reply or part.stance[SOCIAL] >= _NOT_SOCIAL:
        return False
    return part.accepted or (count_words(part.text) > 2 and asks(part.text))


def _refusal_of(turn: Turn) -> Refusal | None:
    """The whole's, unless only an opening word made it one: "no, cancel it"."""
    refusal, (first, *later) = turn.whole.reading.refusal, turn.clauses
    if refusal and count_words(first.text) == 1 and not any(one.reading.refusal for one in later):
        asked = (one.reading.order[0] for one in later if one.reading.accepted)
        return None if refusal.intent in asked else refusal
    return refusal


def _is_under_refusal(turn: Turn, part: Part) -> bool:
    """Whether it is just a short refusal's reason, or its object: "nie gebeten, es zu tun"."""
    if turn.outline.long or not turn.whole.vetoed or not (refusal := _refusal_of(turn)):
        return False
    others = (one.reading.refusal for one in turn.clauses if not one.overlaps(part))
    if any(own and own.intent not in (None, part.intent) for own in others):
        return not part.accepted and part.stance[PROBLEM] + part.stance[SOCIAL] >= 0.5
    return refusal.intent == part.intent or not part.accepted


def _is_only_complained_of(turn: Turn, part: Part) -> bool:
    """Whether its action is just the reason for another: "my bill is wrong, get me an agent"."""
    if len(turn.sentences) > 1 or part.usual_stance[REQUEST] < 0.5:
        return False
    *reasons, last = turn.clauses
    return (
        last.intent != part.intent
        and _is_request(last)
        and last.stance[REQUEST] >= 0.5
        and last.confidence >= _PLAIN_FROM
        and all(reason.stance[PROBLEM] >= 0.5 for reason in reasons)
        and not any(joint.announced or joint.conjoined for joint in turn.joints)
        and count_words(last.text) >= _PLAIN_WORDS
        and not refers_back(last.text)
    )


def _is_taken_back(turn: Turn, part: Part) -> bool:
    """Whether its intent is declined or corrected, and no later clause asks for it again."""
    for place, clause in reversed(list(enumerate(turn.clauses))):
        if (refusal := clause.reading.refusal) and refusal.intent == part.intent:
            return not _is_one_request(turn, part.intent)
        if clause.accepted and clause.intent == part.intent:
            return _is_corrected(turn, place)
    return False


def _is_one_request(turn: Turn, intent: int) -> bool:
    """Within one sentence, the whole is the better judge of what a negation is about."""
    if len(turn.sentences) > 1 or not (turn.whole.accepted and turn.whole.intent == intent):
        return False
    return not any(_is_request(one) and one.intent != intent for one in turn.clauses)


def _is_corrected(turn: Turn, place: int) -> bool:
    """Whether "no wait" follows, and then not just another value: "on Friday, no wait, Monday"."""
    if not (later := turn.clauses[place + 1 :]):
        return False
    if (rest := correction(turn.outline.own_words, later[0].start)) is None:
        return False
    return any(map(_is_request, later)) or not 1 <= count_words(rest) <= _VALUE_WORDS
