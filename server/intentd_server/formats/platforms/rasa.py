"""Rasa's YAML training data, in and out."""

import re
from collections.abc import Iterator, Sequence

from intentd_server.domain.content import Content
from intentd_server.formats.draft import Draft, listing
from intentd_server.formats.source import Source
from intentd_server.formats.yaml_tree import Block, Node, dump_yaml, read_yaml

_NLU = re.compile(r"""(?:^|\r)["']?nlu["']?[ \t]*:""", re.MULTILINE)
_LANGUAGE = re.compile(r"""^language:[ \t]*["']?([\w-]+)""", re.MULTILINE)
# [text](entity), [text]{…} or [text][{…}, …]
_MARKUP = re.compile(r"\[([^\[\]]+)\](?:\(([^()]+)\)|\{[^{}]+\}|\[\s*\{[^\[\]]*\}\s*\])")
_ENTITY_NAME = re.compile(r'"entity"\s*:\s*"([^"]+)"')
_OUT_OF_SCOPE = "out_of_scope"


def is_rasa(source: Source) -> bool:
    return (
        not source.is_zip
        and source.path.suffix.lower() not in {".csv", ".tsv"}
        and source.holds(_NLU)
    )


def read_rasa(files: Sequence[Source], draft: Draft) -> None:
    """Only `nlu:` sections are examples. Stories and the domain also say `intent:`."""
    data = list(filter(is_rasa, files))
    # A project keeps its test sets beside its data, in the same format.
    data = [source for source in data if source.path.parent.name != "tests"] or data
    entities: dict[str, None] = {}
    for source in data:
        for key, section in read_yaml(source).pairs or ():
            if key.text == "nlu":
                if section.items is None and section.text != "":
                    raise section.error("`nlu:` holds a list of entries such as `- intent: greet`.")
                for item in section.items or ():
                    _read_item(item, draft, entities)
            elif key.text == "language" and section.text:
                draft.set("language", section.text, section)
            elif key.text != "version":
                draft.leave_out("other sections", [f"{source.path.name}: {key.text}"])
    draft.leave_out("entity annotations", entities)

    read = {source.name for source in data}
    for source in files:
        if source.name not in read:
            draft.leave_out("other files (responses, stories, rules, tests)", [source.name])
            if source.path.stem == "config" and (found := _LANGUAGE.search(source.text())):
                draft.set("language", found[1], source.name)


def _read_item(item: Node, draft: Draft, entities: dict[str, None]) -> None:
    fields = item.fields()
    if "intent" not in fields:
        kind = next((kind for kind in ("synonym", "regex", "lookup") if kind in fields), None)
        if kind is None:
            raise item.error("expected `intent:`, `synonym:`, `regex:` or `lookup:`.")
        draft.leave_out("synonyms, regexes and lookup tables", [fields[kind].text or ""])
        return
    name = fields["intent"].text or ""
    draft.declare(name, item)
    if "metadata" in fields:
        draft.leave_out("the metadata of intents", [name])
    for where, text in _examples(fields["examples"], draft) if "examples" in fields else ():
        for match in _MARKUP.finditer(text):
            names = [match[2].partition(":")[0]] if match[2] else _ENTITY_NAME.findall(match[0])
            entities |= dict.fromkeys(names)
        draft.add(name, _MARKUP.sub(r"\1", text).strip(), where)


def _examples(node: Node, draft: Draft) -> Iterator[tuple[object, str]]:
    if node.pairs is not None:
        raise node.error("write `examples: |`, then one line per example that starts with '- '.")
    for item in node.items or ():
        text = item.fields().get("text", item).text if item.pairs else item.text
        if text is None:
            raise item.error("an example in a list needs `text:`.")
        yield item, text
    for offset, line in enumerate((node.text or "").split("\n"), 1):
        where, line = node.source.at(node.line + offset), line.strip()
        if line.startswith("-"):
            yield where, line[1:]
        elif line:
            draft.leave_out("lines that do not start with '-', as Rasa does", [where])


def dump_rasa(content: Content) -> tuple[str, list[str]]:
    """Give the file, and what it cannot carry."""
    groups, notes = content.texts_by_intent(), []
    if content.out_of_domain:
        groups[_OUT_OF_SCOPE] = groups.get(_OUT_OF_SCOPE, ()) + content.out_of_domain
        notes.append(f"Out-of-domain examples are written under the intent {_OUT_OF_SCOPE}.")
    if marked := [text for text in content.texts() if _MARKUP.search(text)]:
        notes.append(f"Rasa will read entity markup in some examples: {listing(marked)}.")
    if broken := [text for text in content.texts() if len(text.splitlines()) > 1]:
        notes.append(f"Line breaks are written as spaces: {listing(broken)}.")
    items = [
        {"intent": name, "examples": Block("".join(f"- {' '.join(t.split())}\n" for t in texts))}
        for name, texts in groups.items()
    ]
    return dump_yaml({"version": "3.1", "nlu": items}), notes
