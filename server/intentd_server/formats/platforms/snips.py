"""Snips NLU data sets, as JSON or as the YAML that they are made from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from intentd_server.formats.annotations import Label, in_role, joined, stripped
from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler, Slot
from intentd_server.formats.source import YAML, Source, as_list
from intentd_server.formats.yaml_tree import Node, read_yaml_documents

_DOCUMENT = re.compile(r"(?:^|\r)type: *(intent|entity)\b", re.MULTILINE)
# [slot:entity](value), where the entity and the value may each be given elsewhere.
_SLOT = r"\[(?P<slot>[^\[\]:]+)(?::(?P<type>[^\[\]]+))?\](?:\((?P<value>[^()]+)\))?"


def _intents(document: Any) -> Any:
    """The benchmark's files are just {intent: utterances}."""
    if "intents" in document:
        return {name: intent["utterances"] for name, intent in document["intents"].items()}
    return document


def is_dataset(document: Any) -> bool:
    return any("text" in own[0]["data"][0] for own in _intents(document).values() if own)


def read_dataset(source: Source, draft: Draft) -> None:
    dataset = source.document
    for name, entity in (dataset.get("entities") or {}).items():
        values = [[one["value"], *as_list(one.get("synonyms"))] for one in entity.get("data") or ()]
        _add_type(name, values, entity, draft)
    for name, utterances in _intents(dataset).items():
        draft.declare(name, source.name)
        for utterance in utterances:
            parts = ((part["text"], _label(part, draft)) for part in utterance["data"])
            draft.add(name, stripped(joined(parts)), source.name)


def _label(part: Any, draft: Draft) -> Label | None:
    if not (name := part.get("entity")):
        return None
    if name.startswith("snips/"):
        draft.entities.add_system(name)
    return in_role(name, part.get("slot_name"))


def _add_type(name: str, values: list[list[str]], options: Any, draft: Draft) -> None:
    """Each value comes with its synonyms. The options are truth values, or YAML's text."""

    def is_on(option: str) -> bool:
        return str(options.get(option)).lower() not in ("false", "no")

    if name.startswith("snips/"):
        draft.entities.add_system(name)
    else:
        entries = ((value, synonyms * is_on("use_synonyms")) for value, *synonyms in values)
        draft.entities.add_list(name, entries, closed=not is_on("automatically_extensible"))


def is_yaml(source: Source) -> bool:
    return source.suffix in (*YAML, "") and source.holds(_DOCUMENT)


def read_yaml_files(files: Sequence[Source], draft: Draft) -> None:
    documents = [
        root.fields() for source in files for root in read_yaml_documents(source, foreign=True)
    ]
    values: dict[str, list[str]] = defaultdict(list)
    for fields in documents:
        if fields["type"].text == "entity":
            name, listed = fields["name"].single(), _items(fields, "values")
            rows = [row for one in listed if (row := [one.text] if one.text else one.texts())]
            _add_type(name, rows, {key: node.text for key, node in fields.items()}, draft)
            values[name] += [row[0] for row in rows]
    filler = Filler(_SLOT, draft)
    for fields in documents:
        if fields["type"].text == "intent":
            name, utterances = fields["name"].single(), _items(fields, "utterances")
            draft.declare(name, fields["name"])
            slots = _slots(fields, values, draft)
            for node in utterances:
                draft.add(name, filler.fill(node.single(), slots), node)


def _items(fields: dict[str, Node], key: str) -> list[Node]:
    return (fields[key].items or []) if key in fields else []


def _slots(intent: dict[str, Node], values: dict[str, list[str]], draft: Draft) -> dict[str, Slot]:
    """A slot's type, or a value for it, may be stated in any one utterance."""
    listed = (node.fields() for node in _items(intent, "slots"))
    types = {slot["name"].single(): slot["entity"].single() for slot in listed}
    marks = [m for node in _items(intent, "utterances") for m in re.finditer(_SLOT, node.single())]
    types |= {mark["slot"]: mark["type"] for mark in marks if mark["type"]}
    seen: dict[str, list[str]] = defaultdict(list)
    for mark in marks:
        kind = types.setdefault(mark["slot"], mark["slot"])
        seen[kind] += [mark["value"]] * bool(mark["value"])
        if kind.startswith("snips/"):
            draft.entities.add_system(kind)
    return {name: Slot(kind, values.get(kind) or seen[kind]) for name, kind in types.items()}
