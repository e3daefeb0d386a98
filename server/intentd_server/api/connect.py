"""The gateway's unary RPCs over HTTP, in the Connect protocol: https://connectrpc.com/docs/protocol."""

import asyncio
import json
import math
import zlib
from collections.abc import AsyncIterable, Awaitable

import grpc
from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import Message

from intentd_server.api import bodies
from intentd_server.api.decoding import Decoder
from intentd_server.api.gateway import Gateway, Method
from intentd_server.api.metrics import MethodMetrics, Metrics
from intentd_server.api.status import retry_after, status_of, trailers
from intentd_server.domain import limits
from intentd_server.domain.errors import InvalidInputError
from intentd_server.threads import Threads

_JSON, _PROTO = "application/json", "application/proto"
# JSON carries files as base64.
_JSON_BYTES = limits.REQUEST_BYTES * 4 // 3
# Above this, JSON is converted off the event loop.
_SMALL_BYTES = 4_096
_ENCODINGS = "gzip", "deflate", "identity"
_HTTP_STATUS = {
    grpc.StatusCode.INVALID_ARGUMENT: 400,
    grpc.StatusCode.FAILED_PRECONDITION: 400,
    grpc.StatusCode.UNAUTHENTICATED: 401,
    grpc.StatusCode.PERMISSION_DENIED: 403,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.ABORTED: 409,
    grpc.StatusCode.RESOURCE_EXHAUSTED: 429,
    grpc.StatusCode.INTERNAL: 500,
    grpc.StatusCode.UNIMPLEMENTED: 501,
    grpc.StatusCode.UNAVAILABLE: 503,
    grpc.StatusCode.DEADLINE_EXCEEDED: 504,
}


def error_response(
    code: grpc.StatusCode, text: str, error: Exception | None = None
) -> web.Response:
    headers = trailers(error) if error else {}
    if error and (seconds := retry_after(error)) is not None:
        headers["Retry-After"] = str(math.ceil(seconds))
    body = {"code": code.name.lower(), "message": text}
    return web.json_response(body, status=_HTTP_STATUS[code], headers=headers)


async def counted(counts: MethodMetrics, call: Awaitable[web.StreamResponse]) -> web.StreamResponse:
    """Count the call, and give its caller the status of any error."""
    began, code = counts.begin(), grpc.StatusCode.CANCELLED
    try:
        response = await call
        code = grpc.StatusCode.OK
        return response
    except TimeoutError:
        code = grpc.StatusCode.DEADLINE_EXCEEDED
        return error_response(code, "Connect-Timeout-Ms ran out. A write may still be applied.")
    except Exception as error:
        code, text = status_of(error)
        return error_response(code, text, error)
    finally:
        counts.end(began, code)


class Connect:
    def __init__(
        self, gateway: Gateway, decoder: Decoder, metrics: Metrics, threads: Threads
    ) -> None:
        self._decoder = decoder
        self._gateway = gateway
        self._metrics = metrics
        self._threads = threads

    async def handle(self, request: web.Request) -> web.StreamResponse:
        method = self._gateway.methods.get(request.match_info["method"])
        if method is None or method.streams:
            text = "There is no such unary RPC. /openapi.json lists them; streams need gRPC."
            return error_response(grpc.StatusCode.UNIMPLEMENTED, text)
        # A page on another origin can send a form's content types without asking. These it cannot.
        if request.content_type not in (_JSON, _PROTO):
            body = {"code": "invalid_argument", "message": f"Send Content-Type: {_JSON}."}
            return web.json_response(
                body, status=415, headers={"Accept-Post": f"{_JSON}, {_PROTO}"}
            )
        if _encoding(request) not in _ENCODINGS:
            known = ", ".join(_ENCODINGS)
            text = f"This Content-Encoding is not supported. Use one of: {known}."
            response = error_response(grpc.StatusCode.UNIMPLEMENTED, text)
            response.headers["Accept-Encoding"] = known
            return response
        return await counted(self._metrics.of[method.name], self._in_time(method, request))

    async def _in_time(self, method: Method, request: web.Request) -> web.Response:
        async with asyncio.timeout(_seconds(request)):
            return await self._call(method, request)

    async def _call(self, method: Method, request: web.Request) -> web.Response:
        authorization = request.headers.get("Authorization", "")
        key = await self._gateway.keyring.authenticate(authorization)  # Before the body is read.
        most = _JSON_BYTES if request.content_type == _JSON else limits.REQUEST_BYTES
        data = await read_body(request, most)
        size = len(data)
        if request.content_type == _JSON:
            asked = await self._decoder.from_json(method.request_type, data, key)
        else:
            asked = await self._decoder.from_wire(method.request_type, data)
        del data  # The call may take minutes.
        await self._decoder.make_room_for_files(asked, size)
        traceparent = request.headers.get("traceparent", "")
        answer = await self._gateway.call(method, asked, size, authorization, traceparent)
        if request.content_type == _PROTO:
            return web.Response(body=answer.SerializeToString(), content_type=_PROTO)
        if answer.ByteSize() < _SMALL_BYTES:
            return _json_response(answer)
        return await self._threads.quick.run(_json_response, answer)


async def read_body(request: web.Request, most: int) -> bytearray:
    if (request.content_length or 0) > most:
        raise bodies.too_large(most)
    pieces: AsyncIterable[bytes] = request.content.iter_chunked(bodies.PIECE_BYTES)
    if _encoding(request) != "identity":
        pieces = bodies.inflating(pieces)
    try:
        return await bodies.gathered(pieces, most)
    except (web.RequestPayloadError, ConnectionError, zlib.error):
        raise InvalidInputError("The request's body is cut short, or wrongly compressed.") from None


def _encoding(request: web.Request) -> str:
    return request.headers.get("Content-Encoding", "").lower() or "identity"


def _seconds(request: web.Request) -> float | None:
    if (given := request.headers.get("Connect-Timeout-Ms")) is None:
        return None
    if not (given.isascii() and given.isdigit() and len(given) <= 10):
        raise InvalidInputError("Connect-Timeout-Ms must be a whole number of up to 10 digits.")
    return int(given) / 1000


def _json_response(answer: Message) -> web.Response:
    # With every field, so that `outOfDomain` reads false where protobuf would leave it out.
    fields = json_format.MessageToDict(answer, always_print_fields_with_no_presence=True)
    return web.Response(body=json.dumps(fields, ensure_ascii=False).encode(), content_type=_JSON)
