"""What `intentd evaluate` can require of a bot. Each check yields its failures, as sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import click

from intentd import EntityScore, Evaluation, IntentScore, ScoredMessage, Span
from intentd_server.cli.output import counted
from intentd_server.cli.report import label
from intentd_server.domain.errors import quoted

_MEASURES = {"f1": "F1", "precision": "Precision", "recall": "Recall"}
_MESSAGES_SHOWN = 20
SHARE: Any = click.FloatRange(0, 100)


class Floor(NamedTuple):
    name: str
    """Of an intent or an entity type. Empty means each one."""
    measure: str
    least: float


def read_floors(
    context: click.Context, option: click.Parameter, texts: Sequence[str]
) -> list[Floor]:
    """Read a repeated [NAME=][MEASURE:]SHARE option."""
    found = []
    for text in texts:
        name, _, rest = text.rpartition("=")
        measure, _, number = rest.lower().rpartition(":")
        if measure and measure not in _MEASURES:
            raise click.BadParameter(f"{measure!r} is no measure. Use {', '.join(_MEASURES)}.")
        least = share(SHARE.convert(number, option, context))
        found.append(Floor(name, measure or "f1", least))
    return found


def share(number: float) -> float:
    """Above 1, it is a percentage."""
    return number / 100 if number > 1 else number


def accuracy(result: Evaluation, least: float) -> Iterator[str]:
    if _is_under(result.accuracy, least):
        yield f"Accuracy is {result.accuracy:.2%}, under {least:.2%}."


def floors(
    kind: str, scores: Mapping[str, IntentScore | EntityScore], given: Sequence[Floor]
) -> Iterator[str]:
    """A floor with a name takes the place of the general one on the same measure."""
    tested = {name: score for name, score in scores.items() if score.support}
    wanted = {(name, f.measure): f.least for f in given if not f.name for name in tested}
    wanted |= {(f.name, f.measure): f.least for f in given if f.name}
    if given and not wanted:
        yield f"No {kind} was tested, so none can reach its floor."
    for (name, measure), least in wanted.items():
        if name not in tested:
            yield f"The {kind} {quoted(name)} has a floor, but no message tests it."
        elif _is_under(value := getattr(tested[name], measure), least):
            about = f"{_MEASURES[measure]} of the {kind} {quoted(name)}"
            yield f"{about} is {value:.2%}, under {least:.2%}."


def all_right(result: Evaluation) -> Iterator[str]:
    if wrong := [message for message in result.messages if not _is_right(message)]:
        yield f"{counted(len(wrong), 'message')} that must pass did not:"
        yield from _listed(wrong)


def regressions(result: Evaluation, baseline: Evaluation, name: str, most: int) -> Iterator[str]:
    """Both have answered the same tests. What was gained elsewhere excuses no loss."""
    pairs = list(zip(baseline.messages, result.messages, strict=True))
    lost = [new for old, new in pairs if _is_right(old) and not _is_right(new)]
    if len(lost) > most:
        gained = sum(_is_right(new) and not _is_right(old) for old, new in pairs)
        yield (
            f"{counted(len(lost), 'regression')} against {name} (revision {baseline.revision}), "
            f"where {most:,} may be; {gained:,} got better:"
        )
        yield from _listed(lost)


def _is_under(value: float, least: float) -> bool:
    # Not `<`, so that a floor of "nan" passes nothing.
    return not round(value, 9) >= round(least, 9)


def _is_right(message: ScoredMessage) -> bool:
    return message.answered == message.expected and not (
        message.missed_entities or message.extra_entities
    )


def _listed(messages: Sequence[ScoredMessage]) -> Iterator[str]:
    for message in messages[:_MESSAGES_SHOWN]:
        faults = [f"missed {_entity(message, span)}" for span in message.missed_entities]
        faults += [f"also found {_entity(message, span)}" for span in message.extra_entities]
        if message.answered != message.expected:
            faults.insert(0, f"{label(message.answered)}, not {label(message.expected)}")
        yield f"  {quoted(message.text, 80)}: {'; '.join(faults)}"
    if len(messages) > _MESSAGES_SHOWN:
        yield f"  and {len(messages) - _MESSAGES_SHOWN:,} more"


def _entity(message: ScoredMessage, span: Span) -> str:
    return f"{span.role or span.type} {quoted(message.text[span.start : span.end])}"
