"""Amazon Lex V2 exports and Alexa interaction models."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler
from intentd_server.formats.source import Source

_SLOT = r"\{\s*(?P<slot>[^{}|\s][^{}|]{0,200}?)\s*\}"
_FALLBACK = "AMAZON.FallbackIntent"


def read_alexa(source: Source, document: Any, draft: Draft) -> None:
    outer = document.get("interactionModel", document)
    model = outer["languageModel"]
    # The model does not state its language, but Amazon's tools name the file after it.
    if re.fullmatch(r"[a-z]{2}-[A-Z]{2}", source.path.stem):
        draft.set("language", source.path.stem, source.name)
    types = {
        kind["name"]: [value["name"]["value"] for value in kind.get("values") or ()]
        for kind in model.get("types") or ()
    }
    filler = Filler(_SLOT)
    for intent in model["intents"]:
        name, slots = intent["name"], intent.get("slots") or ()
        values = {slot["name"]: types.get(slot["type"], ()) for slot in slots}
        if name != _FALLBACK:
            draft.declare(name, source.name)
        for sample in intent.get("samples") or ():
            draft.add(None if name == _FALLBACK else name, filler.fill(sample, values), source.name)
        draft.leave_out("slots and their samples", (f"{name}.{slot}" for slot in values))
    draft.leave_out("prompts", (prompt["id"] for prompt in outer.get("prompts") or ()))
    filler.report(draft)


def is_lex(source: Source) -> bool:
    return source.path.match("BotLocales/*/Intents/*/Intent.json")


def read_lex(files: Sequence[Source], draft: Draft) -> None:
    intents = list(filter(is_lex, files))
    locales = (source.path.parts[-4] for source in intents)
    locale = draft.choose_language("", locales, intents[0].path.parents[3])
    types = {
        kind["name"]: [v["sampleValue"]["value"] for v in kind.get("slotTypeValues") or ()]
        for kind in (f.json() for f in files if f.path.match(f"{locale}/SlotTypes/*/SlotType.json"))
    }
    slots: dict[PurePosixPath, dict[str, Sequence[str]]] = defaultdict(dict)
    for source in files:
        if source.path.match(f"{locale}/Intents/*/Slots/*/Slot.json"):
            slot = source.json()
            slots[source.path.parents[2]][slot["name"]] = types.get(slot.get("slotTypeName"), ())

    filler = Filler(_SLOT)
    for source in intents:
        if source.path.parts[-4] == locale:
            intent, values = source.json(), slots[source.path.parent]
            name = intent["name"]
            draft.declare(name, source.name)
            for sample in intent.get("sampleUtterances") or ():
                draft.add(name, filler.fill(sample["utterance"], values), source.name)
            draft.leave_out("slots", (f"{name}.{slot}" for slot in values))
            if any(value for key, value in intent.items() if key.endswith("Setting")):
                draft.leave_out("the responses and dialogue steps of intents", [name])
            if contexts := [context["name"] for context in intent.get("inputContexts") or ()]:
                draft.metadata[name] = {"input_contexts": ",".join(contexts)}
    filler.report(draft)
