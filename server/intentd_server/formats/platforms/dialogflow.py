"""Dialogflow ES and CX agents. `agent.json` can hold secrets, so none of it is ever shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from intentd_server.domain.content import Example
from intentd_server.formats.annotations import Label, in_role, joined, stripped
from intentd_server.formats.draft import Draft, Tags
from intentd_server.formats.platforms.slots import Filler, Slot
from intentd_server.formats.source import Source, as_list

_PER_LANGUAGE = re.compile(r"(?P<owner>.*)_(?P<kind>usersays|entries)_(?P<language>[\w-]+)\.json")
# API.AI kept an intent's phrases in its own file.
_INLINE_PHRASES = re.compile(r'"userSays"\s*:\s*\[')
# In the retired template mode and in composite entities: @entity or @entity:parameter.
_REFERENCE = r"(?<!\w)@(?:sys\.)?(?P<slot>[\w-]+)(?::[\w-]+)?"
_CX_FOLDERS = {"intents", "entityTypes", "flows", "webhooks", "testCases", "generativeSettings"}

ByLanguage = dict[PurePosixPath, dict[str, Source]]
"""By the intent or entity type that they belong to."""


def is_es(source: Source) -> bool:
    inline = source.path.match("intents/*.json") and _INLINE_PHRASES.search(source.head)
    return source.path.match("*_usersays_*.json") or bool(inline)


def accompanies_es(source: Source) -> bool:
    names = "intents/*.json", "entities/*.json", "agent.json", "package.json", "customSmalltalk*"
    is_intent = source.suffix == ".json" and '"fallbackIntent"' in source.head
    return any(map(source.path.match, names)) or is_intent


def is_cx(source: Source) -> bool:
    return source.path.match("intents/*/trainingPhrases/*.json")


def accompanies_cx(source: Source) -> bool:
    is_part = source.path.name == "agent.json" or not _CX_FOLDERS.isdisjoint(source.path.parts)
    return source.suffix == ".json" and is_part


def read_es(files: Sequence[Source], draft: Draft) -> None:
    parts: dict[str, ByLanguage] = {"usersays": defaultdict(dict), "entries": defaultdict(dict)}
    heads = []
    for source in files:
        if match := _PER_LANGUAGE.fullmatch(source.path.name):
            owner = source.path.with_name(f"{match['owner']}.json")
            parts[match["kind"]][owner][match["language"]] = source
        else:
            heads.append(source)
    phrases = parts["usersays"]
    languages = _read_agent(files, "language", "defaultTimezone", phrases, draft)
    slots = {}
    for source in heads:
        if source.path.match("entities/*.json"):
            entity, own = source.json(), _take(parts["entries"], source.path, languages)
            entries = [*(entity.get("entries") or ()), *(e for one in own for e in one.json())]
            name, closed = entity["name"], not entity.get("automatedExpansion")
            slots[name] = _add_type(name, entries, draft, entity.get("isRegexp"), closed)
    filler = Filler(_REFERENCE, draft)
    for source in heads:
        if source.path.match("intents/*.json") or source.path in phrases:
            intent, own = source.json(), _take(phrases, source.path, languages)
            found = [*(intent.get("userSays") or ()), *(p for one in own for p in one.json())]
            examples = [_es_example(phrase, slots, filler, draft) for phrase in found]
            _add_es_intent(intent, examples, (own or [source])[0].name, draft)
        elif source.path.match("customSmalltalk*"):
            draft.leave_out("small-talk responses", [source.path.name])
    draft.leave_out("phrases whose intent file is missing", (path.name for path in phrases))


def _es_example(phrase: Any, slots: Mapping[str, Slot], filler: Filler, draft: Draft) -> Example:
    example = _example(((p, p.get("meta"), p.get("alias")) for p in phrase["data"]), draft)
    return filler.fill(example.text, slots) if phrase.get("isTemplate") else example


def _add_es_intent(intent: Any, examples: list[Example], where: str, draft: Draft) -> None:
    name, contexts = intent["name"], as_list(intent.get("contexts"))
    if intent.get("fallbackIntent") and (contexts or intent.get("parentId")):
        # They are wrong answers to one question, and may be right elsewhere.
        draft.leave_out("the phrases of fallbacks that need a context", [name] * bool(examples))
        return
    if _add(draft, name, intent, examples, intent.get("fallbackIntent"), where) and contexts:
        draft.metadata[name] = {"input_contexts": ",".join(contexts)}
    if any(response.get("messages") for response in intent.get("responses") or ()):
        draft.leave_out("the responses of intents", [name])


def read_cx(files: Sequence[Source], draft: Draft) -> None:
    phrases: ByLanguage = defaultdict(dict)
    entries: ByLanguage = defaultdict(dict)
    for source in files:
        if is_cx(source) or source.path.match("entityTypes/*/entities/*.json"):
            owners = phrases if is_cx(source) else entries
            owners[source.path.parents[1]][source.path.stem] = source
    languages = _read_agent(files, "defaultLanguageCode", "timeZone", phrases, draft)
    for source in files:
        if source.path.match("intents/*/*.json"):
            intent, own = source.json(), _take(phrases, source.path.parent, languages)
            types = {p["id"]: p.get("entityType") for p in intent.get("parameters") or ()}
            examples = [
                _example(((p, types.get(n := p.get("parameterId"), n), n) for p in parts), draft)
                for one in own
                for parts in (phrase["parts"] for phrase in one.json().get("trainingPhrases") or ())
            ]
            where = (own or [source])[0].name
            _add(draft, intent["displayName"], intent, examples, intent.get("isFallback"), where)
        elif source.path.match("entityTypes/*/*.json"):
            entity, own = source.json(), _take(entries, source.path.parent, languages)
            found = [entry for one in own for entry in one.json().get("entities") or ()]
            closed = entity.get("autoExpansionMode") != "AUTO_EXPANSION_MODE_DEFAULT"
            is_regexp = entity.get("kind") == "KIND_REGEXP"
            _add_type(entity["displayName"], found, draft, is_regexp, closed)
        elif source.path.match("flows/*/*.json"):
            draft.leave_out("flows with their pages and responses", [source.path.stem])
    draft.leave_out("phrases whose intent file is missing", (path.name for path in phrases))


def _read_agent(
    files: Sequence[Source], language: str, time_zone: str, phrases: ByLanguage, draft: Draft
) -> Tags:
    source = next((source for source in files if source.path.name == "agent.json"), None)
    agent = source.json() if source else {}
    draft.suggest_time_zone(agent.get(time_zone))
    available = {language for own in phrases.values() for language in own}
    return draft.choose_language(agent.get(language, ""), available, (source or files[0]).name)


def _take(parts: ByLanguage, owner: PurePosixPath, languages: Tags) -> list[Source]:
    own = parts.pop(owner, {})
    return [own[language] for language in sorted(own) if language in languages]


def _add_type(name: str, entries: list[Any], draft: Draft, is_regexp: bool, closed: bool) -> Slot:
    if is_regexp:
        draft.entities.add_patterns(name, [e["value"] for e in entries], of_whole_value=True)
        return Slot(name)
    plain = [entry for entry in entries if not re.search(_REFERENCE, entry["value"])]
    is_whole = len(plain) == len(entries)
    draft.leave_out("the entries of composite entities", [name] * (not is_whole))
    values = [(entry["value"], entry.get("synonyms")) for entry in plain]
    draft.entities.add_list(name, values, closed=closed and is_whole)
    return Slot(name, [value for value, _ in values])


def _example(parts: Iterable[tuple[Any, str | None, str | None]], draft: Draft) -> Example:
    """Each part comes with its entity type and its parameter."""

    def label(entity_type: str, parameter: str | None) -> Label | None:
        if entity_type in ("", "sys.ignore"):
            return None
        if entity_type == "sys.any":  # Its parameters have nothing in common.
            return Label(parameter or entity_type)
        if entity_type.startswith("sys."):
            draft.entities.add_system(entity_type)
        return in_role(entity_type, parameter)

    labelled = ((p.get("text", ""), label((kind or "").lstrip("@"), n)) for p, kind, n in parts)
    return stripped(joined(labelled))


def _add(
    draft: Draft, name: str, intent: Any, examples: list[Example], fallback: bool, where: str
) -> bool:
    """Whether it became an intent."""
    if str(intent.get("priority", "")).startswith("-"):  # Dialogflow never matches these.
        message = f"Left out the disabled intent {name!r} and its {len(examples):,} examples."
        draft.note("disabled intents", message)
        return False
    if not fallback:
        draft.declare(name, where, intent.get("description"))
    for example in examples:
        draft.add(None if fallback else name, example.text if fallback else example, where)
    return not fallback
