"""How much a key and its tenant may ask: per second, and at once."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from intentd_server.domain.errors import OverloadedError
from intentd_server.domain.key import OPERATOR, Key


class Rates:
    """A token bucket per key, which holds one second's worth. A key spends its makers' too."""

    def __init__(self, default: float | None) -> None:
        self._default = default
        self._buckets: dict[str, tuple[float, float]] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def limits(self, key: Key) -> dict[str, float]:
        """The rates that bind a key, by the id of the key that has each."""
        return {
            one.id: rate
            for one in (key, *key.makers)
            if (rate := one.rate_limit or (None if one.made_by else self._default))
        }

    def spend(self, key: Key, *, leave: float = 0) -> None:
        """`leave` is the share of each bucket that is not for this caller."""
        now, left = time.monotonic(), {}
        for key_id, rate in self.limits(key).items():
            full = max(rate, 1)
            tokens, then = self._buckets.get(key_id, (full, now))
            tokens = min(full, tokens + rate * (now - then))
            if (lacking := max(1, leave * full) - tokens) > 0:
                who = "This key" if key_id == key.id else "This key's tenant"
                raise OverloadedError(f"{who} is over its {rate:g} a second.", lacking / rate)
            left[key_id] = tokens - 1, now
        self._buckets.update(left)

    async def wait_to_spend(self, key: Key) -> None:
        """For a stream, which is slowed and not refused. It leaves room for single calls."""
        if not self.limits(key):
            return
        # In turns, so that no stream starves, and a token does not wake them all.
        async with self._turns.setdefault(key.id, asyncio.Lock()):
            while True:
                try:
                    self.spend(key, leave=0.5)
                    return
                except OverloadedError as error:
                    await asyncio.sleep(error.retry_after or 0)

    def charge(self, key: Key, cost: int) -> None:
        """Overdraw the buckets if need be, or a batch that is larger than one could never pass."""
        for key_id in self.limits(key):
            if bucket := self._buckets.get(key_id):
                self._buckets[key_id] = bucket[0] - cost, bucket[1]


class Slots:
    """A bound on one kind of work under way. A tenant may have half, so others find room."""

    def __init__(self, total: int, kind: str, retry_after: float) -> None:
        self._total = total
        self._kind = kind
        self._retry_after = retry_after
        self._by_tenant: Counter[frozenset[str]] = Counter()
        self.taken = 0

    @contextmanager
    def held(self, key: Key, weight: int = 1) -> Iterator[None]:
        own = self._by_tenant[key.tenant]
        if self.taken >= self._total or (key is not OPERATOR and 2 * own >= self._total):
            raise OverloadedError(f"Too many {self._kind} are under way.", self._retry_after)
        self._by_tenant[key.tenant] += weight
        self.taken += weight
        try:
            yield
        finally:
            self._by_tenant[key.tenant] -= weight
            self.taken -= weight
