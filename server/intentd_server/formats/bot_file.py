"""Our own bot file: YAML with optional settings, `intents` and `out_of_domain`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from intentd_server import limits
from intentd_server.bot import Content
from intentd_server.errors import InvalidInputError, quoted
from intentd_server.formats.yaml_tree import Node, read_yaml

SETTINGS = ("language", "encoder", "method", "confidence_threshold")
_KEYS = (*SETTINGS, "intents", "out_of_domain")


@dataclass
class BotFile:
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of SETTINGS that the file gives."""
    intents: dict[str, list[str]] = field(default_factory=dict)
    out_of_domain: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_bot_files(files: Iterable[Path]) -> BotFile:
    """Read one bot, which may be spread over several files."""
    bot = BotFile()
    for file in files:
        _add_file(bot, read_yaml(file))
    intents = {name: tuple(texts) for name, texts in bot.intents.items()}
    limits.check_size(Content(intents, tuple(bot.out_of_domain)))
    return bot


def _add_file(bot: BotFile, root: Node) -> None:
    if not root.pairs:
        raise root.error("this is not a bot file. Start it with a line `intents:`.")
    for key, value in root.pairs:
        if key.text in SETTINGS:
            _add_setting(bot, key.text, value)
        elif key.text == "intents":
            _add_intents(bot, value)
        elif key.text == "out_of_domain":
            _add_examples(bot, bot.out_of_domain, value)
        else:
            raise key.error(
                f"the key {quoted(key.text or '')} is unknown. A bot file has {', '.join(_KEYS)}; "
                "an intent is indented under `intents:`."
            )


def _add_setting(bot: BotFile, name: str, node: Node) -> None:
    if node.text is None:
        raise node.error(f"{name} takes a single value.")
    if node.text in {"", "null", "~"}:
        return
    value: str | float = node.text
    with _at(node):
        if name == "language":
            limits.check_language(node.text)
        elif name == "confidence_threshold" and node.text != "auto":
            try:
                value = float(node.text)
            except ValueError:
                raise InvalidInputError(f"{name} must be a number such as 0.6, or auto.") from None
            limits.check_threshold(value)
    if bot.settings.setdefault(name, value) != value:
        raise node.error(f"{name} was already given as {bot.settings[name]}. Keep one.")


def _add_intents(bot: BotFile, node: Node) -> None:
    if node.pairs is None and node.text != "":
        raise node.error("under `intents:`, write each name with a colon, then its examples.")
    for key, examples in node.pairs or ():
        if key.text is None:
            raise key.error("an intent's name must be text. Put it in double quotes.")
        with _at(key):
            limits.check_name(key.text, "intents")
        if key.text in bot.intents:
            bot.warnings.append(f"{key}: {quoted(key.text)} appears again; examples are merged.")
        _add_examples(bot, bot.intents.setdefault(key.text, []), examples)
        if not bot.intents[key.text]:
            raise key.error(f"{quoted(key.text)} has no examples. Add one, or remove the intent.")


def _add_examples(bot: BotFile, texts: list[str], node: Node) -> None:
    if node.items is None and node.text != "":
        raise node.error("examples are a list. Give each a line of its own that starts with '- '.")
    seen = set(texts)
    for item in node.items or ():
        if item.text is None:
            raise item.error(
                "an example must be text, and YAML reads ': ', '[' or '{' as structure. Put it in "
                "double quotes."
            )
        if item.comment:
            bot.warnings.append(f"{item}: {quoted(item.comment)} was read as a comment.")
        if item.text in seen:
            bot.warnings.append(f"{item}: {quoted(item.text)} is a repeat, and counts once.")
        elif item.text.strip():
            with _at(item):
                limits.check_text(item.text, limits.EXAMPLE_CHARACTERS, "the example")
            texts.append(item.text)
            seen.add(item.text)


@contextmanager
def _at(node: Node) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise node.error(str(error)) from None


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)  # Indent lists, as people do.

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes keep every line break exactly, and the example on one line.
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump_bot_file(bot: BotFile) -> str:
    """Write one example per line, in the order taught, so that the file diffs well."""
    document = bot.settings | {"intents": {n: list(texts) for n, texts in bot.intents.items()}}
    if bot.out_of_domain:
        document["out_of_domain"] = bot.out_of_domain
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)
