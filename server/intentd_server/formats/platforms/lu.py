"""The Bot Framework's `.lu` files: a LUIS application as text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from intentd_server.domain.content import Example, Span
from intentd_server.domain.limits import EXAMPLE_CHARACTERS, INTENT_NAME_CHARACTERS
from intentd_server.formats.annotations import Label, in_role
from intentd_server.formats.draft import Draft
from intentd_server.formats.platforms.microsoft import NONE, add_patterns
from intentd_server.formats.source import Source

_CULTURE = re.compile(r"^> *!# *@app\.culture *= *([\w-]+)", re.MULTILINE)
_FILE_CULTURE = re.compile(r"\.([a-z]{2}-[a-z]{2})\.lu$", re.IGNORECASE)
_UNNAMED = re.compile(r"^> *!# *@(app|version)|^@ *(ml|list|prebuilt|regex) ", re.MULTILINE)
_KINDS = ("ml", "simple", "list", "prebuilt", "regex", "composite", "patternany", "phraselist")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,]+)""")
_TOKEN = re.compile(r"\\[{}\[\]()|\\]|\{ *+@?(?P<name>[^{}=]{1,400})= *|[{}]|[^\\{}]+|\\")
# Optional text and alternatives make a pattern, and a link refers to another file.
_PATTERN = re.compile(r"(?<!\\)\[[^\[\]]*\]|(?<!\\)\([^()|]*\|[^()]*\)")
_LINK = re.compile(r"\[[^\]]*\]\([^)]*\)")


class _Item(NamedTuple):
    indent: int
    text: str
    where: str


@dataclass
class _Section:
    """A line that starts with #, @ or $, and the list under it."""

    head: str
    where: str
    items: list[_Item] = field(default_factory=list)


def is_lu(source: Source) -> bool:
    return source.suffix == ".lu" or (not source.suffix and bool(_UNNAMED.search(source.head)))


def read(files: Sequence[Source], draft: Draft) -> None:
    # Composer's generated copies mix in every other dialog's examples.
    files = [source for source in files if "generated" not in source.path.parts] or files
    cultures = (_CULTURE.search(one.head) or _FILE_CULTURE.search(one.name) for one in files)
    tags = [found[1] if found else "" for found in cultures]
    languages = draft.choose_language("", tags, files[0].name)
    chosen = (source for source, tag in zip(files, tags, strict=True) if tag in languages)
    sections = [section for source in chosen for section in _sections(source, draft)]
    definitions = _Definitions(draft)
    for section in sections:
        if section.head.startswith("@"):
            definitions.add(section)
        elif section.head.startswith("$"):
            definitions.add_old(section)
    patterns = []
    for section in sections:
        if section.head.startswith("#"):
            patterns += _add_intent(section, definitions.roles, draft)
    add_patterns(patterns, definitions.roles, draft)


def _sections(source: Source, draft: Draft) -> Iterator[_Section]:
    section, fenced = None, False
    for number, raw in source.numbered_lines():
        line, where = raw.strip(), source.at(number)
        if line.startswith("```"):  # A QnA pair's answer.
            fenced ^= line.count("```") % 2 == 1
        elif fenced or line.startswith(">") or not line:
            continue
        elif line[0] in "#@$":
            yield (section := _Section(line, where))
        elif line.startswith("**") or _LINK.fullmatch(line):
            section = None  # A QnA pair's filters and prompts are lists too.
            draft.leave_out("references, filters and prompts", [line])
        elif line[0] in "-*+" and section:
            indent = len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip())
            section.items.append(_Item(indent, line[1:].strip(), where))
        else:
            draft.leave_out("lines that are no part of an intent or entity", [where])


