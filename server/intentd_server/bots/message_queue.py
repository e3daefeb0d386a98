"""The queue of single messages: fair between callers, bounded by waiting time, with no timer."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from intentd_server.errors import OverloadedError

T = TypeVar("T")
R = TypeVar("R")

# A thread takes its share of what is waiting, up to this much work, so that others get a turn.
_TURN_SECONDS = 0.02
_MOST_PER_TURN = 64
# The weight of one turn in the running mean of a message's cost.
_SMOOTHING = 0.1


class _Job(NamedTuple, Generic[T, R]):
    item: T
    future: asyncio.Future[R]
    expires: float


class MessageQueue(Generic[T, R]):
    def __init__(
        self,
        work: Callable[[Sequence[T], bool], Sequence[R]],
        threads: int,
        max_wait: float,
        start_thread: Callable[[], object],
    ) -> None:
        """`work` is given some items, and whether the queue has nothing else to do."""
        self._work = work
        self._max_wait = max_wait
        self._loop = asyncio.get_running_loop()
        self._ready = threading.Condition()
        self._waiting: dict[Hashable, deque[_Job[T, R]]] = {}
        self._working = 0
        self._cost = 0.002
        self._closed = False
        self._threads = [
            threading.Thread(target=self._serve, args=(start_thread,), name=f"message_{n}")
            for n in range(threads)
        ]
        self.depth = 0
        for thread in self._threads:
            thread.start()

    def submit(self, item: T, owner: Hashable, *, patient: bool = False) -> asyncio.Future[R]:
        """Queue an item. Owners take turns, so one's flood does not delay another's trickle.

        It is refused if it would wait too long, unless its owner bounds its own `patient` items.
        """
        with self._ready:
            if not patient and (ahead := len(self._waiting.get(owner, ()))):
                turns = sum(min(len(jobs), ahead) for jobs in self._waiting.values())
                if turns * self._cost / len(self._threads) > self._max_wait:
                    raise self._overloaded()
            future: asyncio.Future[R] = self._loop.create_future()
            expires = float("inf") if patient else time.monotonic() + self._max_wait
            self._waiting.setdefault(owner, deque()).append(_Job(item, future, expires))
            self.depth += 1
            self._ready.notify()
        return future

    def close(self) -> None:
        with self._ready:
            self._closed = True
            self._ready.notify_all()
        for thread in self._threads:
            thread.join()

    def _overloaded(self) -> OverloadedError:
        return OverloadedError("The server has more messages than it can answer.", self._max_wait)

    def _serve(self, start_thread: Callable[[], object]) -> None:
        start_thread()
        while self._take_a_turn():
            pass

    def _take_a_turn(self) -> bool:
        with self._ready:
            self._ready.wait_for(lambda: self.depth or self._closed)
            if self._closed:
                return False
            if not (jobs := self._take()):
                return True
            alone = not (self._working or self.depth)
            self._working += 1
        start = time.monotonic()
        results = self._results([job.item for job in jobs], alone)
        with self._ready:
            self._working -= 1
            self._cost += _SMOOTHING * ((time.monotonic() - start) / len(jobs) - self._cost)
        self._loop.call_soon_threadsafe(_settle, jobs, results)
        return True

    def _take(self) -> list[_Job[T, R]]:
        share = -(-self.depth // len(self._threads))
        wanted = max(1, min(share, int(_TURN_SECONDS / self._cost), _MOST_PER_TURN))
        jobs: list[_Job[T, R]] = []
        now = time.monotonic()
        while self._waiting and len(jobs) < wanted:
            owner = next(iter(self._waiting))
            own = self._waiting.pop(owner)
            job = own.popleft()
            self.depth -= 1
            if own:
                self._waiting[owner] = own
            if job.expires < now and own:  # With nothing behind it, late is better than never.
                self._loop.call_soon_threadsafe(_settle, [job], [self._overloaded()])
            elif not job.future.cancelled():
                jobs.append(job)
        return jobs

    def _results(self, items: list[T], alone: bool) -> Sequence[R | Exception]:
        try:
            return self._work(items, alone)
        except Exception as error:
            if len(items) == 1:
                return [error]
            # One caller's message must not fail the others that it shared a turn with.
            return [self._results([item], False)[0] for item in items]


def _settle(jobs: Sequence[_Job[T, R]], results: Sequence[R | Exception]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.future.done():
            continue
        if isinstance(result, Exception):
            job.future.set_exception(result)
        else:
            job.future.set_result(result)
