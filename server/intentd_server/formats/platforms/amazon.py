"""Amazon Lex exports and Alexa interaction models."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler, Slot
from intentd_server.formats.source import Source, as_list

# {Slot}, or {a value|Slot} in old skills.
_SLOT = r"\{(?:(?P<value>[^{}|]{1,200})\|)?\s*+(?P<slot>[^{}|\s][^{}|]{0,200}?)\s*+\}"
_FALLBACK = "AMAZON.FallbackIntent"

Values = Mapping[str, Sequence[str]]
"""By slot type."""


def is_alexa(document: Any) -> object:
    return _outer(document).get("languageModel") or all(
        "samples" in intent and "name" in intent for intent in document["intents"] or [{}]
    )


def _outer(document: Any) -> Any:
    return document.get("interactionModel", document)


def read_alexa(source: Source, draft: Draft) -> None:
    outer = _outer(source.document)
    model, values = outer.get("languageModel", outer), {}
    for kind in model.get("types") or ():
        names = [value["name"] for value in kind.get("values") or ()]
        entries = [(name["value"], name.get("synonyms")) for name in names]
        values[kind["name"]] = _add_type(kind["name"], entries, {}, draft)
    filler = Filler(_SLOT, draft)
    for intent in model["intents"]:
        name, own = intent["name"], intent.get("slots") or ()
        slots = _slots(((slot["name"], slot.get("type")) for slot in own), values, draft)
        if name != _FALLBACK:
            draft.declare(name, source.name)
        for sample in as_list(intent.get("samples")):
            draft.add(None if name == _FALLBACK else name, filler.fill(sample, slots), source.name)
        with_samples = (f"{name}.{slot['name']}" for slot in own if slot.get("samples"))
        draft.leave_out("the samples of slots", with_samples)
    draft.leave_out("prompts", (prompt["id"] for prompt in outer.get("prompts") or ()))


def is_lex_v1(document: Any) -> bool:
    return bool(document["resource"].keys() & {"intents", "sampleUtterances", "enumerationValues"})


def lex_v1_language(source: Source) -> Any:
    return source.document["resource"].get("locale")


def read_lex_v1(source: Source, draft: Draft) -> None:
    """The resource is a bot, one intent or one slot type."""
    resource, values = source.document["resource"], {}
    for kind in [resource] if "enumerationValues" in resource else resource.get("slotTypes") or ():
        entries = [(v["value"], v.get("synonyms")) for v in kind.get("enumerationValues") or ()]
        selection = {"resolutionStrategy": kind.get("valueSelectionStrategy")}
        for configuration in kind.get("slotTypeConfigurations") or ():
            selection["regexFilter"] = configuration.get("regexConfiguration")
        values[kind["name"]] = _add_type(kind["name"], entries, selection, draft)
    filler = Filler(_SLOT, draft)
    for intent in [resource] if "sampleUtterances" in resource else resource.get("intents") or ():
        own = ((slot["name"], slot.get("slotType")) for slot in intent.get("slots") or ())
        samples = as_list(intent.get("sampleUtterances"))
        _add_lex_intent(source, intent, samples, _slots(own, values, draft), filler, draft)


def is_lex(source: Source) -> bool:
    return source.path.match("BotLocales/*/Intents/*/Intent.json")


def accompanies_lex(source: Source) -> bool:
    return "BotLocales" in source.path.parts or source.path.name in ("Bot.json", "Manifest.json")


def read_lex(files: Sequence[Source], draft: Draft) -> None:
    intents = list(filter(is_lex, files))
    locales = (source.path.parts[-4] for source in intents)
    chosen = draft.choose_language("", locales, intents[0].path.parents[3])

    def matching(pattern: str) -> Iterable[Source]:
        depth = -pattern.count("/") - 1
        return (f for f in files if f.path.match(pattern) and f.path.parts[depth] in chosen)

    values = {}
    for kind in (source.json() for source in matching("*/SlotTypes/*/SlotType.json")):
        entries = [
            (own["sampleValue"]["value"], [one["value"] for one in own.get("synonyms") or ()])
            for own in kind.get("slotTypeValues") or ()
        ]
        selection = kind.get("valueSelectionSetting") or {}
        values[kind["name"]] = _add_type(kind["name"], entries, selection, draft)
    slots: dict[PurePosixPath, dict[str, Slot]] = defaultdict(dict)
    for source in matching("*/Intents/*/Slots/*/Slot.json"):
        slot = source.json()
        own = [(slot["name"], slot.get("slotTypeName"))]
        slots[source.path.parents[2]] |= _slots(own, values, draft)
    filler = Filler(_SLOT, draft)
    for source in matching("*/Intents/*/Intent.json"):
        intent = source.json()
        samples = (sample["utterance"] for sample in intent.get("sampleUtterances") or ())
        _add_lex_intent(source, intent, samples, slots[source.path.parent], filler, draft)


def _add_lex_intent(
    source: Source,
    intent: Any,
    samples: Iterable[str],
    slots: Mapping[str, Slot],
    filler: Filler,
    draft: Draft,
) -> None:
    name = intent["name"]
    draft.declare(name, source.name, intent.get("description"))
    for sample in samples:
        draft.add(name, filler.fill(sample, slots), source.name)
    if any(own for key, own in intent.items() if key.endswith(("Setting", "Prompt", "Statement"))):
        draft.leave_out("the responses and dialogue steps of intents", [name])
    if contexts := [context["name"] for context in intent.get("inputContexts") or ()]:
        draft.metadata[name] = {"input_contexts": ",".join(contexts)}


def _add_type(name: str, entries: list[tuple[str, Any]], selection: Any, draft: Draft) -> list[str]:
    strategy = (selection.get("resolutionStrategy") or "").replace("_", "").lower()
    if pattern := (selection.get("regexFilter") or {}).get("pattern"):
        draft.entities.add_patterns(name, [pattern], ignore_case=True, of_whole_value=True)
    draft.entities.add_list(name, entries, closed=strategy == "topresolution")
    return [value for value, _ in entries]


def _slots(types: Iterable[tuple[str, Any]], values: Values, draft: Draft) -> dict[str, Slot]:
    slots = {name: Slot(kind, values.get(kind, ())) for name, kind in types if kind}
    for slot in slots.values():
        if slot.type.startswith("AMAZON.") and slot.type not in values:
            draft.entities.add_system(slot.type)
    return slots
