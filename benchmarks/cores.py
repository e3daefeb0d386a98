"""How throughput grows with `--threads`: `python -m benchmarks.cores DATA [THREADS...]`."""

import asyncio
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.datasets import few_shot
from benchmarks.running import table
from benchmarks.timing import CALLERS, calls_a_second, seconds
from tests.harness.server import LocalServer

# One Python client could not keep a large server busy.
CLIENTS, CALLS, ROUNDS = 4, 1_000, 3


def call(address: str, texts: list[str]) -> None:
    asyncio.run(calls_a_second(address, "bot", texts))


def measure(data: Path, threads: int, clients: ProcessPoolExecutor) -> list[str]:
    task = few_shot(data, "CLINC150", 5)
    texts = [text for text, _ in task.messages]
    shares = [texts[n::CLIENTS][:CALLS] for n in range(CLIENTS)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--threads", str(threads), "--preload", "english") as server,
        server.client() as client,
    ):
        client.upsert_intents("bot", task.intents, language="en")

        def all_at_once() -> None:
            list(clients.map(call, [server.address] * CLIENTS, shares))

        alone = median(seconds(client.classify, "bot", text) for text in texts[::20])
        single = median(seconds(all_at_once) for _ in range(ROUNDS))
        batch = median(seconds(client.classify_batch, "bot", texts[n::6]) for n in range(ROUNDS))
    rates = CLIENTS * CALLS / single, len(texts[::6]) / batch
    return [str(threads), f"{1000 * alone:.2f}", *(f"{rate:,.0f}" for rate in rates)]


if __name__ == "__main__":
    header = "Threads", "One message, ms", f"{CLIENTS * CALLERS} callers, a second", "In batches"
    counts = map(int, sys.argv[2:] or (1, 2, 4, 8, 16))
    with ProcessPoolExecutor(CLIENTS, get_context("spawn")) as pool:
        print(table(header, (measure(Path(sys.argv[1]), n, pool) for n in counts), labels=0))
