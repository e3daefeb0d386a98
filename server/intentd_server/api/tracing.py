"""What is told of finished calls: a log line for a slow one, and spans if the operator asks.

Neither holds a message's text, an entity's value or an error's words, which may quote either.
"""

import asyncio
import logging
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.rules import Receive, Send

if TYPE_CHECKING:
    from intentd_server.api.spans import Spans

logger = logging.getLogger(__name__)

Facts = dict[str, str | float]

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")
# A refused call may have anything as its bot.
_BOT = re.compile(r"[\w.@-]{1,200}", re.ASCII)
_LOGGED = "bot", "revision", "characters", "messages", "error"
# A server that is slow for everybody must not also flood its log.
_SECONDS_BETWEEN_LINES = 1.0


@dataclass(frozen=True)
class TracingConfig:
    slow_seconds: float = 1.0
    otlp_endpoint: str | None = field(default=None, repr=False)


class Tracing:
    def __init__(
        self, slow_seconds: float = TracingConfig.slow_seconds, spans: "Spans | None" = None
    ) -> None:
        self._slow_seconds = slow_seconds
        self._spans = spans
        self._next_line: dict[str, float] = {}

    def finished(
        self, method: str, request: Any, outcome: object, began: float, traceparent: str
    ) -> None:
        """`outcome` is the response or the exception, and `began` is from `time.monotonic`."""
        seconds = time.monotonic() - began
        if self._spans:
            self._spans.add(method, seconds, traceparent, _facts(request, outcome))
        if seconds >= self._slow_seconds and began + seconds >= self._next_line.get(method, 0):
            self._next_line[method] = began + seconds + _SECONDS_BETWEEN_LINES
            facts = _facts(request, outcome)
            fields = {name: facts[name] for name in _LOGGED if name in facts}
            if parent := _TRACEPARENT.match(traceparent):
                fields["trace_id"] = parent[1]
            logger.warning(
                "%s took %.3f s: %s",
                method,
                seconds,
                " ".join(f"{name}={value}" for name, value in fields.items()),
                extra={"fields": {"method": method, "seconds": round(seconds, 3), **fields}},
            )

    def of_stream(
        self, method: str, receive: Receive[Any], send: Send[Any], traceparent: str
    ) -> tuple[Receive[Any], Send[Any]]:
        """Give each message a span. None is logged as slow, since a stream is slowed on purpose."""
        if (spans := self._spans) is None:
            return receive, send
        waiting: deque[tuple[float, Facts]] = deque()

        async def noted() -> pb.StreamClassifyRequest | None:
            request: pb.StreamClassifyRequest | None = await receive()
            if request is not None:
                waiting.append((time.monotonic(), _facts(request.message, None)))
            return request

        async def traced(response: pb.StreamClassifyResponse) -> None:
            (began, facts), outcome = waiting.popleft(), response.outcome
            if outcome.HasField("answer"):
                facts |= _verdict(outcome.answer)
            else:
                facts["error"] = outcome.error.reason or "refused"
            spans.add(method, time.monotonic() - began, traceparent, facts)
            await send(response)

        return noted, traced


@asynccontextmanager
async def running_tracing(config: TracingConfig) -> AsyncIterator[Tracing]:
    if not config.otlp_endpoint:
        yield Tracing(config.slow_seconds)
        return
    from intentd_server.api.spans import Spans  # Without an endpoint, nothing of it is loaded.

    spans = Spans(config.otlp_endpoint)
    try:
        yield Tracing(config.slow_seconds, spans)
    finally:
        await asyncio.to_thread(spans.close)


def _facts(request: Any, outcome: object) -> Facts:
    facts: Facts = {}
    if _BOT.fullmatch(bot := getattr(request, "bot_id", "")):
        facts["bot"] = bot
    if isinstance(request, pb.ClassifyRequest):
        facts["characters"] = len(request.text)
    elif isinstance(request, pb.BatchClassifyRequest):
        facts["messages"] = len(request.messages)
    if isinstance(outcome, BaseException):
        facts["error"] = getattr(outcome, "kind", "") or type(outcome).__name__
    elif isinstance(outcome, pb.ClassifyResponse):
        facts |= _verdict(outcome)
    elif result := getattr(outcome, "result", None):
        facts["revision"] = result.revision
    return facts


def _verdict(answer: pb.ClassifyResponse) -> Facts:
    return {
        "revision": answer.revision,
        "intent": answer.intent,
        "confidence": answer.confidence,
        "out_of_domain": answer.out_of_domain,
    }
