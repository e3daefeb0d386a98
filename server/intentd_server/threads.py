"""The kinds of blocking work. Code says which kind it has, and `app.py` gives each its threads."""

import asyncio
import logging
import sys
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from intentd_server.domain.errors import ServiceError, SetupError, StoreError
from intentd_server.lane import Lane
from intentd_server.nlu.intents.regression import MAX_LANDMARKS
from intentd_server.sandbox import Sandbox

logger = logging.getLogger(__name__)

R = TypeVar("R")

# A message takes the interpreter's lock a few dozen times, and beside a busy thread it waits this
# long for each. The default is 5 ms, and half of this costs a tenth of the throughput.
_SWITCH_SECONDS = 0.001
# A long job may keep the lock busy throughout, and a small write takes it hundreds of times.
_SWITCH_BESIDE_LONG_JOBS = 0.0001
_EXAMPLE_BYTES = 64


def tune_process() -> None:
    """For a process that is ours alone."""
    # We run one job per core. A fixed split of each sum also keeps answers the same bit for bit,
    # whatever the thread count.
    threadpool_limits(1)
    sys.setswitchinterval(_SWITCH_SECONDS)


@dataclass
class Threads:
    cores: int
    read: Lane
    write: Lane
    encode: Lane
    quick: Lane
    large: Lane
    slow: Lane
    sandbox: Sandbox = field(default_factory=Sandbox)
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def compute(self, examples: int) -> Lane:
        """For work that passes over this many examples a few times, and takes seconds at most."""
        return self.large if examples > MAX_LANDMARKS else self.quick

    def for_request(self, size: int) -> Lane:
        """For a pass over a request of this many bytes."""
        return self.compute(size // _EXAMPLE_BYTES)

    def fit(self, examples: int) -> Lane:
        """For a full fit of this many examples, or other work that can take minutes."""
        return self.slow if examples > MAX_LANDMARKS else self.quick

    def switch_sooner_beside_long_jobs(self) -> None:
        """For a process that is ours alone."""

        def adjust() -> None:
            busy = self.large.jobs or self.slow.jobs
            sys.setswitchinterval(_SWITCH_BESIDE_LONG_JOBS if busy else _SWITCH_SECONDS)

        self.large.on_change = self.slow.on_change = adjust

    @property
    def idle(self) -> bool:
        return not (self.encode.jobs or self.quick.jobs or self.large.jobs or self.slow.jobs)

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
        for lane in (self.encode, self.quick, self.large, self.slow, self.read, self.write):
            lane.close()
