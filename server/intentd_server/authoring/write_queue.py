"""Writes take turns, start again if another replica was first, and are applied once."""

import asyncio
import hashlib
import json
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from intentd_server.domain import limits
from intentd_server.domain.errors import (
    NotFoundError,
    OverloadedError,
    RevisionConflictError,
    SupersededError,
)
from intentd_server.domain.key import OPERATOR, Key
from intentd_server.store.bot_store import BotStore
from intentd_server.store.receipts import Receipt
from intentd_server.threads import Threads

R = TypeVar("R")

MOST_WAITING = 1_000
# Each may hold a bot's examples and vectors. Those that wait for their bot hold only a request.
_AT_ONCE_PER_TENANT = 64
_RETRY_SECONDS = 0.05


@dataclass(frozen=True)
class Target:
    """What every write names, and who asks for it."""

    bot_id: str
    expected_revision: int | None = None
    request_id: str = ""
    author: Key = OPERATOR
    note: str = ""

    def check(self) -> None:
        limits.check_bot_id(self.bot_id)
        if self.request_id:
            limits.check_text(self.request_id, limits.REQUEST_ID_CHARACTERS, "request_id")
        if self.note:
            limits.check_text(self.note, limits.NOTE_CHARACTERS, "note")

    def receipt(self, request: object) -> Receipt:
        """`request` is JSON that tells this write from others with the same request id."""
        if not self.request_id:
            return Receipt()
        # Sorted, since a protobuf map has no order.
        text = json.dumps(request, sort_keys=True, ensure_ascii=False, default=vars)
        return Receipt(self.request_id, hashlib.sha256(text.encode()).hexdigest())


class WriteQueue:
    def __init__(self, store: BotStore, threads: Threads) -> None:
        self._store = store
        self._threads = threads
        self._waiting = Counter[str]()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._shares: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def run(
        self,
        name: str,
        target: Target,
        receipt: Receipt,
        attempt: Callable[[], Awaitable[R]],
        recalled: Callable[[Mapping[str, Any]], R],
    ) -> R:
        """Run `attempt` alone among the writes to `name`, unless the store has its result."""
        target.check()
        if self._waiting[name] >= MOST_WAITING:
            raise OverloadedError(f"Too many writes are waiting for {name!r}.", 1.0)
        lock = self._locks.setdefault(name, asyncio.Lock())
        share = self._shares.setdefault(
            target.author.tenant, asyncio.Semaphore(_AT_ONCE_PER_TENANT)
        )
        self._waiting[name] += 1
        try:
            async with lock, share:
                while (result := await self._earlier(target, receipt)) is None:
                    try:
                        return await attempt()
                    except SupersededError:
                        await asyncio.sleep(random.uniform(0, _RETRY_SECONDS))
                    except (RevisionConflictError, NotFoundError):
                        # The obstacle may be this very write, as another replica has applied it.
                        if await self._earlier(target, receipt) is None:
                            raise
                return recalled(result)
        finally:
            self._waiting[name] -= 1
            if not self._waiting[name]:
                del self._waiting[name]

    async def _earlier(self, target: Target, receipt: Receipt) -> dict[str, Any] | None:
        if not receipt.request_id:
            return None
        return await self._threads.read.run(self._store.earlier_result, target.bot_id, receipt)


async def uninterrupted(job: Coroutine[Any, Any, R]) -> R:
    """A caller that hangs up between the commit and the swap must not leave the old model on."""
    task = asyncio.create_task(job)
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])
