"""LUIS applications, and projects of its successor, Conversational Language Understanding."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from intentd_server.domain.content import Example, Span
from intentd_server.formats.annotations import from_utf16, offset
from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler, Slot
from intentd_server.formats.source import Source, as_list

NONE = "None"
# {type}, {role} or {type:role}
_PLACEHOLDER = r"\{@?(?:(?P<type>[^{}:]{1,200}):)?(?P<slot>[^{}:]{1,200})\}"
_FIRST_ALTERNATIVE = re.compile(r"\(([^()|]*)\|[^()]*\)")
_OPTIONAL_SIGN = re.compile(r"\[[^\w\[\]{}]*\]|[\[\]]")


def is_luis(app: Any) -> bool:
    return isinstance(app["intents"], list) and "utterances" in app


def read_luis(source: Source, draft: Draft) -> None:
    app, types = source.document, draft.entities
    for entity in app.get("closedLists") or ():
        entries = ((own["canonicalForm"], own.get("list")) for own in entity.get("subLists") or ())
        types.add_list(entity["name"], entries, closed=True)
    for entity in app.get("regex_entities") or ():
        types.add_patterns(entity["name"], [entity.get("regexPattern")], ignore_case=True)
    for entity in app.get("prebuiltEntities") or ():
        types.add_system(entity["name"])
    for name in app.get("bing_entities") or ():
        types.add_system(name)
    for intent in app["intents"]:
        if intent["name"] != NONE:
            draft.declare(intent["name"], source.name)
    for row in app["utterances"]:
        _add(source, row, from_utf16(row["text"], _luis_spans(row.get("entities"))), draft)
    patterns = ((one["intent"], one["pattern"], source.name) for one in app.get("patterns") or ())
    add_patterns(patterns, {}, draft)
    anything = app.get("patternAnyEntities") or ()
    draft.leave_out("entities that only patterns find", (entity["name"] for entity in anything))
    features = (f for kind in ("model_features", "phraselists") for f in app.get(kind) or ())
    draft.leave_out("phrase lists", (feature["name"] for feature in features))


def add_patterns(
    patterns: Iterable[tuple[str, str, str]], roles: Mapping[str, str], draft: Draft
) -> None:
    """Each comes with its intent and place. They stand in only for an intent with no examples."""
    taught, filler = {row.intent for row in draft.texts} | {NONE}, Filler(_PLACEHOLDER, draft)
    for intent, pattern, where in patterns:
        if intent in taught:
            draft.leave_out("patterns", [pattern])
            continue
        sample = _OPTIONAL_SIGN.sub("", _FIRST_ALTERNATIVE.sub(r"\1", pattern)).strip("^$")
        slots = {}
        for mark in re.finditer(_PLACEHOLDER, sample):
            kind = mark["type"] or roles.get(mark["slot"], mark["slot"])
            slots[mark["slot"]] = Slot(kind, draft.entities.some_values(kind))
        draft.add(intent, filler.fill(" ".join(sample.split()), slots), where)


def _luis_spans(entities: Any) -> Iterator[Span]:
    for entity in entities or ():
        name, _, child = entity["entity"].partition("::")  # A hierarchy's children became roles.
        start, last = offset(entity["startPos"]), offset(entity["endPos"])
        yield from _luis_spans(entity.get("children"))  # First, so that they win a tie.
        yield Span(start, last + 1, name, entity.get("role") or child or None)


def is_clu(project: Any) -> bool:
    return bool(project["assets"].keys() & {"intents", "utterances"})


def read_clu(source: Source, draft: Draft) -> None:
    project = source.document
    assets, default = project["assets"], project.get("metadata", {}).get("language", "")
    rows = assets.get("utterances") or ()
    tags = [row.get("language") or default for row in rows]
    languages = draft.choose_language(default, tags, source.name)
    for entity in assets.get("entities") or ():
        _add_clu_type(entity, {language.lower() for language in languages}, draft)
    for intent in assets["intents"]:
        if intent["category"] != NONE:
            draft.declare(intent["category"], source.name, intent.get("description"))
    for row in (row for row, tag in zip(rows, tags, strict=True) if tag in languages):
        if row.get("dataset") == "Test":
            draft.leave_out("test rows", [row["text"]])
            continue
        spans = (
            Span(start := offset(own["offset"]), start + offset(own["length"]), own["category"])
            for own in row.get("entities") or ()
        )
        _add(source, row, from_utf16(row["text"], spans), draft)


def _add_clu_type(entity: Any, languages: set[str], draft: Draft) -> None:
    def in_language(parts: Any) -> list[Any]:
        return [part for part in parts or () if (part.get("language") or "").lower() in languages]

    name = entity["category"]
    entries = (
        (
            own["listKey"],
            [text for one in in_language(own.get("synonyms")) for text in as_list(one["values"])],
        )
        for own in (entity.get("list") or {}).get("sublists") or ()
    )
    draft.entities.add_list(name, entries)
    expressions = in_language((entity.get("regex") or {}).get("expressions"))
    draft.entities.add_patterns(name, [own["regexPattern"] for own in expressions])
    for prebuilt in entity.get("prebuilts") or ():
        draft.entities.add_system(name, prebuilt["category"])


def _add(source: Source, row: Any, example: Example, draft: Draft) -> None:
    draft.add(None if row["intent"] == NONE else row["intent"], example, source.name)
