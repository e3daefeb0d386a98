"""A pool of threads at which tenants take turns."""

import asyncio
import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar

import faiss

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

owner: ContextVar[Hashable] = ContextVar("owner", default=None)
"""Whom the running call works for. The tasks that it starts inherit that."""
_result: ContextVar[asyncio.Future[Any] | None] = ContextVar("result", default=None)
"""On a lane's thread: where its job's result is awaited."""

_USUAL_CHARACTERS = 64
# The last chunks of a job are this many times smaller than the first.
_TAPER = 4
# Against an ordinary thread, such a one gets a tenth of the time.
_NICENESS = 10


def start_thread() -> None:
    faiss.omp_set_num_threads(1)  # OpenMP's thread count is per thread.


def _start_yielding_thread() -> None:
    start_thread()
    if sys.platform == "linux":  # Elsewhere it would apply to the whole process.
        os.nice(_NICENESS)


def on_two_threads(function: Callable[[T], R], parts: Sequence[T]) -> list[R]:
    """For the bulk of a fit. It stops between parts once its lane's job has been cancelled.

    The threads are new ones, and so they yield the processor if the caller's does.
    """
    result = _result.get()

    def run(part: T) -> R:
        if result and result.cancelled():
            raise CancelledError
        return function(part)

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, parts) if len(parts) > 1 else map(run, parts))


def _run_for(result: asyncio.Future[R], call: Callable[[], R]) -> R:
    token = _result.set(result)
    try:
        return call()
    finally:
        _result.reset(token)


class Lane:
    """One owner may keep `threads` busy. A `spare` one is kept for owners with nothing running.

    In such a lane, an owner's further jobs yield the processor to others. So do all `long` ones.
    With `one_each`, an owner's jobs run one after another.
    """

    def __init__(
        self,
        name: str,
        threads: int,
        *,
        spare: bool = False,
        long: bool = False,
        one_each: bool = False,
    ) -> None:
        self._threads, self._most = threads, threads + spare
        self._one_each = one_each
        yielding = ThreadPoolExecutor(self._most, name, _start_yielding_thread)
        self._first = yielding if long else ThreadPoolExecutor(self._most, name, start_thread)
        self._further = yielding if spare else self._first
        self._waiting: dict[Hashable, deque[tuple[Callable[[], Any], asyncio.Future[Any]]]] = {}
        self._running = Counter[Hashable]()
        self.jobs = 0
        """Those that are running."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when one has started or ended."""

    async def run(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        job = partial(function, *args, **kwargs), result
        self._waiting.setdefault(owner.get(), deque()).append(job)
        self._start_jobs()
        return await result

    async def map(
        self,
        function: Callable[[Sequence[T]], Sequence[R]],
        items: Sequence[T],
        most: int,
        characters: Callable[[T], int] = lambda _: 0,
    ) -> list[R]:
        """Apply `function` to chunks of at most `most` items, and of fewer if they are long.

        The longest go first: texts of a similar length share the encoder's runs, and short ones
        even out the end. The results are in the items' order.
        """
        sizes = list(map(characters, items))
        order = sorted(range(len(items)), key=sizes.__getitem__, reverse=True)
        chunks = _chunks([sizes[at] for at in order], most, self._threads)
        done: dict[int, R] = {}

        async def work() -> None:
            for chunk in chunks:
                results = await self.run(function, [items[at] for at in order[chunk]])
                done.update(zip(order[chunk], results, strict=True))

        # One more than there are threads, so that the next chunk is waiting when one is done.
        await asyncio.gather(*(work() for _ in range(min(len(items), self._threads + 1))))
        return [done[at] for at in range(len(items))]

    def close(self) -> None:
        for own in self._waiting.values():
            for _, result in own:
                result.cancel()
        self._first.shutdown()
        self._further.shutdown()

    def _start_jobs(self) -> None:
        while self._waiting and self.jobs < self._most:
            # Of equals, the first has waited longest for a turn.
            who = min(self._waiting, key=self._running.__getitem__)
            if self._running[who] and (self._one_each or self.jobs >= self._threads):
                return
            own = self._waiting.pop(who)
            call, result = own.popleft()
            if own:
                self._waiting[who] = own
            if not result.cancelled():
                pool = self._further if own or self._running[who] else self._first
                self.jobs += 1
                self._running[who] += 1
                self.on_change()
                running = asyncio.wrap_future(pool.submit(_run_for, result, call))
                running.add_done_callback(partial(self._finish, who, result))

    def _finish(
        self, who: Hashable, result: asyncio.Future[Any], done: asyncio.Future[Any]
    ) -> None:
        self.jobs -= 1
        self._running -= Counter([who])
        self.on_change()
        self._start_jobs()
        error = done.exception()  # Taken in any case, or asyncio would log it.
        if result.cancelled():
            return
        if error:
            result.set_exception(error)
        else:
            result.set_result(done.result())


def _chunks(sizes: Sequence[int], most: int, threads: int) -> Iterator[slice]:
    """They shrink towards the end, so that the threads finish together."""
    least = max(1, min(most // _TAPER, len(sizes) // threads))
    start = used = 0
    for at, size in enumerate(sizes):
        count = min(most, max(least, (len(sizes) - start) // threads))
        if at > start and (at - start == count or used + size > most * _USUAL_CHARACTERS):
            yield slice(start, at)
            start, used = at, 0
        used += size
    if sizes:
        yield slice(start, len(sizes))
