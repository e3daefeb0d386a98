"""A bot on its way in from files, with the account of what was left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from intentd_server.domain import limits
from intentd_server.domain.bot import AUTO
from intentd_server.domain.content import Content, Intent, plain
from intentd_server.domain.edit import Edit, Mode
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.text.folding import canonical

BLANK_INTENTS = ("above", "skip", "out-of-domain")

_NAMES_SHOWN = 30
_MAX_WARNINGS = 200
_WARNING_CHARACTERS = 4_096
_SETTING_CHARACTERS = 200
# Repeats are dropped, so a file may have more rows than a bot has examples.
MAX_ROWS = 10 * limits.EXAMPLES_PER_BOT
DEFAULT_SETTINGS = {"language": "", "encoder": AUTO, "method": AUTO, "confidence_threshold": AUTO}


@dataclass(frozen=True)
class ReadOptions:
    """What settles an ambiguous file."""

    language: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    intent_column: str | None = None
    blank_intent: str | None = None
    out_of_domain_labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        limits.check_language(self.language or "")
        if self.blank_intent not in (None, *BLANK_INTENTS):
            raise InvalidInputError(f"blank_intent must be one of: {', '.join(BLANK_INTENTS)}.")


@dataclass
class Draft:
    options: ReadOptions = field(default_factory=ReadOptions)
    formats: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    rows: list[tuple[str, str | None]] = field(default_factory=list)
    """Every text with its intent, repeats included. None is out of domain."""
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)
    states_all_settings: bool = False
    """It holds a bot file. No other format can say that a bot has no threshold or metadata."""
    _declared: dict[str, None] = field(default_factory=dict)
    _notes: list[str] = field(default_factory=list)
    _left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def declare(self, name: str, where: object) -> None:
        """Note an intent, so that it is reported if no example follows."""
        if name not in self._declared:
            with located(where):
                limits.check_name(name, "intents")
            self._declared[name] = None

    def add(self, name: str | None, text: str, where: object) -> None:
        if name in self.options.out_of_domain_labels:
            name = None
        if name is not None:
            self.declare(name, where)
        if not text.strip():
            return
        try:
            limits.check_text(text, limits.EXAMPLE_CHARACTERS, "the example")
            limits.check_count(len(self.rows) + 1, MAX_ROWS, "the input", "rows", "Split it.")
        except InvalidInputError as error:
            raise InvalidInputError(f"{where}: {error}") from None
        self.rows.append((text, name))

    def set(self, name: str, value: str | float, where: object) -> None:
        with located(where):
            limits.check_count(len(str(value)), _SETTING_CHARACTERS, name, "characters", "Fix it.")
        if name == "language":
            if self.options.language:
                return
            with located(where):
                limits.check_language(str(value))
        if self.settings.setdefault(name, value) != value:
            remedy = "Choose with --language." if name == "language" else "Keep one."
            raise InvalidInputError(
                f"{where}: {name} was already given as {self.settings[name]}. {remedy}"
            )

    def choose_language(self, default: str, available: Iterable[str], where: object) -> str:
        """Pick the one language to read from an export that may have several."""
        tags, wanted = sorted({*available} or {default}), self.options.language or default

        def parts(tag: str) -> list[str]:
            return tag.lower().replace("_", "-").split("-")

        found = [tag for tag in tags if parts(tag) == parts(wanted)]
        found = found or [tag for tag in tags if parts(tag)[0] == parts(wanted)[0]]
        if len(tags) > 1 and len(found) != 1:
            raise InvalidInputError(
                f"{where}: the export has the languages {', '.join(tags)}, and a bot has one. "
                "Choose with --language."
            )
        (chosen,) = found or tags
        self.leave_out("other languages (see --language)", (t for t in tags if t != chosen))
        self.set("language", chosen.replace("_", "-"), where)
        return chosen

    def leave_out(self, what: str, names: Iterable[str]) -> None:
        self._left_out[what] += map(str, names)

    def note(self, message: str) -> None:
        self._notes.append(message)

    def content(self) -> Content:
        groups: dict[str | None, list[str]] = defaultdict(list)
        for text, name in dict.fromkeys(self.rows):
            groups[name].append(text)
        negatives = tuple(groups.pop(None, ()))
        intents = {
            n: Intent(plain(own), self.metadata.get(n, {})) for n, own in groups.items() if n
        }
        return Content(intents, negatives)

    def edit(self, mode: Mode | None) -> Edit:
        """The edit that imports it. With no mode, the bot must match without losing examples."""
        content = self.content()
        if not content.intents and not (mode == "append" and content.out_of_domain):
            raise InvalidInputError(" ".join(["The files hold no examples.", *self.warnings()[:3]]))
        limits.check_content(content)
        resets = mode == "replace_all" and self.states_all_settings
        describes_all = resets or (mode != "append" and self.metadata)
        described = content.intents if describes_all else content.metadata
        keeps_negatives = mode == "replace" and not content.out_of_domain
        return Edit(
            {name: intent.examples for name, intent in content.intents.items()},
            None if keeps_negatives else content.out_of_domain,
            mode or "replace_all",
            metadata={name: content.intents[name].metadata for name in described},
            keep_examples=mode is None,
            **(DEFAULT_SETTINGS if resets else {}) | self.settings,
        )

    def warnings(self, *, repeats: bool = True) -> list[str]:
        used = {name for _, name in self.rows}.union(self.options.out_of_domain_labels)
        empty = [name for name in self._declared if name not in used]
        stray = [name for name in self.metadata if name not in self._declared]
        groups = {"intents without examples": empty, "the metadata of unknown intents": stray}
        groups |= self._left_out
        lines = [f"Left out {what}: {listing(names)}." for what, names in groups.items() if names]
        if repeats and (fewer := len(self.rows) - len(set(self.rows))):
            lines.append(f"Examples that repeat within their intent count once: {fewer:,} fewer.")
        spellings: dict[str, list[str]] = defaultdict(list)
        for name in self._declared:
            spellings[canonical(name)].append(name)
        alike = "Separate intents whose names differ only in case, accents or punctuation"
        lines += [f"{alike}: {listing(names)}." for names in spellings.values() if len(names) > 1]
        lines += self._notes
        if len(lines) > _MAX_WARNINGS:
            lines[_MAX_WARNINGS:] = [f"And {len(lines) - _MAX_WARNINGS:,} more warnings."]
        return [line[:_WARNING_CHARACTERS] for line in lines]


def listing(names: Sequence[str]) -> str:
    """Give the count, and the first few."""
    shown = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
    return f"{len(names):,} ({shown}{', …' * (len(names) > _NAMES_SHOWN)})"


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the file and line before an error's message."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{where}: {error}") from None
