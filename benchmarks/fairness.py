"""Bursts, and a quiet tenant beside a busy one: `python -m benchmarks.fairness DATA [LOAD...]`."""

import asyncio
import random
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median

import aiohttp

from benchmarks.datasets import few_shot, full
from benchmarks.running import table
from benchmarks.timing import open_loop, p99
from intentd import AsyncClient, ResourceExhaustedError
from intentd_server.domain.limits import EXAMPLE_CHARACTERS, MESSAGES_PER_BATCH
from tests.harness.server import LocalServer

SECONDS, MESSAGES_A_SECOND, WRITES_A_SECOND, BURST = 8, 40, 3, 200
UPLOADS = "New bots of 8,622 examples"
UPLOAD_SECONDS = 40  # Long enough for them to be embedded, fitted and stored.


class Busy:
    """What the busy tenant does, each with how many of it are under way at once."""

    def __init__(self, data: Path, client: AsyncClient | None) -> None:
        self.client, self.numbers = client, count()
        self.intents = full(data, "BANKING77").intents
        self.texts = [text for own in self.intents.values() for text in own]
        rng = random.Random(0)
        self.long = [" ".join(rng.sample(self.texts, 100))[:EXAMPLE_CHARACTERS] for _ in range(50)]

    def loads(self) -> dict[str, tuple[int, Callable[[int], Awaitable[object]]]]:
        client, batch = self.client, self.long * (MESSAGES_PER_BATCH // len(self.long))
        return {
            "Nothing": (1, lambda _: asyncio.sleep(0.1)),
            "Short messages": (256, lambda n: client.classify("busy", self.text(n))),
            "Bursts of 256 short messages": (1, self.burst),
            "Long messages": (64, lambda n: client.classify("busy", self.long[n % 50])),
            "`explain`": (64, lambda n: client.classify("busy", self.text(n), explain=True)),
            "Appends to one bot": (200, self.append),
            "Cross-validation": (2, lambda _: client.evaluate("busy")),
            UPLOADS: (4, self.upload),
            "Dry runs of such bots": (4, partial(self.upload, dry_run=True)),
            "Batches of long messages": (4, lambda _: client.classify_batch("busy", batch)),
        }

    def text(self, number: int) -> str:
        return f"{self.texts[number % len(self.texts)]} thanks"

    async def burst(self, number: int) -> None:
        texts = map(self.text, range(256 * number, 256 * (number + 1)))
        calls = (self.client.classify("busy", text) for text in texts)
        await asyncio.gather(*calls, return_exceptions=True)

    async def append(self, number: int) -> None:
        await self.client.upsert_intents("busy", {"more": [self.text(number)]}, mode="append")

    async def upload(self, number: int, *, dry_run: bool = False) -> None:
        intents = {name: [f"{t} {number}" for t in own] for name, own in self.intents.items()}
        await self.client.upsert_intents(f"busy.{number}", intents, language="en", dry_run=dry_run)


def keep_busy(data: Path, address: str, key: str, load: str, started: Event) -> None:
    """In a process of its own, so that it does not hold up the quiet tenant's client."""

    async def run() -> None:
        async with AsyncClient(address, api_key=key) as client:
            busy = Busy(data, client)
            callers, call = busy.loads()[load]

            async def caller() -> None:
                for number in busy.numbers:
                    with suppress(ResourceExhaustedError):
                        await call(number)

            started.set()
            await asyncio.gather(*(caller() for _ in range(callers)))

    asyncio.run(run())


async def quiet(address: str, key: str, texts: list[str], seconds: int) -> list[str]:
    times: dict[str, list[float]] = {"message": [], "write": []}

    async def timed(kind: str, call: Awaitable[object]) -> None:
        start = time.perf_counter()
        await call
        times[kind].append(1000 * (time.perf_counter() - start))

    async with AsyncClient(address, api_key=key, retries=0) as client:

        def write(_: int) -> Awaitable[None]:
            more = {"more": [texts.pop()]}
            return timed("write", client.upsert_intents("quiet", more, mode="append"))

        await client.classify("quiet", "hello")
        await asyncio.gather(
            open_loop(
                MESSAGES_A_SECOND,
                seconds,
                lambda n: timed("message", client.classify("quiet", texts[n])),
            ),
            open_loop(WRITES_A_SECOND, seconds, write),
        )
    return [f"{median(own):.1f} / {p99(own):.0f}" for own in times.values()]


async def bursts(server: LocalServer, key: str, short: list[str], long: list[str]) -> str:
    texts = [*short[: BURST * 3 // 4], *long[: BURST // 4]]
    random.Random(0).shuffle(texts)
    url = f"{server.url}intentd.v1.IntentService/Classify"
    async with (
        AsyncClient(server.address, api_key=key, retries=0) as client,
        aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), headers={"Authorization": f"Bearer {key}"}
        ) as session,
    ):

        async def over_http(text: str) -> None:
            async with session.post(url, json={"botId": "quiet", "text": text}) as response:
                response.raise_for_status()

        rows = []
        for name, call in {
            "gRPC": lambda t: client.classify("quiet", t),
            "HTTP": over_http,
        }.items():
            start = time.perf_counter()
            results = await asyncio.gather(*map(call, texts), return_exceptions=True)
            failed = sum(isinstance(result, Exception) for result in results)
            rows.append([name, str(BURST - failed), f"{time.perf_counter() - start:.1f}"])
    return table((f"A burst of {BURST}, a quarter of them long", "Answered", "Seconds"), rows)


def main(data: Path, only: list[str]) -> None:
    busy, small = Busy(data, None), few_shot(data, "CLINC150", 5, "valid")
    texts, context, rows = [text for text, _ in small.messages], get_context("spawn"), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--api-key", "root", "--preload", "english") as server,
        server.client(api_key="root") as root,
    ):
        root.upsert_intents("quiet", dict([*small.intents.items()][:20]), language="en")
        root.upsert_intents("busy", busy.intents, language="en")
        busy_key, key = (
            root.create_key(name, role="edit", bots=[name, f"{name}."])[1]
            for name in ("busy", "quiet")
        )
        print(asyncio.run(bursts(server, key, texts, busy.long)), end="\n\n", flush=True)
        for load in only or busy.loads():
            arguments = data, server.address, busy_key, load, (started := context.Event())
            (process := context.Process(target=keep_busy, args=arguments)).start()
            try:
                started.wait(60)
                seconds = UPLOAD_SECONDS if load == UPLOADS else SECONDS
                figures = asyncio.run(quiet(server.address, key, texts, seconds))
            finally:
                process.kill()
                process.join()
            rows.append([load, f"{busy.loads()[load][0]}", *figures])
        peak = server.memory("VmHWM")
    print(table(("The busy tenant", "At once", "A message, ms", "A small write, ms"), rows))
    print(f"\nPeak memory: {peak / 1e6:,.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
