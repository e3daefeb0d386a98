"""The queue of single messages: fair between owners, and bounded by waiting time."""

import asyncio
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from intentd_server.domain.errors import OverloadedError
from intentd_server.lane import start_thread

T = TypeVar("T")
R = TypeVar("R")

# A thread takes its share of what is waiting, up to this much work, so that others get a turn.
_TURN_SECONDS = 0.03
_MOST_PER_TURN = 64
# Far less for a while after a second owner has asked. Its message would share a turn with a flood,
# or else the processor and the interpreter's lock with all of the flood's turns that are under way.
_SHARED_TURN_SECONDS, _SHARED_FOR_SECONDS = 0.005, 2.0
# The weight of one turn in the running means of turns' seconds and sizes.
_SMOOTHING = 0.1
# A burst is no overload. For so long after an owner's queue was short, its messages may wait
# so many times the usual limit, and so many may wait however long they are.
BURST_SECONDS, BURST_WAITS, BURST_MESSAGES = 2.0, 20, 256
# gRPC hands us calls in their order of arrival, and twice as fast while no thread competes with the
# event loop. Another owner's call may be behind a burst. So once so many of a burst are waiting,
# they are held until it pauses or has lasted this long.
_POURING_MESSAGES, _POURING_PAUSE, _POURING_SECONDS = 16, 0.003, 0.1
# A lone message within both is answered on the event loop, which saves two hand-offs.
_INLINE_SECONDS, _INLINE_SIZE = 0.005, 6
# A loop that is answering cannot see other messages arrive, so some take the queue to find out.
_MOST_INLINE = 31


class _Job(NamedTuple):
    item: Any
    size: float
    owner: Hashable
    future: asyncio.Future[Any]


@dataclass
class _Backlog:
    began: float
    short_at: float
    held_until: float = 0
    promised_until: float = 0
    """When the last caller who was refused will be back."""
    jobs: deque[_Job] = field(default_factory=deque)
    size: float = 0


