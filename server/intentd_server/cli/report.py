"""An evaluation in words and as one HTML page."""

import math
from collections import Counter
from importlib.resources import files
from typing import NamedTuple

from intentd import Evaluation, ScoredMessage

# A larger matrix cannot be read, so it keeps the intents with the most errors.
MATRIX_INTENTS = 200
LISTED_MESSAGES = 2_000
_HISTOGRAM_BINS = 20


class Cell(NamedTuple):
    row: int
    column: int
    messages: int
    share: float
    """Of its row."""


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def label(intent: str | None) -> str:
    return "(out of domain)" if intent is None else intent


def headline(result: Evaluation) -> list[tuple[str, str, str]]:
    figures = [
        ("Accuracy", result.accuracy, "right intent, or rightly rejected"),
        ("In-scope accuracy", result.in_scope_accuracy, "best candidate right, even if rejected"),
        (
            "Out-of-domain recall",
            result.out_of_domain_recall,
            "rejected, of those that should be",
        ),
        ("Macro F1", result.macro_f1, "every intent counting alike"),
        ("Calibration error", result.calibration_error, "gap from confidence to accuracy"),
    ]
    if result.entities:
        figures.append(("Entity F1", result.entity_f1, "exact spans, every entity counting alike"))
    return [(name, percent(value), meaning) for name, value, meaning in figures]


def advice(result: Evaluation, precision: float) -> str:
    wanted = f"{100 * precision:g}% precision"
    if (point := result.recommended) is None:
        return f"No confidence threshold reaches {wanted} on these messages."
    # Rounded down, so that the message which set it is still accepted.
    threshold = math.floor(point.threshold * 10_000) / 10_000
    return (
        f"A confidence_threshold of {threshold:g} reaches {wanted}, and answers "
        f"{percent(point.coverage)} of these messages."
    )


def suspects(result: Evaluation) -> list[ScoredMessage]:
    return sorted((m for m in result.messages if m.suspect), key=lambda m: -m.confidence)


def html_report(title: str, result: Evaluation, precision: float, failures: list[str]) -> str:
    import jinja2  # Only this command needs it.

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": percent, "label": label}
    page = files("intentd_server.cli").joinpath("report.html").read_text(encoding="utf-8")
    errors = [m for m in result.messages if m.answered != m.expected]
    names, cells = _matrix(result)
    return environment.from_string(page).render(
        title=title,
        result=result,
        headline=headline(result),
        advice=advice(result, precision),
        names=names,
        cells=cells,
        histogram=_histogram(result),
        floor=min([0.9, *(math.floor(10 * p.precision) / 10 for p in result.curve)]),
        suspects=suspects(result),
        errors=sorted(errors, key=lambda m: -m.confidence),
        entity_errors=[m for m in result.messages if m.missed_entities or m.extra_entities],
        failures=failures,
        listed=LISTED_MESSAGES,
    )


def _matrix(result: Evaluation) -> tuple[list[str | None], list[Cell]]:
    errors: Counter[str | None] = Counter()
    for confusion in result.confusions:
        errors.update({confusion.expected: confusion.count, confusion.answered: confusion.count})
    worst = sorted((i.intent for i in result.intents), key=lambda name: -errors[name])
    names = [*sorted(worst[:MATRIX_INTENTS]), None]
    place = {name: index for index, name in enumerate(names)}
    totals = Counter(m.expected for m in result.messages)
    return names, [
        Cell(place[expected], place[answered], count, count / totals[expected])
        for (expected, answered), count in Counter(
            (m.expected, m.answered) for m in result.messages
        ).items()
        if expected in place and answered in place
    ]


def _histogram(result: Evaluation) -> list[list[int]]:
    """For each band of confidence, how often the best candidate was wrong and right."""
    bins = [[0, 0] for _ in range(_HISTOGRAM_BINS)]
    for message in result.messages:
        band = min(int(message.confidence * _HISTOGRAM_BINS), _HISTOGRAM_BINS - 1)
        bins[band][message.expected is not None and message.best == message.expected] += 1
    return bins
