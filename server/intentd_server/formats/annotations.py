"""Examples with spans, from the three ways in which files annotate: parts, markup and offsets."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from intentd_server.domain.content import Example, Span
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.formats.source import MAX_ROW_CHARACTERS


class Label(NamedTuple):
    """A span, but for its place."""

    type: str
    role: str | None = None
    value: str | None = None


Part = tuple[str, Label | None]


def joined(parts: Iterable[Part]) -> Example:
    texts, spans, length = [], [], 0
    for text, label in parts:
        if label:
            spans.append(Span(length, length + len(text), *label))
        texts.append(text)
        length += len(text)
        if length > MAX_ROW_CHARACTERS:  # Placeholders can multiply a text. It will be refused.
            break
    return Example("".join(texts), tuple(spans))


def substituted(
    text: str, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], Part]
) -> Example:
    """As `re.sub`, where a replacement may be an entity."""

    def parts() -> Iterator[Part]:
        reached = 0
        for match in pattern.finditer(text):
            yield text[reached : match.start()], None
            yield replace(match)
            reached = match.end()
        yield text[reached:], None

    return joined(parts()) if len(text) <= MAX_ROW_CHARACTERS else Example(text)


def stripped(example: Example) -> Example:
    text = example.text.strip()
    lead = len(example.text) - len(example.text.lstrip())
    spans = (
        span._replace(start=max(span.start - lead, 0), end=min(span.end - lead, len(text)))
        if 0 <= span.start < span.end <= len(example.text)
        else span
        for span in example.spans
    )
    return Example(text, tuple(spans))


def offset(number: str) -> int:
    """JSON's numbers reach us as text, and data frames write 5 as 5.0."""
    return int(str(number).removesuffix(".0"))


def from_utf16(text: str, spans: Iterable[Span]) -> Example:
    """For offsets that count an emoji twice, as .NET and JavaScript do."""
    if len(text) > EXAMPLE_CHARACTERS or max(text, default="") <= "\uffff":
        return Example(text, tuple(spans))
    units = [0, *accumulate(1 + (character > "\uffff") for character in text)]
    moved = (
        span._replace(start=bisect_left(units, span.start), end=bisect_left(units, span.end))
        for span in spans
    )
    return Example(text, tuple(moved))


def at_quote(text: str, span: Span, quote: object) -> Span:
    """Where a file also quotes the span's text and the offsets miss it, trust the quote."""
    if not isinstance(quote, str) or not quote.strip() or len(text) > EXAMPLE_CHARACTERS:
        return span
    quote = quote.strip()
    places = text.rfind(quote, 0, max(span.start, 0) + len(quote)), text.find(quote, span.start)
    start = min((at for at in places if at >= 0), key=lambda at: abs(at - span.start), default=None)
    return span if start is None else span._replace(start=start, end=start + len(quote))


def in_role(entity_type: str, slot: str | None) -> Label:
    """A slot's name is its role, unless it only repeats the type's: `date` of `sys.date`."""
    repeats = not slot or short_name(slot) == short_name(entity_type)
    return Label(entity_type, None if repeats else slot)


def short_name(entity_type: str) -> str:
    """Without the platform's prefix, case or punctuation."""
    name = re.sub(
        r"^(sys[.-]|system\.|amazon\.|quantity\.|wit[$/]|snips/)", "", entity_type.lower()
    )
    return "".join(filter(str.isalnum, name))
