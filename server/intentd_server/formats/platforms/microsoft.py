"""LUIS applications, and projects of its successor, Conversational Language Understanding."""

from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.source import Source

_NONE = "None"
_LUIS_ENTITIES = (
    "entities", "hierarchicals", "composites", "closedLists", "patternAnyEntities",
    "regex_entities", "prebuiltEntities",
)  # fmt: skip


def read_luis(source: Source, app: Any, draft: Draft) -> None:
    if app.get("culture"):
        draft.set("language", app["culture"], source.name)
    _add(source, [intent["name"] for intent in app["intents"]], app["utterances"], draft)
    draft.leave_out("entities", (e["name"] for kind in _LUIS_ENTITIES for e in app.get(kind) or ()))
    draft.leave_out("patterns", (pattern["pattern"] for pattern in app.get("patterns") or ()))
    features = (f for kind in ("model_features", "phraselists") for f in app.get(kind) or ())
    draft.leave_out("phrase lists", (feature["name"] for feature in features))


def read_clu(source: Source, project: Any, draft: Draft) -> None:
    assets, default = project["assets"], project.get("metadata", {}).get("language", "")
    rows = assets.get("utterances") or ()
    languages = [row.get("language") or default for row in rows]
    language = draft.choose_language(default, languages, source.name)
    own = [row for row, tag in zip(rows, languages, strict=True) if tag == language]
    taught = [row for row in own if row.get("dataset") != "Test"]
    _add(source, [intent["category"] for intent in assets["intents"]], taught, draft)
    draft.leave_out("test rows", (row["text"] for row in own if row.get("dataset") == "Test"))
    draft.leave_out("entities", (entity["category"] for entity in assets.get("entities") or ()))


def _add(source: Source, names: list[str], utterances: list[Any], draft: Draft) -> None:
    for name in names:
        if name != _NONE:
            draft.declare(name, source.name)
    for row in utterances:
        draft.add(None if row["intent"] == _NONE else row["intent"], row["text"], source.name)
