"""The one table from errors to status codes."""

import json
import logging
import math

import grpc

from intentd_server.domain import errors

logger = logging.getLogger(__name__)

_CODES: dict[type[Exception], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.RevisionConflictError: grpc.StatusCode.ABORTED,
    errors.WouldDeleteError: grpc.StatusCode.ABORTED,
    errors.UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
    errors.PermissionDeniedError: grpc.StatusCode.PERMISSION_DENIED,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.SetupError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.StoreError: grpc.StatusCode.UNAVAILABLE,
}
# Details travel percent-encoded in a header, and past 8 KiB the caller may get
# RESOURCE_EXHAUSTED instead. A byte can grow to three.
_MAX_DETAIL_BYTES = 2_000
# In JSON a character can grow to twelve, so the limit is on what it takes there.
_MAX_FIELD_BYTES = 600


def status_of(error: Exception) -> tuple[grpc.StatusCode, str]:
    """Give the code and the text for the caller. A bug's own text goes only to the log."""
    if code := _CODES.get(type(error)):
        return code, str(error).encode()[:_MAX_DETAIL_BYTES].decode(errors="ignore")
    logger.error("A call failed unexpectedly", exc_info=error)
    return grpc.StatusCode.INTERNAL, "The server failed unexpectedly; its log has the cause."


def retry_after(error: Exception) -> float | None:
    return error.retry_after if isinstance(error, errors.OverloadedError) else None


def reason(error: Exception) -> str:
    """For programs, where a code has several causes. Proxies and gRPC send UNAVAILABLE too."""
    return error.kind if isinstance(error, errors.ServiceError) else ""


def fields(error: Exception) -> dict[str, str]:
    given = error.fields if isinstance(error, errors.ServiceError) else {}
    return {name: _cut(value) for name, value in given.items()}


def _cut(text: str) -> str:
    text = text[:_MAX_FIELD_BYTES]
    while len(json.dumps(text)) > _MAX_FIELD_BYTES:
        text = text[:-10]
    return text


def trailers(error: Exception) -> dict[str, str]:
    """What goes with the status: gRPC's trailers, and HTTP's headers."""
    found = {}
    if (seconds := retry_after(error)) is not None:
        found["grpc-retry-pushback-ms"] = str(math.ceil(1000 * seconds))
    if why := reason(error):
        found["intentd-reason"] = why
    if facts := fields(error):
        found["intentd-fields"] = json.dumps(facts)
    return found
