"""The one way into every RPC, from gRPC and from HTTP: who may call it, and how much."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from google.protobuf.message import Message

from intentd.v1 import intent_service_pb2 as pb
from intentd_server import lane
from intentd_server.access.keyring import Keyring
from intentd_server.access.quotas import Rates, Slots
from intentd_server.api.bot_calls import BotCalls
from intentd_server.api.evaluation_calls import EvaluationCalls
from intentd_server.api.inbox_calls import InboxCalls
from intentd_server.api.key_calls import KeyCalls
from intentd_server.api.message_calls import MessageCalls
from intentd_server.api.release_calls import ReleaseCalls
from intentd_server.api.rules import Receive, Rule, Send, require_bot, require_role
from intentd_server.api.tracing import Tracing
from intentd_server.app import Service
from intentd_server.domain.key import Key
from intentd_server.domain.reference import bot_id_of

SERVICE = pb.DESCRIPTOR.services_by_name["IntentService"]

_LIGHT_CALLS, _HEAVY_CALLS = 4_096, 128
# A request takes one more slot for each of these, so that the slots also bound memory.
_LIGHT_BYTES, _HEAVY_BYTES = 2**17, 2**22


@dataclass(frozen=True)
class Quotas:
    rate_limit: float | None = None
    max_streams: int = 1_000


class Method(NamedTuple):
    name: str
    handler: Callable[..., Awaitable[Any]]
    rule: Rule
    request_type: type[Message]
    streams: bool


class Gateway:
    def __init__(
        self, service: Service, keyring: Keyring, quotas: Quotas, tracing: Tracing | None = None
    ) -> None:
        self.keyring = keyring
        self._tracing = tracing or Tracing()
        self._rates = Rates(quotas.rate_limit)
        self._light = Slots(_LIGHT_CALLS, "calls", 0.5)
        self._heavy = Slots(_HEAVY_CALLS, "imports, batches and large reads", 1.0)
        self._writes = Slots(_LIGHT_CALLS, "writes", 1.0)
        self.streams = Slots(quotas.max_streams, "streams", 1.0)
        parts = (
            MessageCalls(service.classifier, self._rates),
            BotCalls(service),
            ReleaseCalls(service),
            EvaluationCalls(service),
            InboxCalls(service.inbox, service.eraser),
            KeyCalls(keyring, self._rates),
        )
        self.methods = {}
        for method in SERVICE.methods:
            (handler,) = (
                getattr(part, method.name) for part in parts if hasattr(part, method.name)
            )
            kind = getattr(pb, method.input_type.name)
            self.methods[method.name] = Method(
                method.name, handler, handler.rule, kind, method.client_streaming
            )

    async def call(
        self, method: Method, request: Message, size: int, authorization: str, traceparent: str = ""
    ) -> Message:
        began = time.monotonic()
        try:
            response = await self._call(method, request, size, authorization)
        except BaseException as error:
            self._tracing.finished(method.name, request, error, began, traceparent)
            raise
        self._tracing.finished(method.name, request, response, began, traceparent)
        return response

    async def _call(
        self, method: Method, request: Message, size: int, authorization: str
    ) -> Message:
        key = self._admitted(method, authorization)
        if (bot_id := getattr(request, "bot_id", None)) is not None:
            require_bot(key, bot_id)
        self._rates.spend(key)
        # The operator's own bots take turns with each other, as tenants do.
        lane.owner.set(key.root.id or ("bot", bot_id and bot_id_of(bot_id)))
        slots, unit = (
            (self._heavy, _HEAVY_BYTES) if method.rule.heavy else (self._light, _LIGHT_BYTES)
        )
        if method.rule.writes:
            slots, unit = self._writes, _LIGHT_BYTES
        with slots.held(key, 1 + size // unit):
            response: Message = await method.handler(request, key)
            return response

    async def stream(
        self,
        method: Method,
        receive: Receive[Message],
        authorization: str,
        send: Send[Message],
        traceparent: str = "",
    ) -> None:
        key = self._admitted(method, authorization)
        lane.owner.set(key.root.id)
        receive, send = self._tracing.of_stream(method.name, receive, send, traceparent)
        with self.streams.held(key):
            jobs = self.keyring.watch(authorization), method.handler(receive, key, send)
            tasks = [asyncio.ensure_future(job) for job in jobs]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()
            finally:
                for task in tasks:
                    task.cancel()

    def _admitted(self, method: Method, authorization: str) -> Key:
        key = self.keyring.identify(authorization)
        require_role(key, method.rule.role, method.name)
        return key
