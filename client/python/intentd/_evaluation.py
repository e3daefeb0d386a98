"""What `evaluate` returns. None as an intent means out of domain."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from intentd.v1 import intent_service_pb2 as pb

T = TypeVar("T")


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


def evaluation(response: pb.EvaluateBotResponse) -> Evaluation:
    reached = response.HasField("recommended")
    return _copy(
        Evaluation,
        response,
        recommended=_copy(OperatingPoint, response.recommended) if reached else None,
        notes=list(response.notes),
        intents=[_copy(IntentScore, item) for item in response.intents],
        confusions=[_copy(Confusion, item) for item in response.confusions],
        changes=[_copy(ChangedAnswer, item) for item in response.changes],
        curve=[_copy(OperatingPoint, item) for item in response.curve],
        messages=[_copy(ScoredMessage, item) for item in response.messages],
    )


def _copy(kind: type[T], message: Any, **given: Any) -> T:
    """Fill a dataclass from the fields of the same names. An absent optional one is None."""
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name not in given:
            optional = message.DESCRIPTOR.fields_by_name[field.name].containing_oneof
            absent = optional and not message.HasField(field.name)
            given[field.name] = None if absent else getattr(message, field.name)
    return kind(**given)
