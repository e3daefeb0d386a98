"""Rasa's NLU data as YAML, and as the Markdown and JSON of Rasa 1."""

import re
from collections.abc import Iterator

from intentd_server.domain.content import Example, Span
from intentd_server.formats import markup
from intentd_server.formats.annotations import offset, stripped
from intentd_server.formats.bot_file import read_entities
from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.rasa.training_data import TrainingData
from intentd_server.formats.source import Source, as_list
from intentd_server.formats.yaml_tree import Node, read_yaml

OWN_SECTION = "intentd"
"""Of an export: the entity types that Rasa cannot express. Rasa ignores it."""
_KINDS = ("intent", "synonym", "regex", "lookup")
_HEADING = re.compile(r"#+\s*(?P<kind>\w*)\s*(?::(?P<name>.*))?")


def read_yaml_data(source: Source, data: TrainingData) -> None:
    for key, section in read_yaml(source, foreign=True).pairs or ():
        if key.text == "nlu":
            if section.items is None and section.text != "":
                raise section.error("`nlu:` holds a list of entries such as `- intent: greet`.")
            for item in section.items or ():
                _read_item(item, data)
        elif key.text == "language" and section.text:
            data.draft.set("language", section.text, section)
        elif key.text == OWN_SECTION:
            read_entities(section.fields()["entities"], data.draft)
        elif key.text != "version":
            data.draft.leave_out("other sections", [f"{source.path.name}: {key.text}"])


def _read_item(item: Node, data: TrainingData) -> None:
    fields, draft = item.fields(), data.draft
    kind = next((kind for kind in _KINDS if kind in fields), None)
    if kind is None:
        draft.leave_out(
            "entries that are no intent, synonym, regex or lookup, as Rasa does", [item]
        )
        return
    name = fields[kind].text or ""
    examples = _examples(fields["examples"], draft) if "examples" in fields else iter(())
    if kind != "intent":
        data.entries[kind][name] += (text.strip() for _, text in examples)
        return
    metadata = {k.text: v.text for k, v in fields.get("metadata", fields[kind]).pairs or ()}
    draft.declare(name, item, metadata.pop("description", None))
    draft.leave_out("the metadata of intents", [name] * bool(metadata))
    for where, text in examples:
        data.add_marked_up(name, text, where)


def _examples(node: Node, draft: Draft) -> Iterator[tuple[object, str]]:
    if node.pairs is not None:
        raise node.error("write `examples: |`, then one line per example that starts with '- '.")
    for item in node.items or ():
        own = item.fields().get("text", item) if item.pairs else item
        if own.text is None:
            raise item.error("an example in a list needs `text:`.")
        yield item, own.text if own.is_quoted else own.text.strip()
    for below, line in enumerate((node.text or "").split("\n"), 1):
        where, line = node.source.at(node.line + below), line.strip()
        if line.startswith("-"):
            yield where, line[1:].lstrip()
        elif line:
            draft.leave_out("lines that do not start with '-', as Rasa does", [where])


def read_markdown(source: Source, data: TrainingData) -> None:
    kind = name = ""
    for where, line in _without_comments(source):
        heading = _HEADING.match(line)
        if heading and (line.startswith("##") or (heading["kind"] in _KINDS and heading["name"])):
            kind, name = heading["kind"].lower(), (heading["name"] or "").strip()
            if kind not in _KINDS or not name:
                kind = ""
                data.draft.leave_out("other sections", [f"{source.path.name}: {line}"])
            elif kind == "intent":
                data.draft.declare(name, where)
        elif heading or not kind:
            continue
        elif line[0] in "-*+" and kind == "intent":
            data.add_marked_up(name, line[1:].lstrip(), where)
        elif line[0] in "-*+":
            data.entries[kind][name].append(line[1:].strip())
        elif kind == "lookup":
            data.add_lookup_file(name, line)
        else:
            data.draft.leave_out("lines that do not start with '-', as Rasa does", [where])


def _without_comments(source: Source) -> Iterator[tuple[str, str]]:
    """The lines that have text, with their places. A comment may span several."""
    in_comment = False
    for number, line in source.numbered_lines():
        kept = []
        for piece in re.split("(<!--|-->)", line):
            if piece == "<!--" or (in_comment and piece == "-->"):
                in_comment = piece == "<!--"
            elif not in_comment:
                kept.append(piece)
        if text := "".join(kept).strip():
            yield source.at(number), text


def read_json(source: Source, data: TrainingData) -> None:
    document = source.json()["rasa_nlu_data"]
    lists = ("common_examples", "intent_examples", "entity_examples")
    for row in (row for key in lists for row in document.get(key) or ()):
        if not row.get("intent"):
            data.draft.leave_out("examples without an intent", [row["text"]])
            continue
        entities = row.get("entities") or ()
        spans = (Span(offset(e["start"]), offset(e["end"]), *markup.label(e)) for e in entities)
        data.draft.leave_out(
            "the groups of entities", (e["entity"] for e in entities if "group" in e)
        )
        data.add_example(row["intent"], stripped(Example(row["text"], tuple(spans))), source.name)
    for one in document.get("entity_synonyms") or ():
        data.entries["synonym"][one["value"]] += as_list(one.get("synonyms"))
    for one in document.get("regex_features") or ():
        data.entries["regex"][one["name"]].append(one["pattern"])
    for one in document.get("lookup_tables") or ():
        if isinstance(one["elements"], str):
            data.add_lookup_file(one["name"], one["elements"])
        else:
            data.entries["lookup"][one["name"]] += one["elements"]
