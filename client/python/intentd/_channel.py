"""What both clients share: the connection, its metadata, and when to retry."""

import inspect
import math
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import Any, TypeVar

import grpc

from intentd._calls import Rpc
from intentd._errors import InvalidArgumentError, ResourceExhaustedError, UnavailableError, from_rpc
from intentd._headers import Headers, Metadata
from intentd._revisions import Revisions
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub

F = TypeVar("F", bound=Callable[..., Any])

# An address of this machine, after any of gRPC's schemes.
_LOOPBACK = re.compile(
    r"(dns:(//[^/]*/)?|ipv[46]:)?"
    r"(([\w.-]+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|::1)(:\d+)?(,.*)?",
    re.IGNORECASE,
)
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 1.5
# A stream that stayed open this long had a server, even if it had no messages. Longer than gRPC
# tries to connect.
_STEADY_SECONDS = 30.0
_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", -1),  # A bot can be far larger than the default 4 MiB.
    ("grpc.lb_policy_name", "round_robin"),  # The default would use one address of many.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),  # An idle stream must notice a dead server too.
    # By default the pause grows to two minutes, long after a restarted server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
]


@dataclass(frozen=True, kw_only=True)
class Tls:
    """TLS settings as PEM bytes. `Tls()` trusts the usual public authorities."""

    root_certificates: bytes | None = None
    private_key: bytes | None = field(default=None, repr=False)
    certificate_chain: bytes | None = None


class Attempts:
    """The tries at one RPC, which share a deadline.

    Every call is safe to repeat: a write keeps its request id, so the server applies it once.
    """

    def __init__(self, address: str, timeout: float, retries: int) -> None:
        self._address = address
        self._deadline = time.monotonic() + timeout
        self._retries = retries
        self.succeeded()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def succeeded(self) -> None:
        """A stream that works again has all of its retries back."""
        self._retries_left = self._retries
        self._pause = _FIRST_PAUSE_SECONDS
        self._last_try = time.monotonic()

    def pause_after(self, error: grpc.RpcError) -> float:
        """Give the seconds to wait before the next try, or raise if there is none."""
        failure = from_rpc(error, self._address)
        if self._deadline == math.inf and time.monotonic() - self._last_try > _STEADY_SECONDS:
            self.succeeded()
        asked = failure.retry_after if isinstance(failure, ResourceExhaustedError) else None
        # Spread out, so that callers who were turned away together do not return together.
        pause = max(self._pause, asked or 0) * random.uniform(1, 1.5)
        worth_retrying = isinstance(failure, UnavailableError) or asked is not None
        if not (worth_retrying and self._retries_left > 0 and pause < self.seconds_left):
            raise failure from None
        self._retries_left -= 1
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        self._last_try = time.monotonic() + pause
        return pause


class BaseClient:
    _grpc: Any

    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        retries: int = 6,
        tls: Tls | bool = False,
        headers: Headers | None = None,
    ) -> None:
        """Prepare a connection, which opens on the first call. Share one client widely.

        `timeout` is the seconds that a call may take, retries included. By default reads get a
        minute and writes an hour, plus an allowance for their size. Streams have no deadline.
        `headers` go with every call. A function is asked for them at each, as `traceparent` needs.
        """
        if "://" in address and address.startswith("http"):
            raise InvalidArgumentError(f"address is {address!r}. Give it as host:port, not a URL.")
        self._address = address
        self._timeout = timeout
        self._retries = retries
        self._revisions = Revisions()
        self._metadata = Metadata(api_key, headers)
        # gRPC would send these to `https_proxy` too, whose loopback is not ours.
        options = [*_OPTIONS, ("grpc.enable_http_proxy", int(not _LOOPBACK.fullmatch(address)))]
        if tls:
            credentials = grpc.ssl_channel_credentials(**vars(Tls() if tls is True else tls))
            self._channel = self._grpc.secure_channel(address, credentials, options)
        else:
            self._channel = self._grpc.insecure_channel(address, options)
        self._stub = IntentServiceStub(self._channel)

    def _attempts(self, rpc: Rpc) -> Attempts:
        timeout = rpc.default_timeout if self._timeout is None else self._timeout
        return Attempts(self._address, timeout, self._retries if rpc.repeatable else 0)

    def _stream_attempts(self) -> Attempts:
        return Attempts(self._address, math.inf, self._retries)


def documented_as(call: Callable[..., Any], method: F) -> F:
    """Give a client's method the name, docstring and parameters of the call that it runs."""
    update_wrapper(method, call, assigned=("__name__", "__qualname__", "__doc__"))
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    parameters = [own, *inspect.signature(call).parameters.values()]
    method.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return method
