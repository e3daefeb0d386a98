"""What each RPC asks of its caller's key."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from intentd_server.domain.errors import PermissionDeniedError, quoted
from intentd_server.domain.key import Key
from intentd_server.domain.reference import bot_id_of

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# A stream's two ends. `Receive` gives None after the last message. It is no generator, since one
# would keep its last message, of any size, for as long as the stream is idle.
Receive = Callable[[], Awaitable[T | None]]
Send = Callable[[T], Awaitable[None]]


class Rule(NamedTuple):
    role: str
    heavy: bool
    """Whether it can take long or hold much memory."""
    writes: bool
    """Whether it waits for its bot's other writes, and holds only its request meanwhile."""


def rpc(role: str, *, heavy: bool = False, writes: bool = False) -> Callable[[F], F]:
    """Mark a method as the RPC of its name. The server does not start while one has no mark."""

    def mark(handler: F) -> F:
        vars(handler)["rule"] = Rule(role, heavy or writes, writes)
        return handler

    return mark


def require_role(key: Key, role: str, what: str) -> None:
    if not key.may(role):
        raise PermissionDeniedError(
            f"{what} needs a key with the role {role}; yours has {key.role}.",
            "needs_role",
            role=role,
        )


def require_bot(key: Key, bot_id: str) -> None:
    """Decided from the id alone, so the answer cannot show whether the bot exists."""
    if not key.covers(bot_id_of(bot_id)):
        own = quoted(" ".join(key.bots), 200)
        message = f"bot_id: your key is for {own}, not for {quoted(bot_id)}."
        raise PermissionDeniedError(message, "not_your_bot", bot=bot_id)
