"""Messages on their way to the server, and their answers on the way back."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import grpc
from google.protobuf.struct_pb2 import Value

from intentd._arguments import build, check_text, text_list, texts
from intentd._errors import IntentdError, InvalidArgumentError, from_status
from intentd._values import Candidate, Entity, Message, Neighbor, Request, Result
from intentd.v1 import intent_service_pb2 as pb

_CODES = {code.value[0]: code for code in grpc.StatusCode}


class Exchange:
    """The messages of one call, which the server answers in order.

    A message that cannot be encoded is sent empty to hold its place, and gets our own error.
    """

    def __init__(
        self,
        bot: str | None,
        allowed_intents: Iterable[str] | None,
        top_k: int | None,
        explain: bool,
        confidence_threshold: float | None,
        capture: bool,
        now: datetime | None,
        time_zone: str | None,
        expected_entities: Iterable[str] | None,
    ) -> None:
        self._bot = bot
        self._fields = context(allowed_intents, now, time_zone, expected_entities)
        self._fields |= options(top_k, explain, confidence_threshold, capture)
        self._waiting: deque[tuple[str, str, IntentdError | None]] = deque()

    def _request(self, message: Message) -> pb.ClassifyRequest:
        own = context(
            message.allowed_intents, message.now, message.time_zone, message.expected_entities
        )
        bot = self._bot if message.bot is None else message.bot
        return classify_request(bot, message.text, self._fields | own)

    def send(self, item: str | Message) -> pb.ClassifyRequest:
        message = item if isinstance(item, Message) else Message(item)
        try:
            request, error = self._request(message), None
        except InvalidArgumentError as refused:
            request, error = pb.ClassifyRequest(), refused
        self._waiting.append((message.id, message.bot or self._bot or "", error))
        return request

    def receive(self, outcome: pb.Outcome) -> Result | IntentdError:
        message_id, bot, error = self._waiting.popleft()
        if error is None:
            if outcome.HasField("answer"):
                return result(outcome.answer, bot, message_id)
            failed = outcome.error
            wait = failed.retry_after or None
            code = _CODES[failed.code]
            error = from_status(code, failed.message, wait, failed.reason, failed.fields)
        error.id, error.bot = message_id, bot
        return error


def classify_request(bot: str | None, text: str, fields: dict[str, Any]) -> pb.ClassifyRequest:
    check_text(text, "text")
    return build(pb.ClassifyRequest, bot_id=bot, text=text, **fields)


def options(
    top_k: int | None, explain: bool, confidence_threshold: float | None, capture: bool
) -> dict[str, Any]:
    """The request fields that only a call sets."""
    return {
        "top_k": top_k,
        "explain": explain,
        "confidence_threshold": confidence_threshold,
        "skip_capture": not capture,
    }


def context(
    allowed_intents: Iterable[str] | None,
    now: datetime | None,
    time_zone: str | None,
    expected_entities: Iterable[str] | None,
) -> dict[str, Any]:
    """Those request fields that are given, of the ones that a call or its message may set."""
    fields: dict[str, Any] = {}
    if allowed_intents is not None:
        fields["allowed_intents"] = text_list(allowed_intents, "allowed_intents")
    if now is not None:
        fields |= moment(now)
    if time_zone is not None:
        fields["time_zone"] = time_zone
    if expected_entities is not None:
        fields["expected_entities"] = texts(expected_entities, "expected_entities")
    return fields


def moment(now: datetime) -> dict[str, str]:
    if not isinstance(now, datetime):
        raise InvalidArgumentError(f"now must be a datetime, not {type(now).__name__}.")
    if now.utcoffset() is None:
        raise InvalidArgumentError(
            'now has no time zone. Give it one: datetime.now(ZoneInfo("Europe/Rome")).'
        )
    fields = {"now": now.isoformat()}
    # An offset alone would misplace a date on the other side of a change to summer time.
    if isinstance(now.tzinfo, ZoneInfo) and now.tzinfo.key:
        fields["time_zone"] = now.tzinfo.key
    return fields


def result(answer: pb.ClassifyResponse, bot: str, message_id: str = "") -> Result:
    entities = [*map(entity, answer.entities)]
    return Result(
        intent=answer.intent or None,
        confidence=answer.confidence,
        out_of_domain=answer.out_of_domain,
        psi=answer.psi,
        revision=answer.revision,
        ranking=[Candidate(c.intent, c.confidence) for c in answer.ranking],
        close_call=answer.close_call,
        truncated=answer.truncated,
        nearest_examples=[
            Neighbor(n.text, n.intent or None, n.similarity) for n in answer.nearest_examples
        ],
        unknown_intents=list(answer.unknown_intents),
        method=answer.method,
        bot=bot,
        id=message_id,
        refused_intent=answer.refused_intent or None,
        requests=[_request(one, entities) for one in answer.requests],
        entities=entities,
    )


def _request(message: pb.Request, entities: list[Entity]) -> Request:
    start, end = message.start, message.end
    own = [one for one in entities if start <= one.start < end]
    return Request(message.intent, message.confidence, start, end, own)


def entity(message: pb.Entity) -> Entity:
    return Entity(
        type=message.type,
        text=message.text,
        value=_plain(message.value),
        start=message.start,
        end=message.end,
        role=message.role or None,
        confidence=message.confidence,
    )


def _plain(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "number_value":  # Protobuf has only doubles here, and a party of 4.0 is no use.
            number = value.number_value
            return int(number) if number.is_integer() else number
        case "struct_value":
            return {name: _plain(one) for name, one in sorted(value.struct_value.fields.items())}
    return None
