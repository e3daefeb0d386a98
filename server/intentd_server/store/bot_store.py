"""Reading and writing bots. Each method is one transaction, and blocks."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import sqlalchemy as sa

from intentd_server.domain.bot import Summary, WriteResult
from intentd_server.domain.errors import OverloadedError, SupersededError
from intentd_server.domain.key import ALL_BOTS, OPERATOR, Key
from intentd_server.domain.reference import Reference
from intentd_server.store import erasure, history, receipts, schema, snapshots
from intentd_server.store.blocks import Block, fetch_blocks, write_blocks
from intentd_server.store.changes import announce_bot
from intentd_server.store.database import Database, each, upsert
from intentd_server.store.disk_quota import DiskQuota
from intentd_server.store.erasure import Erasure
from intentd_server.store.history import IS_HEAD, SERVED, SUMMARIES, Revision
from intentd_server.store.label_store import read_labels
from intentd_server.store.receipts import Receipt
from intentd_server.store.schema import WAITING, bots, messages, revisions, trainings
from intentd_server.store.snapshots import Snapshot, StoredBot
from intentd_server.store.vector_store import Fit, keep_pinned_models

_STILL = bots.update().where(
    bots.c.id == sa.bindparam("bot"), bots.c.revision == sa.bindparam("was"), ~bots.c.deleted
)


@dataclass(frozen=True)
class Write:
    """A bot's step from `before` to `after`, with all that has to be stored along with it."""

    before: Summary | None
    after: StoredBot
    blocks: Mapping[str, Block]
    result: WriteResult
    receipt: Receipt = field(default_factory=Receipt)
    author: Key = OPERATOR
    line: str = ""
    note: str = ""
    handled: Mapping[str, int] = field(default_factory=dict)
    """Captured messages by id, with their new state."""
    restored: int | None = None
    """The revision that it returns to."""
    retrain: bool = False
    erasure: Erasure | None = None


class BotStore:
    def __init__(
        self, database: Database, max_bots: int | None = None, bot_bytes: int | None = None
    ) -> None:
        self._database = database
        self._max_bots = max_bots
        self.disk = DiskQuota(database, bot_bytes)
        self.shared = database.shared

    def summary(self, which: Reference) -> Summary:
        with self._database.read() as db:
            return history.read_summary(db, which)

    def read(
        self, which: Reference, like: Snapshot | None = None, *, outline: bool = False
    ) -> StoredBot:
        """See `snapshots.read`."""
        with self._database.read() as db:
            own = history.read_summary(db, which)
            fetch, hashes = partial(fetch_blocks, db, own.id), (own.content_hash, own.metadata_hash)
            return StoredBot(
                own, snapshots.read(fetch, *hashes, like or Snapshot(), outline=outline)
            )

    def next_revision(self, bot_id: str) -> int:
        with self._database.read() as db:
            return int(db.scalar(sa.select(bots.c.revision).where(bots.c.id == bot_id)) or 0) + 1

    def summaries(self, prefix: str, after: str, limit: int, key: Key) -> list[Summary]:
        matching = IS_HEAD, _starts_with(prefix), bots.c.id > after, _within(key)
        query = SUMMARIES.where(*matching).order_by(bots.c.id).limit(limit)
        with self._database.read() as db:
            return list(map(history.as_summary, db.execute(query)))

    def encoders_in_use(self, *methods: str) -> list[str]:
        """By the revisions that answer; if `methods` are given, by those that have one."""
        which = revisions.c.method.in_(methods) if methods else sa.true()
        both = (one.with_only_columns(revisions.c.encoder).where(which) for one in SERVED)
        with self._database.read() as db:
            return list(db.scalars(sa.union(*both)))

    def revisions(
        self, bot_id: str, below: int, limit: int
    ) -> tuple[list[Revision], dict[str, int]]:
        """The newest first, and where each of the bot's labels points."""
        with self._database.read() as db:
            history.read_summary(db, Reference(bot_id))
            labels = {name: one.revision for name, one in sorted(read_labels(db, bot_id).items())}
            return history.listed(db, bot_id, below, limit), labels

    def erasure(
        self, bot_id: str, erased: Callable[[str], bool], message_ids: Sequence[str]
    ) -> Erasure:
        with self._database.read() as db:
            return erasure.plan(db, bot_id, erased, message_ids)

    def earlier_result(self, bot_id: str, receipt: Receipt) -> dict[str, Any] | None:
        with self._database.read() as db:
            return receipts.read_result(db, bot_id, receipt)

    def save(self, writes: Sequence[Write], fit: Fit | None = None) -> None:
        """Apply one bot's successive writes. It fails if the bot is not the first's `before`."""
        if writes[0].erasure:
            return self._database.delete(lambda db: self._save(db, writes, fit))
        with self._database.write() as db:
            return self._save(db, writes, fit)

    def _save(self, db: sa.Connection, writes: Sequence[Write], fit: Fit | None) -> None:
        before, after = writes[0].before, writes[-1].after.summary
        _move_head(db, writes[0], after)
        for write in writes:
            _store(db, write)
        # An erasure that finds nothing is announced too, since replicas may remember the texts.
        if before and before.revision == after.revision and not writes[0].erasure:
            return
        keep_pinned_models(db, after.id, fit)
        _, count = announce_bot(db, after.id, bots_added=int(before is None))
        if before is None:
            _check_room(db, count, self._max_bots, writes[0].author)

    def delete(self, bot: Summary, receipt: Receipt, result: WriteResult) -> None:
        caches = schema.embeddings, schema.taggers, schema.fits, trainings, messages

        def work(db: sa.Connection) -> None:
            gone = {"deleted": True, "purged_at": time.time(), "tidy_at": None}
            if not _swap(db, bot, gone):
                raise SupersededError
            for table in (*caches, schema.labels, revisions, schema.blocks, schema.traffic):
                db.execute(table.delete().where(table.c.bot_id == bot.id))
            receipts.drop_warnings(db, bot.id, names_too=True)
            receipts.write_receipt(db, bot.id, receipt, asdict(result))
            announce_bot(db, bot.id, bots_added=-1)

        self._database.delete(work, [(table, table.c.bot_id == bot.id) for table in caches])

    def sweep(self) -> None:
        self._database.delete(receipts.drop_expired)


