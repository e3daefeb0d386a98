"""The threads that do blocking work, split so that a big job cannot hold up a small one."""

import asyncio
import logging
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from intentd_server.domain.errors import ServiceError, SetupError, StoreError
from intentd_server.lane import Lane
from intentd_server.nlu.intents.regression import MAX_LANDMARKS
from intentd_server.sandbox import Sandbox

logger = logging.getLogger(__name__)

R = TypeVar("R")

# A message takes the interpreter's lock a few dozen times, and beside a busy thread it waits this
# long for each. The default is 5 ms.
_SWITCH_SECONDS = 0.0005
_READERS = 4


def tune_process() -> None:
    """For a process that is ours alone."""
    # We run one job per core. A fixed split of each sum also keeps answers the same bit for bit,
    # whatever the thread count.
    threadpool_limits(1)
    sys.setswitchinterval(_SWITCH_SECONDS)


class Workers:
    def __init__(self, threads: int, writers: int = 1) -> None:
        self.threads = threads
        self.bulk = Lane("bulk", threads, spare=True)
        self.quick = Lane("quick", max(2, threads), spare=True)
        # A large fit can take a gigabyte, so this also bounds memory.
        self.slow = Lane("slow", max(2, threads // 4))
        self.reads = Lane("read", _READERS, spare=True)
        self.writes = Lane("write", writers)
        self.sandbox = Sandbox()
        self._lanes = self.bulk, self.quick, self.slow, self.reads, self.writes
        self._tasks: set[asyncio.Task[Any]] = set()

    def sized(self, examples: int) -> Lane:
        """The lane for work on this many examples."""
        return self.slow if examples > MAX_LANDMARKS else self.quick

    @property
    def idle(self) -> bool:
        return not (self.bulk.jobs or self.quick.jobs or self.slow.jobs)

    def detach(self, job: Coroutine[Any, Any, R]) -> asyncio.Task[R]:
        """Start a job that goes on when its caller gives up. Await it through `asyncio.shield`."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        # It may have no waiter, so all that is not a caller's own fault is logged here.
        if isinstance(error, SetupError | StoreError):
            logger.warning("Background work failed: %s", error)
        elif error and not isinstance(error, ServiceError):
            logger.error("Background work failed unexpectedly", exc_info=error)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for lane in self._lanes:
            lane.close()
