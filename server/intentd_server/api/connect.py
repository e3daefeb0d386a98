"""The gateway's unary RPCs over HTTP, in the Connect protocol: https://connectrpc.com/docs/protocol."""

import asyncio
import json
import math

import grpc
from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import Message

from intentd_server import limits
from intentd_server.api.gateway import Gateway, Method
from intentd_server.api.metrics import Metrics
from intentd_server.api.status import retry_after, status_of
from intentd_server.bots.workers import Workers
from intentd_server.errors import InvalidInputError, OverloadedError

_JSON, _PROTO = "application/json", "application/proto"
# JSON carries files as base64.
BODY_BYTES = limits.REQUEST_BYTES * 4 // 3
# Above this, JSON is converted off the event loop.
_SMALL_BYTES = 4_096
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


def error_response(code: grpc.StatusCode, text: str, seconds: float | None = None) -> web.Response:
    headers = {}
    if seconds is not None:
        milliseconds = str(math.ceil(1000 * seconds))
        headers = {"Retry-After": str(math.ceil(seconds)), "grpc-retry-pushback-ms": milliseconds}
    body = {"code": code.name.lower(), "message": text}
    return web.json_response(body, status=_HTTP_STATUS[code], headers=headers)


class Connect:
    def __init__(self, gateway: Gateway, metrics: Metrics, workers: Workers) -> None:
        self._gateway = gateway
        self._metrics = metrics
        self._workers = workers

    async def handle(self, request: web.Request) -> web.Response:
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
        counts = self._metrics.of[method.name]
        began, code = counts.begin(), grpc.StatusCode.CANCELLED
        try:
            async with asyncio.timeout(_seconds(request)):
                response = await self._call(method, request)
            code = grpc.StatusCode.OK
            return response
        except TimeoutError:
            code = grpc.StatusCode.DEADLINE_EXCEEDED
            return error_response(code, "Connect-Timeout-Ms ran out. A write may still be applied.")
        except Exception as error:
            code, text = status_of(error)
            return error_response(code, text, retry_after(error))
        finally:
            counts.end(began, code)

    async def _call(self, method: Method, request: web.Request) -> web.Response:
        authorization = request.headers.get("Authorization", "")
        await self._gateway.keyring.authenticate(authorization)  # Before the body is read.
        data = await _body(request)
        if request.content_type == _PROTO:
            answer = await self._gateway.call(method, method.parse(data), len(data), authorization)
            return web.Response(body=answer.SerializeToString(), content_type=_PROTO)
        if len(data) < _SMALL_BYTES:
            asked = _from_json(method, data)
        else:
            asked = await self._workers.quick.run(_from_json, method, data)
        answer = await self._gateway.call(method, asked, len(data), authorization)
        if answer.ByteSize() < _SMALL_BYTES:
            return _json_response(answer)
        return await self._workers.quick.run(_json_response, answer)


async def _body(request: web.Request) -> bytes:
    too_large = OverloadedError(f"The request is over {BODY_BYTES:,} bytes. Send less.", None)
    if (request.content_length or 0) > BODY_BYTES:
        raise too_large
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (web.RequestPayloadError, ConnectionError):
        raise InvalidInputError("The request's body is cut short, or wrongly compressed.") from None


def _seconds(request: web.Request) -> float | None:
    if (given := request.headers.get("Connect-Timeout-Ms")) is None:
        return None
    if not (given.isascii() and given.isdigit() and len(given) <= 10):
        raise InvalidInputError("Connect-Timeout-Ms must be a whole number of up to 10 digits.")
    return int(given) / 1000


def _from_json(method: Method, data: bytes) -> Message:
    try:
        text = data.decode("utf-8-sig")
        # The parser would take an empty array or string for an empty message.
        if not text.lstrip().startswith("{"):
            raise InvalidInputError("The request must be a JSON object; {} is an empty one.")
        return json_format.Parse(text, method.request_type())
    except (json_format.ParseError, UnicodeError) as error:
        raise InvalidInputError(f"The request is not valid: {ascii(str(error))[1:-1]}") from None


def _json_response(answer: Message) -> web.Response:
    # With every field, so that `outOfDomain` reads false where protobuf would leave it out.
    fields = json_format.MessageToDict(answer, always_print_fields_with_no_presence=True)
    return web.Response(body=json.dumps(fields, ensure_ascii=False).encode(), content_type=_JSON)