def _swap(db: sa.Connection, bot: Summary, values: Mapping[str, Any]) -> bool:
    """Set these, if the bot is still at that revision."""
    return bool(db.execute(_STILL, {"bot": bot.id, "was": bot.revision, **values}).rowcount)


def _move_head(db: sa.Connection, first: Write, after: Summary) -> None:
    """Compare and swap the bot's row. Its lock then keeps other writers off the bot."""
    values = asdict(after.settings.capture) | {"revision": after.revision, "deleted": False}
    values["capturing"] = values.pop("enabled")
    if first.before:
        moved = _swap(db, first.before, values | {"tidy_at": time.time()})
    else:
        vacant = bots.c.deleted & (bots.c.revision == first.result.revision - 1)
        insert = upsert(db, bots).values(id=after.id, **values)
        insert = insert.on_conflict_do_update(index_elements=["id"], set_=values, where=vacant)
        moved = db.scalar(insert.returning(bots.c.id)) is not None
    if not moved:
        raise SupersededError


def _store(db: sa.Connection, write: Write) -> None:
    bot = write.after.summary
    if write.erasure:
        erasure.apply(db, bot.id, write.erasure)
    receipts.write_receipt(db, bot.id, write.receipt, asdict(write.result))
    if write.handled or write.restored is not None:
        _mark_messages(db, write)
    if write.retrain:
        failed = trainings.c.bot_id == bot.id, trainings.c.state == "failed"
        db.execute(trainings.delete().where(*failed))
    if write.result.changed:
        size = write_blocks(db, bot.id, write.blocks)
        history.record(db, bot, write.author.name, write.line, write.note, size)


def _mark_messages(db: sa.Connection, write: Write) -> None:
    own = messages.update().where(messages.c.bot_id == write.after.summary.id)
    rows = ({"which": which, "handled": state} for which, state in write.handled.items())
    each(db, own.where(messages.c.id == sa.bindparam("which")), rows)
    if write.restored is not None:
        db.execute(own.where(messages.c.handled > write.restored).values(handled=WAITING))


def _starts_with(prefix: str) -> sa.ColumnElement[bool]:
    # A range, since LIKE ignores case in SQLite. Every character of an id sorts below "~".
    return (bots.c.id >= prefix) & (bots.c.id < prefix + "~")


def _within(key: Key) -> sa.ColumnElement[bool]:
    if ALL_BOTS in key.bots:
        return sa.true()
    prefixes = (_starts_with(name) for name in key.bots if name.endswith("."))
    return sa.or_(bots.c.id.in_(key.bots), *prefixes)


def _check_room(db: sa.Connection, count: int, most: int | None, key: Key) -> None:
    def full(cause: str) -> OverloadedError:
        remedy = "Delete one, or ask the operator to raise the limit."
        return OverloadedError(f"{cause} {remedy}", None, "bot_quota")

    if most is not None and count > most:
        raise full("The server holds as many bots as it may.")
    for one in (key, *key.makers):
        own = sa.select(sa.func.count()).select_from(bots).where(_within(one), ~bots.c.deleted)
        if one.max_bots is not None and db.execute(own).scalar_one() > one.max_bots:
            who = "This key" if one is key else "This key's tenant"
            raise full(f"{who} may have {one.max_bots:,} bots.")
