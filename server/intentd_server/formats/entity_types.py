"""Other platforms' entity types and annotations, made to fit ours. What cannot is reported."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from intentd_server.domain import entity_limits
from intentd_server.domain.content import EntityType, Example, Span
from intentd_server.domain.entity_limits import TYPES_PER_INTENT
from intentd_server.domain.errors import quoted
from intentd_server.domain.limits import EXAMPLE_CHARACTERS, INTENT_NAME_CHARACTERS
from intentd_server.formats.annotations import short_name
from intentd_server.formats.report import Report
from intentd_server.nlu.entities.patterns import pattern_problem

Entries = Iterable[tuple[str, Iterable[str] | None]]
"""Values with their synonyms."""

# Each of ours, with the platforms' other names for it as `short_name` spells them.
_SYSTEM_NAMES = {
    "number": "cardinal numberinteger fourdigitnumber",
    "ordinal": "ordinalv2",
    "money": "amountofmoney currency unitcurrency",
    "datetime": "datetimev2",
    "period": "dateperiod timeperiod",
    "email": "emailaddress",
    "phone": "phonenumber",
}
_BUILTINS = {
    name: ours
    for ours in entity_limits.BUILTINS
    for name in (ours, *_SYSTEM_NAMES.get(ours, "").split())
}
_ANCHOR = re.compile(r"(?P<kept>\\.|\[\^?+\]?+(?:\\.|[^\]\\])*+\]?)|[$^]")


def builtin_for(system_type: str) -> str:
    return _BUILTINS.get(short_name(system_type), "")


class EntityTypes:
    def __init__(self, report: Report) -> None:
        self.stated: dict[str, EntityType] = {}
        """In our own terms, and so kept as they are."""
        self._report = report
        self._names: dict[str, None] = {}
        self._lists: dict[str, dict[str, dict[str, None]]] = defaultdict(dict)
        self._open: set[str] = set()
        self._patterns: dict[str, dict[str, bool]] = defaultdict(dict)
        """Each with whether it ignores case."""
        self._system: dict[str, str] = {}

    def add_list(self, name: str, entries: Entries, *, closed: bool = False) -> None:
        for value, synonyms in entries:
            if isinstance(synonyms, str):
                synonyms = synonyms.split(",")
            texts = [text.strip() for text in (value, *(synonyms or ()))]
            unfit = [text for text in texts if not _fits(text, entity_limits.VALUE_CHARACTERS)]
            self._report.leave_out("entity values that are too long", filter(None, unfit))
            if texts[0] not in unfit:
                fit = (
                    t for t in texts if t != texts[0] and _fits(t, entity_limits.VALUE_CHARACTERS)
                )
                self._lists[name].setdefault(texts[0], {}).update(dict.fromkeys(fit))
        if not closed:
            self._open.add(name)
        self.declare(name)

    def add_patterns(
        self,
        name: str,
        given: Iterable[str],
        *,
        ignore_case: bool = False,
        of_whole_value: bool = False,
    ) -> None:
        """Where `^` and `$` meant the ends of the value, they go: ours are the message's."""
        for pattern in filter(None, given):
            bare = pattern.removeprefix("(?i)")
            own_case = ignore_case or bare != pattern
            if of_whole_value:
                bare = _ANCHOR.sub(lambda match: match["kept"] or "", bare)
            if bare:
                self._patterns[name][bare] = own_case
        self.declare(name)

    def add_system(self, name: str, system_type: str = "") -> None:
        """A platform's own type, under its own name or a user's."""
        if builtin := builtin_for(system_type or name):
            self.declare(name)
        self._system[name] = self._system.get(name) or builtin

    def some_values(self, name: str) -> list[str]:
        return list(islice(self._lists.get(name, ()), 100))

    def is_system(self, name: str) -> bool:
        return name in self._system

    def declare(self, name: str) -> None:
        if _fits(name, INTENT_NAME_CHARACTERS):
            self._names[name] = None
        else:
            self._report.leave_out("entity types whose names are blank or too long", [name])

    def annotated(self, example: Example) -> Example:
        """The example with those spans that a bot can hold, whose types are then declared."""
        example = sound(example, self._report)
        for span in example.spans:
            self.declare(span.type)
        return example

    def finished(self) -> dict[str, EntityType]:
        defined = {*self._lists, *self._patterns}
        foreign = [name for name, ours in self._system.items() if not ours and name not in defined]
        self._report.leave_out(
            "system entity types with no counterpart", (n for n in foreign if n not in self._names)
        )
        self._report.list_under(
            "System entity types with no counterpart are learned from their annotations alone",
            (name for name in foreign if name in self._names),
        )
        names, most = [n for n in self._names if n not in self.stated], entity_limits.TYPES_PER_BOT
        self._report.leave_out("entity types past a bot's limit", names[most:])
        return self._within_limits({name: self._type(name) for name in names[:most]}) | self.stated

    def _type(self, name: str) -> EntityType:
        values = {value: tuple(own) for value, own in self._lists.get(name, {}).items()}
        kinds = {
            "system type": EntityType(builtin=self._system.get(name, "")),
            "list": EntityType(values, closed=bool(values) and name not in self._open),
            "pattern": EntityType(pattern=self._pattern(name)),
        }
        first, *rest = [kind for kind, one in kinds.items() if one != EntityType()] or ["list"]
        self._report.leave_out(
            "second definitions, since a type has one", (f"the {kind} of {name}" for kind in rest)
        )
        return kinds[first]

    def _pattern(self, name: str) -> str:
        """One that matches whatever any of the type's patterns do."""
        usable, room = [], EXAMPLE_CHARACTERS
        for pattern, ignore_case in self._patterns.get(name, {}).items():
            room -= len(f"(?i:{pattern})|")
            if self._is_usable(name, pattern, "" if room >= 0 else "it is too long"):
                has_case = any(map(str.isalpha, re.sub(r"\\[A-Za-z]", "", pattern)))
                usable.append((pattern, "i" * (ignore_case and has_case)))
        if len(usable) == 1:
            return "(?i)" * bool(usable[0][1]) + usable[0][0]
        either = "|".join(f"(?{flags}:{pattern})" for pattern, flags in usable)
        return either if either and self._is_usable(name, either, "") else ""

    def _is_usable(self, name: str, pattern: str, problem: str | None) -> bool:
        if not _fits(pattern, EXAMPLE_CHARACTERS):
            problem = problem or "it is blank or has a NUL"
        if problem := problem or pattern_problem(pattern):
            message = f"Left out the pattern {quoted(pattern)} of {quoted(name)}: {problem}."
            self._report.note("patterns", message)
        return not problem

    def _within_limits(self, types: dict[str, EntityType]) -> dict[str, EntityType]:
        """The intents matter more than the longest lists, so those go rather than the import."""
        values, synonyms = entity_limits.VALUES_PER_BOT, entity_limits.SYNONYMS_PER_BOT
        for name, one in sorted(types.items(), key=lambda pair: len(pair[1].values)):
            own = sum(map(len, one.values.values()))
            if len(one.values) > values or own > synonyms:
                self._report.leave_out("lists that would pass a bot's limit of values", [name])
                types[name] = replace(one, values={}, closed=False)
            else:
                values, synonyms = values - len(one.values), synonyms - own
        return types


