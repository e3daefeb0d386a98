"""What `evaluate` takes and returns. None as an intent means out of domain."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, TypeVar

from intentd._examples import Span, spans
from intentd.v1 import intent_service_pb2 as pb

T = TypeVar("T")


@dataclass(frozen=True)
class LabeledText:
    """A test message, and the context in which it is asked."""

    text: str
    """An `Example` gives its entities too."""
    intent: str | None
    _: KW_ONLY
    allowed_intents: Iterable[str] | None = None
    expected_entities: Iterable[str] = ()


@dataclass(frozen=True)
class EntityScore:
    type: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class IntentScore:
    intent: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Confusion:
    expected: str | None
    answered: str | None
    count: int


@dataclass(frozen=True)
class ScoredMessage:
    text: str
    expected: str | None
    answered: str | None
    best: str | None
    """The best candidate, also when the message was rejected."""
    confidence: float
    suspect: bool
    """The bot is so sure of another intent that the label may be the mistake."""
    missed_entities: list[Span] = field(default_factory=list)
    extra_entities: list[Span] = field(default_factory=list)
    """Found, and not among the message's spans."""


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    precision: float
    coverage: float


@dataclass(frozen=True)
class ChangedAnswer:
    text: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Evaluation:
    """Shares run from 0 to 1, and are None where no message defines them."""

    revision: int
    cross_validated: bool
    accuracy: float
    """Of all messages, the verdict included."""
    in_scope_accuracy: float | None
    """Of the best candidate for in-scope messages, rejected or not."""
    out_of_domain_recall: float | None
    macro_f1: float | None
    calibration_error: float
    recommended: OperatingPoint | None
    """The lowest threshold that reaches the wanted precision."""
    notes: list[str]
    intents: list[IntentScore]
    """Lowest F1 first."""
    confusions: list[Confusion]
    """Most frequent first."""
    changes: list[ChangedAnswer]
    curve: list[OperatingPoint]
    messages: list[ScoredMessage]
    entities: list[EntityScore] = field(default_factory=list)
    """Each type that the messages have a span of, lowest F1 first."""
    entity_f1: float | None = None
    left_out: list[str] = field(default_factory=list)
    """What could not be read of a test file."""
    """Over all entities of those types."""


def evaluation(response: pb.EvaluateBotResponse) -> Evaluation:
    reached = response.HasField("recommended")
    return _copy(
        Evaluation,
        response,
        recommended=_copy(OperatingPoint, response.recommended) if reached else None,
        notes=list(response.notes),
        left_out=list(response.left_out),
        intents=[_copy(IntentScore, item) for item in response.intents],
        confusions=[_copy(Confusion, item) for item in response.confusions],
        changes=[_copy(ChangedAnswer, item) for item in response.changes],
        curve=[_copy(OperatingPoint, item) for item in response.curve],
        messages=[*map(_scored, response.messages)],
        entities=[_copy(EntityScore, item) for item in response.entities],
    )


def _scored(message: pb.ScoredMessage) -> ScoredMessage:
    missed, extra = spans(message.missed_entities), spans(message.extra_entities)
    return _copy(ScoredMessage, message, missed_entities=missed, extra_entities=extra)


def _copy(kind: type[T], message: Any, **given: Any) -> T:
    """Fill a dataclass from the fields of the same names. An absent optional one is None."""
    for name in (one.name for one in fields(kind)):  # type: ignore[arg-type]
        if name not in given:
            optional = message.DESCRIPTOR.fields_by_name[name].containing_oneof
            absent = optional and not message.HasField(name)
            given[name] = None if absent else getattr(message, name)
    return kind(**given)
