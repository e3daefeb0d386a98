"""Watson Assistant dialog skills and action skills."""

from collections import Counter
from typing import Any

from intentd_server.domain.content import Span
from intentd_server.formats.annotations import from_utf16, offset
from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler, Slot
from intentd_server.formats.source import Source, as_list

# @entity, @entity:value or @entity:(two words); not the middle of an e-mail address.
_REFERENCE = r"(?<![\w.])@(?P<slot>[\w-]+)(?::(?P<value>\([^()]{1,64}\)|[\w-]+))?"
_OWN_KEYS = {"workspace_id", "dialog_nodes", "counterexamples", "actions"}


def _workspace(skill: Any) -> Any:
    return skill.get("workspace", skill)


def is_skill(skill: Any) -> bool:
    workspace = _workspace(skill)
    examples = (
        e for one in workspace["intents"] if "intent" in one for e in one.get("examples", ())
    )
    return isinstance(workspace["intents"], list) and (
        bool(workspace.keys() & _OWN_KEYS) or isinstance(next(examples, None), dict)
    )


def language(source: Source) -> Any:
    return source.document.get("language") or _workspace(source.document).get("language")


def read(source: Source, draft: Draft) -> None:
    workspace = _workspace(source.document)
    examples = (one for intent in workspace["intents"] for one in intent.get("examples") or ())
    # An entity that is annotated also finds values that it does not list.
    mentioned = {own["entity"] for example in examples for own in example.get("mentions") or ()}
    entities = workspace.get("entities") or ()
    slots = {one["entity"]: _add_type(one, one["entity"] in mentioned, draft) for one in entities}
    actions = workspace.get("actions") or ()
    # An action's intent has a generated name. Its title is readable, if no other shares it.
    uses = Counter(action.get("title") for action in actions)
    titles = {
        (action.get("condition") or {}).get("intent"): action["title"]
        for action in actions
        if action.get("title") and uses[action["title"]] == 1
    }
    filler = Filler(_REFERENCE, draft, only_known=True)
    for intent in workspace["intents"]:
        name = titles.get(intent["intent"], intent["intent"])
        draft.declare(name, source.name, intent.get("description"))
        if name != intent["intent"]:
            draft.metadata[name] = {"watson_intent": intent["intent"]}
        for row in intent.get("examples") or ():
            example = filler.fill(row["text"], slots)
            spans = [
                Span(offset(own["location"][0]), offset(own["location"][1]), own["entity"])
                for own in row.get("mentions") or ()
            ]
            if spans and example.text == row["text"]:
                example = from_utf16(example.text, spans)
            elif spans:
                draft.leave_out("the annotations of examples with references", [row["text"]])
            draft.add(name, example, source.name)
    for row in workspace.get("counterexamples") or ():
        draft.add(None, row["text"], source.name)

    nodes = workspace.get("dialog_nodes") or ()
    draft.leave_out("dialog nodes", (node.get("title") or node["dialog_node"] for node in nodes))
    draft.leave_out("the steps of actions", (action.get("title") or "" for action in actions))


def _add_type(entity: Any, is_open: bool, draft: Draft) -> Slot:
    name, values = entity["entity"], entity.get("values") or ()
    entries = [(own["value"], own.get("synonyms")) for own in values if not own.get("patterns")]
    if name.startswith("sys-"):
        draft.entities.add_system(name)
    else:
        draft.entities.add_list(name, entries, closed=not is_open)
        draft.entities.add_patterns(name, (p for v in values for p in as_list(v.get("patterns"))))
    return Slot(name, [value for value, _ in entries])