def with_commonest_labels(examples: list[Example], report: Report) -> list[Example]:
    """An intent's examples, without the spans of the rarest types and roles past its limit."""
    uses = Counter((span.type, span.role) for example in examples for span in example.spans)
    rare = dict(uses.most_common()[TYPES_PER_INTENT:])
    names = (f"{name} as {role}" if role else name for name, role in rare)
    report.leave_out("the rarest annotations of intents with too many types and roles", names)
    return (
        [
            Example(text, tuple(span for span in spans if (span.type, span.role) not in rare))
            for text, spans in examples
        ]
        if rare
        else examples
    )


def sound(example: Example, report: Report) -> Example:
    """Trim the spans, and drop those that are off the text. Of nested ones, the inner stays."""
    text = example.text
    kept: list[Span] = []
    if not example.spans or len(text) > EXAMPLE_CHARACTERS:
        return Example(text)
    taken = bytearray(len(text))
    for span in sorted(example.spans, key=lambda span: span.end - span.start):
        inside = text[span.start : span.end] if 0 <= span.start < span.end <= len(text) else ""
        start = span.start + len(inside) - len(inside.lstrip())
        end = start + len(inside.strip())
        value = span.value.strip() if span.value else None
        span = Span(
            start, end, span.type, span.role or None, None if value == text[start:end] else value
        )
        if start == end or not _is_named_well(span) or len(kept) == entity_limits.SPANS_PER_EXAMPLE:
            report.leave_out("annotations that do not fit their example", [text])
        elif 1 not in taken[start:end]:
            taken[start:end] = b"\1" * (end - start)
            kept.append(span._replace(value=span.value or None))
        elif span not in kept:
            report.leave_out("annotations that enclose or overlap another", [span.type])
    return Example(text, tuple(sorted(kept, key=lambda span: span.start)))


def _is_named_well(span: Span) -> bool:
    names = (span.type, span.role or span.type)
    value_fits = _fits(span.value or "-", entity_limits.VALUE_CHARACTERS)
    return value_fits and all(_fits(name, INTENT_NAME_CHARACTERS) for name in names)


def _fits(text: str, most: int) -> bool:
    return bool(text.strip()) and len(text) <= most and "\0" not in text
