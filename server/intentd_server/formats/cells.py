"""Cells that hold several things: examples, names or entities."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from intentd_server.domain.content import Span, Texts
from intentd_server.formats.annotations import at_quote, offset
from intentd_server.formats.columns import key

_SEPARATORS = {"|": "'|'", ";": "';'", "\n": "line breaks", ",": "commas"}
# What one person wrote may hold any of these.
NEVER_SPLIT = "message"
AS_LISTS = "read as lists"
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED})[\s,]*+)*+\]")
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d{1,3}[.)])[ \t]+", re.MULTILINE)


class Splitter(NamedTuple):
    split: Callable[[str], list[str]]
    manner: str = ""
    """What is done to the cells, in words. Empty if each is one example."""


def splitter(
    header: str, texts: Sequence[str], labels: Sequence[str], *, has_lists: bool = False
) -> Splitter:
    """Judge by the whole column, since a single example may hold any separator.

    In a format that `has_lists`, as JSON does, even one list is meant as a list.
    """
    filled = [text for text in texts if text]
    if key(header) == NEVER_SPLIT or not filled:
        return Splitter(lambda cell: [cell])
    row_per_intent = len(set(labels)) >= 0.8 * len(labels)
    lists = sum(bool(_LIST.fullmatch(text)) for text in filled)
    if (mostly := lists > len(filled) / 2) or (has_lists and any(map(strings, filled))):
        has_spaces = any(" " in one for text in filled for one in strings(text))
        if mostly and not row_per_intent and not has_spaces:
            return Splitter(
                lambda cell: [" ".join(strings(cell)) or cell], "read as lists of words"
            )
        return Splitter(lambda cell: strings(cell) or [cell] * (cell != "[]"), AS_LISTS)
    is_plural = key(header).endswith("s")
    chosen = ""
    for sign in _SEPARATORS:
        cells = sum(sign in text.rstrip(sign) for text in filled)
        most = cells > len(filled) / 2 and (cells > 1 or is_plural)
        some = cells and row_per_intent and is_plural and not chosen
        if sign == ",":
            splits = most and some
        elif sign == "\n":  # Every e-mail has some.
            splits = (most and (row_per_intent or is_plural)) or some
        else:
            splits = most or some
        chosen += sign * bool(splits)
    if not chosen:
        return Splitter(lambda cell: [cell])
    pattern = re.compile(f"[{chosen}]")

    def split(cell: str) -> list[str]:
        parts = pattern.split(_BULLET.sub("", cell) if "\n" in chosen else cell)
        return [part.strip() for part in parts if part.strip()]

    return Splitter(
        split, "split into examples at " + " and ".join(_SEPARATORS[sign] for sign in chosen)
    )


def strings(cell: str) -> list[str]:
    """A list of strings, as JSON or Python writes it. Empty if the cell is something else."""
    if _LIST.fullmatch(cell):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            texts = list(map(_string, re.findall(_QUOTED, cell)))
            "".join(texts).encode()  # Refuses half an emoji.
            return [text.strip() for text in texts]
    return []


def _string(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal))
    return str(ast.literal_eval(literal))


def names(cell: str) -> Texts:
    return tuple(
        filter(None, strings(cell) or map(str.strip, re.split("[|,;\n]", cell.strip("[]"))))
    )


def spans(cell: str, text: str) -> list[Span] | None:
    """Of a JSON list of entities with offsets. None if the cell is something else."""
    try:
        found = []
        for entity in json.loads(cell or "[]"):
            name, role = entity.get("type") or entity["entity"], entity.get("role") or ""
            value = entity.get("value") if isinstance(entity.get("value"), str) else ""
            (name + role + value).encode()  # Refuses other types, and half an emoji.
            span = Span(
                offset(entity["start"]), offset(entity["end"]), name, role or None, value or None
            )
            found.append(at_quote(text, span, entity.get("text")))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return found
