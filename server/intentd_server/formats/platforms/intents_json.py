"""The `intents.json` of chatbot tutorials, `{"intents": [{"tag", "patterns"}]}`, and its kin."""

from collections.abc import Iterator
from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.source import Source

_NAME_KEYS = ("tag", "intent", "name", "label", "intent_name", "tags")
_EXAMPLE_KEYS = (
    *("patterns", "pattern", "examples", "utterances", "training_phrases", "trainingphrases"),
    *("phrases", "questions", "sentences", "queries", "inputs", "input", "text"),
)
_RESPONSE_KEYS = {"responses", "response", "answers", "answer"}


def _entries(document: Any) -> Iterator[dict[str, Any]]:
    """They are in a list, under any one key or none, or in an object by name."""
    if isinstance(document, dict):
        lists = [own for own in document.values() if isinstance(own, list)]
        document = document.get("intents", lists[0] if len(lists) == 1 else document)
    if isinstance(document, dict):
        document = [{"tag": name} | own for name, own in document.items() if isinstance(own, dict)]
    entries = document if isinstance(document, list) else ()
    return ({k.lower(): v for k, v in one.items()} for one in entries if isinstance(one, dict))


def _first(entry: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((entry[key] for key in keys if entry.get(key)), None)


def has_intents(source: Source) -> bool:
    def is_intent(entry: dict[str, Any]) -> bool:
        texts = _first(entry, _EXAMPLE_KEYS)
        is_list = isinstance(texts, list) and isinstance(texts[0], str)
        return is_list and bool(_first(entry, _NAME_KEYS))

    names = [str(_first(one, _NAME_KEYS)) for one in _entries(source.document) if is_intent(one)]
    # Where most names repeat, the entries are the rows of a table.
    return 2 * len(set(names)) >= len(names) > 0


def read(source: Source, draft: Draft) -> None:
    for number, entry in enumerate(_entries(source.document), 1):
        where, name = f"{source.name}, entry {number}", _first(entry, _NAME_KEYS)
        name = name[0] if isinstance(name, list) and len(name) == 1 else name
        if not isinstance(name, str) or not name.strip():
            draft.leave_out("entries without a name", [where])
            continue
        name, texts = name.strip(), _first(entry, _EXAMPLE_KEYS) or []
        description = entry.get("description")
        draft.declare(name, where, description if isinstance(description, str) else None)
        for text in texts if isinstance(texts, list) else [texts]:
            if isinstance(text, str):
                draft.add(name, text.strip(), where)
            else:
                draft.leave_out("examples that are not text", [where])
        if isinstance(context := entry.get("context_filter"), str) and context:
            draft.metadata[name] = {"input_contexts": context}
        if any(entry.get(key) for key in _RESPONSE_KEYS):
            draft.leave_out("the responses of intents", [name])
