"""The SDK's errors, and the status codes that they stand for."""

import grpc


class IntentdError(Exception):
    """Base of every error. Batches and streams give one as a value for a bad message."""

    code = grpc.StatusCode.UNKNOWN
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
    """The API key is missing or wrong."""


class ResourceExhaustedError(IntentdError):
    """The request is larger than the server accepts."""


class UnavailableError(IntentdError):
    """The server or its store cannot be reached, also after retries."""


class DeadlineExceededError(IntentdError):
    """No answer came in time. A write may still be applied."""


class ServerError(IntentdError):
    """The server is misconfigured or has failed. Its operator has to act."""


_CLASSES: dict[grpc.StatusCode, type[IntentdError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.ABORTED: ConflictError,
    grpc.StatusCode.UNAUTHENTICATED: AuthenticationError,
    grpc.StatusCode.PERMISSION_DENIED: AuthenticationError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: ResourceExhaustedError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
}
_REMEDIES = {
    grpc.StatusCode.UNAVAILABLE: "The server at {address} is unavailable. Check that `intentd "
    "serve` runs there, and that both sides agree on TLS. ({details})",
    grpc.StatusCode.DEADLINE_EXCEEDED: "The server at {address} did not answer in time. Raise "
    "timeout=. A write may still be applied.",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "{details}. Send less in one call.",
}


def from_status(code: grpc.StatusCode, message: str) -> IntentdError:
    error = _CLASSES.get(code, ServerError)(message)
    error.code = code
    return error


def from_rpc(error: grpc.RpcError, address: str) -> IntentdError:
    template = _REMEDIES.get(error.code(), "{details}")
    return from_status(error.code(), template.format(address=address, details=error.details()))
