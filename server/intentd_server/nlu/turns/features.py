"""What the two judges see. None of it depends on a bot's topic, its language or its encoder."""

import math

from intentd_server.arrays import STANCES
from intentd_server.nlu.turns.parts import Part, Turn
from intentd_server.text.segmenter import Joint, asks, count_words, refers_back

REQUEST, REFUSAL, STATUS, INFO, PROBLEM, SOCIAL = range(len(STANCES))
_LEAST_PROBABILITY = 0.002


def of_points(turn: Turn) -> list[list[float]]:
    """For each of `turn.parts()`: signs that its intent is what the message is about."""
    parts, whole = turn.parts(), turn.whole
    asking = [_asking(part) for part in parts]
    rows = []
    for part, own_asking in zip(parts, asking, strict=True):
        support = rival = rival_asking = refusal = said = 0.0
        for other, its_asking in zip(parts, asking, strict=True):
            if other is part or other is whole or (part is not whole and other.overlaps(part)):
                continue
            share = _share(other, part.intent)
            support = max(support, share * other.reading.in_domain)
            rival_asking = max(rival_asking, its_asking * (1 - share))
            if other.reading.order[0] != part.intent:  # Allowed or not.
                rival = max(rival, other.reading.confidence * (1 - other.usual_stance[SOCIAL]))
            refusal = max(refusal, other.stance[REFUSAL])
            said = max(said, (1 - other.stance[SOCIAL]) * (1 - other.usual_stance[SOCIAL]))
        small_talk = part.usual_stance[SOCIAL]
        rows.append(
            [
                *_of_part(part),
                own_asking,
                support,
                rival,
                rival_asking,
                rival_asking * (1 - own_asking),
                refusal,
                small_talk,
                small_talk * said,
                part is whole,
                part is not whole and not any(part is one for one in turn.sentences),
                _share(whole, part.intent),
                _logit(whole.reading.in_domain),
                float(part.meaning @ whole.meaning),
                turn.outline.long,
                (part is whole) * _logit(whole.confidence),
                math.log(len(turn.clauses)),
                (part.start + part.end) / (2 * turn.joints[-1].end),
            ]
        )
    return rows


def of_pair(turn: Turn, first: int, second: int) -> list[float]:
    """For two clauses, in their order: signs that each is a request of its own."""
    one, other, whole = turn.clauses[first], turn.clauses[second], turn.whole
    between = turn.joints[first + 1 : second + 1]
    loosest = max(clause.joint for clause in between)
    of_one, of_other = _of_part(one), _of_part(other)
    shares = _share(whole, one.intent), _share(whole, other.intent)
    return [
        *map(min, of_one, of_other),
        *map(max, of_one, of_other),
        min(_asking(one), _asking(other)),
        _asking(one),
        one.stance[PROBLEM],
        other.stance[PROBLEM],
        any(clause.announced for clause in between),
        any(clause.conjoined for clause in between),
        loosest is Joint.STOP,
        loosest is Joint.COMMA,
        loosest in (Joint.BUT, Joint.BECAUSE),
        refers_back(other.text),
        sum(joint.joint is Joint.STOP for joint in turn.joints) > 1,
        float(one.meaning @ other.meaning),
        max(_share(one, other.intent), _share(other, one.intent)),
        min(shares),
        max(shares),
        _logit(whole.confidence) - min(_logit(one.confidence), _logit(other.confidence)),
        turn.outline.long,
        math.log(len(turn.clauses)),
    ]


def _of_part(part: Part) -> list[float]:
    stance = part.stance
    return [
        _logit(part.reading.in_domain),
        part.confidence,
        _share(part, part.intent),
        math.log(min(max(count_words(part.text), 1), 12)),
        stance[REQUEST],
        stance[STATUS] + stance[INFO],
        stance[SOCIAL],
        sum(map(float.__mul__, stance, part.usual_stance)),
    ]


def _asking(part: Part) -> float:
    """From 0 to 1: how plainly it asks for something."""
    by_stance = part.stance[REQUEST] + part.stance[STATUS] + part.stance[INFO]
    return (by_stance + 2 * asks(part.text)) / 3


def _share(part: Part, intent: int) -> float:
    return float(part.reading.shares[intent])


def _logit(probability: float) -> float:
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))
