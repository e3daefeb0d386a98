"""A bot as Rasa's YAML, written so that Rasa's own reader takes it as it is meant."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from intentd_server.domain.content import Content, EntityType, Example, plain
from intentd_server.formats import markup
from intentd_server.formats.bot_file import entity_entry
from intentd_server.formats.platforms.rasa.syntaxes import OWN_SECTION
from intentd_server.formats.report import Report
from intentd_server.formats.yaml_tree import Block, Quoted, dump_yaml

_OUT_OF_SCOPE = "out_of_scope"
# Rasa may take a closing bracket before one of these for markup. It has no escapes.
_LIKE_MARKUP = re.compile(r"\](?=[(\[{])")
# Rasa decodes \u and \U in a file that is all ASCII, and fails on C:\users.
_NOT_ASCII = "# Keep this “comment”: its quotes stop Rasa from reading backslashes as escapes.\n"


def dump_rasa(content: Content) -> tuple[str, list[str]]:
    """Give the file, and what it changes or cannot carry."""
    report = Report()
    groups = {name: one.examples for name, one in content.intents.items() if one.examples}
    report.leave_out("intents without examples", (n for n in content.intents if n not in groups))
    if content.out_of_domain:
        groups[_OUT_OF_SCOPE] = groups.get(_OUT_OF_SCOPE, ()) + plain(content.out_of_domain)
        report.note("", f"Out-of-domain examples are written under the intent {_OUT_OF_SCOPE}.")
    items, names, descriptions = [], set(groups), content.descriptions
    for name, examples in groups.items():
        names.add(written := _intent_name(name, names, report))
        item: dict[str, object] = {"intent": _scalar(written)}
        if name in descriptions:
            item["metadata"] = {"description": Quoted(descriptions[name])}
        texts = [_example(example, report) for example in examples]
        fits_block = all(text.splitlines() == [text.strip()] for text in texts)
        item["examples"] = _block(texts) if fits_block else [{"text": Quoted(t)} for t in texts]
        items.append(item)
    for name, one in content.entities.items():
        items += _entity_items(name, one, report)
    document: dict[str, object] = {"version": Quoted("3.1"), "nlu": items}
    if own := {_scalar(n): entity_entry(content.entities[n]) for n in _beyond_rasa(content)}:
        document[OWN_SECTION] = {"entities": own}
    text = dump_yaml(document)
    return _NOT_ASCII * (text.isascii() and "\\u" in text.lower()) + text, report.lines()


def _scalar(text: str) -> str:
    """Rasa reads YAML 1.2, whose numbers differ, and expands ${variables}."""
    return text if re.fullmatch(r"[^\W\d][\w/. -]*", text) else Quoted(text)


def _block(lines: Iterable[str]) -> Block:
    return Block("".join(f"- {line}\n" for line in lines))


def _intent_name(name: str, taken: Collection[str], report: Report) -> str:
    """One slash marks a retrieval intent, and Rasa refuses a second."""
    if re.fullmatch(r"[^/]+(/[^/]+)?", name):
        return name
    first, *rest = [part for part in name.split("/") if part] or ["_"]
    written = "/".join([first, "_".join(rest)]) if rest else first
    while written in taken:
        written += "_"
    report.list_under("Intents renamed, since Rasa would misread them", [f"{name} → {written}"])
    return written


def _example(example: Example, report: Report) -> str:
    if example.text != example.text.strip():
        report.list_under("Rasa will trim the spaces around examples", [example.text])
    if example.spans and re.search(r"[\[\]]", example.text):
        report.leave_out("the annotations of examples with square brackets", [example.text])
    elif example.spans:
        return markup.with_markup(example)
    text = _LIKE_MARKUP.sub("] ", example.text) if "[" in example.text else example.text
    if text != example.text:
        report.list_under("A space follows ']' where Rasa would read markup", [example.text])
    return text


def _entity_items(name: str, one: EntityType, report: Report) -> Iterator[dict[str, object]]:
    def lines(texts: Iterable[str]) -> Block:
        return _block(" ".join(text.splitlines()) for text in texts)

    report.list_under("In Rasa, built-in types need Duckling", [name] * bool(one.builtin))
    report.list_under("Rasa has no closed lists, so these are open there", [name] * one.closed)
    if one.pattern:
        yield {"regex": _scalar(name), "examples": _block([_on_one_line(one.pattern)])}
    if one.values:
        yield {"lookup": _scalar(name), "examples": lines(dict.fromkeys(_spellings(one)))}
    for value, own in one.values.items():
        if own:
            yield {"synonym": _scalar(value), "examples": lines(own)}


def _on_one_line(pattern: str) -> str:
    """Rasa splits a block at line breaks, and trims each line."""
    breaks = r"\\?([\n-\r\x1c-\x1e\x85\u2028\u2029]|^ | $)|(\\.)"
    return re.sub(breaks, lambda m: m[2] or f"\\u{ord(m[1]):04x}", pattern)


def _beyond_rasa(content: Content) -> Iterator[str]:
    """The types that an import would not get back exactly from Rasa's own entries."""
    spellings = {name: _spellings(one) for name, one in content.entities.items()}
    # Rasa's synonyms belong to no type, and ignore case.
    uses = Counter(text.casefold() for own in spellings.values() for text in own)
    for name, one in content.entities.items():
        is_plain = (one.values or one.pattern) and not one.closed and name not in content.intents
        is_tidy = all(text == " ".join(text.split()) for text in [*spellings[name], one.pattern])
        if not (is_plain and is_tidy) or any(uses[t.casefold()] > 1 for t in spellings[name]):
            yield name


def _spellings(one: EntityType) -> list[str]:
    return [text for value, own in one.values.items() for text in (value, *own)]
