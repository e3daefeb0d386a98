"""The blocking client."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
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


def _blocking(call: Callable[P, _calls.Call[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, response = call(*args, **kwargs), None
        while True:
            try:
                rpc = steps.send(response)
            except StopIteration as finished:
                value: T = finished.value
                return value
            response = self._send(rpc)

    return documented_as(call, method)


class Client(BaseClient):
    """A connection to an intentd server. Threads may share one."""

    _grpc = grpc

    upsert_intents = _blocking(_calls.upsert_intents)
    classify = _blocking(_calls.classify)
    classify_batch = _blocking(_calls.classify_batch)
    get_bot = _blocking(_calls.get_bot)
    list_bots = _blocking(_calls.list_bots)
    delete_intents = _blocking(_calls.delete_intents)
    delete_bot = _blocking(_calls.delete_bot)
    import_bot = _blocking(_calls.import_bot)
    evaluate = _blocking(_calls.evaluate)
    get_server_info = _blocking(_calls.get_server_info)

    def stream_classify(
        self,
        bot: str | None,
        messages: Iterable[str | Message],
        *,
        allowed_intents: Iterable[str] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        confidence_threshold: float | None = None,
    ) -> Generator[Result | IntentdError, None, None]:
        """Yield an answer for each message, in order; for a bad one, an `IntentdError`.

        Another thread reads `messages`, so it may block while it waits for the next one.
        """
        check_stream_source(messages)
        exchange = Exchange(bot, allowed_intents, top_k, explain, confidence_threshold)
        failures: list[Exception] = []

        def requests() -> Iterator[pb.StreamClassifyRequest]:
            try:
                for message in messages:
                    yield pb.StreamClassifyRequest(message=exchange.send(message))
            except Exception as error:  # gRPC would drop it, and the answers still to come.
                failures.append(error)

        stream = self._stub.StreamClassify(requests(), metadata=self._metadata(bot))
        try:
            for response in stream:
                yield exchange.receive(response.outcome)
        except grpc.RpcError as error:
            raise from_rpc(error, self._address) from None
        finally:
            stream.cancel()
        if failures:
            raise failures[0]

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, rpc: _calls.Rpc) -> Any:
        attempts, invoke = self._attempts(rpc), getattr(self._stub, rpc.method)
        metadata = self._metadata(rpc.bot)
        while True:
            try:
                return invoke(rpc.request, timeout=attempts.seconds_left, metadata=metadata)
            except grpc.RpcError as error:
                time.sleep(attempts.pause_after(error))
