"""The gateway over gRPC, with health checks and reflection."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import Message

from intentd_server.access.keyring import Keyring
from intentd_server.api.decoding import Context, Decoder
from intentd_server.api.gateway import SERVICE, Gateway, Method
from intentd_server.api.intake import Intake
from intentd_server.api.listening import Listening
from intentd_server.api.metrics import MethodMetrics, Metrics
from intentd_server.api.standard_services import standard_services
from intentd_server.api.status import status_of, trailers
from intentd_server.api.stopping import Stopping, StreamStoppedError
from intentd_server.domain import limits
from intentd_server.domain.errors import InvalidInputError, ServiceError, SetupError

_OPEN_PREFIX = "/grpc.health.v1.Health/"
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Otherwise a second server silently shares the port.
    ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
    # gRPC would do it on the event loop, where 80 kB can stall every call for a fifth of a second.
    ("grpc.per_message_decompression", 0),
    # The SDK pings every 30 s; by default that would earn it too_many_pings.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.keepalive_permit_without_calls", 1),
    # A caller that has vanished must not hold its streams' slots for hours.
    ("grpc.keepalive_time_ms", 60_000),
)


@asynccontextmanager
async def serving_grpc(
    gateway: Gateway, decoder: Decoder, metrics: Metrics, listening: Listening, grace: float
) -> AsyncIterator[str]:
    """Serve until the block ends, then let running calls finish. Yields the address."""
    stopping, intake = Stopping(), Intake()
    handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {}
    for name, method in gateway.methods.items():
        parts = gateway, decoder, method, metrics.of[name]
        if method.streams:
            handlers[name] = grpc.stream_stream_rpc_method_handler(
                partial(_stream, *parts, stopping)
            )
        else:
            # The same on the wire, but we then read the request, and gRPC does not hold its bytes.
            handlers[name] = grpc.stream_unary_rpc_method_handler(partial(_unary, *parts, intake))
    server = grpc.aio.server(
        handlers=[
            grpc.method_handlers_generic_handler(SERVICE.full_name, handlers),
            *standard_services(SERVICE.full_name, decoder, stopping),
        ],
        interceptors=[_RequireKey(gateway.keyring, metrics)],
        options=_OPTIONS,
    )
    port = _bind(server, listening)
    await server.start()
    try:
        yield listening.address(port)
    finally:
        stopping.begin()
        await server.stop(grace)


def _bind(server: grpc.aio.Server, listening: Listening) -> int:
    address, tls = listening.address(listening.port), listening.tls
    try:
        if tls is None:
            return server.add_insecure_port(address)
        authority = tls.client_ca.read_bytes() if tls.client_ca else None
        pair = tls.key.read_bytes(), tls.certificate.read_bytes()
        credentials = grpc.ssl_server_credentials([pair], authority, authority is not None)
        return server.add_secure_port(address, credentials)
    except RuntimeError as error:
        raise SetupError(
            f"Cannot listen on {address}. If another program has the port, choose one with --port."
        ) from error


class _RequireKey(grpc.aio.ServerInterceptor):
    """Refuses every call but health checks, before its request is read, unless it has a key."""

    def __init__(self, keyring: Keyring, metrics: Metrics) -> None:
        self._keyring = keyring
        self._metrics = metrics

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        path = handler_call_details.method
        if self._keyring.required and not path.startswith(_OPEN_PREFIX):
            try:
                await self._keyring.authenticate(
                    _authorization(handler_call_details.invocation_metadata)
                )
            except ServiceError as error:
                if counts := self._metrics.of.get(path.rpartition("/")[2]):
                    counts.end(counts.begin(), status_of(error)[0])
                return grpc.stream_stream_rpc_method_handler(partial(_refuse, error))
        return await continuation(handler_call_details)


async def _refuse(error: Exception, _requests: object, context: Context) -> None:
    await context.abort(*status_of(error), tuple(trailers(error).items()))


def _authorization(metadata: Any) -> str:
    return _headers(metadata).get("authorization", "")


def _headers(metadata: Any) -> dict[str, str]:
    return dict(reversed(metadata or ()))  # Of a repeated one, the first counts.


async def _unary(
    gateway: Gateway,
    decoder: Decoder,
    method: Method,
    counts: MethodMetrics,
    intake: Intake,
    _incoming: AsyncIterator[bytes],
    context: Context,
) -> bytes:
    header = _headers(context.invocation_metadata()).get
    authorization = header("authorization", "")
    async with _reported(counts, context), intake.call(gateway.keyring.identify(authorization)):
        if not (read := await decoder.from_grpc(method.request_type, context)):
            raise InvalidInputError("The call ended without a request.")
        request, size = read
        await decoder.make_room_for_files(request, size)
        response = await gateway.call(
            method, request, size, authorization, header("traceparent", "")
        )
        return response.SerializeToString()
    return b""  # With an error's status, gRPC sends no message.


async def _stream(
    gateway: Gateway,
    decoder: Decoder,
    method: Method,
    counts: MethodMetrics,
    stopping: Stopping,
    _incoming: AsyncIterator[bytes],
    context: Context,
) -> None:
    async def receive() -> Message | None:
        if not (read := await decoder.from_grpc(method.request_type, context)):
            return None
        counts.received.inc()
        return read[0]

    async def send(response: Message) -> None:
        data = response.SerializeToString()
        try:
            await context.write(data)
        except Exception:  # The caller has gone. gRPC does not export this error's class.
            raise asyncio.CancelledError from None
        counts.sent.inc()

    async with _reported(counts, context):
        header = _headers(context.invocation_metadata()).get
        until_stopped = stopping.while_busy(receive)
        await gateway.stream(
            method, until_stopped, header("authorization", ""), send, header("traceparent", "")
        )


@asynccontextmanager
async def _reported(counts: MethodMetrics, context: Context) -> AsyncIterator[None]:
    """Count the call, and give its caller the status of any error."""
    began, code = counts.begin(), grpc.StatusCode.CANCELLED
    try:
        yield
        code = grpc.StatusCode.OK
    except StreamStoppedError:
        context.set_code(code := grpc.StatusCode.UNAVAILABLE)
        context.set_details("The server is stopping. Send what is unanswered on a new stream.")
    except Exception as error:
        code, text = status_of(error)
        context.set_code(code)
        context.set_details(text)
        context.set_trailing_metadata(tuple(trailers(error).items()))
    finally:
        counts.end(began, code)