class _Definitions:
    def __init__(self, draft: Draft) -> None:
        self.roles: dict[str, str] = {}
        """The type of each role, which an example may name alone."""
        self._kinds: dict[str, str] = {}
        self._draft = draft

    def add(self, section: _Section) -> None:
        """`@ kind name hasRoles a, b = definition`, where all but the name may come elsewhere."""
        head, _, definition = section.head[1:].partition("=")
        words = ["".join(groups) for groups in _WORD.findall(head)]
        kind = words.pop(0).lower() if words[1:] and words[0].lower() in (*_KINDS, "intent") else ""
        if not words or kind == "intent":
            return
        name = words[0].removesuffix("(interchangeable)")
        kind = self._kinds.setdefault(name, kind) or kind
        self._kinds[name] = kind
        for word in words[1:] if kind != "phraselist" else ():
            if word.lower().startswith("usesfeature"):
                break
            if not word.lower().startswith("hasrole"):
                self.roles[word] = name
        items = [item.text for item in section.items]
        for child in (item for item in items if item.startswith("@")):
            words = ["".join(groups) for groups in _WORD.findall(child[1:])]
            if words[1:] and words[0].lower() not in _KINDS:  # An instance of another type.
                self.roles[words[1]] = words[0]
        self._define(name, kind, [definition.strip(), *items], _entries(section.items))

    def add_old(self, section: _Section) -> None:
        """`$name:simple`, `$PREBUILT:number`, `$name:/regex/` or `$name:value=`."""
        name, _, rest = (part.strip() for part in section.head[1:].partition(":"))
        rest, *roles = re.split(r"(?i)\sroles? *=", rest, maxsplit=1)
        rest, items = rest.strip(), [item.text for item in section.items]
        if name.lower() == "prebuilt":
            name, kind = rest, "prebuilt"
        elif rest.lower().startswith("phraselist"):
            kind = "phraselist"
        else:
            kind = "regex" if rest.startswith("/") else "list" if rest.endswith("=") else "ml"
        self.roles |= {role.strip(" []"): name for own in roles for role in own.split(",")}
        self._define(name, kind, [rest], [(rest.removesuffix("="), _synonyms(items))])

    def _define(
        self, name: str, kind: str, texts: list[str], entries: list[tuple[str, list[str]]]
    ) -> None:
        types = self._draft.entities
        if kind == "list":
            types.add_list(name, entries, closed=True)
        elif kind == "regex":
            patterns = (text[1:-1] for text in texts if text.startswith("/") and text.endswith("/"))
            types.add_patterns(name, patterns, ignore_case=True)
        elif kind == "prebuilt":
            types.add_system(name)
        elif kind == "phraselist":
            self._draft.leave_out("phrase lists", [name])


def _entries(items: list[_Item]) -> list[tuple[str, list[str]]]:
    """Each value ends in a colon, or else has its synonyms indented under it."""
    entries: list[tuple[str, list[str]]] = []
    by_colon = any(item.text.endswith(":") for item in items)
    for item in items:
        is_value = item.text.endswith(":") if by_colon else item.indent <= items[0].indent
        if is_value or not entries:
            entries.append((item.text.removesuffix(":"), []))
        else:
            entries[-1][1].extend(_synonyms([item.text]))
    return entries


def _synonyms(items: list[str]) -> list[str]:
    return [synonym for item in items for synonym in re.split("[,;]", item)]


def _add_intent(
    section: _Section, roles: dict[str, str], draft: Draft
) -> list[tuple[str, str, str]]:
    """Give back its patterns."""
    name = section.head.lstrip("#").strip()
    if name.startswith("?"):  # A QnA pair, named by its first question.
        question = name[1:].strip()
        name = question[:INTENT_NAME_CHARACTERS]
        draft.add(name, question, section.where)
    elif name != NONE:
        draft.declare(name, section.where)
    patterns = []
    # One example may be repeated, with some of its labels on each line.
    examples: dict[str, tuple[list[Span], str]] = {}
    for _, line, where in section.items:
        if _LINK.fullmatch(line):
            draft.leave_out("references, filters and prompts", [line])
        elif (example := _example(line, roles)) is None:
            patterns.append((name, line, where))
        else:
            examples.setdefault(example.text, ([], where))[0].extend(example.spans)
    for text, (spans, where) in examples.items():
        draft.add(None if name == NONE else name, Example(text, tuple(spans)), where)
    return patterns


def _example(line: str, roles: dict[str, str]) -> Example | None:
    """Labels such as `{@city=Rome}` may nest. None for a pattern, which has `{city}` alone."""
    if len(line) > 4 * EXAMPLE_CHARACTERS:
        return Example(line)
    text, spans, opened = "", [], []
    for token in _TOKEN.finditer(line):
        if token["name"]:
            name, _, role = (
                part.strip() for part in token["name"].replace("::", ":").partition(":")
            )
            label = in_role(roles[name], name) if name in roles else Label(name, role or None)
            opened.append((len(text), label))
        elif token[0] == "{":
            return None
        elif token[0] == "}" and opened:
            start, label = opened.pop()
            text = text[:start] + text[start:].rstrip()
            spans.append(Span(start, len(text), *label))
        else:
            text += token[0][-1] if token[0].startswith("\\") else token[0]
    return None if opened or (not spans and _PATTERN.search(line)) else Example(text, tuple(spans))
