"""Labels, which point at revisions. Each method is one transaction, and blocks."""

import time
from dataclasses import asdict, dataclass
from typing import NamedTuple

import sqlalchemy as sa

from intentd_server.domain import limits
from intentd_server.domain.bot import Summary
from intentd_server.domain.errors import SupersededError
from intentd_server.domain.reference import Reference
from intentd_server.store import history
from intentd_server.store.changes import announce_bot
from intentd_server.store.database import Database
from intentd_server.store.receipts import Receipt, write_receipt
from intentd_server.store.schema import bots, labels
from intentd_server.store.vector_store import Fit, keep_pinned_models


class Label(NamedTuple):
    revision: int = 0
    """0 if there is no such label."""
    earlier: tuple[int, ...] = ()
    """Where it can be rolled back to, the latest first."""


@dataclass(frozen=True)
class Moved:
    revision: int
    previous_revision: int
    min_revision: int


@dataclass(frozen=True)
class Move:
    which: Reference
    before: Label
    after: Label
    receipt: Receipt
    target: Summary | None = None
    """The revision whose model has been built. None removes the label."""
    fit: Fit | None = None


class LabelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def label(self, which: Reference) -> Label:
        with self._database.read() as db:
            history.read_summary(db, Reference(which.bot_id))
            return read_labels(db, which.bot_id).get(which.label, Label())

    def save(self, move: Move) -> Moved:
        """It fails if the label has moved meanwhile, or the target has been erased from."""
        bot_id, name, _ = move.which
        with self._database.write() as db:
            deleted, present = history.lock_bot(db, bot_id).deleted, read_labels(db, bot_id)
            if deleted or present.pop(name, Label()) != move.before:
                raise SupersededError
            db.execute(labels.delete().where(labels.c.bot_id == bot_id, labels.c.name == name))
            if target := move.target:
                stored = history.read_summary(db, Reference(bot_id, revision=target.revision))
                if stored.content_hash != target.content_hash:
                    raise SupersededError
                count, most = len(present) + 1, limits.LABELS_PER_BOT
                limits.check_count(count, most, "label: the bot", "labels", "Delete one.")
                db.execute(labels.insert(), move.after._asdict() | {"bot_id": bot_id, "name": name})
            keep_pinned_models(db, bot_id, move.fit)
            db.execute(bots.update().where(bots.c.id == bot_id).values(tidy_at=time.time()))
            moved = Moved(move.after.revision, move.before.revision, announce_bot(db, bot_id)[0])
            write_receipt(db, bot_id, move.receipt, asdict(moved))
            return moved


def read_labels(db: sa.Connection, bot_id: str) -> dict[str, Label]:
    rows = db.execute(labels.select().where(labels.c.bot_id == bot_id))
    return {row.name: Label(row.revision, tuple(row.earlier)) for row in rows}
