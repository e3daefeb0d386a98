"""Databases that have no name until they are whole, so that a kill leaves no copy behind."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

from intentd_server.store.database import Database
from intentd_server.store.migrating import migrate
from intentd_server.store.sqlite.engines import connect, engine

_PARTIAL = ".partial-"
_BYTES_AT_ONCE = 2**24


@contextmanager
def upgraded_copy(source: Database, name: str) -> Iterator[Database]:
    """A temporary copy of an SQLite store of any release, in the current format."""
    with closing(connect(None)) as copy:
        with source.read() as db:
            db.connection.backup(copy)
        with _migrated(copy, name) as database:
            yield database


@contextmanager
def in_memory() -> Iterator[Database]:
    """An empty store that ends with the block. Its transactions take turns on one connection."""
    with closing(connect(Path("store"), "mode=memory")) as connection:
        connection.execute("PRAGMA temp_store=MEMORY")
        with _migrated(connection, "The store in memory") as database:
            yield database


@contextmanager
def new_file(path: Path) -> Iterator[Database]:
    """An empty store, which becomes the file `path` if the block ends well."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=_PARTIAL)
    with open(descriptor, "r+b") as draft:
        try:
            connection = connect(Path(name))
        finally:
            os.unlink(name)
        with closing(connection):
            connection.executescript("PRAGMA journal_mode=OFF; PRAGMA auto_vacuum=FULL")
            with _migrated(connection, str(path)) as database:
                yield database
        # A file that has lost its name cannot be given another, and SQLite opens none without one.
        with _appearing_whole(path) as file:
            for start in reversed(range(0, draft.seek(0, os.SEEK_END), _BYTES_AT_ONCE)):
                file.seek(draft.seek(start))
                file.write(draft.read())
                draft.truncate(start)  # So that the disk need not hold it twice.


@contextmanager
def _migrated(connection: sqlite3.Connection, name: str) -> Iterator[Database]:
    with engine(lambda: connection, writes=True) as only:
        with only.begin() as db:
            migrate(db, name)
        yield Database(only, only)


@contextmanager
def _appearing_whole(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        folder = os.open(path.parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        try:
            descriptor, name = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600), None
        except (AttributeError, OSError):  # Only Linux has it, and not on every file system.
            descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=_PARTIAL)
            stack.callback(Path(name).unlink, missing_ok=True)
        file = stack.enter_context(open(descriptor, "wb"))
        yield file
        file.flush()
        os.fsync(descriptor)
        if name:
            os.replace(name, path)
        else:
            os.link(f"/proc/self/fd/{descriptor}", path.name, dst_dir_fd=folder)
        os.fsync(folder)
