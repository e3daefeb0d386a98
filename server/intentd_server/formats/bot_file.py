"""Our own bot file: YAML with optional settings, `intents`, `out_of_domain` and `metadata`."""

from collections.abc import Mapping
from typing import Any

from intentd_server.domain import limits
from intentd_server.domain.bot import AUTO, Settings
from intentd_server.domain.content import Content
from intentd_server.domain.errors import quoted
from intentd_server.formats.draft import DEFAULT_SETTINGS, Draft, located
from intentd_server.formats.yaml_tree import Node, dump_yaml

KEYS = (*DEFAULT_SETTINGS, "intents", "out_of_domain", "metadata")


def read_bot_file(root: Node, draft: Draft) -> None:
    if not root.pairs:
        raise root.error("this is not a bot file. Start it with a line `intents:`.")
    draft.states_all_settings = True
    for key, value in root.pairs:
        if key.text in DEFAULT_SETTINGS:
            _add_setting(draft, key.text, value)
        elif key.text == "intents":
            _add_intents(draft, value)
        elif key.text == "out_of_domain":
            _add_examples(draft, None, value)
        elif key.text == "metadata":
            for name, entries in value.fields().items():
                draft.metadata[name] = {k: v.single() for k, v in entries.fields().items()}
        else:
            raise key.error(
                f"the key {quoted(key.text or '')} is unknown. A bot file has {', '.join(KEYS)}; "
                "an intent is indented under `intents:`."
            )


def _add_setting(draft: Draft, name: str, node: Node) -> None:
    text = node.single()
    if text in {"", "null", "~"}:
        return
    if name != "confidence_threshold" or text == AUTO:
        draft.set(name, text, node)
        return
    try:
        threshold = float(text)
    except ValueError:
        raise node.error(f"{name} must be a number such as 0.6, or auto.") from None
    with located(node):
        limits.check_threshold(threshold)
    draft.set(name, threshold, node)


def _add_intents(draft: Draft, node: Node) -> None:
    if node.pairs is None and node.text != "":
        raise node.error("under `intents:`, write each name with a colon, then its examples.")
    seen = set()
    for key, examples in node.pairs or ():
        name = key.single()
        if name in seen:
            draft.note(f"{key}: {quoted(name)} appears again; its examples are merged.")
        seen.add(name)
        draft.declare(name, key)
        _add_examples(draft, name, examples)


def _add_examples(draft: Draft, name: str | None, node: Node) -> None:
    if node.items is None and node.text != "":
        raise node.error("examples are a list. Give each a line of its own that starts with '- '.")
    for item in node.items or ():
        if item.comment:
            draft.note(f"{item}: {quoted(item.comment)} was read as a comment.")
        draft.add(name, item.single(), item)


def stated(settings: Settings) -> dict[str, str | float]:
    """What is automatic says so, so that the file brings it back in any mode of import."""
    threshold = settings.confidence_threshold
    return {
        **({"language": settings.language} if settings.language else {}),
        "encoder": settings.encoder if settings.encoder_named else AUTO,
        "method": settings.method,
        "confidence_threshold": AUTO if threshold is None else threshold,
    }


def dump_bot_file(settings: Mapping[str, Any], content: Content) -> str:
    """Write one example per line, in the order taught, so that the file diffs well."""
    document = {
        **settings,
        "intents": {n: list(texts) for n, texts in content.texts_by_intent().items()},
    }
    if content.out_of_domain:
        document["out_of_domain"] = list(content.out_of_domain)
    if described := [name for name in content.intents if name in content.metadata]:
        document["metadata"] = {n: dict(sorted(content.metadata[n].items())) for n in described}
    return dump_yaml(document)
