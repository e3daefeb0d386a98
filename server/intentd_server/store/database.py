"""Transactions, and the few statements that SQLite and PostgreSQL spell differently."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from intentd_server.domain.errors import StoreError

logger = logging.getLogger(__name__)

T = TypeVar("T")
Rows = tuple[sa.Table, sa.ColumnElement[bool]]

READERS = 4
# Errors reach the log, and users' text must not.
POOL: dict[str, Any] = {"hide_parameters": True, "max_overflow": 0, "pool_timeout": 600}
FAILURES = OSError, sqlite3.Error, sa.exc.DBAPIError
# These are bugs of ours, and no failure of the store.
_MISTAKES = sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError
_ROWS_PER_STATEMENT, _ROWS_PER_INSERT = 2_000, 100
_INSERTS: Mapping[str, Callable[[sa.Table], postgresql.Insert | sqlite.Insert]] = {
    "postgresql": postgresql.insert,
    "sqlite": sqlite.insert,
}


class Database:
    def __init__(self, writer: sa.Engine, reader: sa.Engine) -> None:
        self.writer = writer
        self._reader = reader
        self.shared = writer.dialect.name == "postgresql"
        """Whether other servers may be writing to it."""

    def read(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that sees one moment of the store, and waits for no writer."""
        return self._transaction(self._reader)

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that is durable when the block ends."""
        return self._transaction(self.writer)

    def delete(self, work: Callable[[sa.Connection], T], first: Sequence[Rows] = ()) -> T:
        """A write that may use space that is held back for a full disk. Follow it with `scrub`.

        `first` are rows that `work` deletes, and that may go ahead of it to make room.
        """
        with self.write() as db:
            return work(db)

    def scrub(self) -> bool:
        """Remove deleted rows from the files, where that is up to us. False: try again."""
        return True

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        with self._reporting(), engine.begin() as db:
            yield db

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except _MISTAKES:
            raise
        except FAILURES as error:
            cause = cause_of(error)
            if self.shared and not sqlstate_of(error):
                # The driver's text names hosts. The poll logs an outage, once.
                cause = "the database cannot be reached"
            else:
                logger.warning("The store failed: %s", cause)
            raise StoreError(
                f"The store failed ({cause}). Have the operator check the database and its disk, "
                "then try again; a write with the same request_id is applied only once."
            ) from error


def cause_of(error: BaseException) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]  # Later lines may quote a row.


def sqlstate_of(error: BaseException | None) -> str | None:
    """PostgreSQL's code for it; None if it did not come from the database."""
    return getattr(getattr(error, "orig", None), "sqlstate", None)


def upsert(db: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT."""
    return _INSERTS[db.dialect.name](table)


def insert_new(db: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that passes over the rows whose keys are taken."""
    return _insert_new(db.dialect.name, table)


@cache
def _insert_new(dialect: str, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    return _INSERTS[dialect](table).on_conflict_do_nothing()


def insert_plain(db: sa.Connection, table: sa.Table, rows: Iterable[Sequence[str | bytes]]) -> None:
    """As `insert_new`, for whole rows of text and bytes, many to a statement.

    The driver gives up the interpreter's lock for each statement, and beside a busy thread waits
    a millisecond to get it back. All other writes would wait too.
    """
    mark = "%s" if db.dialect.name == "postgresql" else "?"
    into, row = f"{table.name} ({', '.join(table.c.keys())})", ", ".join([mark] * len(table.c))
    for some in batches(rows, _ROWS_PER_INSERT):
        values = ", ".join([f"({row})"] * len(some))
        statement = f"INSERT INTO {into} VALUES {values} ON CONFLICT DO NOTHING"
        db.exec_driver_sql(statement, tuple(chain.from_iterable(some)))


def each(db: sa.Connection, statement: sa.Executable, rows: Iterable[Mapping[str, Any]]) -> None:
    """Run a statement once per row, a bounded number of rows at a time."""
    for batch in batches(rows):
        db.execute(statement, batch)


def batches(items: Iterable[T], size: int = _ROWS_PER_STATEMENT) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
