"""Scores for a set of answers. None as an intent means out of domain."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Judged:
    """One answer beside the right one."""

    gold: str | None
    best: str | None
    """The top of the ranking, whether or not the message was accepted."""
    accepted: bool
    confidence: float
    novelty: float
    """Any score that is higher for out-of-domain messages."""

    @property
    def answer(self) -> str | None:
        return self.best if self.accepted else None

    @property
    def best_is_right(self) -> bool:
        return self.gold is not None and self.best == self.gold


@dataclass(frozen=True)
class Scores:
    """Each is NaN where the messages cannot define it."""

    accuracy: float
    """Of in-scope messages, with no rejection."""
    accuracy_with_rejection: float
    """Of in-scope messages, a rejection counting as wrong."""
    in_scope_accepted: float
    out_of_domain_recall: float
    out_of_domain_auroc: float
    mcc: float
    calibration_error: float
    confidence_auroc: float
    """How well the confidence tells a right best candidate from a wrong one."""


def score(answers: Sequence[Judged]) -> Scores:
    inside = [a for a in answers if a.gold is not None]
    confidences, right = [a.confidence for a in answers], [a.best_is_right for a in answers]
    return Scores(
        accuracy=_share(a.best_is_right for a in inside),
        accuracy_with_rejection=_share(a.answer == a.gold for a in inside),
        in_scope_accepted=_share(a.accepted for a in inside),
        out_of_domain_recall=_share(not a.accepted for a in answers if a.gold is None),
        out_of_domain_auroc=auroc([a.novelty for a in answers], [a.gold is None for a in answers]),
        mcc=mcc([a.gold for a in answers], [a.answer for a in answers]),
        calibration_error=calibration_error(confidences, right),
        confidence_auroc=auroc(confidences, right),
    )


def auroc(values: Sequence[float], positive: Sequence[bool]) -> float:
    """The chance that a positive has a higher value than a negative; a tie counts half."""
    numbers, mask = np.array(values), np.array(positive, dtype=bool)
    hits, misses = numbers[mask], np.sort(numbers[~mask])
    if not len(hits) or not len(misses):
        return math.nan
    beaten = (misses.searchsorted(hits, "left") + misses.searchsorted(hits, "right")) / 2
    return float(beaten.mean() / len(misses))


def mcc(gold: Sequence[str | None], answers: Sequence[str | None]) -> float:
    """The multi-class Matthews correlation, with out of domain as one class."""
    total, true, said = len(gold), Counter(gold), Counter(answers)
    right = sum(g == a for g, a in zip(gold, answers, strict=True))
    covariance = right * total - sum(true[name] * said[name] for name in true)
    spreads = [total**2 - sum(n * n for n in counts.values()) for counts in (true, said)]
    return covariance / math.sqrt(math.prod(spreads)) if all(spreads) else 0.0


def calibration_error(confidences: Sequence[float], right: Sequence[bool], bins: int = 15) -> float:
    """The mean gap between confidence and accuracy, over bins of equal mass."""
    if not confidences:
        return math.nan
    gaps = (np.array(confidences) - np.array(right))[np.argsort(confidences, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, bins)) / len(gaps))


def _share(flags: Iterable[bool]) -> float:
    values = list(flags)
    return sum(values) / len(values) if values else math.nan
