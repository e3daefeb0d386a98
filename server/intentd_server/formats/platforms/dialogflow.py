"""Dialogflow ES and CX agents. `agent.json` can hold secrets, so none of it is ever shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler
from intentd_server.formats.source import Source

_USER_SAYS = re.compile(r"(?P<intent>.*)_usersays_(?P<language>[\w-]+)")
# In the retired template mode: @entity or @entity:parameter.
_TEMPLATE_SLOT = r"@(?:sys\.)?(?P<slot>[\w-]+)(?::[\w-]+)?"

Phrases = dict[PurePosixPath, dict[str, Source]]


def is_es(source: Source) -> bool:
    return source.path.match("intents/*_usersays_*.json")


def is_cx(source: Source) -> bool:
    return source.path.match("intents/*/trainingPhrases/*.json")


def read_es(files: Sequence[Source], draft: Draft) -> None:
    phrases: Phrases = defaultdict(dict)
    for source in filter(is_es, files):
        if match := _USER_SAYS.fullmatch(source.path.stem):
            phrases[source.path.with_name(f"{match['intent']}.json")][match["language"]] = source
    language = _language(files, "language", phrases, draft)
    filler = Filler(_TEMPLATE_SLOT)
    for source in files:
        if source.path.match("intents/*.json") and not is_es(source):
            intent, own = source.json(), phrases.pop(source.path, {}).get(language)
            texts = []
            for phrase in own.json() if own else ():
                text = _joined(phrase["data"])
                texts.append(filler.fill(text, {}) if phrase.get("isTemplate") else text)
            name, fallback = intent["name"], intent.get("fallbackIntent")
            _add(draft, name, intent, texts, fallback, (own or source).name)
            if intent.get("contexts"):
                draft.metadata[name] = {"input_contexts": ",".join(intent["contexts"])}
            if any(response.get("messages") for response in intent.get("responses") or ()):
                draft.leave_out("the responses of intents", [name])
        elif source.path.match("entities/*.json") and "_entries_" not in source.path.stem:
            draft.leave_out("entities", [source.path.stem])
        elif source.path.match("customSmalltalkResponses*"):
            draft.leave_out("small-talk responses", [source.path.name])
    draft.leave_out("phrases whose intent file is missing", (path.name for path in phrases))
    filler.report(draft)


def read_cx(files: Sequence[Source], draft: Draft) -> None:
    phrases: Phrases = defaultdict(dict)
    for source in filter(is_cx, files):
        phrases[source.path.parents[1]][source.path.stem] = source
    language = _language(files, "defaultLanguageCode", phrases, draft)
    for source in files:
        if source.path.match("intents/*/*.json"):
            intent, own = source.json(), phrases.pop(source.path.parent, {}).get(language)
            found = own.json().get("trainingPhrases") or () if own else ()
            texts = [_joined(phrase["parts"]) for phrase in found]
            name, fallback = intent["displayName"], intent.get("isFallback")
            _add(draft, name, intent, texts, fallback, (own or source).name)
            draft.leave_out(
                "parameters", (f"{name}.{p['id']}" for p in intent.get("parameters", ()))
            )
        elif source.path.match("entityTypes/*/*.json"):
            draft.leave_out("entities", [source.path.stem])
        elif source.path.match("flows/*/*.json"):
            draft.leave_out("flows with their pages and responses", [source.path.stem])
    draft.leave_out("phrases whose intent file is missing", (path.name for path in phrases))


def _language(files: Sequence[Source], key: str, phrases: Phrases, draft: Draft) -> str:
    agent = next((source for source in files if source.path.name == "agent.json"), None)
    available = {language for own in phrases.values() for language in own}
    default = agent.json().get(key, "") if agent else ""
    return draft.choose_language(default, available, (agent or files[0]).name)


def _joined(parts: Iterable[Any]) -> str:
    return "".join(part.get("text", "") for part in parts).strip()


def _add(
    draft: Draft, name: str, intent: Any, texts: list[str], fallback: bool, where: str
) -> None:
    if str(intent.get("priority", "")).startswith("-"):  # Dialogflow never matches these.
        draft.note(f"Left out the disabled intent {name!r} and its {len(texts):,} examples.")
        return
    if not fallback:
        draft.declare(name, where)
    for text in texts:
        draft.add(None if fallback else name, text, where)
