"""YAML as plain text with line numbers.

`safe_load` would turn `yes` and `12:30` into a boolean and a number, drop repeated keys, and
expand aliases without bound. This reads the parser's events instead.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from intentd_server.errors import InvalidInputError, quoted

MAX_FILE_BYTES = 128 * 2**20
_MAX_DEPTH = 16
_MAX_VALUES = 1_000_000
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_QUOTE_IT = "If it is meant as text, put it in double quotes."


@dataclass
class Node:
    """Exactly one of `text`, `items` and `pairs` is set."""

    file: Path
    line: int
    text: str | None = None
    items: list["Node"] | None = None
    pairs: list[tuple["Node", "Node"]] | None = None
    comment: str = field(default="", repr=False)
    """What follows an unquoted text on its line."""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    def error(self, message: str) -> InvalidInputError:
        return InvalidInputError(f"{self}: {message}")


def read_yaml(file: Path) -> Node:
    source = _text_of(file)
    try:
        return _Reader(file, source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = (
            "The file has no-break spaces, as text pasted from a page does; use plain ones."
            if "\xa0" in source
            else "Indent with spaces, and put double quotes around a text that holds ': ' or "
            "starts with punctuation."
        )
        shown = quoted([*_LINE_BREAK.split(source), ""][line - 1])
        message = f"{shown} is not valid YAML ({error.problem}). {remedy}"
        raise Node(file, line).error(message) from error
    except yaml.YAMLError as error:
        raise InvalidInputError(f"{file}: {str(error).splitlines()[0]}. Remove it.") from error


def _text_of(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {file}: {error.strerror}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InvalidInputError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    try:
        return data.decode(json.detect_encoding(data))  # YAML allows the same encodings as JSON.
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Node(file, line).error("the encoding is not UTF-8. Save the file as UTF-8.") from None


class _Reader:
    def __init__(self, file: Path, source: str) -> None:
        self._file = file
        self._lines = [*_LINE_BREAK.split(source), ""]
        self._events: Iterator[Any] = yaml.parse(source, yaml.CBaseLoader)
        self._values = 0

    def document(self) -> Node:
        roots = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if root.text != ""]
        if len(roots) > 1:
            raise roots[1].error("a second YAML document starts here. Give each its own file.")
        return roots[0] if roots else Node(self._file, 1, text="")

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(self._file, event.start_mark.line + 1)
        self._values += 1
        if depth > _MAX_DEPTH or self._values > _MAX_VALUES:
            raise node.error("the file is nested more deeply, or is longer, than any bot can be.")
        if event.anchor or event.tag:
            raise node.error(f"YAML reads a leading &, * or ! as a reference or tag. {_QUOTE_IT}")
        if isinstance(event, yaml.ScalarEvent):
            node.text = event.value
            if not event.style:
                self._check_unquoted(node, event)
        elif isinstance(event, yaml.SequenceStartEvent):
            node.items = list(self._children(depth))
        else:
            children = list(self._children(depth))
            node.pairs = list(zip(children[::2], children[1::2], strict=True))
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _check_unquoted(self, node: Node, event: Any) -> None:
        """Catch the two ways in which valid YAML silently differs from what was typed."""
        first, last = event.start_mark.line, event.end_mark.line
        if any(line.lstrip().startswith("- ") for line in self._lines[first + 1 : last + 1]):
            raise node.error("the next entry is indented further, so YAML joins them. Align it.")
        rest = self._lines[last][event.end_mark.column : event.end_mark.column + 200].strip()
        if re.match(r"#[^\s#]", rest):
            raise node.error(
                f"YAML reads {quoted(rest)} as a comment. {_QUOTE_IT} If it is a comment, put a "
                "space after the #."
            )
        node.comment = rest if rest.startswith("#") else ""
