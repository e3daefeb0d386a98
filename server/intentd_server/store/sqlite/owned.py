"""The file as its owner has it: deleted text leaves it, and deleting works on a full disk."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from intentd_server.domain.errors import StoreError
from intentd_server.store.database import Database, Rows
from intentd_server.store.sqlite.pages import Log, zero_unused_space
from intentd_server.store.sqlite.reserve import Reserve

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Deleting this many of the largest messages, with their indexes' pages, fits in the reserve.
_ROWS_AT_ONCE = 100
# Other writes wait while a checkpoint waits for readers.
_CHECKPOINT_WAIT_MS = 100


class OwnedDatabase(Database):
    def __init__(self, writer: sa.Engine, reader: sa.Engine, path: Path, descriptor: int) -> None:
        super().__init__(writer, reader)
        self._descriptor = descriptor
        self._log = Log(path)
        self._reserve = Reserve(path)
        self._writing = threading.RLock()
        self._written: set[int] | None = None
        """The pages that have changed since the last scrub; None is all."""

    def prepare(self) -> None:
        with closing(self.writer.raw_connection()) as raw:
            raw.execute("PRAGMA journal_mode=WAL")
        try:
            with self._connection() as raw:
                if raw.execute("PRAGMA auto_vacuum").fetchone() != (1,):
                    logger.info("Rewriting the store once, so that it can shrink")
                    raw.executescript("PRAGMA auto_vacuum=FULL; VACUUM")
        except StoreError:
            logger.warning("The store cannot shrink until it starts with twice its size free")
        with suppress(StoreError):  # Bots can still answer, and the next scrub takes it up.
            self.scrub()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._writing:
            with super().write() as db:
                yield db
            if self._written is not None:
                try:
                    self._written |= self._log.new_pages()
                except OSError:  # The write stands, so it must not be reported as failed.
                    self._written = None

    def delete(self, work: Callable[[sa.Connection], T], first: Sequence[Rows] = ()) -> T:
        with self._writing:
            with suppress(StoreError):
                return super().delete(work)
            self._reserve.release()
            for table, which in first:
                self._delete_in_pieces(table, which)
            return super().delete(work)

    def scrub(self) -> bool:
        with self._writing:
            try:
                emptied = self._empty_log()
            except StoreError:
                self._reserve.release()
                emptied = self._empty_log()
            if emptied:
                self._zero_unused_space()
            self._reserve.fill()
            return emptied

    def _delete_in_pieces(self, table: sa.Table, which: sa.ColumnElement[bool]) -> None:
        """Each piece shrinks the file, and so makes room for the next."""
        rowid = sa.literal_column("rowid", sa.Integer)
        piece = sa.select(rowid).select_from(table).where(which).limit(_ROWS_AT_ONCE)
        while True:
            with suppress(StoreError):  # A log that holds new pages may not fit in the file yet.
                self._empty_log()
            with self.write() as db:
                if not db.execute(table.delete().where(rowid.in_(piece.correlate(None)))).rowcount:
                    return

    def _empty_log(self) -> bool:
        with self._connection() as raw:
            (usual,) = raw.execute("PRAGMA busy_timeout").fetchone()
            raw.execute(f"PRAGMA busy_timeout={_CHECKPOINT_WAIT_MS}")
            try:
                busy, _, _ = raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                raw.execute(f"PRAGMA busy_timeout={usual}")
            return not busy

    def _zero_unused_space(self) -> None:
        with self._connection() as raw:
            # Our cached pages would bring back what is zeroed in the file.
            raw.execute("PRAGMA shrink_memory")
            raw.execute("BEGIN IMMEDIATE")  # Keeps out a writer from outside, such as a shell.
            (size,) = raw.execute("PRAGMA page_size").fetchone()
            every = range(1, os.fstat(self._descriptor).st_size // size + 1)
            pages = every if self._written is None else sorted(self._written)
            zero_unused_space(self._descriptor, size, pages)
            raw.execute("ROLLBACK")
        self._written = set()

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        """The writer's, outside a transaction."""
        with self._reporting(), closing(self.writer.raw_connection()) as raw:
            yield raw
