"""Examples, entity types and entities to protobuf messages, and back."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta, timezone

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.domain.content import EntityType, Example, Span, Texts
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.nlu.answer import Entity

# An instant that says nothing of its writer's zone, as in RFC 9557.
_NO_OFFSET = timezone(timedelta(0), "Z")


def spans(given: Iterable[pb.Span]) -> tuple[Span, ...]:
    own = (Span(one.start, one.end, one.type, one.role or None, one.value or None) for one in given)
    return tuple(sorted(own, key=lambda span: span.start))


def examples(intent: pb.Intent) -> tuple[Example, ...]:
    annotated = {one.example: spans(one.spans) for one in intent.annotations}
    if len(annotated) < len(intent.annotations) or max(annotated, default=-1) >= len(
        intent.examples
    ):
        raise InvalidInputError(
            f"intents[{quoted(intent.name)}]: each annotation needs the index of another example."
        )
    return tuple(Example(text, annotated.get(n, ())) for n, text in enumerate(intent.examples))


def entity_types(given: Mapping[str, pb.EntityType]) -> dict[str, EntityType]:
    # Sorted, since a protobuf map has no order.
    return {name: _entity_type(given[name]) for name in sorted(given)}


def _entity_type(given: pb.EntityType) -> EntityType:
    values: dict[str, list[str]] = {}
    for entry in given.values:
        values.setdefault(entry.value, []).extend(entry.synonyms)
    distinct: dict[str, Texts] = {value: tuple(dict.fromkeys(own)) for value, own in values.items()}
    return EntityType(distinct, given.pattern, given.builtin, given.closed)


def moment(now: str) -> datetime:
    try:
        if (parsed := datetime.fromisoformat(now)).tzinfo and 1900 <= parsed.year <= 9000:
            return parsed.replace(tzinfo=_NO_OFFSET) if now.endswith("Z") else parsed
    except ValueError:
        pass
    raise InvalidInputError(
        f"now {quoted(now)} is not a time with an offset, in the years 1900 to 9000. Write it as "
        "2027-03-01T19:30:00+01:00."
    )


def span_messages(example: Example) -> list[pb.Span]:
    return [pb.Span(**span._asdict()) for span in example.spans]


def example_message(example: Example) -> pb.Example:
    return pb.Example(text=example.text, spans=span_messages(example))


def intent_message(name: str, own: Sequence[Example]) -> pb.Intent:
    annotations = (
        pb.Annotation(example=index, spans=span_messages(example))
        for index, example in enumerate(own)
        if example.spans
    )
    return pb.Intent(name=name, examples=[one.text for one in own], annotations=annotations)


def entity_type_message(one: EntityType) -> pb.EntityType:
    values = (pb.EntityValue(value=value, synonyms=own) for value, own in one.values.items())
    return pb.EntityType(values=values, pattern=one.pattern, builtin=one.builtin, closed=one.closed)


def entity_message(entity: Entity) -> pb.Entity:
    kind, text, value, start, end, role, confidence = entity
    message = pb.Entity(
        type=kind, text=text, start=start, end=end, role=role, confidence=confidence
    )
    if isinstance(value, str):
        message.value.string_value = value
    elif isinstance(value, Mapping):
        message.value.struct_value.update(value)
    else:
        message.value.number_value = value
    return message
