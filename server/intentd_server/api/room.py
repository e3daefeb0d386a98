"""Memory that is made ready for a large request, so that copying it does not stall other calls.

gRPC and protobuf copy a request whole, and no other call moves meanwhile. The copy itself is quick.
The first touch of each page of its target takes from 3 to over 20 times as long, and that can be
done beforehand on another thread.
"""

import asyncio
import time
import types
from collections.abc import Awaitable, Generator
from resource import RUSAGE_SELF, getpagesize, getrusage
from typing import Any, TypeVar

import numpy as np

from intentd_server import heap
from intentd_server.domain import limits

T = TypeVar("T")

LARGE_BYTES = 2**24
_KEPT_SECONDS = 1
_PROMPT_SECONDS = 0.005  # No large request arrives as quickly.


class Room:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._turns = asyncio.Lock()
        self._expiry: asyncio.TimerHandle | None = None

    async def make(self, size: int) -> None:
        """For a copy that the event loop makes at once."""
        async with self._turns:
            if self._expiry:
                self._expiry.cancel()
            try:
                await asyncio.to_thread(heap.trim)
                with heap.reusable():  # The next allocation of its size gets the same place.
                    block = [np.empty(size, np.uint8)]
                await asyncio.to_thread(lambda: block[0].fill(0))
                block.clear()  # Here and now, whenever the thread lets go of its function.
            finally:
                self._expiry = self._loop.call_later(_KEPT_SECONDS, self._give_back)

    @types.coroutine
    def read(self, reading: Awaitable[T]) -> Generator[Any, None, T]:
        """Await one of gRPC's reads, which copies its message twice in its last step.

        gRPC does not tell a message's size before that, so we go by the memory that was touched
        meanwhile. That would mislead over a stream's long waits.
        """
        steps, began, before = reading.__await__(), time.monotonic(), _touched()
        try:
            while True:
                yield next(steps)
                is_slow = time.monotonic() - began > _PROMPT_SECONDS
                if is_slow and (grown := _touched() - before) > LARGE_BYTES:
                    size = min(grown + LARGE_BYTES // 2, limits.REQUEST_BYTES)
                    yield from self.make(2 * size).__await__()
        except StopIteration as done:
            message: T = done.value
            return message
        finally:
            steps.close()

    def _give_back(self) -> None:
        heap.as_usual()
        self._loop.run_in_executor(None, heap.trim)


def _touched() -> int:
    return getrusage(RUSAGE_SELF).ru_minflt * getpagesize()
