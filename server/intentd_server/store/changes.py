"""How replicas learn of each other's writes: a stamp to poll, and a notification as a hint."""

from collections.abc import AsyncIterator
from typing import NamedTuple

import sqlalchemy as sa

from intentd_server.domain.errors import StoreError
from intentd_server.store.database import Database
from intentd_server.store.schema import bots, counters

CHANNEL = "intentd_changes"


class Changed(NamedTuple):
    bot_id: str
    stamp: int
    deleted: bool
    method: str


class Changes(NamedTuple):
    stamp: int
    keys_stamp: int
    bots: list[Changed]


def stamp_bot(db: sa.Connection, bot_id: str, bots_added: int = 0) -> tuple[int, int]:
    """Announce a change to a bot; give its stamp and the count of all bots.

    Call it last in a transaction: every other writer waits from here to the commit.
    """
    step = {"stamp": counters.c.stamp + 1, "bots": counters.c.bots + bots_added}
    update = counters.update().values(step).returning(counters.c.stamp, counters.c.bots)
    stamp, count = db.execute(update).one()
    db.execute(bots.update().where(bots.c.id == bot_id).values(stamp=stamp))
    _notify(db)
    return stamp, count


def stamp_keys(db: sa.Connection) -> None:
    db.execute(counters.update().values(keys_stamp=counters.c.keys_stamp + 1))
    _notify(db)


def _notify(db: sa.Connection) -> None:
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f"NOTIFY {CHANNEL}")


def changes_since(database: Database, stamp: int | None) -> Changes:
    """With None, give only the present stamps."""
    with database.read() as db:
        now = db.execute(counters.select()).one()
        found = []
        if stamp is not None and now.stamp > stamp:
            columns = bots.c.id, bots.c.stamp, bots.c.deleted, bots.c.method
            found = [
                Changed(*r) for r in db.execute(sa.select(*columns).where(bots.c.stamp > stamp))
            ]
        return Changes(now.stamp, now.keys_stamp, found)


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
