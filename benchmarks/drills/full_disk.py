"""Fill the disk under a store: `python -m benchmarks.drills.full_disk FOLDER`.

FOLDER is on a small file system of its own, such as a tmpfs of 200 MB.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from intentd import UnavailableError
from tests.harness.postgres import LocalPostgres
from tests.harness.server import LocalServer

_LARGEST_DISK = 2**30


def drill(small: Path, store: str, recover: Callable[[], None] = lambda: None) -> str:
    """Write until it fails, then free the space and check the store. Give the error's text."""
    ballast, written, refusal = small / "ballast", 0, ""
    with tempfile.TemporaryDirectory() as scratch:
        with LocalServer(Path(scratch), store=store) as server, server.client(retries=0) as client:
            client.upsert_intents("bot", {"greet": ["hello"]}, language="en")
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while file.write(bytes(2**16)):
                    pass
            try:
                for number in range(1_000):
                    client.upsert_intents(
                        "bot", {f"n{number}": [f"{number} {n}" for n in range(50)]}
                    )
                    written += 1
            except UnavailableError as error:
                refusal = str(error)
            assert client.classify("bot", "hello").intent == "greet"
        ballast.unlink()
        recover()
        with LocalServer(Path(scratch), store=store) as server, server.client() as client:
            assert client.get_bot("bot").example_count == 1 + 50 * written
            assert client.upsert_intents("bot", {"bye": ["goodbye"]}).changed
    assert refusal
    return refusal


def main(small: Path) -> None:
    if shutil.disk_usage(small).total > _LARGEST_DISK:
        sys.exit(f"{small} is on a file system of over 1 GiB, which this will not fill.")
    with tempfile.TemporaryDirectory(dir=small) as folder:
        print("SQLite:", drill(small, f"{folder}/bots.db"))
    with LocalPostgres(small) as postgres:
        print("PostgreSQL:", drill(small, postgres.new_database(), postgres.restart))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
