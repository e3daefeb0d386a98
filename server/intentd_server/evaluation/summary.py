"""From a list of answers to the figures that tell a bot's owner what to mend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from intentd_server.evaluation.metrics import Judged, score

# A wrong answer this confident is as likely to be a wrong label.
SUSPECT_CONFIDENCE = 0.8
_CURVE_POINTS = 101


@dataclass(frozen=True)
class IntentScore:
    intent: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Confusion:
    expected: str | None
    answered: str | None
    count: int


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    precision: float
    coverage: float


@dataclass(frozen=True)
class Summary:
    accuracy: float
    in_scope_accuracy: float | None
    out_of_domain_recall: float | None
    macro_f1: float | None
    calibration_error: float
    intents: list[IntentScore]
    confusions: list[Confusion]
    curve: list[OperatingPoint]
    recommended: OperatingPoint | None


def summarise(answers: Sequence[Judged], wanted_precision: float) -> Summary:
    scores, intents, points = score(answers), intent_scores(answers), operating_points(answers)
    wrong = Counter((a.gold, a.answer) for a in answers if a.gold != a.answer)
    sample = np.linspace(0, len(points) - 1, min(len(points), _CURVE_POINTS)).round().astype(int)
    return Summary(
        accuracy=1 - wrong.total() / len(answers),
        in_scope_accuracy=_defined(scores.accuracy),
        out_of_domain_recall=_defined(scores.out_of_domain_recall),
        macro_f1=fmean(intent.f1 for intent in intents) if intents else None,
        calibration_error=scores.calibration_error,
        intents=sorted(intents, key=lambda intent: (intent.f1, intent.intent)),
        confusions=[Confusion(*pair, count) for pair, count in wrong.most_common()],
        curve=[points[index] for index in sample],
        recommended=next((p for p in points if p.precision >= wanted_precision), None),
    )


def intent_scores(answers: Sequence[Judged]) -> list[IntentScore]:
    expected, answered = Counter(a.gold for a in answers), Counter(a.answer for a in answers)
    right = Counter(a.gold for a in answers if a.gold == a.answer)
    return [
        IntentScore(
            name,
            precision=right[name] / max(1, answered[name]),
            recall=right[name] / max(1, expected[name]),
            f1=2 * right[name] / (answered[name] + expected[name]),
            support=expected[name],
        )
        for name in expected + answered
        if name is not None
    ]


def operating_points(answers: Sequence[Judged]) -> list[OperatingPoint]:
    """One for each confidence that occurs, rising. No threshold accepts a confidence of 0."""
    points, right = {}, 0
    for count, answer in enumerate(sorted(answers, key=lambda a: -a.confidence), 1):
        right += answer.best_is_right
        if threshold := answer.confidence:
            points[threshold] = OperatingPoint(threshold, right / count, count / len(answers))
    return list(reversed(points.values()))


def is_suspect(answer: Judged) -> bool:
    return not answer.best_is_right and answer.confidence >= SUSPECT_CONFIDENCE


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else value
