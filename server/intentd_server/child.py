"""Child processes that run one of our modules."""

import asyncio
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any


@asynccontextmanager
async def child_process(
    module: str, *arguments: str, **options: Any
) -> AsyncIterator[subprocess.Popen[bytes]]:
    """The child ends with the block.

    Not the event loop's own subprocesses: uvloop forks, which is unsafe once gRPC has started.
    """
    # -P keeps files in the working directory from shadowing the child's imports.
    command = sys.executable, "-P", "-m", module, *arguments
    child = subprocess.Popen(command, **options)  # noqa: ASYNC220
    try:
        yield child
    finally:
        child.kill()
        await asyncio.to_thread(child.wait)
        for pipe in filter(None, (child.stdin, child.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()
