"""Ending streams when the server stops.

gRPC refuses new calls from then on, but waits for the open ones. A stream that is merely open would
keep the server down for the whole grace period, which outlasts the SDKs' retries.
"""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from typing import TypeVar

T = TypeVar("T")

# How long a stream may keep a stopping server waiting for its messages. In all, not for each: a
# steady trickle would never end.
_PATIENCE_SECONDS = 0.25


class StreamStoppedError(Exception):
    """The server is stopping, and the stream has no message waiting."""


class Stopping:
    def __init__(self) -> None:
        self.begun = asyncio.Event()
        self._reads: set[asyncio.Timeout] = set()
        self._now = asyncio.get_running_loop().time
        self._since = float("inf")

    def begin(self) -> None:
        self.begun.set()
        self._since = self._now()
        for read in self._reads:
            read.reschedule(self._since + _PATIENCE_SECONDS)

    async def while_busy(self, incoming: AsyncIterable[T]) -> AsyncIterator[T]:
        """Give a stream's messages, or raise `StreamStoppedError`."""
        messages, patience = aiter(incoming), _PATIENCE_SECONDS
        while True:
            asked = self._now()
            try:
                async with asyncio.timeout(patience if self.begun.is_set() else None) as read:
                    self._reads.add(read)
                    message = await anext(messages)
            except StopAsyncIteration:
                return
            except TimeoutError:
                raise StreamStoppedError from None
            finally:
                self._reads.discard(read)
            patience -= max(0, self._now() - max(asked, self._since))
            yield message
