"""The SDK's errors, and the status codes that they stand for."""

import json
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import grpc


class IntentdError(Exception):
    """Base of every error. Batches and streams give one as a value for a bad message."""

    code = grpc.StatusCode.UNKNOWN
    reason = ""
    """For programs: "no_such_bot", or "store_failed" if the server is up and its store not."""
    fields: Mapping[str, str] = MappingProxyType({})
    """The facts in the message, by name."""
    id = ""
    """In a batch or stream, the id of the message that failed."""
    bot = ""
    """In a batch or stream, the bot of the message that failed."""


class InvalidArgumentError(IntentdError):
    """The request is wrong or over a limit. Nothing was changed."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(IntentdError):
    """The bot, intent or example does not exist."""


class ConflictError(IntentdError):
    """The bot is not at `expected_revision`, or the write would delete examples unasked."""


class AuthenticationError(IntentdError):
    """The API key is missing, wrong or revoked."""


class PermissionDeniedError(IntentdError):
    """The key's role or bots do not cover the call."""


class ResourceExhaustedError(IntentdError):
    """The server is overloaded, the key is over a limit, or the request is too large."""

    retry_after: float | None = None
    """Seconds to wait; None if waiting will not help."""


class UnavailableError(IntentdError):
    """The server or its store cannot be reached, also after retries."""


class DeadlineExceededError(IntentdError):
    """No answer came in time. A write may still be applied."""


class TrainingError(IntentdError):
    """A capsule bot's training failed. The bot still answers, with `adaptive`."""


class ServerError(IntentdError):
    """The server is misconfigured or has failed. Its operator has to act."""


_CLASSES: dict[grpc.StatusCode, type[IntentdError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.ABORTED: ConflictError,
    grpc.StatusCode.UNAUTHENTICATED: AuthenticationError,
    grpc.StatusCode.PERMISSION_DENIED: PermissionDeniedError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: ResourceExhaustedError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
}
# A proxy whose server dies in the middle of a call resets the stream, and gRPC reports that so.
_BROKEN_OFF = grpc.StatusCode.INTERNAL, grpc.StatusCode.CANCELLED, grpc.StatusCode.UNKNOWN
# The last words replace the real status when grpc.aio writes to a stream that has just ended.
_LOST = re.compile(
    "RST_STREAM|Stream removed|^CANCELLED$|Cancelling all calls|^Internal error from Core$"
)
_REMEDIES = {
    grpc.StatusCode.UNAVAILABLE: "The server at {address} is unavailable. Check that `intentd "
    "serve` runs there, and that both sides agree on TLS. ({details})",
    grpc.StatusCode.DEADLINE_EXCEEDED: "The server at {address} did not answer in time. Raise "
    "timeout=. A write may still be applied.",
}


def from_status(
    code: grpc.StatusCode,
    message: str,
    retry_after: float | None = None,
    reason: str = "",
    fields: Mapping[str, str] | None = None,
) -> IntentdError:
    error = _CLASSES.get(code, ServerError)(message)
    error.code, error.reason, error.fields = code, reason, dict(fields or {})
    if isinstance(error, ResourceExhaustedError):
        error.retry_after = retry_after
    return error


def from_rpc(error: grpc.RpcError, address: str) -> IntentdError:
    code, details = error.code(), error.details() or ""
    if code in _BROKEN_OFF and _LOST.search(details):
        code = grpc.StatusCode.UNAVAILABLE
    if "larger than max" in details:  # gRPC's own words, from before our server sees the call.
        details += ". Send less in one call."
    trailers: Any = error.trailing_metadata() or ()
    waits = (int(value) / 1000 for name, value in trailers if name == "grpc-retry-pushback-ms")
    reason = next((value for name, value in trailers if name == "intentd-reason"), "")
    fields = json.loads(next((own for name, own in trailers if name == "intentd-fields"), "{}"))
    text = details  # With a reason, the server itself is up and has named the cause.
    if not reason:
        text = _REMEDIES.get(code, "{details}").format(address=address, details=details)
    return from_status(code, text, next(waits, None), reason, fields)
