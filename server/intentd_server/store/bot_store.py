"""Reading and writing bots. Each method is one transaction, and blocks."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from intentd_server.domain.bot import Bot, Capture, Settings, Summary
from intentd_server.domain.content import Content
from intentd_server.domain.errors import OverloadedError, SupersededError
from intentd_server.domain.key import ALL_BOTS, OPERATOR, Key
from intentd_server.store import history, receipts
from intentd_server.store.changes import stamp_bot
from intentd_server.store.content import read_content, write_content
from intentd_server.store.database import Database, each, upsert
from intentd_server.store.receipts import Receipt
from intentd_server.store.schema import (
    WAITING,
    bots,
    embeddings,
    fits,
    intents,
    messages,
    revisions,
    traffic,
    trainings,
)
from intentd_server.store.vector_store import Fit, write_fit


@dataclass(frozen=True)
class Erasure:
    """What has to go with erased texts, besides their examples."""

    message_ids: Sequence[str]
    undos: Mapping[int, bytes]
    """By revision, the steps of the history that held any, as they are without."""
    found: bool


@dataclass(frozen=True)
class Write:
    """A bot's step from `before` to `after`, with all that has to be stored along with it."""

    before: Bot | None
    after: Bot
    receipt: Receipt
    author: Key = OPERATOR
    summary: str = ""
    fit: Fit | None = None
    """Given when the basis changes."""
    handled: Mapping[str, int] = field(default_factory=dict)
    """Captured messages by id, with their new state."""
    restored: int | None = None
    """The revision that it returns to."""
    retrain: bool = False
    erasure: Erasure | None = None


class BotStore:
    def __init__(self, database: Database, max_bots: int | None = None) -> None:
        self._database = database
        self._max_bots = max_bots

    def summary(self, bot_id: str) -> Summary | None:
        with self._database.read() as db:
            return read_summary(db, bot_id)

    def read(self, bot_id: str, *, with_examples: bool = True) -> tuple[Summary, Content] | None:
        with self._database.read() as db:
            if (summary := read_summary(db, bot_id)) is None:
                return None
            return summary, read_content(db, bot_id, with_examples=with_examples)

    def bot(self, bot_id: str) -> Bot | None:
        if (found := self.read(bot_id)) is None:
            return None
        own, content = found
        return Bot(bot_id, own.revision, own.settings, content, own.basis, own.stamp)

    def next_revision(self, bot_id: str) -> int:
        with self._database.read() as db:
            return int(db.scalar(sa.select(bots.c.revision).where(bots.c.id == bot_id)) or 0) + 1

    def summaries(self, prefix: str, after: str, limit: int, key: Key) -> list[Summary]:
        matching = _starts_with(prefix), bots.c.id > after, _within(key), ~bots.c.deleted
        query = bots.select().where(*matching).order_by(bots.c.id).limit(limit)
        with self._database.read() as db:
            return [_summary(row) for row in db.execute(query)]

    def encoders_in_use(self) -> list[str]:
        with self._database.read() as db:
            return list(db.scalars(sa.select(bots.c.encoder).where(~bots.c.deleted).distinct()))

    def revisions(self, bot_id: str) -> list[history.Revision]:
        with self._database.read() as db:
            return history.listed(db, bot_id)

    def as_of(self, bot: Bot, revision: int) -> Bot | None:
        with self._database.read() as db:
            return history.as_of(db, bot, revision)

    def history_without(self, bot_id: str, erased: Callable[[str], bool]) -> dict[int, bytes]:
        with self._database.read() as db:
            return history.without(db, bot_id, erased)

    def receipt(self, bot_id: str, request_id: str) -> Receipt | None:
        with self._database.read() as db:
            return receipts.read_receipt(db, bot_id, request_id)

    def save(self, write: Write) -> int:
        """Apply a write and give the bot's stamp. It fails if the bot is no longer `before`."""
        if write.erasure:
            return self._database.delete(lambda db: self._save(db, write))
        with self._database.write() as db:
            return self._save(db, write)

    def _save(self, db: sa.Connection, write: Write) -> int:
        before, after = write.before, write.after
        _move(db, before, after)
        if write.erasure:
            _erase(db, after, write.erasure)
        receipts.write_receipt(db, after.id, write.receipt)
        _write_handled(db, write)
        if write.retrain:
            failed = trainings.c.bot_id == after.id, trainings.c.state == "failed"
            db.execute(trainings.delete().where(*failed))
        if before and before.revision == after.revision:
            return before.stamp
        write_content(db, after.id, before.content if before else Content(), after.content)
        if before and write.erasure:  # The step back from an erasure must not bring the texts back.
            before = replace(before, content=after.content)
        history.record(db, before, after, write.author.name, write.summary)
        receipts.drop_warnings(db, after.id, after.revision - history.KEPT)
        if write.fit:
            for table in (fits, trainings):
                db.execute(table.delete().where(table.c.bot_id == after.id))
            write_fit(db, after.id, write.fit)
        stamp, count = stamp_bot(db, after.id, bots_added=int(before is None))
        if before is None:
            _check_room(db, count, self._max_bots, write.author)
        return stamp

    def delete(self, bot: Summary, receipt: Receipt) -> None:
        bulky = embeddings, messages, fits, trainings

        def work(db: sa.Connection) -> None:
            gone = bots.update().values(deleted=True, purged_at=time.time())
            if not db.execute(gone.where(*_still(bot))).rowcount:
                raise SupersededError
            for table in (*bulky, intents, revisions, traffic):
                db.execute(table.delete().where(table.c.bot_id == bot.id))
            receipts.drop_all_text(db, bot.id)
            receipts.write_receipt(db, bot.id, receipt)
            stamp_bot(db, bot.id, bots_added=-1)

        self._database.delete(work, [(table, table.c.bot_id == bot.id) for table in bulky])

    def sweep(self) -> None:
        self._database.delete(receipts.drop_expired)


