"""Messages on their way to the server, and their answers on the way back."""

from collections import deque
from collections.abc import Iterable
from typing import TypedDict

import grpc

from intentd._arguments import build, check_text, text_list, texts
from intentd._errors import IntentdError, InvalidArgumentError, from_status
from intentd._values import Candidate, Message, Neighbor, Request, Result
from intentd.v1 import intent_service_pb2 as pb

_CODES = {code.value[0]: code for code in grpc.StatusCode}


class _Options(TypedDict):
    top_k: int | None
    explain: bool
    confidence_threshold: float | None
    skip_capture: bool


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
    ) -> None:
        self._bot = bot
        self._allowed = (
            None if allowed_intents is None else texts(allowed_intents, "allowed_intents")
        )
        self._options = _Options(
            top_k=top_k,
            explain=explain,
            confidence_threshold=confidence_threshold,
            skip_capture=not capture,
        )
        self._waiting: deque[tuple[str, str, IntentdError | None]] = deque()

    def request(self, message: Message) -> pb.ClassifyRequest:
        check_text(message.text, "text")
        allowed = self._allowed if message.allowed_intents is None else message.allowed_intents
        return build(
            pb.ClassifyRequest,
            bot_id=self._bot if message.bot is None else message.bot,
            text=message.text,
            allowed_intents=text_list(allowed, "allowed_intents"),
            **self._options,
        )

    def send(self, item: str | Message) -> pb.ClassifyRequest:
        message = item if isinstance(item, Message) else Message(item)
        try:
            request, error = self.request(message), None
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
            error = from_status(_CODES[failed.code], failed.message, wait, failed.reason)
        error.id, error.bot = message_id, bot
        return error


def result(answer: pb.ClassifyResponse, bot: str, message_id: str = "") -> Result:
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
        requests=[Request(r.intent, r.confidence, r.start, r.end) for r in answer.requests],
    )
