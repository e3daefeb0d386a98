"""Rasa's entity markup, which the bot file shares: `[Rome](city)`, `[Rome]{"entity": "city"}`."""

import json
import re
from typing import Any

from intentd_server.domain.content import Example, Span
from intentd_server.formats.annotations import Label

# No part may hold its own opening bracket, which keeps a search linear.
MARKUP = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<short>[^()]+)\)|(?P<long>\{[^{}]+\}|\[\s*\{[^\[\]]*\}\s*\]))"
)


def attributes(match: re.Match[str]) -> list[dict[str, Any]]:
    """Those of each entity that the markup names. Empty if it is not well formed."""
    if match["short"]:
        name, _, value = match["short"].partition(":")
        return [{"entity": name.strip(), "value": value or None}]
    try:
        found = json.loads(match["long"], parse_int=str, parse_float=str)
        json.dumps(found, ensure_ascii=False).encode()  # Refuses half an emoji.
    except ValueError:
        return []
    entities = found if isinstance(found, list) else [found]
    return [e for e in entities if isinstance(e, dict) and isinstance(e.get("entity"), str)]


def label(entity: dict[str, Any]) -> Label:
    role, value = (_text(entity.get(key)) for key in ("role", "value"))
    return Label(entity["entity"], role, value)


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) and value.strip() else None


def with_markup(example: Example) -> str:
    """Markup has no escapes, so a writer has to check that this reads back."""
    pieces, reached = [], 0
    for span in example.spans:
        inside = example.text[span.start : span.end]
        pieces += [example.text[reached : span.start], f"[{inside}]{_suffix(span)}"]
        reached = span.end
    return "".join(pieces) + example.text[reached:]


def _suffix(span: Span) -> str:
    if not span.role and not span.value and re.fullmatch(r"[\w.$/@-]+", span.type):
        return f"({span.type})"
    fields = {"entity": span.type, "role": span.role, "value": span.value}
    inside = json.dumps({key: text for key, text in fields.items() if text}, ensure_ascii=False)
    return "{" + inside[1:-1].replace("{", "\\u007b").replace("}", "\\u007d") + "}"
