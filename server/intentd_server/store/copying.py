"""Copying a whole store, for backups and for moving between databases."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from intentd_server.errors import SetupError
from intentd_server.store.database import Database
from intentd_server.store.opening import open_database
from intentd_server.store.schema import api_keys, bots, counters, fits, metadata, trainings

_FORMAT = sa.text("SELECT version_num FROM alembic_version")
_ROWS_AT_ONCE = 2_000


@contextmanager
def upgraded_copy(backup: Path) -> Iterator[Database]:
    """Open a backup of any release without changing it."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / backup.name
        with (
            open_database(str(backup), read_only=True) as source,
            source.read() as db,
            closing(sqlite3.connect(copy)) as target,
        ):
            db.connection.backup(target)
        with open_database(str(copy)) as opened:
            yield opened


def copy_store(source: Database, target: Database) -> int:
    """Copy one moment of `source` into the empty `target`, whole or not at all. Count its bots."""
    with source.read() as old, target.write() as new:
        if old.scalar(_FORMAT) != new.scalar(_FORMAT):
            raise SetupError(
                "The store has another release's format. Back it up with that release."
            )
        if any(new.execute(table.select().limit(1)).first() for table in (bots, api_keys)):
            raise SetupError("The target store is not empty. Restore into a new file or database.")
        new.execute(counters.delete())
        for table in metadata.sorted_tables:
            size = 8 if table in (fits, trainings) else _ROWS_AT_ONCE  # Their rows are megabytes.
            rows = old.execute(table.select(), execution_options={"yield_per": size})
            for part in rows.mappings().partitions(size):
                new.execute(table.insert(), [dict(row) for row in part])
        return int(new.execute(counters.select()).one().bots)
