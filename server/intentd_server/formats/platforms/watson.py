"""Watson Assistant dialog skills and action skills."""

from collections import Counter
from typing import Any

from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.slots import Filler
from intentd_server.formats.source import Source

# @entity, @entity:value or @entity:(two words); not the middle of an e-mail address.
_REFERENCE = r"(?<![\w.])@(?P<slot>[\w-]+)(?::(?P<value>\([^()]{1,64}\)|[\w-]+))?"


def read_watson(source: Source, skill: Any, draft: Draft) -> None:
    workspace = skill.get("workspace", skill)
    if language := skill.get("language") or workspace.get("language"):
        draft.set("language", language, source.name)
    values = {
        entity["entity"]: [v["value"] for v in entity.get("values") or () if not v.get("patterns")]
        for entity in workspace.get("entities") or ()
    }
    actions = workspace.get("actions") or ()
    # An action's intent has a generated name. Its title is readable, if no other shares it.
    uses = Counter(action.get("title") for action in actions)
    titles = {
        (action.get("condition") or {}).get("intent"): action["title"]
        for action in actions
        if action.get("title") and uses[action["title"]] == 1
    }
    filler = Filler(_REFERENCE)
    for intent in workspace["intents"]:
        name = titles.get(intent["intent"], intent["intent"])
        draft.declare(name, source.name)
        if name != intent["intent"]:
            draft.metadata[name] = {"watson_intent": intent["intent"]}
        for example in intent.get("examples") or ():
            draft.add(name, filler.fill(example["text"], values, only_known=True), source.name)
    for example in workspace.get("counterexamples") or ():
        draft.add(None, example["text"], source.name)

    draft.leave_out("entities", values)
    nodes = workspace.get("dialog_nodes") or ()
    draft.leave_out("dialog nodes", (node.get("title") or node["dialog_node"] for node in nodes))
    draft.leave_out("the steps of actions", (action.get("title") or "" for action in actions))
    filler.report(draft)
