"""A diff, for a terminal."""

from collections.abc import Iterator

import click

from intentd import Diff, EntityType, EntityTypeChange, Example, IntentDiff
from intentd_server.cli.output import printable
from intentd_server.domain import content
from intentd_server.domain.bot import SettingChange
from intentd_server.formats.markup import with_markup

_COLOURS = {"+": "green", "-": "red"}


def say_diff(diff: Diff) -> None:
    for line in _lines(diff) if diff else ["No differences."]:
        click.secho(printable(line), fg=_COLOURS.get(line.lstrip()[0]))


def _lines(diff: Diff) -> Iterator[str]:
    for change in diff.settings:
        yield f"~ setting {SettingChange(**vars(change))}"
    for old, new in diff.intents_renamed.items():
        yield f"~ intent {old} is now {new}"
    signs = dict.fromkeys(diff.intents_added, "+") | dict.fromkeys(diff.intents_removed, "-")
    for intent in diff.intents:
        name = intent.name
        yield "~ out of domain" if name is None else f"{signs.get(name, '~')} intent {name}"
        yield from (f"    {line}" for line in _intent(intent))
    for entity in diff.entities:
        sign = "+" if entity.before is None else "-" if entity.after is None else "~"
        yield f"{sign} entity {entity.name}"
        yield from (f"    {line}" for line in _entity(entity))


def _intent(intent: IntentDiff) -> Iterator[str]:
    if intent.description is not None:
        yield f"description: {intent.description or 'none'}"
    if intent.metadata is not None:
        entries = (f"{name}={value}" for name, value in sorted(intent.metadata.items()))
        yield f"metadata: {', '.join(entries) or 'none'}"
    yield from (f"- {_marked(example)}" for example in intent.removed)
    yield from (f"+ {_marked(example)}" for example in intent.added)
    for change in intent.changed:
        yield f"- {_marked(change.before)}"
        yield f"+ {_marked(change.after)}"


def _marked(example: Example) -> str:
    """As in a bot file, so that a line which is copied there keeps its meaning."""
    spans = tuple(content.Span(**vars(span)) for span in example.spans)
    return with_markup(content.Example(example.text, spans))


def _entity(change: EntityTypeChange) -> Iterator[str]:
    before, after = _facts(change.before), _facts(change.after)
    yield from (f"- {fact}" for fact in before if fact not in after)
    yield from (f"+ {fact}" for fact in after if fact not in before)


def _facts(kind: EntityType | None) -> dict[str, None]:
    if kind is None:
        return {}
    assert isinstance(kind.values, dict)
    facts = [f"{value} ({', '.join(own)})" if own else value for value, own in kind.values.items()]
    named = {"pattern": kind.pattern, "builtin": kind.builtin, "closed": kind.closed and "true"}
    return dict.fromkeys([*(f"{name}: {own}" for name, own in named.items() if own), *facts])
