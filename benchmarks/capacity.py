"""Many bots, and a busy neighbour: `python -m benchmarks.capacity DATA`. It needs 6 GB of disk."""

import asyncio
import random
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from benchmarks.datasets import few_shot, full
from benchmarks.running import table
from benchmarks.timing import open_loop, p99, seconds
from intentd import AsyncClient
from intentd_server.store.schema import metadata
from tests.harness.server import LocalServer

TAUGHT, STORED = 200, 10_000
RATE, UPLOAD = 50, 10_000
DEFAULTS = "--preload", "english", "--preload", "multilingual"
Row = tuple[str, str]


async def beside_an_upload(server: LocalServer, data: Path) -> Row:
    task, latencies = few_shot(data, "CLINC150", 5, "valid"), []
    upload = {
        name: own[: UPLOAD // 100]
        for name, own in list(full(data, "CLINC150").intents.items())[:100]
    }
    texts = random.Random(0).sample([text for text, _ in task.messages], len(task.messages))
    async with AsyncClient(server.address, retries=0) as client:
        await client.upsert_intents("chat", task.intents, language="en")
        uploading = asyncio.create_task(client.upsert_intents("large", upload, language="en"))
        await asyncio.sleep(0)  # It encodes its request, on our own event loop.
        start = time.perf_counter()

        async def ask(number: int) -> None:
            await client.classify("chat", texts[number])
            latencies.append(time.perf_counter() - (start + number / RATE))  # From when it was due.

        await open_loop(RATE, len(texts) / RATE, ask, until=uploading.done)
        await uploading
    name = (
        f"Median and p99 at {RATE} messages a second, while another bot uploads {UPLOAD:,} examples"
    )
    return name, f"{1000 * median(latencies):.1f} and {1000 * p99(latencies):.1f} ms"


def fill(folder: Path, data: Path) -> None:
    """Teach some bots of 20 intents and 10 examples, then copy their rows to make the rest."""
    intents = list(few_shot(data, "CLINC150", 10).intents.items())
    with LocalServer(folder, "--remember-texts", "2000") as server, server.client() as client:
        for number in range(TAUGHT):
            own = dict(random.Random(number).sample(intents, 20))
            client.upsert_intents(f"0-{number}", own, language="en")
    with closing(sqlite3.connect(server.store)) as db:
        db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
        for name in ("bots", "blocks", "embeddings", "fits", "revisions"):
            key, *rest = metadata.tables[name].columns.keys()
            query = f"SELECT ? || substr({key}, 2), {', '.join(rest)} FROM {name} WHERE {key} < '1'"
            db.executemany(
                f"INSERT INTO {name} ({key}, {', '.join(rest)}) {query}",
                [(n,) for n in range(1, STORED // TAUGHT)],
            )
        db.commit()


def many_bots(folder: Path) -> Iterator[Row]:
    yield (
        f"Disk per bot, with {STORED:,} stored",
        f"{(folder / 'bots.db').stat().st_size / STORED / 1e6:.2f} MB",
    )
    starts = []
    for _ in range(3):
        start = time.perf_counter()
        with LocalServer(folder, *DEFAULTS):
            starts.append(time.perf_counter() - start)
    yield "Restart to serving, with both default encoders", f"{median(starts):.2f} s"

    with LocalServer(folder, *DEFAULTS) as server, server.client() as client:
        ids = [f"0-{number}" for number in range(TAUGHT)]  # Their copies would share their models.
        process = psutil.Process(server.process.pid)
        time.sleep(2)
        idle, used = server.memory(), sum(process.cpu_times()[:2])
        time.sleep(10)
        used = sum(process.cpu_times()[:2]) - used
        yield (
            "An idle server's memory, and its CPU time in 10 s",
            f"{idle / 1e6:.0f} MB, {used:.2f} s",
        )
        first = [seconds(client.classify, bot, "what is my balance") for bot in ids]
        yield (
            "First answer of a bot that is not loaded: median and p99",
            f"{1000 * median(first):.0f} and {1000 * p99(first):.0f} ms",
        )
        yield (
            f"Memory per bot, with {TAUGHT:,} loaded",
            f"{(server.memory() - idle) / TAUGHT / 1e6:.2f} MB",
        )


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, LocalServer(Path(scratch)) as server:
        rows = [asyncio.run(beside_an_upload(server, data))]
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch), data)
        rows += many_bots(Path(scratch))
    print(table(("Measure", "Result"), rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
