"""Dropping a bot's old revisions, and the blocks and vectors that nothing needs any more."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from math import inf

import sqlalchemy as sa

from intentd_server.domain.content import Content
from intentd_server.store import history, receipts, snapshots
from intentd_server.store.blocks import BRANCH, delete_blocks, fetch_blocks
from intentd_server.store.changes import announce_bot
from intentd_server.store.database import Database, batches
from intentd_server.store.schema import blocks, bots, revisions
from intentd_server.store.snapshots import INDEX, Snapshot
from intentd_server.store.vector_store import keys_apart_from

KEPT_REVISIONS = 50
KEPT_SECONDS = 30 * 24 * 60 * 60
# Or else replacing a large bot over and over would fill the disk.
KEPT_BYTES = 2**30


@dataclass(frozen=True)
class Garbage:
    bot_id: str
    change_sequence: int
    revisions: set[int]
    blocks: set[str]
    vectors: set[bytes]
    """For the caller to delete, a slice at a time."""
    next_due: float | None


class Retention:
    """A write makes its bot due. Methods block."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def due(self) -> list[str]:
        with self._database.read() as db:
            return list(db.scalars(sa.select(bots.c.id).where(bots.c.tidy_at <= time.time())))

    def garbage(self, bot_id: str, embedded: Callable[[Content], Iterable[str]]) -> Garbage:
        """`embedded` gives the texts whose vectors a revision needs."""
        with self._database.read() as db:
            sequence = db.scalar(sa.select(bots.c.change_sequence).where(bots.c.id == bot_id))
            pinned = {one.revision: one for one in history.pinned(db, bot_id)}
            old, next_due = _expired(db, bot_id, set(pinned))
            needed, snapshot = set[str](), Snapshot()
            for _, one in sorted(pinned.items()):
                fetch = partial(fetch_blocks, db, bot_id)
                snapshot = snapshots.read(fetch, one.content_hash, one.metadata_hash, snapshot)
                needed.update(embedded(snapshot.content))
            unreachable = _unreachable(db, bot_id, old)
            vectors = keys_apart_from(db, bot_id, needed)
            return Garbage(bot_id, sequence or 0, old, unreachable, vectors, next_due)

    def collect(self, garbage: Garbage) -> None:
        """A bot that has changed meanwhile is looked at again under its lock, and stays due."""
        bot_id = garbage.bot_id

        def work(db: sa.Connection) -> None:
            old, unreachable = garbage.revisions, garbage.blocks
            if history.lock_bot(db, bot_id).change_sequence == garbage.change_sequence:
                own = bots.update().where(bots.c.id == bot_id)
                db.execute(own.values(tidy_at=garbage.next_due))
            else:
                old = old - {one.revision for one in history.pinned(db, bot_id)}
                unreachable = _unreachable(db, bot_id, old)
            for some in batches(old):
                which = revisions.c.bot_id == bot_id, revisions.c.revision.in_(some)
                db.execute(revisions.delete().where(*which))
            delete_blocks(db, bot_id, unreachable)
            if old:
                receipts.drop_warnings(db, bot_id)
                announce_bot(db, bot_id)

        self._database.delete(work)


def _expired(db: sa.Connection, bot_id: str, pinned: set[int]) -> tuple[set[int], float | None]:
    """The revisions to drop, and when the first of the others will expire."""
    newest = revisions.select().where(revisions.c.bot_id == bot_id)
    old, ends, size, end = set(), [], 0, inf
    for count, row in enumerate(db.execute(newest.order_by(revisions.c.revision.desc())), 1):
        size += row.size
        if count > KEPT_REVISIONS and row.revision not in pinned:
            if end <= time.time() or size > KEPT_BYTES:
                old.add(row.revision)
            else:
                ends.append(end)
        # A revision ages from when the next replaced it: it may have served for a year until then.
        end = row.written_at + KEPT_SECONDS
    return old, min(ends, default=None)


def _unreachable(db: sa.Connection, bot_id: str, old: set[int]) -> set[str]:
    """The blocks that only the `old` revisions have."""
    if not old:
        return set()
    hashes = sa.select(*revisions.c["revision", "content_hash", "metadata_hash"])
    rows = db.execute(hashes.where(revisions.c.bot_id == bot_id))
    roots = {key for revision, *keys in rows if revision not in old for key in keys}
    own = blocks.c.bot_id == bot_id
    parents = blocks.select().where(own, blocks.c.kind.in_((BRANCH, INDEX)))
    children = {
        row.hash: [one if row.kind == BRANCH else one[2] for one in json.loads(row.data)]
        for row in db.execute(parents, execution_options={"yield_per": 100})
    }
    left, reached = set(db.scalars(sa.select(blocks.c.hash).where(own))), roots
    while reached := reached & left:
        left -= reached
        reached = {child for key in reached for child in children.get(key, ())}
    return left
