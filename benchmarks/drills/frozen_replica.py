"""Freeze a replica inside a write: `python -m benchmarks.drills.frozen_replica`."""

import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from intentd import DeadlineExceededError
from tests.harness.postgres import LocalPostgres
from tests.harness.server import LocalServer

_PATIENCE_SECONDS = 60
_WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted"
# Where each freeze happens: at the lock that every write takes last, or amid a batch of rows.
_OBSTACLES = {
    "Between statements": "SELECT * FROM counters FOR UPDATE",
    "Amid a batch of rows": "LOCK embeddings IN SHARE MODE",
}


def drill(store: str, obstacle: str) -> str:
    """Say how long a write to the same bot takes on another replica."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), store=store) as frozen,
        LocalServer(Path(scratch), store=store) as other,
        other.client(timeout=_PATIENCE_SECONDS) as client,
        ThreadPoolExecutor() as pool,
    ):
        client.upsert_intents("bot", {"greet": ["hello"]}, language="en")
        many = {"count": [str(number) for number in range(2_000)]}
        # The write is held up in the database, so that it freezes at a known point.
        with psycopg.connect(store) as db:
            db.execute(obstacle)
            pool.submit(frozen.client(retries=0).upsert_intents, "bot", many)
            while db.execute(_WAITING).fetchone() == (0,):
                time.sleep(0.005)
            frozen.process.send_signal(signal.SIGSTOP)
        started = time.monotonic()
        try:
            client.upsert_intents("bot", {"bye": ["goodbye"]})
            return f"written after {time.monotonic() - started:.0f} s"
        except DeadlineExceededError:
            return f"still blocked after {_PATIENCE_SECONDS} s"
        finally:
            frozen.process.send_signal(signal.SIGCONT)


def main() -> None:
    with LocalPostgres() as postgres:
        for name, obstacle in _OBSTACLES.items():
            print(f"{name}: {drill(postgres.new_database(), obstacle)}", flush=True)


if __name__ == "__main__":
    main()
