"""Memory that is made ready for a large request, so that copying it does not stall other calls.

gRPC and protobuf copy a request whole, and no other call moves meanwhile. The copy itself is quick.
The first touch of each page of its target takes from 3 to over 20 times as long, and that can be
done beforehand on another thread. This relies on glibc's malloc, so it is only done on Linux.
"""

import asyncio
import ctypes
import os
import sys
import time
import types
from collections.abc import Awaitable, Generator
from functools import cache
from mmap import PAGESIZE
from typing import Any, TypeVar

import numpy as np

from intentd_server import heap
from intentd_server.domain import limits

T = TypeVar("T")

LARGE_BYTES = 2**23
_KEPT_SECONDS = 1
_PROMPT_SECONDS = 0.004  # No large request arrives as quickly.

_ON_LINUX = sys.platform == "linux"
_pread = ctypes.PyDLL(None).pread
_pread.argtypes = ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_long


class Room:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._turns = asyncio.Lock()
        self._free = 0
        self._line = ctypes.create_string_buffer(128)
        self._expiry: asyncio.TimerHandle | None = None

    async def make(self, size: int) -> None:
        """For the event loop's own copies. Make them at once, and then call `taken`."""
        async with self._turns:
            if not _ON_LINUX or size <= self._free:
                return
            if self._expiry:
                self._expiry.cancel()
            try:
                await asyncio.to_thread(heap.trim)
                with heap.reusable():  # The next allocation of its size gets the same place.
                    block = [np.empty(size, np.uint8)]
                await asyncio.to_thread(lambda: block[0].fill(0))
                block.clear()  # Here and now, whenever the thread lets go of its function.
                self._free = size
            finally:
                self._expiry = self._loop.call_later(_KEPT_SECONDS, self._give_back)

    def taken(self) -> None:
        self._free = 0

    @types.coroutine
    def read(self, reading: Awaitable[T]) -> Generator[Any, None, T]:
        """Await one of gRPC's reads, which copies its message twice in its last step.

        gRPC does not tell a message's size before that, so we go by how far our memory has grown.
        That would mislead over a stream's long waits.
        """
        steps, began, before = reading.__await__(), time.monotonic(), self._resident()
        try:
            while True:
                yield next(steps)
                if time.monotonic() - began < _PROMPT_SECONDS:
                    continue
                if (grown := self._resident() - before) > LARGE_BYTES:
                    size = min(grown + LARGE_BYTES, limits.REQUEST_BYTES)
                    yield from self.make(2 * size).__await__()
        except StopIteration as done:
            message: T = done.value
            if isinstance(message, bytes) and len(message) > LARGE_BYTES:
                self.taken()
            return message
        finally:
            steps.close()

    def _resident(self) -> int:
        """Every call asks, so this keeps the interpreter's lock, which is slow to get back."""
        if not _ON_LINUX:
            return 0
        _pread(_statm(), self._line, len(self._line), 0)
        return int(self._line.raw.split()[1]) * PAGESIZE

    def _give_back(self) -> None:
        self._free = 0
        heap.as_usual()
        self._loop.run_in_executor(None, heap.trim)


@cache
def _statm() -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)
