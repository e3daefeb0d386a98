"""Offer ten times what a slowed server can answer: `python -m benchmarks.drills.overload`."""

import asyncio
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.drills.replicas import INTENTS
from benchmarks.running import table
from benchmarks.timing import open_loop, p99
from intentd import AsyncClient, ResourceExhaustedError
from tests.harness.server import LocalServer

COMMAND = sys.executable, "-m", "benchmarks.drills.slow_server"
FLOOD, TRICKLE = 500, 5


async def drill(server: LocalServer, seconds: float) -> dict[str, list[float]]:
    """Give each kind of call's latencies, and the server's memory each second."""
    with server.client(api_key="root") as admin:
        admin.upsert_intents("shop", INTENTS, language="en")
        keys = [admin.create_key(name, role="classify", bots=["shop"])[1] for name in "ab"]
    seen = defaultdict(list)

    def timed(name: str, call: Callable[[], Awaitable[object]]) -> Callable[[int], Awaitable[None]]:
        async def run(_number: int) -> None:
            start, outcome = time.perf_counter(), "answered"
            try:
                await call()
            except ResourceExhaustedError:
                outcome = "refused"
            seen[f"{name} {outcome}"].append(time.perf_counter() - start)

        return run

    async def note_memory(_number: int) -> None:
        seen["memory"].append(server.memory())

    async with (
        AsyncClient(server.address, api_key=keys[0], retries=0) as flood,
        AsyncClient(server.address, api_key=keys[1], retries=0) as other,
        grpc.aio.insecure_channel(server.address) as channel,
    ):
        check = health_pb2_grpc.HealthStub(channel).Check
        await asyncio.gather(
            open_loop(
                FLOOD, seconds, timed("Flood", lambda: flood.classify("shop", "where is it"))
            ),
            open_loop(
                TRICKLE, seconds, timed("Second key", lambda: other.classify("shop", "refund"))
            ),
            open_loop(
                TRICKLE, seconds, timed("Health", lambda: check(health_pb2.HealthCheckRequest()))
            ),
            open_loop(1, seconds, note_memory),
        )
    return seen


def main(seconds: float = 60) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--api-key", "root", command=COMMAND) as server,
    ):
        seen = asyncio.run(drill(server, seconds))
    memory = [f"{value / 2**20:.0f}" for value in seen.pop("memory")]
    rows = ([name, f"{len(own):,}", f"{1000 * p99(own):.0f}"] for name, own in sorted(seen.items()))
    print(table(("Calls", "Count", "p99, ms"), rows))
    print("\nMemory every 10 s, MiB:", *memory[::10], memory[-1])


if __name__ == "__main__":
    main()
