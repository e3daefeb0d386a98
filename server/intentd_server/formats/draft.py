"""A bot on its way in from files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from intentd_server.domain import entity_limits, limits
from intentd_server.domain.bot import AUTO
from intentd_server.domain.content import Content, EntityType, Example, Intent, Row, distinct
from intentd_server.domain.edit import Edit, Mode
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.formats import languages
from intentd_server.formats.entity_types import EntityTypes, with_commonest_labels
from intentd_server.formats.errors import located, option_error
from intentd_server.formats.report import Report
from intentd_server.formats.source import MAX_BYTES
from intentd_server.text.folding import canonical

Tags = set[str]

BLANK_INTENTS = ("above", "skip", "out-of-domain")

_SETTING_CHARACTERS = 200
# Repeats are dropped, so a file may have more rows than a bot has examples.
MAX_ROWS = 10 * limits.EXAMPLES_PER_BOT
DEFAULT_SETTINGS: dict[str, Any] = {
    "language": "",
    "time_zone": "",
    "encoder": AUTO,
    "method": AUTO,
    "confidence_threshold": AUTO,
}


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

    def is_out_of_domain(self, name: str) -> bool:
        """The label `out_of_scope` also covers Rasa's retrieval intent `out_of_scope/other`."""
        labels = self.out_of_domain_labels
        return bool(labels) and (name in labels or name.partition("/")[0] in labels)


