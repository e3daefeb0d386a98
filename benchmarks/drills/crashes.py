"""Kill a server during concurrent upserts: `python -m benchmarks.drills.crashes [KILLS]`."""

import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.running import table
from intentd import Client, UnavailableError
from tests.harness.postgres import LocalPostgres
from tests.harness.server import LocalServer

WRITERS, BOTS = 4, 2


class Outcome(NamedTuple):
    acknowledged: int
    lost: int
    partial: int


def drill(folder: Path, store: str, kills: int) -> Outcome:
    """Each upsert adds a pair of intents, so half a pair or a revision too many is a torn write."""
    rng, numbers = random.Random(0), count()
    acknowledged: dict[str, set[int]] = defaultdict(set)

    def write(client: Client, bot: str, started: threading.Event) -> None:
        try:
            for number in numbers:
                pair = {f"a{number}": [f"first {number}"], f"b{number}": [f"second {number}"]}
                client.upsert_intents(bot, pair, language="en")
                acknowledged[bot].add(number)
                started.set()
        except UnavailableError:
            pass
        finally:
            started.set()

    for kill in range(kills):
        with (
            LocalServer(folder, store=store) as server,
            server.client(retries=0) as client,
            ThreadPoolExecutor(WRITERS) as pool,
        ):
            # New bots now and then, so that a commit stays a large part of each write.
            bots, started = (
                [f"bot{kill // 3}-{n % BOTS}" for n in range(WRITERS)],
                threading.Event(),
            )
            writers = [pool.submit(write, client, bot, started) for bot in bots]
            started.wait(120)
            time.sleep(rng.uniform(0, 0.3))
            server.kill()
            for writer in writers:
                writer.result()

    lost = partial = 0
    with LocalServer(folder, store=store) as server, server.client() as client:
        stored = {bot.id: client.get_bot(bot.id) for bot in client.list_bots()}
        for name, written in acknowledged.items():
            intents = stored[name].intents if name in stored else {}
            lost += sum(intents.get(f"b{n}") != [f"second {n}"] for n in written)
        for bot in stored.values():
            pairs = {name[1:] for name in bot.intents}
            partial += not (
                bot.example_count == len(bot.intents) == 2 * len(pairs) == 2 * bot.revision
            )
    return Outcome(sum(map(len, acknowledged.values())), lost, partial)


def main(kills: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, LocalPostgres() as postgres:
        stores = {"SQLite": f"{scratch}/bots.db", "PostgreSQL": postgres.new_database()}
        outcomes = {name: drill(Path(scratch), store, kills) for name, store in stores.items()}
    rows = ([name, *(f"{n:,}" for n in (kills, *outcome))] for name, outcome in outcomes.items())
    print(table(("Store", "Kills", "Acknowledged", "Lost", "Partial"), rows))
    sys.exit(any(outcome.lost or outcome.partial for outcome in outcomes.values()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
