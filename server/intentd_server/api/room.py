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
from resource import RUSAGE_SELF, getpagesize, getrusage
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from intentd_server import heap
from intentd_server.domain import limits
from intentd_server.lane import Lane

T = TypeVar("T")

LARGE_BYTES = 2**24
_PIECE_BYTES = 2**18
_KEPT_SECONDS = 1
_PROMPT_SECONDS = 0.005  # No large request arrives as quickly.


class Room:
    def __init__(self, *lanes: Lane) -> None:
        """`lanes` are those whose jobs touch much memory."""
        self._lanes, self._made = lanes, 0
        self._loop = asyncio.get_running_loop()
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
                self._made += 1
                self._expiry = self._loop.call_later(_KEPT_SECONDS, self._give_back)

    @types.coroutine
    def read(self, reading: Awaitable[T]) -> Generator[Any, None, T]:
        """Await one of gRPC's reads, which copies its message twice in its last step.

        gRPC does not tell a message's size before that, so we go by the memory that was touched
        meanwhile. That would mislead over a stream's long waits, and beside other work that touches
        much. There we make no room, since a small call must not wait for it.
        """
        steps, began, before = reading.__await__(), time.monotonic(), _touched()
        finished = self._finished()
        try:
            while True:
                future = next(steps)
                with suppress(Exception):  # The next step gets it from the future, and handles it.
                    yield future
                if time.monotonic() - began < _PROMPT_SECONDS or not self._alone_since(finished):
                    continue
                if (grown := _touched() - before) > LARGE_BYTES:
                    size = min(grown + LARGE_BYTES // 2, limits.REQUEST_BYTES)
                    yield from self.make(2 * size).__await__()
        except StopIteration as done:
            message: T = done.value
            return message
        finally:
            steps.close()

    def _finished(self) -> int:
        return self._made + sum(lane.finished for lane in self._lanes)

    def _alone_since(self, finished: int) -> bool:
        busy = self._turns.locked() or any(lane.jobs for lane in self._lanes)
        return not busy and finished == self._finished()

    def _give_back(self) -> None:
        heap.as_usual()
        self._loop.run_in_executor(None, heap.trim)


def _touch(pieces: list[NDArray[np.uint8]]) -> None:
    for piece in pieces:
        piece.fill(0)


def _touched() -> int:
    return getrusage(RUSAGE_SELF).ru_minflt * getpagesize()
