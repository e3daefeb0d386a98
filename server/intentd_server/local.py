"""The whole service in the caller's process, behind the SDK's methods."""

import asyncio
import math
import os
import secrets
import threading
import time
import weakref
from collections.abc import Generator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc

from intentd import Client, IntentdError
from intentd._calls import Rpc
from intentd._errors import from_status
from intentd._revisions import Revisions
from intentd._streams import Unanswered
from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert, status
from intentd_server.api.gateway import Gateway, Quotas
from intentd_server.api.message_calls import checked_message
from intentd_server.api.tracing import Tracing
from intentd_server.app import ServiceConfig, running_service
from intentd_server.cpu import usable_cores
from intentd_server.domain.key import OPERATOR
from intentd_server.encoders.catalog import BUILT_IN, default_cache
from intentd_server.serving.encoder_pool import EncoderConfig
from intentd_server.store.opening import IN_MEMORY


class LocalClient(Client):
    """A `Client` that needs no server. Threads may share one."""

    def __init__(
        self,
        store: str | os.PathLike[str] = IN_MEMORY,
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        threads: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        encoders: Mapping[str, str] | None = None,
    ) -> None:
        """Keep bots in memory, or in a `store`: a file or a PostgreSQL URL, as a server does.

        Whoever can open a store may do anything in it; with an `api_key`, only what that key may.
        `encoders` offers more sentence-transformers models, by alias.
        """
        cache = Path(cache_dir or default_cache())
        models = EncoderConfig(models={**BUILT_IN, **(encoders or {})}, spaces={}, cache=cache)
        config = ServiceConfig(models, threads or usable_cores(), api_key=secrets.token_urlsafe())
        self._api_key, self._timeout, self._revisions = api_key, timeout, Revisions()
        try:
            self._service = _Background(os.fspath(store), config)
        except Exception as error:
            raise _as_in_the_sdk(error) from None
        weakref.finalize(self, self._service.stop)

    def close(self) -> None:
        self._service.close()

    def _send(self, rpc: Rpc) -> Any:
        if rpc.delay:
            time.sleep(rpc.delay)
        try:
            return self._call(rpc.method, rpc.request)
        except TimeoutError:
            text = "The call did not end in time. Raise timeout=. A write may still be applied."
            raise from_status(grpc.StatusCode.DEADLINE_EXCEEDED, text) from None
        except Exception as error:
            raise _as_in_the_sdk(error) from None

    def _stream(
        self, unanswered: Unanswered, bot: str | None
    ) -> Generator[pb.StreamClassifyResponse, None, None]:
        self._send(Rpc("BatchClassify", pb.BatchClassifyRequest()))  # A bad key fails the stream.
        for request in unanswered.requests():
            try:
                outcome = pb.Outcome(answer=self._call("Classify", request.message))
            except Exception as error:
                outcome = convert.outcome(error)
            yield pb.StreamClassifyResponse(outcome=outcome)

    def _call(self, method: str, request: Any) -> Any:
        service = self._service
        if service.stopped:
            raise from_status(grpc.StatusCode.UNAVAILABLE, "This LocalClient is closed.")
        if method == "Classify" and not self._api_key:
            reply = service.classifier.classify_here(checked_message(request, OPERATOR))
            if reply:
                return convert.response(reply)
        future = service.submit(method, request, self._api_key)
        try:
            return future.result(self._timeout)
        finally:
            future.cancel()


def _as_in_the_sdk(error: Exception) -> IntentdError:
    if isinstance(error, IntentdError):
        return error
    code, text = status.status_of(error)
    wait, reason, fields = status.retry_after(error), status.reason(error), status.fields(error)
    return from_status(code, text, wait, reason, fields)


class _Background:
    """The service, on an event loop in a thread of its own. The caller's may be running one."""

    def __init__(self, store: str, config: ServiceConfig) -> None:
        self.stopped = False
        self._operators_key = config.api_key
        self._stopping, started = asyncio.Event(), Future[None]()
        work = self._run(store, config, started)
        self._thread = threading.Thread(target=asyncio.run, args=(work,), name="intentd")
        self._thread.start()
        _running.add(self)  # First, since the wait may be interrupted.
        started.result()

    def submit(self, rpc: str, request: Any, api_key: str | None) -> Future[Any]:
        gateway, authorization = self._gateway, f"Bearer {api_key or self._operators_key}"

        async def call() -> Any:
            await gateway.keyring.authenticate(authorization)
            size = request.ByteSize()
            return await gateway.call(gateway.methods[rpc], request, size, authorization)

        return asyncio.run_coroutine_threadsafe(call(), self._loop)

    def stop(self) -> None:
        self.stopped = True
        with suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(self._stopping.set)

    def close(self) -> None:
        self.stop()
        self._thread.join()

    async def _run(self, location: str, config: ServiceConfig, started: Future[None]) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            async with running_service(location, config) as service:
                # The caller sees for itself how long a call takes.
                tracing = Tracing(slow_seconds=math.inf)
                self._gateway = Gateway(service, service.keyring, Quotas(), tracing)
                self.classifier = service.classifier
                started.set_result(None)
                await self._stopping.wait()
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)


_running = weakref.WeakSet[_Background]()


def _close_all() -> None:
    for service in list(_running):
        service.close()


# A script need not close its client. `atexit` is too late: by then Python waits for our threads.
threading._register_atexit(_close_all)  # type: ignore[attr-defined]
