"""What spans and entity types may hold, and the checks that say so."""

from collections.abc import Mapping, Sequence
from itertools import chain
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from intentd_server.domain.content import Content, EntityType, Example, Intent
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.domain.limits import (
    EXAMPLE_CHARACTERS,
    INTENT_NAME_CHARACTERS,
    check_count,
    check_text,
)

SPANS_PER_EXAMPLE = 100
SPANS_PER_BOT = 400_000
SPAN_CHARACTERS_PER_BOT = 16_000_000
TYPES_PER_INTENT = 100
TYPES_PER_BOT = 500
VALUES_PER_BOT = 100_000
SYNONYMS_PER_BOT = 400_000
VALUE_CHARACTERS = 512
VALUE_CHARACTERS_PER_BOT = 16_000_000
EXPECTED_ENTITIES = 100
BUILTINS = (
    *("number", "ordinal", "percentage", "money", "duration"),
    *("date", "time", "datetime", "period", "email", "url", "phone"),
)


def check_spans(examples: Sequence[Example], field: str) -> None:
    """Each example's spans are sorted."""
    for index, example in enumerate(examples):
        where, reached = f"{field}[{index}]", 0
        check_count(len(example.spans), SPANS_PER_EXAMPLE, where, "spans", "Split the example.")
        for span in example.spans:
            place = f"{where}: the span from {span.start} to {span.end}"
            if not 0 <= span.start < span.end <= len(example.text):
                raise InvalidInputError(
                    f"{place} is not within the text's {len(example.text)} characters. Count "
                    "code points from 0; the end is exclusive."
                )
            if span.start < reached:
                raise InvalidInputError(f"{place} overlaps another. Keep one of them.")
            reached = span.end
            check_text(example.text[span.start : span.end], EXAMPLE_CHARACTERS, place)
            check_text(span.type, INTENT_NAME_CHARACTERS, f"{place}: its type")
            if span.role is not None:
                check_text(span.role, INTENT_NAME_CHARACTERS, f"{place}: its role")
            if span.value is not None:
                check_text(span.value, VALUE_CHARACTERS, f"{place}: its value")


def check_type_counts(types: Mapping[str, EntityType]) -> None:
    field, remedy = "entities: the bot", "Remove some, or split the bot."
    check_count(len(types), TYPES_PER_BOT, field, "entity types", remedy)
    values = sum(len(one.values) for one in types.values())
    check_count(values, VALUES_PER_BOT, field, "values", remedy)
    synonyms = sum(sum(map(len, one.values.values())) for one in types.values())
    check_count(synonyms, SYNONYMS_PER_BOT, field, "synonyms", remedy)
    texts = (text for one in types.values() for text in chain(one.values, *one.values.values()))
    size = sum(map(len, texts))
    check_count(size, VALUE_CHARACTERS_PER_BOT, field, "characters of values", remedy)


def check_span_totals(content: Content) -> None:
    count = size = 0
    for name, intent in content.intents.items():
        spans, characters, kinds = intent.derived(_span_totals)
        count, size = count + spans, size + characters
        field, remedy = f"intents[{quoted(name)}]", "Use fewer, or split the intent."
        check_count(kinds, TYPES_PER_INTENT, field, "types and roles in its spans", remedy)
    field, remedy = "intents: the bot", "Annotate fewer examples."
    check_count(count, SPANS_PER_BOT, field, "spans", remedy)
    check_count(size, SPAN_CHARACTERS_PER_BOT, field, "characters in its spans' fields", remedy)


def _span_totals(intent: Intent) -> tuple[int, int, int]:
    spans = [span for example in intent.examples for span in example.spans]
    characters = sum(len(one.type) + len(one.role or "") + len(one.value or "") for one in spans)
    return len(spans), characters, len({(one.type, one.role) for one in spans})


def check_types(types: Mapping[str, EntityType]) -> None:
    check_type_counts(types)
    for name, one in types.items():
        check_text(name, INTENT_NAME_CHARACTERS, f"entities: the name {quoted(name)}")
        field = f"entities[{quoted(name)}]"
        if sum(map(bool, (one.values, one.pattern, one.builtin))) > 1:
            raise InvalidInputError(f"{field} may have values, a pattern or a builtin. Keep one.")
        if one.closed and not one.values:
            raise InvalidInputError(f"{field} is closed, but has no values. Give it some.")
        if one.builtin and one.builtin not in BUILTINS:
            raise InvalidInputError(
                f"{field}: the builtin {quoted(one.builtin)} is unknown. Choose from: "
                f"{', '.join(BUILTINS)}."
            )
        if one.pattern:
            check_text(one.pattern, EXAMPLE_CHARACTERS, f"{field}: the pattern")
        for value, synonyms in one.values.items():
            for text in (value, *synonyms):
                check_text(text, VALUE_CHARACTERS, f"{field}: a value or synonym")


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(
            f"time_zone {quoted(name)} is unknown. Use an IANA name such as 'Europe/Rome'.",
            "bad_time_zone",
        ) from None
