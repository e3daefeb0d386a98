"""YAML as plain text with line numbers.

`safe_load` would turn `yes` and `12:30` into a boolean and a number, drop repeated keys, and
expand aliases without bound. This reads the parser's events instead.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.formats.source import Source

_MAX_DEPTH = 16
_MAX_VALUES = 1_000_000
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_QUOTE_IT = "If it is meant as text, put it in double quotes."


@dataclass
class Node:
    """Exactly one of `text`, `items` and `pairs` is set."""

    source: Source = field(repr=False)
    line: int
    text: str | None = None
    items: list["Node"] | None = None
    pairs: list[tuple["Node", "Node"]] | None = None
    comment: str = field(default="", repr=False)
    """What follows an unquoted text on its line."""
    is_quoted: bool = False

    def __str__(self) -> str:
        return self.source.at(self.line)

    def error(self, message: str) -> InvalidInputError:
        return InvalidInputError(f"{self}: {message}")

    def single(self) -> str:
        if self.text is None:
            raise self.error(f"YAML reads ': ', '[' or '{{' here as structure. {_QUOTE_IT}")
        return self.text

    def fields(self) -> dict[str, "Node"]:
        """Its entries by key, where a repeated key can only be a mistake."""
        if self.pairs is None and self.text != "":
            raise self.error("expected lines of the form `key: value`.")
        fields = {}
        for key, value in self.pairs or ():
            if key.single() in fields:
                raise key.error(f"the key {quoted(key.single())} appears twice. Keep one.")
            fields[key.single()] = value
        return fields

    def texts(self) -> list[str]:
        if self.items is None and self.text != "":
            raise self.error("expected a list, such as `[one, two]`.")
        return [item.single() for item in self.items or ()]


def read_yaml(source: Source, *, foreign: bool = False) -> Node:
    first, *others = read_yaml_documents(source, foreign=foreign) or [Node(source, 1, text="")]
    if others:
        raise others[0].error("a second YAML document starts here. Give each its own file.")
    return first


def read_yaml_documents(source: Source, *, foreign: bool = False) -> list[Node]:
    """In a `foreign` file, which another program has been reading, a comment is meant as one."""
    source.check_line_count()
    text = source.text()
    try:
        return _Reader(source, text, foreign).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = (
            "The file has no-break spaces, as text pasted from a page does; use plain ones."
            if "\xa0" in text
            else "Indent with spaces, and put double quotes around a text that holds ': ' or "
            "starts with punctuation."
        )
        shown = quoted([*_LINE_BREAK.split(text), ""][line - 1])
        message = f"{shown} is not valid YAML ({error.problem}). {remedy}"
        raise Node(source, line).error(message) from error
    except yaml.YAMLError as error:
        problem = str(error).splitlines()[0]
        raise InvalidInputError(f"{source.name}: {problem}. Remove it.") from error


class _Reader:
    def __init__(self, source: Source, text: str, foreign: bool) -> None:
        self._source = source
        self._foreign = foreign
        self._lines = [*_LINE_BREAK.split(text), ""]
        self._events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._values = 0

    def documents(self) -> list[Node]:
        roots = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        return [root for root in roots if root.text != ""]

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(self._source, event.start_mark.line + 1)
        self._values += 1
        if depth > _MAX_DEPTH or self._values > _MAX_VALUES:
            raise node.error("the file is nested more deeply, or is longer, than any bot can be.")
        if event.anchor or event.tag:
            raise node.error(f"YAML reads a leading &, * or ! as a reference or tag. {_QUOTE_IT}")
        if isinstance(event, yaml.ScalarEvent):
            node.text, node.is_quoted = event.value, event.style == '"'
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
        if not self._foreign and re.match(r"#[^\s#]", rest):
            raise node.error(
                f"YAML reads {quoted(rest)} as a comment. {_QUOTE_IT} If it is a comment, put a "
                "space after the #."
            )
        node.comment = rest if rest.startswith("#") else ""


class Block(str):
    """Text to write as a literal block, `|`."""


class Quoted(str):
    """Text to write in double quotes."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)  # Indent lists, as people do.

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes keep every line break exactly, and the example on one line.
        quote = isinstance(text, Quoted) or not text.isprintable()
        style = "|" if isinstance(text, Block) else '"' if quote else None
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)

    def represent_row(self, items: tuple[object, ...]) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(tuple, _Dumper.represent_row)


def dump_yaml(document: object) -> str:
    """A tuple takes one line, and a list one for each item."""
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)
