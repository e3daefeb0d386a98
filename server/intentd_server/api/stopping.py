"""Ending streams when the server stops.

gRPC refuses new calls from then on, but waits for the open ones. A stream that is merely open would
keep the server down for the whole grace period, which outlasts the SDKs' retries.
"""

import asyncio
from typing import TypeVar

from intentd_server.api.rules import Receive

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

    def while_busy(self, receive: Receive[T]) -> Receive[T]:
        """The same messages, until `StreamStoppedError` is raised."""
        patience = _PATIENCE_SECONDS

        async def impatient() -> T | None:
            nonlocal patience
            asked = self._now()
            try:
                async with asyncio.timeout(patience if self.begun.is_set() else None) as read:
                    self._reads.add(read)
                    return await receive()
            except TimeoutError:
                raise StreamStoppedError from None
            finally:
                self._reads.discard(read)
                patience -= max(0, self._now() - max(asked, self._since))

        return impatient
