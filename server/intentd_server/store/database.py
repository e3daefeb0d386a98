"""Opening the SQLite file: one owner, durable commits, and the current format."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout

from intentd_server.errors import SetupError

logger = logging.getLogger(__name__)

_MIGRATIONS = Path(__file__).with_name("migrations")


@contextmanager
def open_database(location: str) -> Iterator[sa.Engine]:
    """Open or create the store, and bring it to the current format."""
    if "://" in location:
        raise SetupError("--store takes the path of an SQLite file, not a URL.")
    path = Path(location).expanduser().resolve()
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A second server would go on answering from bots that the first has changed.
            stack.enter_context(FileLock(f"{path}.lock", timeout=0))
            if not path.exists():
                path.touch(mode=0o600)
            engine = _engine(path)
            stack.callback(engine.dispose)
            migrate(engine)
            # Only now, since this rewrites the header of a file that might not have been ours.
            with closing(engine.raw_connection()) as raw:
                raw.execute("PRAGMA journal_mode=WAL")
        except Timeout as error:
            raise SetupError(
                f"Another server is using the store {path}. Stop it, or give this one its own "
                "--store."
            ) from error
        except (OSError, sa.exc.DBAPIError) as error:
            cause = getattr(error, "orig", error)
            raise SetupError(f"Cannot open the store {path}: {cause}. Check --store.") from error
        logger.info("Bots are stored in %s", path)
        yield engine


def _engine(path: Path) -> sa.Engine:
    # One connection: up to SQLite 3.51.2, two that write and checkpoint can corrupt the file.
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        poolclass=sa.QueuePool,
        pool_size=1,
        max_overflow=0,
        pool_timeout=600,
        hide_parameters=True,  # Errors reach the log, and users' text must not.
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # The driver's own BEGIN would leave DDL outside.
        for pragma in (
            "synchronous=FULL",  # Anything less can lose a commit when the power fails.
            "foreign_keys=ON",
            "secure_delete=ON",
            f"journal_size_limit={16 * 2**20}",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine


def migrate(engine: sa.Engine) -> None:
    """Apply the missing migrations in one transaction."""
    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with engine.begin() as connection:
        tables = sa.inspect(connection).get_table_names()
        if tables and "alembic_version" not in tables:
            raise SetupError(f"{engine.url.database} is another program's database. Check --store.")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise SetupError(
                f"{engine.url.database} has a format that this release does not know ({error}). "
                "Upgrade intentd, or check --store."
            ) from error
