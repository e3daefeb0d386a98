"""Opening a store: an SQLite file that has one owner, or a PostgreSQL database that is shared."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import Timeout

from intentd_server.domain.errors import SetupError
from intentd_server.store import postgresql
from intentd_server.store.database import FAILURES, Database, cause_of
from intentd_server.store.sqlite import drafts, files

IN_MEMORY = ":memory:"


def is_url(location: str) -> bool:
    return "://" in location


def described(location: str) -> str:
    """A store's location without its password."""
    return postgresql.described(location) if is_url(location) else location


@contextmanager
def open_database(location: str, *, read_only: bool = False) -> Iterator[Database]:
    """Open or create the store, and bring it to the current format.

    `read_only` takes it as it is, also while a server has it.
    """
    if location == IN_MEMORY:
        opening = drafts.in_memory()
    elif is_url(location):
        opening = postgresql.connected(location, read_only)
    else:
        opening = (files.reading if read_only else files.owning)(_path(location))
    with _explained(opening, described(location)) as database:
        if read_only and not sa.inspect(database.writer).has_table("alembic_version"):
            raise SetupError(f"{described(location)} is not an intentd store.")
        yield database


def open_to_fill(location: str) -> AbstractContextManager[Database]:
    """As `open_database`, but a file that is new appears only if the block ends well."""
    if is_url(location) or _path(location).exists():
        return open_database(location)
    return _explained(files.creating(_path(location)), location)


def _path(location: str) -> Path:
    return Path(location).expanduser().resolve()


@contextmanager
def _explained(opening: AbstractContextManager[Database], name: str) -> Iterator[Database]:
    with ExitStack() as stack:
        try:
            database = stack.enter_context(opening)
        except Timeout as error:
            raise SetupError(
                f"Another server is using the store {name}. Stop it, or give this one its own "
                "--store. Replicas need PostgreSQL."
            ) from error
        except FAILURES as error:
            raise SetupError(
                f"Cannot open the store {name}: {cause_of(error)}. Check --store."
            ) from error
        yield database
