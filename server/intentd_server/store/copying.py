"""Copying a whole store, for backups and for moving between databases."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from intentd_server.domain.errors import SetupError
from intentd_server.store.database import FAILURES, Database, cause_of
from intentd_server.store.opening import described, open_database, open_to_fill
from intentd_server.store.schema import (
    api_keys,
    blocks,
    bots,
    counters,
    fits,
    metadata,
    taggers,
    trainings,
)
from intentd_server.store.sqlite.drafts import new_file, upgraded_copy

_FORMAT = sa.text("SELECT version_num FROM alembic_version")
_ROWS_AT_ONCE = 2_000
_LARGE_ROWS_AT_ONCE = {blocks: 100, fits: 8, taggers: 8, trainings: 8}


def back_up(location: str, file: Path) -> int:
    """Give the count of bots."""
    with (
        open_database(location, read_only=True) as source,
        _writing(str(file)),
        new_file(file) as target,
    ):
        return _copy(source, target)


def restore_from(file: Path, location: str) -> int:
    """It takes a backup of any release, and does not change it. Give the count of bots."""
    with (
        open_database(str(file), read_only=True) as backup,
        _writing(f"a temporary copy of {file}"),
        upgraded_copy(backup, str(file)) as source,
        _writing(described(location)),
        open_to_fill(location) as target,
    ):
        return _copy(source, target)


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        raise SetupError(f"Cannot write {name}: {cause_of(error)}.") from error


def _copy(source: Database, target: Database) -> int:
    """Copy one moment of `source` into the empty `target`, whole or not at all. Count its bots."""
    with source.read() as old, target.write() as new:
        if old.scalar(_FORMAT) != new.scalar(_FORMAT):
            raise SetupError(
                "The store has another release's format. Back it up with that release."
            )
        if any(new.execute(table.select().limit(1)).first() for table in (bots, api_keys)):
            raise SetupError("The target store is not empty. Restore into a new file or database.")
        for table in reversed(metadata.sorted_tables):  # A server leaves notes even with no bots.
            new.execute(table.delete())
        for table in metadata.sorted_tables:
            size = _LARGE_ROWS_AT_ONCE.get(table, _ROWS_AT_ONCE)
            rows = old.execute(table.select(), execution_options={"yield_per": size})
            for part in rows.mappings().partitions(size):
                new.execute(table.insert(), [dict(row) for row in part])
        return int(new.execute(counters.select()).one().bots)
