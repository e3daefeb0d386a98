"""How much one key may ask: per second, and at once."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from intentd_server.errors import OverloadedError
from intentd_server.key import OPERATOR, Key


class Rates:
    """A token bucket per key, which holds one second's worth."""

    def __init__(self, default: float | None) -> None:
        self._default = default
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, key: Key) -> None:
        if not (rate := key.rate_limit or self._default):
            return
        now, full = time.monotonic(), max(rate, 1)
        tokens, then = self._buckets.get(key.id, (full, now))
        tokens = min(full, tokens + rate * (now - then))
        if tokens < 1:
            raise OverloadedError(f"This key is over its {rate:g} a second.", (1 - tokens) / rate)
        self._buckets[key.id] = tokens - 1, now

    def charge(self, key: Key, cost: int) -> None:
        """Overdraw the bucket if need be, or a batch that is larger than it could never pass."""
        if bucket := self._buckets.get(key.id):
            self._buckets[key.id] = bucket[0] - cost, bucket[1]


class Slots:
    """A bound on one kind of work under way. A stored key may have half, so others find room."""

    def __init__(self, total: int, kind: str, retry_after: float) -> None:
        self._total = total
        self._kind = kind
        self._retry_after = retry_after
        self._by_key: Counter[str] = Counter()
        self.taken = 0

    @contextmanager
    def held(self, key: Key, weight: int = 1) -> Iterator[None]:
        own = self._by_key[key.id]
        if self.taken >= self._total or (key is not OPERATOR and 2 * own >= self._total):
            raise OverloadedError(f"Too many {self._kind} are under way.", self._retry_after)
        self._by_key[key.id] += weight
        self.taken += weight
        try:
            yield
        finally:
            self._by_key[key.id] -= weight
            self.taken -= weight
