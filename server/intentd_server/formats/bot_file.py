"""Our own bot file: YAML that holds all that a bot is taught, and its answering settings."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from intentd_server.domain import entity_limits, limits
from intentd_server.domain.bot import AUTO, Settings
from intentd_server.domain.content import Content, EntityType, Example, Span
from intentd_server.domain.errors import quoted
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.formats import markup
from intentd_server.formats.annotations import Label, Part, substituted
from intentd_server.formats.draft import DEFAULT_SETTINGS, Draft
from intentd_server.formats.errors import located
from intentd_server.formats.source import DELIMITED, PROSE, Source
from intentd_server.formats.yaml_tree import Node, dump_yaml, read_yaml
from intentd_server.nlu.entities.patterns import check_patterns

_KEYS = (*DEFAULT_SETTINGS, "entities", "intents", "descriptions", "out_of_domain", "metadata")
_EXAMPLES_KEY = re.compile(r"""(?:^|\r) *["']?(intents|out_of_domain)["']?[ \t]*:(\s|$)""", re.M)
_TOP_KEY = re.compile(r"""(?:^|\r)["']?(\w[\w-]{0,99})["']?[ \t]*:(?=\s|$)""", re.M)
# As a type's entry: its markup counts, but the bot has it only in spans.
_UNDECLARED = "undeclared"


def is_bot_file(source: Source) -> bool:
    if source.is_json:
        return isinstance(source.document, dict) and _is_by_name(source.document.get("intents"))
    if source.suffix in DELIMITED or (source.suffix in PROSE and source.suffix != ".txt"):
        return False
    keys = set(_TOP_KEY.findall(source.head))
    return source.holds(_EXAMPLES_KEY) or (bool(keys) and keys <= set(_KEYS))


def _is_by_name(intents: object) -> bool:
    return isinstance(intents, dict) and not any(
        isinstance(one, dict) and one.keys() - {"examples", "description"}
        for one in intents.values()
    )


def read_bot_file(source: Source, draft: Draft) -> None:
    """JSON goes through the YAML reader too, for its line numbers and its eye for repeated keys."""
    root = read_yaml(source)
    if not root.pairs:
        raise root.error("this is not a bot file. Start it with a line `intents:`.")
    draft.states_everything = True
    listed: set[str] = set()
    for key, value in root.pairs:
        if key.text == "entities":
            listed |= read_entities(value, draft)
    for key, value in root.pairs:
        if key.text in DEFAULT_SETTINGS:
            _add_setting(draft, key.text, value)
        elif key.text == "intents":
            _add_intents(draft, value, listed)
        elif key.text == "descriptions":
            for name, text in value.fields().items():
                _describe(draft, name, text)
        elif key.text == "out_of_domain":
            _add_examples(draft, None, value, ())
        elif key.text == "metadata":
            for name, entries in value.fields().items():
                draft.metadata[name] = {k: v.single() for k, v in entries.fields().items()}
        elif key.text != "entities":
            raise key.error(
                f"the key {quoted(key.text or '')} is unknown. A bot file has {', '.join(_KEYS)}; "
                "an intent is indented under `intents:`."
            )


def _add_setting(draft: Draft, name: str, node: Node) -> None:
    text = node.single()
    if text in {"", "null", "~"}:
        return
    if name == "time_zone":
        with located(node):
            entity_limits.time_zone(text)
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


def read_entities(node: Node, draft: Draft) -> set[str]:
    """Give the names that it lists."""
    if node.items is not None:
        entries = {name: Node(node.source, node.line, text="") for name in node.texts()}
    else:
        entries = node.fields()
    declared = {name: entry for name, entry in entries.items() if entry.text != _UNDECLARED}
    with located(node):  # Before any pattern is compiled.
        entity_limits.check_type_counts(dict.fromkeys(declared, EntityType()))
    for name, entry in declared.items():
        one = _entity_type(entry)
        with located(entry):
            entity_limits.check_types({name: one})
            check_patterns({name: one})
        # Several files may list a type for its markup, while one of them defines it.
        earlier = draft.entities.stated.setdefault(name, one)
        if earlier == EntityType():
            draft.entities.stated[name] = one
        elif one not in (earlier, EntityType()):
            raise entry.error(f"the entity type {quoted(name)} was already defined. Keep one.")
    return set(entries)


def _entity_type(entry: Node) -> EntityType:
    if entry.text in ("null", "~"):
        return EntityType()
    fields = _known_fields(entry, "an entity type", "values", "closed", "pattern", "builtin")
    values: dict[str, tuple[str, ...]] = {}
    if listed := fields.pop("values", None):
        if listed.pairs:
            values = {value: tuple(own.texts()) for value, own in listed.fields().items()}
        elif listed.pairs is None:
            values = dict.fromkeys(listed.texts(), ())
    texts = {key: node.single() for key, node in fields.items()}
    closed = texts.pop("closed", "false").lower()
    if closed not in ("true", "false", "yes", "no"):
        raise fields["closed"].error("closed must be true or false.")
    return EntityType(values, **texts, closed=closed in ("true", "yes"))


def _known_fields(node: Node, what: str, *keys: str) -> dict[str, Node]:
    fields = node.fields() if node.pairs is not None or node.text == "" else None
    if fields is None or fields.keys() - keys:
        raise node.error(f"{what} may have only the keys {', '.join(keys)}.")
    return fields


def _add_intents(draft: Draft, node: Node, listed: Collection[str]) -> None:
    if node.pairs is None and node.text != "":
        raise node.error("under `intents:`, write each name with a colon, then its examples.")
    seen = set()
    for key, examples in node.pairs or ():
        name = key.single()
        if name in seen:
            message = f"{key}: {quoted(name)} appears again; its examples are merged."
            draft.note("repeated intents", message)
        seen.add(name)
        draft.declare(name, key)
        if examples.pairs is None:
            _add_examples(draft, name, examples, listed)
            continue
        fields = _known_fields(examples, "an intent that is no list", "description", "examples")
        if "description" in fields:
            _describe(draft, name, fields["description"])
        if "examples" in fields:
            _add_examples(draft, name, fields["examples"], listed)


def _describe(draft: Draft, name: str, node: Node) -> None:
    if (text := node.single()).strip():
        with located(node):
            limits.check_description(name, text)
        if node.comment:
            draft.note("comments", f"{node}: {quoted(node.comment)} was read as a comment.")
        draft.descriptions[name] = text


def _add_examples(draft: Draft, name: str | None, node: Node, listed: Collection[str]) -> None:
    if node.items is None and node.text != "":
        raise node.error("examples are a list. Give each a line of its own that starts with '- '.")
    for item in node.items or ():
        if item.comment:
            draft.note("comments", f"{item}: {quoted(item.comment)} was read as a comment.")
        if name is not None and {key.text for key, _ in item.pairs or ()} == {"text", "spans"}:
            text, spans = _with_offsets(item.fields())
        else:
            text, spans = _from_markup(item.single(), listed)
            if listed and markup.MARKUP.search(text):
                heading = "Read as text, since its markup names no type that `entities:` lists"
                draft.list_under(heading, [text])
        draft.add_exactly(LabeledText(text, name, spans), item)


def _from_markup(text: str, listed: Collection[str]) -> Example:
    def read(match: re.Match[str]) -> Part:
        if match["short"] in listed:
            return match["text"], Label(match["short"])
        found = markup.attributes(match)
        if len(found) != 1 or found[0].keys() - {"entity", "role", "value"}:
            return match[0], None
        label = markup.label(found[0])
        return (match["text"], label) if label.type in listed else (match[0], None)

    return substituted(text, markup.MARKUP, read) if listed else Example(text)


def _with_offsets(example: Mapping[str, Node]) -> Example:
    spans = []
    if example["spans"].items is None:
        raise example["spans"].error("spans are a list.")
    for node in example["spans"].items:
        texts = {k: v.single() for k, v in _known_fields(node, "a span", *Span._fields).items()}
        try:
            start, end = int(texts.pop("start")), int(texts.pop("end"))
            spans.append(Span(start, end, **texts))
        except (KeyError, ValueError, TypeError):
            raise node.error("a span needs a type, and a start and end that are numbers.") from None
    return Example(example["text"].single(), tuple(sorted(spans, key=lambda span: span.start)))


def stated(settings: Settings) -> dict[str, str | float]:
    """What is automatic says so, so that the file brings it back in any mode of import."""
    threshold = settings.confidence_threshold
    return {
        **({"language": settings.language} if settings.language else {}),
        **({"time_zone": settings.time_zone} if settings.time_zone else {}),
        "encoder": settings.encoder if settings.encoder_named else AUTO,
        "method": settings.method,
        "confidence_threshold": AUTO if threshold is None else threshold,
    }


def dump_bot_file(settings: Mapping[str, Any], content: Content) -> str:
    """Write one example per line, in the order taught, so that the file diffs well."""
    types: dict[str, object] = {name: entity_entry(one) for name, one in content.entities.items()}
    for intent in content.intents.values():
        for span in (span for example in intent.examples for span in example.spans):
            types.setdefault(span.type, _UNDECLARED)
    sections = {
        "entities": types,
        "intents": {
            name: [_example_entry(example, types) for example in intent.examples]
            for name, intent in content.intents.items()
        },
        "descriptions": content.descriptions,
        "out_of_domain": list(content.out_of_domain),
        "metadata": {name: dict(sorted(own.items())) for name, own in content.metadata.items()},
    }
    return dump_yaml({**settings, **{k: v for k, v in sections.items() if v or k == "intents"}})


def entity_entry(one: EntityType) -> dict[str, object]:
    values = dict(one.values) if any(one.values.values()) else list(one.values)
    fields = {
        "closed": one.closed,
        "values": values,
        "pattern": one.pattern,
        "builtin": one.builtin,
    }
    return {key: value for key, value in fields.items() if value}


def _example_entry(example: Example, listed: Collection[str]) -> object:
    marked = markup.with_markup(example)
    looks_marked = bool(listed) and markup.MARKUP.search(example.text)
    if not looks_marked and _from_markup(marked, listed) == example:
        return marked
    spans = ({k: v for k, v in span._asdict().items() if v is not None} for span in example.spans)
    return {"text": example.text, "spans": tuple(spans)}
