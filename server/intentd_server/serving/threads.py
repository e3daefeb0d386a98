"""The kinds of blocking work. Code says which kind it has, and `app.py` gives each its threads."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple, Protocol, TypeVar

from intentd_server.lane import Lane

R = TypeVar("R")


class Detach(Protocol):
    def __call__(self, job: Coroutine[Any, Any, R]) -> asyncio.Task[R]: ...


class Threads(NamedTuple):
    read: Lane
    write: Lane
    encode: Lane
    compute: Callable[[int], Lane]
    """For work that passes over this many examples a few times, and so takes seconds at most."""
    fit: Callable[[int], Lane]
    """For a full fit of this many examples, or other work that can take minutes."""
    detach: Detach
