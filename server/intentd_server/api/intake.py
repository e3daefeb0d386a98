"""Taking in one tenant's burst of calls quickly, since another tenant's call may be behind it.

gRPC hands us calls in their order of arrival, and three times as fast if we do nothing with them.
So a burst waits unread while it pours in, and is then let in at a pace that leaves room for others.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from intentd_server.domain.key import Key

# A burst is so many more calls begun than ended, with no pause of a whole look.
BURST_CALLS = 8
# It is still pouring in while each look finds as many new calls again.
_LOOK_SECONDS, _MOST_LOOKS = 0.01, 10
_LET_IN, _LET_IN_SECONDS = 2, 0.001
# A tenant that has had the server to itself for this long is never held.
_SHARED_FOR_SECONDS = 2.0


@dataclass(eq=False)
class _Door:
    excess: int = 0
    last_at: float = 0
    closed: bool = False
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)


class Intake:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._doors = defaultdict[frozenset[str], _Door](_Door)
        self._last: _Door | None = None
        self._shared_until = 0.0

    @asynccontextmanager
    async def call(self, key: Key) -> AsyncIterator[None]:
        door, now = self._doors[key.tenant], self._loop.time()
        if self._last not in (None, door):
            self._shared_until = now + _SHARED_FOR_SECONDS
        door.excess = 1 + door.excess * (now - door.last_at < _LOOK_SECONDS)
        door.last_at, self._last = now, door
        # The operator's bots take turns with each other, and an unread call's bot is unknown.
        burst = door.excess > BURST_CALLS and now < self._shared_until and not key.is_operators
        if burst and not door.waiting:
            door.closed = True
            self._loop.call_later(_LOOK_SECONDS, self._look, door, 0, _MOST_LOOKS)
        if door.closed:
            door.waiting.append(turn := self._loop.create_future())
            await turn
        try:
            yield
        finally:
            door.excess = max(0, door.excess - 1)

    def _look(self, door: _Door, before: int, looks: int) -> None:
        if looks > 1 and len(door.waiting) - before >= BURST_CALLS:
            self._loop.call_later(_LOOK_SECONDS, self._look, door, len(door.waiting), looks - 1)
        else:  # Later calls go straight in, or a lasting flood would pile up here.
            door.closed, door.excess = False, 0
            self._let_in(door)

    def _let_in(self, door: _Door) -> None:
        for _ in range(min(_LET_IN, len(door.waiting))):
            if not (turn := door.waiting.popleft()).cancelled():
                turn.set_result(None)
        if door.waiting:
            self._loop.call_later(_LET_IN_SECONDS, self._let_in, door)
