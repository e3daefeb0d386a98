"""Connections to SQLite, with the settings that the store relies on."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from intentd_server.domain.errors import SetupError
from intentd_server.store.database import POOL, READERS
from intentd_server.store.sqlite.pages import MOST_PAGES

_OLDEST = (3, 35)  # The first with RETURNING.


def connect(file: Path | None, options: str = "mode=rw") -> sqlite3.Connection:
    """With None, a temporary database that has no name and ends with its connection."""
    if sqlite3.sqlite_version_info < _OLDEST:
        found, needed = (".".join(map(str, one)) for one in (sqlite3.sqlite_version_info, _OLDEST))
        raise SetupError(
            f"This Python has SQLite {found}, and a store in a file needs {needed} or later. Use a "
            "newer Python build, the Docker image, or --store postgresql://USER@HOST/DATABASE."
        )
    uri = f"{file.absolute().as_uri()}?{options}" if file else ""
    # The driver's own BEGIN would leave DDL outside.
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


@contextmanager
def engine(opened: Callable[[], sqlite3.Connection], *, writes: bool) -> Iterator[sa.Engine]:
    # One writer: up to SQLite 3.51.2, two that write and checkpoint can corrupt the file.
    size = 1 if writes else READERS
    made = sa.create_engine(
        "sqlite://", creator=opened, poolclass=sa.QueuePool, pool_size=size, **POOL
    )

    @sa.event.listens_for(made, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in (
            "synchronous=FULL",  # Anything less can lose a commit when the power fails.
            "foreign_keys=ON",
            "secure_delete=ON",
            f"journal_size_limit={16 * 2**20}",
            f"max_page_count={MOST_PAGES}",
            f"query_only={not writes}",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(made, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    try:
        yield made
    finally:
        made.dispose()