def read_summary(db: sa.Connection, bot_id: str) -> Summary | None:
    row = db.execute(bots.select().where(bots.c.id == bot_id, ~bots.c.deleted)).first()
    return None if row is None else _summary(row)


def _summary(row: sa.Row[Any]) -> Summary:
    capture = Capture(row.capturing, row.retention_days, row.max_messages, row.mask_cards)
    settings = Settings(
        row.language, row.encoder, row.method, row.confidence_threshold, capture, row.encoder_named
    )
    counts = row.intent_count, row.example_count
    return Summary(row.id, row.revision, settings, *counts, row.basis, row.stamp)


def _still(bot: Bot | Summary) -> tuple[sa.ColumnElement[bool], ...]:
    return bots.c.id == bot.id, bots.c.revision == bot.revision, ~bots.c.deleted


def _move(db: sa.Connection, before: Bot | None, after: Bot) -> None:
    """Compare and swap the bot's row. Its lock then keeps other writers off the bot."""
    values = asdict(after.settings)
    del values["time_zone"]
    values |= values.pop("capture") | {
        "revision": after.revision,
        "basis": after.basis,
        "deleted": False,
        "intent_count": len(after.content.intents),
        "example_count": after.content.example_count,
    }
    values["capturing"] = values.pop("enabled")
    statement: sa.Update | sa.Insert
    if before:
        statement = bots.update().where(*_still(before)).values(values)
    else:
        vacant = bots.c.deleted & (bots.c.revision == after.revision - 1)
        insert = upsert(db, bots).values(id=after.id, **values)
        statement = insert.on_conflict_do_update(index_elements=["id"], set_=values, where=vacant)
    if db.scalar(statement.returning(bots.c.id)) is None:
        raise SupersededError


def _starts_with(prefix: str) -> sa.ColumnElement[bool]:
    # A range, since LIKE ignores case in SQLite. Every character of an id sorts below "~".
    return (bots.c.id >= prefix) & (bots.c.id < prefix + "~")


def _within(key: Key) -> sa.ColumnElement[bool]:
    if ALL_BOTS in key.bots:
        return sa.true()
    prefixes = (_starts_with(name) for name in key.bots if name.endswith("."))
    return sa.or_(bots.c.id.in_(key.bots), *prefixes)


def _check_room(db: sa.Connection, count: int, most: int | None, key: Key) -> None:
    remedy = "Delete one, or ask the operator to raise the limit."
    if most is not None and count > most:
        raise OverloadedError(
            f"The server holds as many bots as it may. {remedy}", None, "bot_quota"
        )
    for one in (key, *key.makers):
        own = sa.select(sa.func.count()).select_from(bots).where(_within(one), ~bots.c.deleted)
        if one.max_bots is not None and db.execute(own).scalar_one() > one.max_bots:
            who = "This key" if one is key else "This key's tenant"
            raise OverloadedError(
                f"{who} may have {one.max_bots:,} bots. {remedy}", None, "bot_quota"
            )


def _erase(db: sa.Connection, bot: Bot, erasure: Erasure) -> None:
    # Another replica may have such a message in memory, not yet written.
    db.execute(bots.update().where(bots.c.id == bot.id).values(purged_at=time.time()))
    named = messages.c.bot_id == bot.id, messages.c.id.in_(erasure.message_ids)
    db.execute(messages.delete().where(*named))
    history.rewrite(db, bot.id, erasure.undos)
    receipts.drop_warnings(db, bot.id, bot.revision)


def _write_handled(db: sa.Connection, write: Write) -> None:
    own = messages.update().where(messages.c.bot_id == write.after.id)
    rows = ({"which": which, "handled": state} for which, state in write.handled.items())
    each(db, own.where(messages.c.id == sa.bindparam("which")), rows)
    if write.restored is not None:
        db.execute(own.where(messages.c.handled > write.restored).values(handled=WAITING))
