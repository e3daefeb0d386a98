"""A store in PostgreSQL, which replicas share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import unquote

import sqlalchemy as sa

from intentd_server.domain.errors import SetupError, StoreError
from intentd_server.store.database import POOL, READERS, Database, sqlstate_of
from intentd_server.store.migrating import migrate

_MIGRATION_LOCK = 0x696E74656E7464  # "intentd"
# A database that has vanished must fail calls in seconds, not after TCP's own quarter of an hour.
_TIMEOUTS = {"connect_timeout": 3, "keepalives_idle": 5, "keepalives_interval": 2}
_TIMEOUTS |= {"tcp_user_timeout": 10_000}
# A writer that says nothing for this long has frozen, and its locks stop every other.
SILENT_SECONDS = 15
# Longer, so that a write outwaits a frozen one.
LOCK_SECONDS = 20
_LOCK_TIMED_OUT = "55P03"
_WRITER = "intentd write"
_END_FROZEN_WRITERS = sa.text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
    "WHERE datname = current_database() AND usename = current_user AND application_name = :name "
    "AND wait_event IN ('ClientRead', 'ClientWrite') "
    "AND state_change < now() - make_interval(secs => :seconds)"
)
_AROUND_HOSTS = re.compile(r"(\w+://(?:[^:/]*(?::[^@]*)?@)?)([^/?]*)(.*)", re.DOTALL)
_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?::(\d+))?", re.DOTALL)


class PostgresqlDatabase(Database):
    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        try:
            with super().write() as db:
                _limit_waits(db, LOCK_SECONDS)
                yield db
        except StoreError as error:
            if sqlstate_of(error.__cause__) == _LOCK_TIMED_OUT:
                self._end_frozen_writers()
            raise

    def _end_frozen_writers(self) -> None:
        """One that froze amid a batch of rows counts as active, so no timeout of its own fires."""
        with suppress(sa.exc.DBAPIError), self.writer.begin() as db:
            db.execute(_END_FROZEN_WRITERS, {"name": _WRITER, "seconds": SILENT_SECONDS})


def _limit_waits(db: sa.Connection, lock_seconds: float) -> None:
    # For one transaction, since a session's settings do not pass PgBouncer.
    settings = {
        "idle_in_transaction_session_timeout": f"{SILENT_SECONDS}s",
        "lock_timeout": f"{lock_seconds}s",
        "application_name": _WRITER,
    }
    db.execute(sa.select(*(sa.func.set_config(*pair, True) for pair in settings.items())))


@contextmanager
def connected(location: str, read_only: bool) -> Iterator[Database]:
    url, hosts = _parsed(location)
    if "," in hosts and not read_only and "target_session_attrs" not in url.query:
        url = url.update_query_dict({"target_session_attrs": "read-write"})  # Not a standby.
    arguments = {name: value for name, value in _TIMEOUTS.items() if name not in url.query}
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        # Prepared statements do not pass an older PgBouncer.
        connect_args=arguments | {"prepare_threshold": None, "client_encoding": "utf8"},
        pool_size=2 * READERS + 2,
        pool_pre_ping=True,
        **POOL,
    )
    try:
        with engine.begin() as db:
            if db.scalar(sa.text("SHOW server_encoding")) != "UTF8":
                raise SetupError("The database cannot hold all text. Create it with ENCODING UTF8.")
            if not read_only:
                # Replicas may start together, and then wait for as long as the first one migrates.
                _limit_waits(db, lock_seconds=0)
                db.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                _limit_waits(db, LOCK_SECONDS)
                migrate(db, described(location))
        reader = engine.execution_options(isolation_level="REPEATABLE READ")
        yield PostgresqlDatabase(engine, reader)
    finally:
        engine.dispose()


def described(location: str) -> str:
    """The URL without its password, which may also be in the query."""
    url, hosts = _parsed(location)
    user = f"{url.username}@" if url.username else ""
    return f"postgresql://{user}{hosts}/{url.database or ''}"


def _parsed(location: str) -> tuple[sa.URL, str]:
    """Give the URL and its hosts as written. SQLAlchemy takes a list of them only in the query."""
    url, hosts = None, ""
    if parts := _AROUND_HOSTS.fullmatch(location):
        head, hosts, tail = parts.groups()
        with suppress(sa.exc.ArgumentError, ValueError):
            url = sa.make_url(head + tail if "," in hosts else location)
    if url is None or url.drivername not in ("postgresql", "postgres"):
        raise SetupError("--store takes a file's path, or postgresql://USER@HOST:PORT/DATABASE.")
    if "," in hosts:
        found = [match for one in hosts.split(",") if (match := _HOST_AND_PORT.fullmatch(one))]
        names = ",".join(unquote(match[1]) for match in found)
        ports = ",".join(match[2] or "5432" for match in found)
        url = url.update_query_dict({"host": names, "port": ports})
    return url, hosts
