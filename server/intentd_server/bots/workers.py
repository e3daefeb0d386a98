"""The threads that do blocking work, split so that a big job cannot hold up a single message."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeVar

import faiss
from threadpoolctl import threadpool_limits

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# Small enough that jobs take turns quickly, large enough to hide the thread hand-off.
_CHUNK = 16


class Lane:
    """A pool of threads with a queue of its own."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = threads
        # OpenMP's thread count is per thread, so each has to set its own.
        self._pool = ThreadPoolExecutor(threads, name, partial(faiss.omp_set_num_threads, 1))

    def run(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[R]:
        call = partial(function, *args, **kwargs)
        return asyncio.get_running_loop().run_in_executor(self._pool, call)

    async def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Apply `function` to each item, queueing only one chunk per thread at a time."""
        size = max(1, min(_CHUNK, len(items) // self._threads))
        starts = iter(range(0, len(items), size))
        done: dict[int, list[R]] = {}

        def apply(start: int) -> None:
            done[start] = [function(item) for item in items[start : start + size]]

        async def work() -> None:
            for start in starts:
                await self.run(apply, start)

        await asyncio.gather(*(work() for _ in range(self._threads)))
        return [result for start in sorted(done) for result in done[start]]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Workers:
    def __init__(self, threads: int) -> None:
        # We run one job per core. A fixed split of each sum also keeps answers the same bit for
        # bit, whatever the thread count.
        threadpool_limits(1)
        self.messages = Lane("message", threads)
        self.bulk = Lane("bulk", threads)
        self.fits = Lane("fit", max(2, threads))
        self.store = Lane("store", 1)
        self._tasks: set[asyncio.Task[Any]] = set()

    def detach(self, job: Coroutine[Any, Any, R]) -> asyncio.Task[R]:
        """Start a job that goes on when its caller gives up. Await it through `asyncio.shield`."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # Its waiters report it; asyncio would log it again if all had left.

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for lane in (self.messages, self.bulk, self.fits, self.store):
            lane.close()
