"""The files that a command is given, and the options that settle an ambiguous one."""

import sys
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from intentd import read_files
from intentd_server.cli.options import option
from intentd_server.formats.draft import BLANK_INTENTS, ReadOptions
from intentd_server.formats.source import MAX_BYTES

INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
encoding_option = option("--encoding", help="Of text files, if not UTF-8 or UTF-16.")
text_column_option = option("--text-column", help="A table's texts: a header, or a number from 1.")


def read_input(path: Path) -> dict[str, bytes]:
    if path != Path("-"):
        return read_files(path)
    # One byte too many, which the reader then refuses.
    return {"standard input": sys.stdin.buffer.read(MAX_BYTES + 1)}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them to the command as `reading`."""

    @option("--language", help="A tag such as en. Of an export with several, the one to read.")
    @encoding_option
    @text_column_option
    @option("--intent-column", help="A table's intents: a header, or a number from 1.")
    @option(
        "--blank-intent",
        type=click.Choice(BLANK_INTENTS),
        help="What a table's row without an intent means.",
    )
    @option(
        "--out-of-domain-label",
        "out_of_domain_labels",
        multiple=True,
        metavar="NAME",
        help="An intent whose examples are to be out of domain. Repeatable.",
    )
    @wraps(command)
    def run(**given: Any) -> None:
        reading = ReadOptions(
            **{field.name: given.pop(field.name) for field in fields(ReadOptions)}
        )
        command(reading=reading, **given)

    return run