class Draft(Report):
    def __init__(self, options: ReadOptions) -> None:
        super().__init__()
        self.options = options
        self.formats: list[str] = []
        self.settings: dict[str, Any] = {"language": options.language} if options.language else {}
        self.texts: list[LabeledText] = []
        """In the files' order, repeats included."""
        self.metadata: dict[str, dict[str, str]] = {}
        self.descriptions: dict[str, str] = {}
        """An intent that is here needs no examples."""
        self.entities = EntityTypes(self)
        self.states_everything = False
        """It holds a bot file. No other format can say that a bot has no threshold or metadata."""
        self._declared: dict[str, None] = {}
        self._remarks: dict[str, str] = {}
        self._entity_types: dict[str, EntityType] | None = None
        self._characters = 0

    @property
    def rows(self) -> list[Row]:
        return [(one.text, one.intent) for one in self.texts]

    def declare(self, name: str, where: object, description: str | None = None) -> None:
        """Note an intent, so that it is reported if no example follows.

        A platform never routed by its descriptions, so one counts only beside examples.
        """
        if name not in self._declared and not self.options.is_out_of_domain(name):
            with located(where):
                limits.check_name(name, "intents")
            self._declared[name] = None
        if description and description.strip():
            self._remarks[name] = description.strip().replace("\0", "")[: limits.EXAMPLE_CHARACTERS]

    def add(self, name: str | None, example: Example | str, where: object) -> None:
        """Add a platform's example, with as much of its annotation as is sound."""
        text, spans = (
            (example, ()) if isinstance(example, str) else self.entities.annotated(example)
        )
        self.add_exactly(LabeledText(text, name, spans), where)

    def add_exactly(self, row: LabeledText, where: object) -> None:
        if row.intent is not None:
            self.declare(row.intent, where)
            if self.options.is_out_of_domain(row.intent):
                row = row._replace(intent=None)
        if not row.text.strip():
            return
        self._characters += len(row.text)
        try:  # Not `located`, which would take as long as the rest.
            limits.check_text(row.text, limits.EXAMPLE_CHARACTERS, "the example")
            limits.check_count(len(self.texts) + 1, MAX_ROWS, "the input", "rows", "Split it.")
            limits.check_count(self._characters, MAX_BYTES, "the input", "characters", "Split it.")
            if row.spans:
                entity_limits.check_spans([Example(row.text, row.spans)], "examples")
        except InvalidInputError as error:
            message = str(error).replace("examples[0]", "the example", 1)
            raise InvalidInputError(f"{where}: {message}") from None
        self.texts.append(row)

    def set(self, name: str, value: str | float, where: object) -> None:
        with located(where):
            limits.check_count(len(str(value)), _SETTING_CHARACTERS, name, "characters", "Fix it.")
        if name == "language":
            if self.options.language:
                return
            with located(where):
                limits.check_language(str(value))
        if (given := self.settings.setdefault(name, value)) != value:
            cause = f"{where}: {name} was already given as {given}."
            if name == "language":
                raise option_error(name, cause, "Choose with --language.", (given, str(value)))
            raise InvalidInputError(f"{cause} Keep one.")

    def suggest_time_zone(self, name: str | None) -> None:
        """A platform's, which is not worth refusing its export for."""
        try:
            if name:
                entity_limits.time_zone(name)
                self.settings.setdefault("time_zone", name)
        except InvalidInputError:
            self.leave_out("time zones that are unknown", [name])

    def choose_language(self, default: str, available: Iterable[str], where: object) -> Tags:
        """Pick one language of an export that may have several, and give the tags to read.

        They include "", for the parts that state none.
        """
        tags = {*filter(None, available)} or {*filter(None, [default])}
        if not tags:
            return {""}
        language, read = languages.choose(self.options.language or default, tags, where)
        self.leave_out("other languages", sorted(tags - read))
        self.set("language", language, where)
        return {"", *read}

    def _finish_entities(self) -> dict[str, EntityType]:
        """Once all is read. It adds to the report."""
        if self._entity_types is None:
            self._entity_types = self.entities.finished()
        return self._entity_types

    def content(self) -> Content:
        groups: dict[str | None, list[Example]] = defaultdict(list)
        for row in self.texts:
            groups[row.intent].append(Example(row.text, row.spans))
        if not self.states_everything:  # A bot file is taken whole, or refused.
            for name in filter(None, groups):
                groups[name] = with_commonest_labels(groups[name], self)
        descriptions = self._remarks | self.descriptions
        intents = {
            name: Intent(
                distinct(groups[name]), self.metadata.get(name, {}), descriptions.get(name, "")
            )
            for name in self._declared
            if name in groups or name in self.descriptions
        }
        negatives = tuple(dict.fromkeys(example.text for example in groups[None]))
        return Content(intents, negatives, self._finish_entities())

    def edit(self, mode: Mode | None) -> Edit:
        """The edit that imports it. With no mode, the bot must match without losing examples."""
        content = self.content()
        if not content.intents and not (
            mode == "append" and (content.out_of_domain or content.entities)
        ):
            raise InvalidInputError(" ".join(["The files hold no examples.", *self.warnings()[:3]]))
        limits.check_content(content)
        entity_limits.check_types(content.entities)
        resets = mode == "replace_all" and self.states_everything

        def per_intent(field: str) -> dict[str, Any]:
            """Files that give it for one intent are taken to give it for all."""
            values = {name: getattr(intent, field) for name, intent in content.intents.items()}
            for_all = resets or (mode != "append" and any(values.values()))
            return {name: value for name, value in values.items() if value or for_all}

        keeps_negatives = mode == "replace" and not content.out_of_domain
        return Edit(
            {name: intent.examples for name, intent in content.intents.items()},
            None if keeps_negatives else content.out_of_domain,
            mode or "replace_all",
            metadata=per_intent("metadata"),
            descriptions=per_intent("description"),
            entities=content.entities if resets else content.entities or None,
            keep_examples=mode is None,
            **(DEFAULT_SETTINGS if resets else {}) | self.settings,
        )

    def warnings(self, *, repeats: bool = True) -> list[str]:
        first, taught = Report(), {*self.descriptions, *(row.intent for row in self.texts)}
        self._finish_entities()
        first.leave_out("intents without examples", (n for n in self._declared if n not in taught))
        for what, named in ("metadata", self.metadata), ("descriptions", self.descriptions):
            unknown = (name for name in named if name not in self._declared)
            unknown = (name for name in unknown if not self.options.is_out_of_domain(name))
            first.leave_out(f"the {what} of unknown intents", unknown)
        if repeats and (fewer := len(self.texts) - len(set(self.rows))):
            first.note("", f"Examples that repeat within their intent count once: {fewer:,} fewer.")
        spellings: dict[str, list[str]] = defaultdict(list)
        for name in self._declared:
            spellings[canonical(name)].append(name)
        self.list_under(
            "Separate intents whose names differ only in case, accents or punctuation",
            (name for names in spellings.values() if len(names) > 1 for name in names),
        )
        return first.lines() + self.lines()
