"""Parsing a caller's input in a child process, where it can neither stall nor exhaust the server.

A parser holds the interpreter's lock for as long as it runs, and a thread cannot be stopped.
"""

import asyncio
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from intentd_server.child import child_process
from intentd_server.domain.errors import InvalidInputError, OverloadedError

T = TypeVar("T")
R = TypeVar("R")

MEMORY_BYTES = 2 * 2**30
CPU_SECONDS = 300
_AT_ONCE = 2
_NICENESS = 5
_ERROR_CHARACTERS = 4_096


class Sandbox:
    def __init__(self, memory_bytes: int = MEMORY_BYTES, cpu_seconds: int = CPU_SECONDS) -> None:
        self._memory_bytes = memory_bytes
        self._cpu_seconds = cpu_seconds
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def run(self, owner: Hashable, parse: Callable[[T], R], given: T) -> R:
        """Give `parse(given)`, or raise its `InvalidInputError`. An owner has one job at a time."""
        caps = str(self._memory_bytes), str(self._cpu_seconds)
        async with (
            self._turns.setdefault(owner, asyncio.Lock()),
            self._slots,
            # A group of its own, or Ctrl-C would fail a call that is owed its grace. Not a session,
            # which Linux gives an equal share of the CPU however nice it is.
            child_process(__name__, *caps, stdin=PIPE, stdout=PIPE, process_group=0) as child,
        ):
            outcome: R | Exception | None = await asyncio.to_thread(_ask, child, (parse, given))
        if isinstance(outcome, MemoryError) or child.returncode == -signal.SIGXCPU:
            raise InvalidInputError(
                f"The input takes more than {self._memory_bytes >> 20:,} MiB or "
                f"{self._cpu_seconds} s to read, which is the limit. Split it."
            )
        if child.returncode == -signal.SIGKILL:
            raise OverloadedError("The server lacks the memory to read this input. Split it.", None)
        if outcome is None:
            raise ChildProcessError(child.returncode)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _ask(child: Popen[bytes], job: object) -> Any:
    assert child.stdin
    assert child.stdout
    outcome = None
    with suppress(BrokenPipeError), child.stdin:  # Its outcome or exit status says more.
        pickle.dump(job, child.stdin, pickle.HIGHEST_PROTOCOL)
    with suppress(EOFError, pickle.UnpicklingError):
        outcome = pickle.load(child.stdout)
    child.wait()
    return outcome


def _confine(memory_bytes: int, cpu_seconds: int) -> None:
    import resource  # Windows lacks it, and runs the commands that import this module.

    os.nice(_NICENESS)
    for kind, most in (
        (resource.RLIMIT_DATA, memory_bytes),
        (resource.RLIMIT_CPU, cpu_seconds),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # The operator's own limit is lower.
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    with suppress(OSError):  # If Linux runs out of memory, it ends us and not the server.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _answer() -> None:
    try:
        parse, given = pickle.load(sys.stdin.buffer)
        outcome = parse(given)
    except InvalidInputError as error:
        outcome = InvalidInputError(str(error)[:_ERROR_CHARACTERS], error.kind, **error.fields)
    except MemoryError:
        outcome = MemoryError()
    except Exception as error:
        # Only where it happened: its own text could quote a user's.
        frames = "".join(traceback.format_tb(error.__traceback__))
        sys.exit(f"{type(error).__name__} at:\n{frames}")
    pickle.dump(outcome, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _confine(*map(int, sys.argv[1:]))
    _answer()
