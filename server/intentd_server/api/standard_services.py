"""gRPC's health checks and reflection.

Their requests go through our decoder, or a huge one would stall every call. Their streams end when
the server stops: tools such as grpcurl keep one open for as long as they run.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from intentd_server.api.decoding import Context, Decoder
from intentd_server.api.rules import Receive
from intentd_server.api.status import status_of
from intentd_server.api.stopping import Stopping, StreamStoppedError
from intentd_server.domain.errors import ServiceError

_REQUEST_BYTES = 2**14  # They hold one name.


def standard_services(
    service: str, decoder: Decoder, stopping: Stopping
) -> list[grpc.GenericRpcHandler]:
    names = service, health.SERVICE_NAME, reflection.SERVICE_NAME
    reflector = reflection.aio.ReflectionServicer(names)

    def state(request: HealthCheckRequest) -> HealthCheckResponse:
        if request.service not in ("", service):
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="NOT_SERVING" if stopping.begun.is_set() else "SERVING")

    async def check(receive: Receive[HealthCheckRequest], context: Context) -> None:
        if (request := await receive()) is not None:
            if (answer := state(request)).status == HealthCheckResponse.SERVICE_UNKNOWN:
                await context.abort(grpc.StatusCode.NOT_FOUND)
            await context.write(answer)

    async def watch(receive: Receive[HealthCheckRequest], context: Context) -> None:
        if (request := await receive()) is not None:
            await context.write(first := state(request))
            await stopping.begun.wait()
            if state(request) != first:
                await context.write(state(request))

    async def reflect(receive: Receive[ServerReflectionRequest], context: Context) -> None:
        async def requests() -> AsyncIterator[ServerReflectionRequest]:
            until_stopped = stopping.while_busy(receive)
            while (request := await until_stopped()) is not None:
                yield request

        with suppress(StreamStoppedError):
            async for response in reflector.ServerReflectionInfo(requests(), context):
                await context.write(response)

    def handler(
        serve: Callable[[Receive[Any], Context], Awaitable[None]], kind: type[Message]
    ) -> "grpc.RpcMethodHandler[bytes, Message]":
        async def receive(context: Context) -> Message | None:
            read = await decoder.from_grpc(kind, context, _REQUEST_BYTES)
            return read[0] if read else None

        async def call(_incoming: object, context: Context) -> None:
            try:
                await serve(partial(receive, context), context)
            except ServiceError as error:
                await context.abort(*status_of(error))

        # On the wire, a unary call is a stream of one.
        return grpc.stream_stream_rpc_method_handler(call, None, _serialized)

    checks = {"Check": check, "Watch": watch}
    return [
        grpc.method_handlers_generic_handler(
            health.SERVICE_NAME,
            {name: handler(serve, HealthCheckRequest) for name, serve in checks.items()},
        ),
        grpc.method_handlers_generic_handler(
            reflection.SERVICE_NAME,
            {"ServerReflectionInfo": handler(reflect, ServerReflectionRequest)},
        ),
    ]


def _serialized(response: Message) -> bytes:
    return response.SerializeToString()
