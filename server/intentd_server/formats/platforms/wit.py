"""Wit's exports: with `utterances/` since 2020, and with `expressions.json` before."""

import json
import re
from collections.abc import Sequence
from typing import Any

from intentd_server.domain.content import Example, Span
from intentd_server.formats.annotations import at_quote, from_utf16, in_role, offset, stripped
from intentd_server.formats.draft import Draft
from intentd_server.formats.source import Source

_UTTERANCES = re.compile(r'\s*\{\s*"utterances"\s*:\s*\[\s*\{\s*"(text|entities|traits|intent)"')
_EXPRESSIONS = re.compile(r'\s*\{\s*"data"\s*:\s*\[\s*\{\s*"text"')
_SYSTEM = ("wit$", "wit/")


def is_data(source: Source) -> bool:
    if source.path.match("expressions*.json"):
        return bool(_EXPRESSIONS.match(source.head))
    is_own = source.path.match("utterances-*.json") or '"traits"' in source.head
    return is_own and bool(_UTTERANCES.match(source.head))


def accompanies(source: Source) -> bool:
    names = "app.json", "entities/*.json", "intents/*.json", "traits/*.json"
    return any(map(source.path.match, names))


def read(files: Sequence[Source], draft: Draft) -> None:
    for source in files:
        document = source.json()
        own = document.get("data", document)
        if is_data(source):
            for row in own if isinstance(own, list) else own["utterances"]:
                _add(row, source, draft, is_old=own is not document)
        elif source.path.name == "app.json":
            draft.choose_language(own.get("lang", ""), (), source.name)
            draft.suggest_time_zone(own.get("timezone"))
        elif source.path.match("intents/*"):
            draft.declare(own["name"], source.name)
        elif source.path.match("traits/*") or "trait" in (own.get("lookups") or ()):
            draft.leave_out("traits", [own["name"]] * (own["name"] != "intent"))
        elif own["name"].startswith(_SYSTEM):
            draft.entities.add_system(own["name"])
        elif own["name"] != "intent":
            entries = [(one["keyword"], one.get("synonyms")) for one in own.get("keywords") or ()]
            entries += [(one["value"], one.get("expressions")) for one in own.get("values") or ()]
            lookups = own.get("lookups") or ["keywords", "free-text"]
            listed = entries if "keywords" in lookups else ()
            draft.entities.add_list(own["name"], listed, closed="free-text" not in lookups)


def _add(row: Any, source: Source, draft: Draft, *, is_old: bool) -> None:
    """An old export gives the intent as an entity, and each value as JSON in a string."""
    text, intent, entities = row["text"], row.get("intent") or None, []
    for entity in row.get("entities") or ():
        if is_old and entity["entity"] == "intent":
            value = entity["value"]
            intent = json.loads(value) if value.startswith('"') else value
            intent.encode()  # Refuses half an emoji.
        elif "start" in entity:
            entities.append(entity)
        else:
            draft.leave_out("traits", [entity["entity"]])
    draft.leave_out("traits", (trait["trait"] for trait in row.get("traits") or ()))
    if is_old and not intent:
        draft.leave_out("examples without an intent", [text])
        return
    spans = from_utf16(text, (_span(entity, draft) for entity in entities)).spans
    placed = (at_quote(text, s, e.get("body")) for s, e in zip(spans, entities, strict=True))
    draft.add(intent, stripped(Example(text, tuple(placed))), source.name)


def _span(entity: Any, draft: Draft) -> Span:
    name, _, role = entity["entity"].partition(":")
    if name.startswith(_SYSTEM):
        draft.entities.add_system(name)
    return Span(
        offset(entity["start"]), offset(entity["end"]), *in_role(name, entity.get("role") or role)
    )
