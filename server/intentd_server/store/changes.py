"""How replicas learn of each other's writes: a count to poll, and a notification as a hint."""

import time
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from intentd_server.domain.bot import TRAINED_METHOD
from intentd_server.domain.errors import StoreError
from intentd_server.store.database import Database
from intentd_server.store.history import IS_HEAD
from intentd_server.store.schema import bots, counters, revisions

CHANNEL = "intentd_changes"
# Far more than replicas' clocks differ by.
_LATELY_SECONDS = 3_600
_COUNT = (
    counters.update()
    .values(change_sequence=counters.c.change_sequence + 1)
    .values(bots=counters.c.bots + sa.bindparam("added"))
    .returning(counters.c.change_sequence, counters.c.bots)
)
_MARK = bots.update().where(bots.c.id == sa.bindparam("bot"))


class Changes(NamedTuple):
    change_sequence: int
    keys_sequence: int
    bots: dict[str, int]
    """The change sequence of each bot that has changed."""
    erased: bool
    """Whether any of those has had text deleted lately."""
    to_train: bool


def announce_bot(db: sa.Connection, bot_id: str, bots_added: int = 0) -> tuple[int, int]:
    """Announce a change to a bot; give its change sequence and the count of all bots.

    Call it last in a transaction: every other writer waits from here to the commit.
    """
    change_sequence, count = db.execute(_COUNT, {"added": bots_added}).one()
    db.execute(_MARK, {"bot": bot_id, "change_sequence": change_sequence})
    _notify(db)
    return change_sequence, count


def announce_keys(db: sa.Connection) -> None:
    db.execute(counters.update().values(keys_sequence=counters.c.keys_sequence + 1))
    _notify(db)


def _notify(db: sa.Connection) -> None:
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f"NOTIFY {CHANNEL}")


def changes_since(database: Database, change_sequence: int | None) -> Changes:
    """With None, give only the present counts."""
    with database.read() as db:
        now = db.execute(counters.select()).one()
        rows: Sequence[Any] = []
        if change_sequence is not None and now.change_sequence > change_sequence:
            query = sa.select(
                bots.c.id, bots.c.change_sequence, bots.c.purged_at, revisions.c.method
            )
            query = query.outerjoin_from(
                bots, revisions, (revisions.c.bot_id == bots.c.id) & IS_HEAD
            )
            rows = db.execute(query.where(bots.c.change_sequence > change_sequence)).all()
        return Changes(
            now.change_sequence,
            now.keys_sequence,
            {row.id: row.change_sequence for row in rows},
            any(row.purged_at > time.time() - _LATELY_SECONDS for row in rows),
            any(row.method == TRAINED_METHOD for row in rows),
        )


async def notifications(database: Database) -> AsyncIterator[None]:
    """Yield for each write to a shared store, until the connection is lost."""
    import psycopg

    engine = database.writer
    _, arguments = engine.dialect.create_connect_args(engine.url)
    arguments = {"connect_timeout": 3, "keepalives_idle": 5, **arguments, "context": None}
    try:
        async with await psycopg.AsyncConnection.connect(autocommit=True, **arguments) as own:
            await own.execute(f"LISTEN {CHANNEL}")
            async for _ in own.notifies():
                yield
    except psycopg.Error as error:
        raise StoreError("The connection for notifications was lost.") from error
