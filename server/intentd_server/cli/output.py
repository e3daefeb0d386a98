"""Printing users' text safely."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from typing import Any

import click

from intentd import Example, WriteResult
from intentd_server.domain.bot import SettingChange

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape control characters, so that a name cannot move the cursor or fake a line."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def say_json(value: object) -> None:
    click.echo(json.dumps(plain(value), allow_nan=False))


def plain(value: object) -> Any:
    """The SDK's values as JSON's. `asdict` would take an example for a string, without spans."""
    if isinstance(value, Example):
        value = {"text": value.text, "spans": value.spans}
    elif is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: plain(own) for name, own in value.items()}
    return [*map(plain, value)] if isinstance(value, list | tuple) else value


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [header, *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def say_settings_changed(result: WriteResult) -> None:
    for change in result.settings_changed:
        say(f"Changed {SettingChange(**vars(change))}.")
    for part, count, owner in (
        ("metadata", len(result.metadata_changed), "intent"),
        ("description", len(result.descriptions_changed), "intent"),
        ("spans", result.examples_changed, "example"),
        ("definition", len(result.entities_changed), "entity type"),
    ):
        if count and not result.created:
            say(f"Changed the {part} of {counted(count, owner)}.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def write_file(path: str, text: str) -> None:
    """Write UTF-8, whole or not at all. `-` is standard output."""
    if path == "-" and sys.stdout.isatty():
        text = "\n".join(map(printable, re.split("\r?\n", text)))
    try:
        with click.open_file(path, "wb", atomic=True) as file:
            file.write(text.encode())
    except OSError as error:
        raise click.FileError(path, error.strerror) from error
