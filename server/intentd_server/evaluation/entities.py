"""Scores for the entities of a set of answers, by exact span."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from intentd_server.domain.content import Span


@dataclass(frozen=True)
class EntityScore:
    type: str
    precision: float
    recall: float
    f1: float
    support: int


class Compared(NamedTuple):
    """One message's entities beside the right ones."""

    right: Sequence[Span] = ()
    missed: Sequence[Span] = ()
    extra: Sequence[Span] = ()


def compare(expected: Sequence[Span], found: Iterable[Span], types: Collection[str]) -> Compared:
    """Only `types` count, and a role only where one is expected."""
    extra = {span[:3]: span for span in found if span.type in types}
    right, missed = [], []
    for span in expected:
        if (own := extra.get(span[:3])) and span.role in (None, own.role):
            right.append(extra.pop(span[:3]))
        else:
            missed.append(span)
    return Compared(right, missed, list(extra.values()))


def entity_scores(messages: Sequence[Compared]) -> tuple[list[EntityScore], float | None]:
    """Each type's scores, lowest F1 first, and the F1 over all entities."""
    right = Counter(span.type for one in messages for span in one.right)
    expected = right + Counter(span.type for one in messages for span in one.missed)
    found = right + Counter(span.type for one in messages for span in one.extra)
    scores = [
        EntityScore(
            name,
            precision=right[name] / max(1, found[name]),
            recall=right[name] / count,
            f1=2 * right[name] / (found[name] + count),
            support=count,
        )
        for name, count in expected.items()
    ]
    overall = 2 * right.total() / (found.total() + expected.total()) if expected else None
    return sorted(scores, key=lambda score: (score.f1, score.type)), overall
