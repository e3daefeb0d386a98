"""The queue of single messages: fair between callers, bounded by waiting time, with no timer.

Work has two stages. All threads embed side by side, since that leaves Python's interpreter lock
free. Scoring needs the lock all the time, and threads that score together mostly wait for each
other. So one thread at a time scores all that is ready, and the others go back to embedding.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from intentd_server.domain.errors import OverloadedError

T = TypeVar("T")
R = TypeVar("R")

# A thread takes its share of what is waiting, up to this much work, so that others get a turn.
_TURN_SECONDS = 0.03
_MOST_PER_TURN = 64
# The weight of one turn in the running mean of a message's cost.
_SMOOTHING = 0.1


class _Job(NamedTuple):
    item: Any
    future: asyncio.Future[Any]
    expires: float


class MessageQueue(Generic[T, R]):
    def __init__(
        self,
        embed: Callable[[Sequence[T], bool], Sequence[Any]],
        score: Callable[[Sequence[Any]], Sequence[R]],
        threads: int,
        max_wait: float,
        start_thread: Callable[[], object] = lambda: None,
        fixed_cost: bool = False,
    ) -> None:
        """`embed` is also told whether the queue has nothing else to do.

        With a `fixed_cost` per turn, as on a GPU, each turn takes all that it can.
        """
        self._embed = embed
        self._score = score
        self._max_wait = max_wait
        self._fixed_cost = fixed_cost
        self._loop = asyncio.get_running_loop()
        self._ready = threading.Condition()
        self._waiting: dict[Hashable, deque[_Job]] = {}
        self._embedded: list[_Job] = []
        self._working = 0
        self._scoring = False
        self._embed_cost, self._score_cost = 0.002, 0.0
        self._closed = False
        self._threads = [
            threading.Thread(target=self._serve, args=(start_thread,), name=f"message_{n}")
            for n in range(threads)
        ]
        self.depth = 0
        for thread in self._threads:
            thread.start()

    def submit(self, item: T, owner: Hashable, *, no_deadline: bool = False) -> asyncio.Future[R]:
        """Queue an item. Owners take turns, so one's flood does not delay another's trickle.

        It is refused if it would wait too long. With `no_deadline`, its owner has to bound them.
        """
        with self._ready:
            if not no_deadline and (ahead := len(self._waiting.get(owner, ()))):
                turns = sum(min(len(jobs), ahead) for jobs in self._waiting.values())
                turns -= _MOST_PER_TURN * self._fixed_cost
                each = (self._embed_cost + self._score_cost) / len(self._threads)
                if turns * max(each, self._score_cost) > self._max_wait:
                    raise self._overloaded()
            future: asyncio.Future[R] = self._loop.create_future()
            expires = float("inf") if no_deadline else time.monotonic() + self._max_wait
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

    def _has_work(self) -> bool:
        # Messages stay in the queue while scoring is behind, where they count and can expire.
        return self._closed or (self.depth > 0 and len(self._embedded) < _MOST_PER_TURN)

    def _take_a_turn(self) -> bool:
        with self._ready:
            self._ready.wait_for(self._has_work)
            if self._closed:
                return False
            if not (jobs := self._take()):
                return True
            alone = not (self._working or self.depth)
            self._working += 1
        items, cost = _each_apart(lambda some: self._embed(some, alone), jobs)
        with self._ready:
            self._embed_cost += _SMOOTHING * (cost - self._embed_cost)
            self._embedded += (job._replace(item=it) for job, it in zip(jobs, items, strict=True))
            if self._scoring:
                self._working -= 1
                return True
            self._scoring = True
        while self._score_what_is_ready():
            pass
        return True

    def _score_what_is_ready(self) -> bool:
        with self._ready:
            jobs, self._embedded = self._embedded, []
            if not jobs:
                self._scoring = False
                self._working -= 1
                return False
            if len(jobs) >= _MOST_PER_TURN:
                self._ready.notify_all()
        results, cost = _each_apart(self._score, jobs)
        self._score_cost += _SMOOTHING * (cost - self._score_cost)
        self._loop.call_soon_threadsafe(_settle, jobs, results)
        return True

    def _take(self) -> list[_Job]:
        share = -(-self.depth // len(self._threads))
        wanted = max(1, min(share, int(_TURN_SECONDS / self._embed_cost), _MOST_PER_TURN))
        if self._fixed_cost:
            wanted = _MOST_PER_TURN
        jobs: list[_Job] = []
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


def _each_apart(
    stage: Callable[[Sequence[Any]], Sequence[Any]], jobs: Sequence[_Job]
) -> tuple[Sequence[Any], float]:
    """Give each job's result or error, and the seconds per job. One's failure fails no other."""
    start, items = time.monotonic(), [job.item for job in jobs]
    try:
        for item in items:
            if isinstance(item, Exception):  # From the stage before.
                raise item
        results = stage(items)
    except Exception as error:
        results = [_each_apart(stage, [job])[0][0] for job in jobs] if len(jobs) > 1 else [error]
    return results, (time.monotonic() - start) / len(jobs)


def _settle(jobs: Sequence[_Job], results: Sequence[Any]) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.future.done():
            continue
        if isinstance(result, Exception):
            job.future.set_exception(result)
        else:
            job.future.set_result(result)
