"""NLP.js corpora."""

from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler
from intentd_server.formats.source import Source

# @entity, or %entity% before version 4.
_REFERENCE = r"(?<![\w.])[@%](?P<slot>[^\W\d]\w*)%?"


def read_nlpjs(source: Source, corpus: Any, draft: Draft) -> None:
    if corpus.get("locale"):
        draft.set("language", corpus["locale"], source.name)
    values = {name: _values(entity) for name, entity in (corpus.get("entities") or {}).items()}
    filler = Filler(_REFERENCE)
    for item in corpus["data"]:
        name = None if item["intent"] == "None" else item["intent"]
        if name is not None:
            draft.declare(name, source.name)
        for text in item.get("utterances") or ():
            draft.add(name, filler.fill(text, values, only_known=True), source.name)
        draft.leave_out("test rows", item.get("tests") or ())
        if item.get("answers"):
            draft.leave_out("the responses of intents", [item["intent"]])
    draft.leave_out("entities", values)
    filler.report(draft)


def _values(entity: Any) -> list[str]:
    """An entity lists options with their spellings, or is a regular expression."""
    options = entity.get("options", {}) if isinstance(entity, dict) else {}
    return [texts[0] if texts else option for option, texts in options.items()]
