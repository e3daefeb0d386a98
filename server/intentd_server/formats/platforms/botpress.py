"""Botpress 11 and 12 bots, their Q&A exports, and the training input of its NLU server."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from intentd_server.formats.annotations import Label, Part, in_role, substituted
from intentd_server.formats.draft import Draft
from intentd_server.formats.markup import MARKUP
from intentd_server.formats.source import Source, as_list

_UTTERANCES = re.compile(r'"utterances"\s*:')
_QUESTIONS = re.compile(r'"questions"\s*:')
_OWN_KEY = re.compile(r'"(contexts|redirectFlow|filename)"\s*:')
_QNAS = re.compile(r'\s*\{\s*"qnas"\s*:')


def is_data(source: Source) -> bool:
    if source.suffix != ".json":
        return False
    if source.path.parent.name == "qna" or _QNAS.match(source.head):
        return bool(_QUESTIONS.search(source.head) and _OWN_KEY.search(source.head))
    is_intent = source.path.parent.name == "intents" and _UTTERANCES.search(source.head)
    return bool(is_intent and _OWN_KEY.search(source.head) and '"intents"' not in source.head)


def accompanies(source: Source) -> bool:
    return source.path.name == "bot.config.json" or source.path.match("entities/*.json")


def read_project(files: Sequence[Source], draft: Draft) -> None:
    intents, entities, default = [], [], ""
    for source in files:
        document = source.json()
        if source.path.name == "bot.config.json":
            default = document.get("defaultLanguage") or ""
        elif accompanies(source):
            entities.append(document)
        elif "utterances" in document:
            intents.append((document, source))
        else:
            for item in document.get("qnas", [document]):
                if item["data"].get("enabled") is False:
                    draft.leave_out("questions that are switched off", [item["id"]])
                else:  # As Botpress names the intent that it makes of them.
                    own = {"name": f"__qna__{item['id']}", "utterances": item["data"]["questions"]}
                    intents.append((item["data"] | own, source))
    _add(intents, entities, default, draft)


def is_input(document: Any) -> bool:
    return any(
        "utterances" in one and one.keys() & {"contexts", "slots"} for one in document["intents"]
    )


def read_input(source: Source, draft: Draft) -> None:
    intents = [(intent, source) for intent in source.document["intents"]]
    language = source.document.get("language") or ""
    _add(intents, source.document.get("entities") or [], language, draft)


def _add(
    intents: list[tuple[Any, Source]], entities: list[Any], language: str, draft: Draft
) -> None:
    by_language = (own for intent, _ in intents if isinstance(own := intent["utterances"], dict))
    tags = {tag for own in by_language for tag, texts in own.items() if texts}
    languages = draft.choose_language(language, tags, intents[0][1].name if intents else "")
    slots = [slot for intent, _ in intents for slot in intent.get("slots") or ()]
    extensible = {name for slot in slots if "any" in _types(slot) for name in _types(slot)}
    for entity in entities:
        name = entity["name"]
        if entity.get("type") == "pattern":
            ignore_case = not (entity.get("matchCase") or entity.get("case_sensitive"))
            pattern = entity.get("pattern") or entity.get("regex")
            draft.entities.add_patterns(name, [pattern], ignore_case=ignore_case)
        else:
            values = entity.get("occurrences") or entity.get("occurences") or entity.get("values")
            entries = ((value["name"], value.get("synonyms")) for value in values or ())
            draft.entities.add_list(name, entries, closed=name not in extensible)
    custom = {entity["name"] for entity in entities}
    for intent, source in intents:
        name, own = None if intent["name"] == "none" else intent["name"], intent["utterances"]
        if name is not None:
            draft.declare(name, source.name)
            if (contexts := as_list(intent.get("contexts")) or ["global"]) != ["global"]:
                draft.metadata[name] = {"contexts": ",".join(contexts)}
        labels = {slot["name"]: _label(slot, custom, draft) for slot in intent.get("slots") or ()}
        if isinstance(own, dict):
            own = [text for tag in sorted(own) if tag in languages for text in as_list(own[tag])]
        for text in as_list(own):
            draft.add(name, substituted(text, MARKUP, partial(_part, labels)), source.name)
        draft.leave_out("the responses of intents", [name] * bool(intent.get("answers")))


def _types(slot: Any) -> list[str]:
    return as_list(slot.get("entities") or slot.get("entity"))


def _label(slot: Any, custom: set[str], draft: Draft) -> Label:
    """A slot may take several types, and a span has the first."""
    name = next((name for name in _types(slot) if name != "any"), None)
    if name is None:
        return Label(slot["name"])
    if name not in custom:  # Duckling's, whose `time` has the date too.
        draft.entities.add_system(name, re.sub(r"^(system\.)?time$", "datetime", name))
    return in_role(name, slot["name"])


def _part(labels: dict[str, Label], match: re.Match[str]) -> Part:
    name = match["short"]
    return (match["text"], labels.get(name, Label(name))) if name else (match[0], None)
