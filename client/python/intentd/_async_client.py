"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Iterable
from contextlib import closing
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, TypeVar

import grpc

from intentd import _calls, _evaluation_calls, _key_calls, _release_calls, _review_calls
from intentd._channel import BaseClient, documented_as
from intentd._errors import IntentdError
from intentd._messages import Exchange
from intentd._streams import AsyncUnanswered
from intentd._values import Message, Result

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
    evaluate = _awaitable(_evaluation_calls.evaluate)
    get_server_info = _awaitable(_calls.get_server_info)
    wait_until_trained = _awaitable(_calls.wait_until_trained)
    list_messages = _awaitable(_review_calls.list_messages)
    label_messages = _awaitable(_review_calls.label_messages)
    purge_messages = _awaitable(_review_calls.purge_messages)
    erase_texts = _awaitable(_review_calls.erase_texts)
    suggest_intents = _awaitable(_review_calls.suggest_intents)
    get_traffic = _awaitable(_review_calls.get_traffic)
    list_revisions = _awaitable(_release_calls.list_revisions)
    restore_revision = _awaitable(_release_calls.restore_revision)
    diff_bot = _awaitable(_release_calls.diff_bot)
    export_bot = _awaitable(_release_calls.export_bot)
    list_labels = _awaitable(_release_calls.list_labels)
    set_label = _awaitable(_release_calls.set_label)
    rollback_label = _awaitable(_release_calls.rollback_label)
    delete_label = _awaitable(_release_calls.delete_label)
    create_key = _awaitable(_key_calls.create_key)
    list_keys = _awaitable(_key_calls.list_keys)
    revoke_key = _awaitable(_key_calls.revoke_key)

    async def stream_classify(
        self,
        bot: str | None,
        messages: Iterable[str | Message] | AsyncIterable[str | Message],
        *,
        allowed_intents: Iterable[str] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        confidence_threshold: float | None = None,
        capture: bool = True,
        now: datetime | None = None,
        time_zone: str | None = None,
        expected_entities: Iterable[str] | None = None,
    ) -> AsyncGenerator[Result | IntentdError, None]:
        """Yield an answer for each message, in order; for a bad one, an `IntentdError`."""
        exchange = Exchange(
            bot,
            allowed_intents,
            top_k,
            explain,
            confidence_threshold,
            capture,
            now,
            time_zone,
            expected_entities,
        )
        unanswered = AsyncUnanswered(messages, exchange, self._revisions)
        attempts = self._stream_attempts()
        with closing(unanswered):
            while True:
                stream = self._stub.StreamClassify(
                    unanswered.requests(), metadata=self._metadata(bot)
                )
                try:
                    async for response in stream:
                        yield unanswered.receive(response)
                        attempts.succeeded()
                    unanswered.check_finished()
                    break
                except grpc.RpcError as error:
                    await asyncio.sleep(attempts.pause_after(error))
                finally:
                    stream.cancel()
        if unanswered.failure:
            raise unanswered.failure

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, rpc: _calls.Rpc) -> Any:
        if rpc.delay:
            await asyncio.sleep(rpc.delay)
        self._revisions.stamp(rpc.request)
        attempts, invoke = self._attempts(rpc), getattr(self._stub, rpc.method)
        metadata = self._metadata(rpc.bot)
        while True:
            try:
                response = await invoke(
                    rpc.request, timeout=attempts.seconds_left, metadata=metadata
                )
                self._revisions.learn(rpc.request, response)
                return response
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.pause_after(error))