class MessageQueue(Generic[T, R]):
    def __init__(
        self,
        answer: Callable[[Sequence[T], bool], Sequence[R]],
        threads: int,
        max_wait: float,
        fixed_cost: bool = False,
        idle: Callable[[], bool] = lambda: True,
    ) -> None:
        """`answer` is also told whether the queue has nothing else to do, and the rest is `idle`.

        With a `fixed_cost` per turn, as on a GPU, each turn takes all that it can. One more thread
        is kept for owners with nothing running, so that they never wait for another's long message.
        """
        self._answer = answer
        self._idle = idle
        self._threads = threads
        self._max_wait = max_wait
        self._fixed_cost = fixed_cost
        self._loop = asyncio.get_running_loop()
        self._ready = threading.Condition()
        self._waiting: dict[Hashable, _Backlog] = {}
        self._waiting_size = 0.0
        self._running = Counter[Hashable]()
        self._working = 0
        self._turn_seconds, self._turn_size = 0.002, 1.0
        self._last_owner: Hashable = None
        self._shared_until = 0.0
        self._arrivals = 0
        self._inline_left = self._inline_run = 0
        self._closed = False
        self._workers = [
            threading.Thread(target=self._serve, name=f"message_{n}") for n in range(threads + 1)
        ]
        self.depth = 0
        start_thread()
        for thread in self._workers:
            thread.start()

    async def ask(self, item: T, size: float, owner: Hashable, *, no_deadline: bool = False) -> R:
        """Answer an item that is `size` times the work of a short message.

        Owners take turns, so one's flood does not delay another's trickle. An item is refused if it
        would wait too long. With `no_deadline`, its owner has to bound them.
        """
        self._arrivals += 1
        if owner != self._last_owner:
            self._shared_until = time.monotonic() + _SHARED_FOR_SECONDS * (self._arrivals > 1)
            self._last_owner = owner
        arrival, alone = self._arrivals, not (self._working or self.depth)
        quick = size <= _INLINE_SIZE and self._seconds(size) < _INLINE_SECONDS
        if alone and quick and self._inline_left and self._idle():
            self._inline_left -= 1
            return self._answer([item], True)[0]
        self._inline_left = 0
        result = await self.submit(item, size, owner, no_deadline=no_deadline)
        alone = alone and arrival == self._arrivals and not self._fixed_cost
        self._inline_left = self._inline_run = alone * min(2 * self._inline_run + 1, _MOST_INLINE)
        return result

    def submit(
        self, item: T, size: float, owner: Hashable, *, no_deadline: bool = False
    ) -> asyncio.Future[R]:
        with self._ready:
            now = time.monotonic()
            backlog = self._waiting.get(owner) or _Backlog(now, now)
            if backlog.jobs and not no_deadline:
                self._admit(backlog, size, now)
            future: asyncio.Future[R] = self._loop.create_future()
            backlog.jobs.append(_Job(item, size, owner, future))
            backlog.size += size
            self._waiting[owner] = backlog
            self._waiting_size += size
            self.depth += 1
            if now >= backlog.held_until:
                self._ready.notify()
            if len(backlog.jobs) >= _POURING_MESSAGES and now < self._shared_until:
                backlog.held_until = min(now + _POURING_PAUSE, backlog.began + _POURING_SECONDS)
        return future

    def close(self) -> None:
        with self._ready:
            self._closed = True
            self._ready.notify_all()
        for thread in self._workers:
            thread.join()

    def _seconds(self, size: float) -> float:
        return size * self._turn_seconds / self._turn_size

    def _admit(self, own: _Backlog, size: float, now: float) -> None:
        turns = len(own.jobs)
        ahead = sum(one.size * min(1, turns / len(one.jobs)) for one in self._waiting.values())
        wait = self._seconds(ahead - _MOST_PER_TURN * self._fixed_cost) / self._threads
        if wait < self._max_wait / 2:
            own.short_at = now
        bearable = turns < BURST_MESSAGES or wait <= BURST_WAITS * self._max_wait
        if wait > self._max_wait and not (bearable and now - own.short_at < BURST_SECONDS):
            # Each gets a time of its own, or all would return at once when the queue is short.
            first = now + max(self._max_wait, wait - self._max_wait)
            after_others = own.promised_until + self._seconds(size) / self._threads
            own.promised_until = min(max(first, after_others), first + BURST_SECONDS)
            text = "The server has more messages than it can answer."
            raise OverloadedError(text, round(own.promised_until - now, 2))

    def _serve(self) -> None:
        start_thread()
        while self._take_a_turn():
            pass

    def _take_a_turn(self) -> bool:
        with self._ready:
            while not (jobs := self._take(now := time.monotonic())):
                if self._closed:
                    return False
                holds = (one.held_until - now for one in self._waiting.values())
                self._ready.wait(min((left for left in holds if left > 0), default=None))
            alone, owners = not (self._working or self.depth), Counter({j.owner for j in jobs})
            self._working += 1
            self._running += owners
        start = time.monotonic()
        results = self._each_apart([job.item for job in jobs], alone and self._idle())
        with self._ready:
            self._turn_seconds += _SMOOTHING * (time.monotonic() - start - self._turn_seconds)
            self._turn_size += _SMOOTHING * (sum(job.size for job in jobs) - self._turn_size)
            self._working -= 1
            self._running -= owners
        self._loop.call_soon_threadsafe(_settle, jobs, results)
        return True

    def _take(self, now: float) -> list[_Job]:
        share = self._waiting_size / max(1, self._threads - self._working)
        seconds = _SHARED_TURN_SECONDS if now < self._shared_until else _TURN_SECONDS
        room = min(share, seconds / self._seconds(1))
        jobs: list[_Job] = []
        while not self._closed and len(jobs) < _MOST_PER_TURN and (backlog := self._next(now)):
            job = backlog.jobs[0]
            if jobs and job.size > room and not self._fixed_cost:
                break
            del self._waiting[job.owner]
            backlog.jobs.popleft()
            backlog.size -= job.size
            if backlog.jobs:
                self._waiting[job.owner] = backlog
            self._waiting_size -= job.size
            self.depth -= 1
            if not job.future.cancelled():
                jobs.append(job)
                room -= job.size
        return jobs

    def _next(self, now: float) -> _Backlog | None:
        """Whose turn it is. Those with nothing running come first."""
        first = None
        for owner, backlog in self._waiting.items():
            if now >= backlog.held_until:
                if owner not in self._running:
                    return backlog
                first = first or backlog
        return first if self._working < self._threads else None

    def _each_apart(self, items: Sequence[T], alone: bool) -> Sequence[R | Exception]:
        """Give each item's result or error. One's failure fails no other."""
        try:
            return self._answer(items, alone)
        except Exception as error:
            if len(items) == 1:
                return [error]
        return [self._each_apart([item], alone)[0] for item in items]


def _settle(jobs: Sequence[_Job], results: Sequence[Any]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.future.done():
            continue
        if isinstance(result, Exception):
            job.future.set_exception(result)
        else:
            job.future.set_result(result)
