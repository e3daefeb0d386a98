"""What a bot is taught."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self, TypeVar, cast

T = TypeVar("T")
Texts = tuple[str, ...]
Row = tuple[str, str | None]
"""A text and its intent; None means out of domain."""
Measure = Callable[[str], int]
Measures = dict[str | None, "array[int]"]
"""A number for each text of `Content.groups`."""


class Span(NamedTuple):
    """An entity's place in an example, in code points. The end is exclusive."""

    start: int
    end: int
    type: str
    role: str | None = None
    value: str | None = None


class Example(NamedTuple):
    """Within an intent, its text is its identity."""

    text: str
    spans: tuple[Span, ...] = ()


def plain(texts: Iterable[str]) -> tuple[Example, ...]:
    return tuple(map(Example, texts))


def distinct(examples: Iterable[Example]) -> tuple[Example, ...]:
    """One for each text, in its first place. A repeat wins if it is more than a text."""
    by_text: dict[str, Example] = {}
    for example in examples:
        if example.text not in by_text or example != Example(example.text):
            by_text[example.text] = example
    return tuple(by_text.values())


@dataclass(frozen=True)
class Intent:
    examples: tuple[Example, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
    """For the bot's runtime. It changes no answer."""
    description: str = ""

    @cached_property
    def texts(self) -> Texts:
        return tuple(example.text for example in self.examples)

    def derived(self, function: Callable[["Intent"], T]) -> T:
        """`function(self)`, computed once. Revisions share the intents that did not change."""
        known = vars(self).setdefault("_derived", {})
        if function not in known:
            known[function] = function(self)
        return cast(T, known[function])


@dataclass(frozen=True)
class EntityType:
    """A list, a pattern or a built-in type. With none of them, it is learned from spans alone."""

    values: Mapping[str, Texts] = field(default_factory=dict)
    """Each canonical value, with its synonyms."""
    pattern: str = ""
    builtin: str = ""
    closed: bool = False

    def extended(self, more: "EntityType") -> "EntityType":
        if more.pattern or more.builtin:
            return more
        joined = {
            value: tuple(dict.fromkeys(self.values.get(value, ()) + synonyms))
            for value, synonyms in more.values.items()
        }
        closed = self.closed or more.closed
        return EntityType({**self.values, **joined}, closed=closed) if joined else self


@dataclass(frozen=True)
class Content:
    intents: Mapping[str, Intent] = field(default_factory=dict)
    out_of_domain: Texts = ()
    entities: Mapping[str, EntityType] = field(default_factory=dict)

    @classmethod
    def of(cls, texts: Mapping[str, Iterable[str]], out_of_domain: Iterable[str] = ()) -> Self:
        return cls({name: Intent(plain(own)) for name, own in texts.items()}, tuple(out_of_domain))

    def texts_by_intent(self) -> dict[str, Texts]:
        return {name: intent.texts for name, intent in self.intents.items()}

    def groups(self) -> list[tuple[str | None, Texts]]:
        """Each intent with its examples' texts, then None with the out-of-domain ones."""
        return [*self.texts_by_intent().items(), (None, self.out_of_domain)]

    def rows(self) -> list[Row]:
        return [(text, name) for name, texts in self.groups() for text in texts]

    def texts(self) -> Iterator[str]:
        for _, texts in self.groups():
            yield from texts

    def measured(self, measure: Measure) -> Measures:
        """`measure` of every text, computed once."""
        if measure not in self._measures:
            groups = self.groups()
            self._measures[measure] = {name: array("q", map(measure, own)) for name, own in groups}
        return self._measures[measure]

    def measure_like(self, other: "Content") -> None:
        """Take the measures that `other` has, computing them only for the texts that it lacks."""
        before, after = dict(other.groups()), dict(self.groups())
        changed = {name for name in before | after if before.get(name) != after.get(name)}
        for measure, old in list(other._measures.items()):
            known: dict[str, int] = {}
            for name in changed & before.keys():
                known.update(zip(before[name], old[name], strict=True))
            self._measures[measure] = {
                name: array("q", [known[t] if t in known else measure(t) for t in texts])
                if name in changed
                else old[name]
                for name, texts in after.items()
            }

    @cached_property
    def _measures(self) -> dict[Measure, Measures]:
        return {}

    @cached_property
    def example_count(self) -> int:
        return sum(len(one.examples) for one in self.intents.values()) + len(self.out_of_domain)

    @cached_property
    def size(self) -> int:
        """Its examples and its lists' values, as a measure of the work on it."""
        return self.example_count + sum(len(one.values) for one in self.entities.values())

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: one.description for name, one in self.intents.items() if one.description}

    @property
    def metadata(self) -> dict[str, Mapping[str, str]]:
        return {name: one.metadata for name, one in self.intents.items() if one.metadata}
