"""Memory that is made ready for a large request, so that copying it does not stall other calls.

gRPC and protobuf copy a request whole, and no other call moves meanwhile. The copy itself is quick.
The first touch of each page of its target takes from 3 to over 20 times as long, and that can be
done beforehand on another thread.
"""

import asyncio
import time
import types
from collections.abc import Awaitable, Generator
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from intentd_server import heap
from intentd_server.api.connections import Connections
from intentd_server.domain import limits

T = TypeVar("T")

LARGE_BYTES = 2**24
_EARLY_BYTES = 2**23  # What flow control lets in before a read begins.
_PIECE_BYTES = 2**18
_KEPT_SECONDS = 1
_PROMPT_SECONDS = 0.005  # No large request arrives as quickly.


class Room:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._connections = Connections()
        self._turns = asyncio.Lock()
        self._expiry: asyncio.TimerHandle | None = None

    async def make(self, size: int, *, in_one_piece: bool = True) -> None:
        """For a copy that the event loop makes at once."""
        piece = size if in_one_piece else _PIECE_BYTES
        async with self._turns:
            if self._expiry:
                self._expiry.cancel()
            try:
                await asyncio.to_thread(heap.trim)
                with heap.reusable():  # The next allocations of this size get the same places.
                    pieces = [np.empty(piece, np.uint8) for _ in range(0, size, piece)]
                await asyncio.to_thread(_touch, pieces)
                pieces.clear()  # Here and now, whenever the thread lets go of its arguments.
            finally:
                self._expiry = self._loop.call_later(_KEPT_SECONDS, self._give_back)

    @types.coroutine
    def read(self, reading: Awaitable[T], peer: str) -> Generator[Any, None, T]:
        """Await one of gRPC's reads, which copies its message twice in its last step.

        gRPC does not tell a message's size before that, so we go by what its connection received
        meanwhile. So a small call waits for room only beside a large one on the same connection.
        """
        connection = self._connections.of(peer)
        steps, began, before = reading.__await__(), time.monotonic(), connection.unread()
        try:
            while True:
                future = next(steps)
                with suppress(Exception):  # The next step gets it from the future, and handles it.
                    yield future
                if time.monotonic() - began < _PROMPT_SECONDS:
                    continue
                connection = self._connections.of(peer)  # A new one may be found only now.
                if (arrived := connection.unread() - before) > LARGE_BYTES:
                    size = min(arrived + _EARLY_BYTES, limits.REQUEST_BYTES)
                    yield from self.make(2 * size).__await__()
        except StopIteration as done:
            message: T = done.value
            connection.delivered += len(message) if isinstance(message, bytes) else 0
            return message
        finally:
            steps.close()

    def _give_back(self) -> None:
        heap.as_usual()
        self._loop.run_in_executor(None, heap.trim)


def _touch(pieces: list[NDArray[np.uint8]]) -> None:
    for piece in pieces:
        piece.fill(0)
