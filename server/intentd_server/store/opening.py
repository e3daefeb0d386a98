"""Opening a store: an SQLite file that has one owner, or a PostgreSQL database that is shared."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout

from intentd_server.errors import SetupError
from intentd_server.store.database import Database

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x696E74656E7464  # "intentd"
# A database that has vanished must fail calls in seconds, not after TCP's own quarter of an hour.
_TIMEOUTS = {"connect_timeout": 3, "keepalives_idle": 5, "keepalives_interval": 2}
_TIMEOUTS |= {"tcp_user_timeout": 10_000}
# Errors reach the log, and users' text must not.
_POOL: dict[str, Any] = {"hide_parameters": True, "max_overflow": 0, "pool_timeout": 600}
_CONNECTIONS = 4


def is_url(location: str) -> bool:
    return "://" in location


def described(location: str) -> str:
    """A store's location without its password, which may also be in the query."""
    return (
        str(_url(location).set(drivername="postgresql", query={})) if is_url(location) else location
    )


@contextmanager
def open_database(location: str, *, read_only: bool = False) -> Iterator[Database]:
    """Open or create the store, and bring it to the current format.

    `read_only` takes it as it is, also while a server has it.
    """
    name = described(location)
    with ExitStack() as stack:
        try:
            opened = _postgresql if is_url(location) else _sqlite
            database = stack.enter_context(opened(location, read_only))
            if read_only and not sa.inspect(database.writer).has_table("alembic_version"):
                raise SetupError(f"{name} is not an intentd store.")
        except Timeout as error:
            raise SetupError(
                f"Another server is using the store {name}. Stop it, or give this one its own "
                "--store. Replicas need PostgreSQL."
            ) from error
        except (OSError, sa.exc.DBAPIError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise SetupError(f"Cannot open the store {name}: {cause}. Check --store.") from error
        yield database


def _url(location: str) -> sa.URL:
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.drivername not in ("postgresql", "postgres"):
        raise SetupError("--store takes a file's path, or postgresql://USER@HOST:PORT/DATABASE.")
    return url.set(drivername="postgresql+psycopg")


@contextmanager
def _postgresql(location: str, read_only: bool) -> Iterator[Database]:
    url = _url(location)
    arguments = {name: value for name, value in _TIMEOUTS.items() if name not in url.query}
    engine = sa.create_engine(
        url,
        # Prepared statements do not pass an older PgBouncer.
        connect_args=arguments | {"prepare_threshold": None, "client_encoding": "utf8"},
        pool_size=2 * _CONNECTIONS + 2,
        pool_pre_ping=True,
        **_POOL,
    )
    try:
        with engine.connect() as db:
            if db.scalar(sa.text("SHOW server_encoding")) != "UTF8":
                raise SetupError("The database cannot hold all text. Create it with ENCODING UTF8.")
        if not read_only:
            migrate(engine, described(location))
        yield Database(engine, engine.execution_options(isolation_level="REPEATABLE READ"))
    finally:
        engine.dispose()


@contextmanager
def _sqlite(location: str, read_only: bool) -> Iterator[Database]:
    path = Path(location).expanduser().resolve()
    with ExitStack() as stack:
        if read_only:
            path.stat()
            writer = reader = _sqlite_engine(path, writes=False)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A second server would go on answering from bots that the first has changed.
            stack.enter_context(FileLock(f"{path}.lock", timeout=0))
            if not path.exists():
                path.touch(mode=0o600)
            writer, reader = _sqlite_engine(path, writes=True), _sqlite_engine(path, writes=False)
            stack.callback(writer.dispose)
            migrate(writer, location)
            # Only now, since this rewrites the header of a file that might not have been ours.
            with closing(writer.raw_connection()) as raw:
                raw.execute("PRAGMA journal_mode=WAL")
        stack.callback(reader.dispose)
        yield Database(writer, reader)


def _sqlite_engine(path: Path, *, writes: bool) -> sa.Engine:
    # One writer: up to SQLite 3.51.2, two that write and checkpoint can corrupt the file.
    url = sa.URL.create("sqlite", database=str(path))
    size = 1 if writes else _CONNECTIONS
    engine = sa.create_engine(url, poolclass=sa.QueuePool, pool_size=size, **_POOL)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # The driver's own BEGIN would leave DDL outside.
        for pragma in (
            "synchronous=FULL",  # Anything less can lose a commit when the power fails.
            "foreign_keys=ON",
            "secure_delete=ON",
            f"journal_size_limit={16 * 2**20}",
            f"query_only={not writes}",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine


def migrate(engine: sa.Engine, name: str) -> None:
    """Apply the missing migrations in one transaction."""
    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with engine.begin() as connection:
        if connection.dialect.name == "postgresql":  # Replicas may start together.
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        tables = sa.inspect(connection).get_table_names()
        if tables and "alembic_version" not in tables:
            raise SetupError(f"{name} is another program's database. Check --store.")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise SetupError(
                f"{name} has a format that this release does not know ({error}). "
                "Upgrade intentd, or check --store."
            ) from error
