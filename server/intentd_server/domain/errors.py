"""Faults that a caller or an operator can mend. Each message says what to change."""


class ServiceError(Exception):
    """Base of the errors whose text is safe to show to a caller.

    `kind` and `fields` say the same for a program, or for an interface that words it itself.
    """

    kind = ""

    def __init__(self, message: str = "", kind: str = "", **fields: object) -> None:
        super().__init__(message)
        self.kind = kind or self.kind
        self.fields = {name: str(value) for name, value in fields.items()}


class InvalidInputError(ServiceError):
    """A request, file or option is wrong, whatever the server's state."""


class NotFoundError(ServiceError):
    """The bot or intent does not exist."""


class RevisionConflictError(ServiceError):
    """The bot is not at the revision that the caller expected."""

    kind = "revision_conflict"


class WouldDeleteError(ServiceError):
    """The write would delete examples, and the caller has not asked for that."""

    kind = "would_delete"


class UnauthenticatedError(ServiceError):
    """The API key is missing or wrong."""


class PermissionDeniedError(ServiceError):
    """The API key's role or bots do not cover the call."""


class OverloadedError(ServiceError):
    """A limit on queues, calls, bots or a key's rate is reached."""

    def __init__(self, cause: str, retry_after: float | None, kind: str = "") -> None:
        """`retry_after` is in seconds, and None if waiting will not help."""
        when = "" if retry_after is None else f" Retry in {retry_after:.2f} s."
        super().__init__(cause + when, kind)
        self.retry_after = retry_after


class SetupError(ServiceError):
    """The operator has to act: an encoder, store, port or trained file cannot be used."""


class StoreError(ServiceError):
    """The database failed. A write was applied whole or not at all."""

    kind = "store_failed"


class SupersededError(Exception):
    """Another replica wrote to the bot first, so the write has to be worked out again."""


def quoted(text: str, width: int = 60) -> str:
    """Show a user's text in a message, cut short: gRPC refuses long error details."""
    return repr(text if len(text) <= width else text[:width] + "…")
