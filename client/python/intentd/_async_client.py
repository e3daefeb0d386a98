"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Iterable
from typing import Any, Concatenate, ParamSpec, TypeVar

import grpc

from intentd import _calls
from intentd._channel import BaseClient, documented_as
from intentd._errors import IntentdError, from_rpc
from intentd._messages import Exchange, check_stream_source
from intentd._values import Message, Result
from intentd.v1 import intent_service_pb2 as pb

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    call: Callable[P, _calls.Call[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, response = call(*args, **kwargs), None
        while True:
            try:
                rpc = steps.send(response)
            except StopIteration as finished:
                value: T = finished.value
                return value
            response = await self._send(rpc)

    return documented_as(call, method)


class AsyncClient(BaseClient):
    """`Client` for asyncio. Create it inside the event loop that will use it."""

    _grpc = grpc.aio

    upsert_intents = _awaitable(_calls.upsert_intents)
    classify = _awaitable(_calls.classify)
    classify_batch = _awaitable(_calls.classify_batch)
    get_bot = _awaitable(_calls.get_bot)
    list_bots = _awaitable(_calls.list_bots)
    delete_intents = _awaitable(_calls.delete_intents)
    delete_bot = _awaitable(_calls.delete_bot)
    import_bot = _awaitable(_calls.import_bot)
    evaluate = _awaitable(_calls.evaluate)
    get_server_info = _awaitable(_calls.get_server_info)

    async def stream_classify(
        self,
        bot: str | None,
        messages: Iterable[str | Message] | AsyncIterable[str | Message],
        *,
        allowed_intents: Iterable[str] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        confidence_threshold: float | None = None,
    ) -> AsyncGenerator[Result | IntentdError, None]:
        """Yield an answer for each message, in order; for a bad one, an `IntentdError`."""
        check_stream_source(messages)
        exchange = Exchange(bot, allowed_intents, top_k, explain, confidence_threshold)
        failures: list[Exception] = []

        async def requests() -> AsyncGenerator[pb.StreamClassifyRequest, None]:
            try:
                if isinstance(messages, AsyncIterable):
                    async for message in messages:
                        yield pb.StreamClassifyRequest(message=exchange.send(message))
                else:
                    for message in messages:
                        yield pb.StreamClassifyRequest(message=exchange.send(message))
            except Exception as error:  # gRPC would drop it, and the answers still to come.
                failures.append(error)

        stream = self._stub.StreamClassify(requests(), metadata=self._metadata(bot))
        try:
            async for response in stream:
                yield exchange.receive(response.outcome)
        except grpc.RpcError as error:
            raise from_rpc(error, self._address) from None
        finally:
            stream.cancel()
        if failures:
            raise failures[0]

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, rpc: _calls.Rpc) -> Any:
        attempts, invoke = self._attempts(rpc), getattr(self._stub, rpc.method)
        metadata = self._metadata(rpc.bot)
        while True:
            try:
                return await invoke(rpc.request, timeout=attempts.seconds_left, metadata=metadata)
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.pause_after(error))
