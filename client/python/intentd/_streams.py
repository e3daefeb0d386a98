"""A stream's messages, kept until they are answered, so that a new connection can go on."""

import asyncio
import threading
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

import grpc

from intentd._errors import IntentdError, InvalidArgumentError
from intentd._messages import Exchange
from intentd._revisions import Revisions
from intentd._values import Message, Result
from intentd.v1 import intent_service_pb2 as pb

Item = str | Message

# No more are taken while this many await their reader. gRPC alone would buffer without bound.
WINDOW = 1_024


class _Unanswered:
    def __init__(self, source: object, exchange: Exchange, revisions: Revisions) -> None:
        if isinstance(source, str | bytes) or not isinstance(source, Iterable | AsyncIterable):
            kind = type(source).__name__
            raise InvalidArgumentError(f"messages must be an iterable of strings, not one {kind}.")
        self._exchange = exchange
        self._revisions = revisions
        self._requests: dict[int, pb.StreamClassifyRequest] = {}
        self._answered = 0
        self._taken = 0
        self._ended = False
        self.failure: Exception | None = None
        """Of the caller's iterable. gRPC would drop it, and the answers still to come."""

    def receive(self, response: pb.StreamClassifyResponse) -> Result | IntentdError:
        request = self._requests.pop(self._answered)
        self._answered += 1
        self._revisions.answered(request.message, response.outcome.answer)
        return self._exchange.receive(response.outcome)

    def check_finished(self) -> None:
        """A server that is stopping, or its proxy, may end a stream early and call that success."""
        if self._requests or not self._ended:
            raise grpc.aio.AioRpcError(
                grpc.StatusCode.UNAVAILABLE, grpc.aio.Metadata(), grpc.aio.Metadata(), "Cut short."
            )

    def _add(self, item: Item) -> None:
        request = pb.StreamClassifyRequest(message=self._exchange.send(item))
        self._revisions.stamp(request.message)
        self._requests[self._taken] = request
        self._taken += 1

    def _end(self, cause: Exception) -> None:
        self._ended = True
        if not isinstance(cause, StopIteration | StopAsyncIteration):
            self.failure = cause

    def _needs_more(self, position: int) -> bool:
        return position == self._taken and not self._ended

    def _may_go_on(self) -> bool:
        return len(self._requests) < WINDOW or self._ended


class Unanswered(_Unanswered):
    def __init__(self, source: Iterable[Item], exchange: Exchange, revisions: Revisions) -> None:
        super().__init__(source, exchange, revisions)
        self._source = iter(source)
        # The thread of a connection that is lost may still be waiting for the next message.
        self._taking = threading.Lock()
        self._room = threading.Condition()

    def receive(self, response: pb.StreamClassifyResponse) -> Result | IntentdError:
        with self._room:
            self._room.notify()
            return super().receive(response)

    def close(self) -> None:
        with self._room:
            self._ended = True
            self._room.notify()

    def requests(self) -> Iterator[pb.StreamClassifyRequest]:
        """For one connection: what is unanswered, then what comes."""
        position = self._answered
        while True:
            if self._needs_more(position):
                with self._taking:
                    with self._room:
                        self._room.wait_for(self._may_go_on)
                    try:
                        if self._needs_more(position):
                            self._add(next(self._source))
                    except Exception as error:
                        self._end(error)
            if (request := self._requests.get(position)) is None:
                return
            yield request
            position += 1


class AsyncUnanswered(_Unanswered):
    def __init__(
        self, source: Iterable[Item] | AsyncIterable[Item], exchange: Exchange, revisions: Revisions
    ) -> None:
        super().__init__(source, exchange, revisions)
        self._source = aiter(source) if isinstance(source, AsyncIterable) else iter(source)
        self._taking: asyncio.Task[None] | None = None
        self._room = asyncio.Event()

    def receive(self, response: pb.StreamClassifyResponse) -> Result | IntentdError:
        self._room.set()
        return super().receive(response)

    async def requests(self) -> AsyncIterator[pb.StreamClassifyRequest]:
        """For one connection: what is unanswered, then what comes."""
        position = self._answered
        while True:
            if self._needs_more(position):
                if self._taking is None or self._taking.done():
                    self._taking = asyncio.create_task(self._take())
                # gRPC cancels this when a connection is lost, which would end the caller's source.
                await asyncio.shield(self._taking)
            if (request := self._requests.get(position)) is None:
                return
            yield request
            position += 1

    def close(self) -> None:
        if self._taking:
            self._taking.cancel()

    async def _take(self) -> None:
        source = self._source
        if not self._may_go_on():
            self._room.clear()
            await self._room.wait()
        try:
            self._add(await anext(source) if isinstance(source, AsyncIterator) else next(source))
        except Exception as error:
            self._end(error)
