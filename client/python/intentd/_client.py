"""The blocking client."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, TypeVar

import grpc

from intentd import _calls, _evaluation_calls, _key_calls, _release_calls, _review_calls
from intentd._channel import BaseClient, documented_as
from intentd._errors import IntentdError
from intentd._messages import Exchange
from intentd._streams import Unanswered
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
    evaluate = _blocking(_evaluation_calls.evaluate)
    get_server_info = _blocking(_calls.get_server_info)
    wait_until_trained = _blocking(_calls.wait_until_trained)
    list_messages = _blocking(_review_calls.list_messages)
    label_messages = _blocking(_review_calls.label_messages)
    purge_messages = _blocking(_review_calls.purge_messages)
    erase_texts = _blocking(_review_calls.erase_texts)
    suggest_intents = _blocking(_review_calls.suggest_intents)
    get_traffic = _blocking(_review_calls.get_traffic)
    list_revisions = _blocking(_release_calls.list_revisions)
    restore_revision = _blocking(_release_calls.restore_revision)
    diff_bot = _blocking(_release_calls.diff_bot)
    export_bot = _blocking(_release_calls.export_bot)
    list_labels = _blocking(_release_calls.list_labels)
    set_label = _blocking(_release_calls.set_label)
    rollback_label = _blocking(_release_calls.rollback_label)
    delete_label = _blocking(_release_calls.delete_label)
    create_key = _blocking(_key_calls.create_key)
    list_keys = _blocking(_key_calls.list_keys)
    revoke_key = _blocking(_key_calls.revoke_key)

    def stream_classify(
        self,
        bot: str | None,
        messages: Iterable[str | Message],
        *,
        allowed_intents: Iterable[str] | None = None,
        top_k: int | None = None,
        explain: bool = False,
        confidence_threshold: float | None = None,
        capture: bool = True,
        now: datetime | None = None,
        time_zone: str | None = None,
        expected_entities: Iterable[str] | None = None,
    ) -> Generator[Result | IntentdError, None, None]:
        """Yield an answer for each message, in order; for a bad one, an `IntentdError`.

        Another thread reads `messages`, so it may block while it waits for the next one.
        """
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
        unanswered = Unanswered(messages, exchange, self._revisions)
        with closing(unanswered), closing(self._stream(unanswered, bot)) as responses:
            for response in responses:
                yield unanswered.receive(response)
        if unanswered.failure:
            raise unanswered.failure

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, rpc: _calls.Rpc) -> Any:
        if rpc.delay:
            time.sleep(rpc.delay)
        self._revisions.stamp(rpc.request)
        attempts, invoke = self._attempts(rpc), getattr(self._stub, rpc.method)
        metadata = self._metadata(rpc.bot)
        while True:
            try:
                response = invoke(rpc.request, timeout=attempts.seconds_left, metadata=metadata)
                self._revisions.learn(rpc.request, response)
                return response
            except grpc.RpcError as error:
                time.sleep(attempts.pause_after(error))

    def _stream(
        self, unanswered: Unanswered, bot: str | None
    ) -> Generator[pb.StreamClassifyResponse, None, None]:
        """Answer `unanswered.requests()`, in order. This and `_send` are all of the transport."""
        attempts = self._stream_attempts()
        while True:
            stream = self._stub.StreamClassify(unanswered.requests(), metadata=self._metadata(bot))
            try:
                for response in stream:
                    yield response
                    attempts.succeeded()
                unanswered.check_finished()
                return
            except grpc.RpcError as error:
                time.sleep(attempts.pause_after(error))
            finally:
                stream.cancel()
