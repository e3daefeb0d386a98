"""Annotated examples and entity types, and their protobuf messages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from intentd._arguments import build, check_mapping, check_text, listed, texts
from intentd._errors import InvalidArgumentError
from intentd.v1 import intent_service_pb2 as pb


@dataclass(frozen=True)
class Span:
    """An entity in an example: `text[start:end]`."""

    start: int
    end: int
    type: str
    """One that the bot does not declare is learned from the examples alone."""
    role: str | None = None
    value: str | None = None
    """What the text stands for, if that is not the text itself."""


class Example(str):
    """An example's text, with the entities in it.

    It is a string, so code that knows nothing of spans can read a bot and teach it again without
    losing them. Two examples are equal if their spans are too; a plain string is compared by text.
    """

    spans: list[Span]

    def __new__(cls, text: str, spans: Iterable[Span] = ()) -> "Example":
        check_text(text, "An example's text")
        example = super().__new__(cls, text)
        example.spans = listed(spans, "spans")
        return example

    @property
    def text(self) -> str:
        return str(self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Example) and set(self.spans) != set(other.spans):
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __repr__(self) -> str:
        return f"Example({self.text!r}, {self.spans!r})"


@dataclass(frozen=True, kw_only=True)
class EntityType:
    """A list, a pattern or a built-in type. With none of them, it is learned from spans alone."""

    values: Mapping[str, Iterable[str]] | Iterable[str] = field(default_factory=dict)
    """Each canonical value with its synonyms, or just the values."""
    pattern: str | None = None
    builtin: str | None = None
    closed: bool = False
    """Accept only `values`, whatever the examples' context suggests."""


def intent_messages(intents: Mapping[str, Iterable[str]] | None, name: str) -> list[pb.Intent]:
    if intents is None:
        return []
    check_mapping(intents, name, "each intent's name to a list of examples")
    return [_intent(intent, own, f"{name}[{intent!r}]") for intent, own in intents.items()]


def _intent(name: str, given: Iterable[str], place: str) -> pb.Intent:
    examples = texts(given, place)
    annotations = [
        pb.Annotation(example=index, spans=span_messages(one.spans, f"{place}[{index}]"))
        for index, one in enumerate(examples)
        if isinstance(one, Example) and one.spans
    ]
    return pb.Intent(name=name, examples=examples, annotations=annotations)


def span_messages(spans: Iterable[Span], place: str) -> list[pb.Span]:
    messages = []
    for span in listed(spans, place):
        if not isinstance(span, Span):
            kind = type(span).__name__
            raise InvalidArgumentError(f"{place}: each span must be a Span, not a {kind}.")
        try:
            messages.append(build(pb.Span, **vars(span)))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{place}: a span's {error}") from None
    return messages


def entity_types_message(types: Mapping[str, EntityType] | None) -> pb.EntityTypes | None:
    if types is None:
        return None
    check_mapping(types, "entities", "each type's name to an EntityType")
    return pb.EntityTypes(types={n: _type(one, f"entities[{n!r}]") for n, one in types.items()})


def _type(given: EntityType, place: str) -> pb.EntityType:
    if not isinstance(given, EntityType):
        raise InvalidArgumentError(f"{place} must be an EntityType, not a {type(given).__name__}.")
    synonyms = given.values if isinstance(given.values, Mapping) else {}
    values = [
        pb.EntityValue(
            value=value, synonyms=texts(synonyms.get(value, ()), f"{place}.values[{value!r}]")
        )
        for value in texts(given.values, f"{place}.values")
    ]
    return build(pb.EntityType, **{**vars(given), "values": values})


def spans(messages: Iterable[pb.Span]) -> list[Span]:
    return [Span(s.start, s.end, s.type, s.role or None, s.value or None) for s in messages]


def examples(intent: pb.Intent) -> list[str]:
    """Those without spans stay plain strings, which every serialiser takes."""
    found = list(intent.examples)
    for annotation in intent.annotations:
        found[annotation.example] = Example(found[annotation.example], spans(annotation.spans))
    return found


def entity_type(message: pb.EntityType) -> EntityType:
    return EntityType(
        values={entry.value: list(entry.synonyms) for entry in message.values},
        pattern=message.pattern or None,
        builtin=message.builtin or None,
        closed=message.closed,
    )
