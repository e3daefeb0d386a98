"""Capsule models, and the claims that let one replica train each. Methods block."""

import time
from typing import NamedTuple
from uuid import uuid4

import sqlalchemy as sa

from intentd_server.domain.bot import TRAINED_METHOD, Summary
from intentd_server.domain.reference import Reference
from intentd_server.store.changes import announce_bot
from intentd_server.store.database import Database, upsert
from intentd_server.store.history import SERVED, is_pinned, lock_bot
from intentd_server.store.schema import bots, revisions, trainings

# A claim that is not renewed for this long was a dead replica's.
CLAIM_SECONDS = 20.0


class Training(NamedTuple):
    state: str = "queued"
    progress: float = 0.0
    error: str = ""


class Claim(NamedTuple):
    bot_id: str
    token: str


class TrainingStore:
    """A model is kept for as long as a revision with its content is pinned.

    A `recipe` names the word vectors and the training code. Replicas of two releases each train
    their own.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def waiting(self, encoder: str, recipe: str) -> Reference | None:
        """Of the revisions that answer, the one that has waited longest for a trainer."""
        row = _row(bots.c.id, revisions.c.content_hash, recipe)
        taken = sa.exists().where(*row, ~_abandoned())
        which = revisions.c.method == TRAINED_METHOD, revisions.c.encoder == encoder
        queries = (one.where(*which, ~taken).order_by(bots.c.change_sequence) for one in SERVED)
        with self._database.read() as db:
            rows = [row for query in queries for row in db.execute(query.limit(1))]
        found = min(rows, key=lambda row: row.change_sequence, default=None)
        return Reference(found.id, revision=found.revision) if found else None

    def state(self, bot: Summary, recipe: str) -> Training:
        query = sa.select(*trainings.c[Training._fields])
        with self._database.read() as db:
            own = *_row(bot.id, bot.content_hash, recipe), ~_abandoned()
            row = db.execute(query.where(*own)).first()
        return Training(*row) if row else Training()

    def model(self, bot: Summary, recipe: str) -> bytes | None:
        query = sa.select(trainings.c.model).where(*_row(bot.id, bot.content_hash, recipe))
        with self._database.read() as db:
            return db.scalars(query).first()

    def claim(self, bot: Summary, recipe: str, fingerprint: str) -> Claim | None:
        token = uuid4().hex
        values = Training("running")._asdict() | {"claim": token, "claimed_until": _until()}
        key = {"bot_id": bot.id, "content_hash": bot.content_hash, "recipe": recipe}
        with self._database.write() as db:
            if not is_pinned(db, bot.id, bot.content_hash):
                return None
            insert = upsert(db, trainings).values(fingerprint=fingerprint, **key, **values)
            insert = insert.on_conflict_do_update(
                index_elements=list(key), set_=values, where=_abandoned()
            )
            won = db.scalar(insert.returning(trainings.c.claim))
        return Claim(bot.id, token) if won else None

    def renew(self, claim: Claim, progress: float) -> bool:
        """Give False if the job is superseded."""
        with self._database.write() as db:
            return _update(db, claim, progress=progress, claimed_until=_until())

    def fail(self, claim: Claim, error: str) -> None:
        with self._database.write() as db:
            _update(db, claim, state="failed", error=error)

    def finish(self, claim: Claim, model: bytes) -> None:
        """Store the model, unless the job is superseded."""
        with self._database.write() as db:
            lock_bot(db, claim.bot_id)
            if _update(db, claim, state="ready", progress=1.0, model=model):
                announce_bot(db, claim.bot_id)

    def release(self, claim: Claim | None) -> None:
        """Let a job start again at once; with None, every job that is running."""
        with self._database.write() as db:
            if claim:
                _update(db, claim, claimed_until=0)
            else:
                db.execute(trainings.delete().where(trainings.c.state == "running"))


def _row(bot_id: object, content_hash: object, recipe: str) -> tuple[sa.ColumnElement[bool], ...]:
    same = trainings.c.bot_id == bot_id, trainings.c.content_hash == content_hash
    return *same, trainings.c.recipe == recipe


def _abandoned() -> sa.ColumnElement[bool]:
    return (trainings.c.state == "running") & (trainings.c.claimed_until < time.time())


def _until() -> float:
    return time.time() + CLAIM_SECONDS


def _update(db: sa.Connection, claim: Claim, **values: object) -> bool:
    own = trainings.c.bot_id == claim.bot_id, trainings.c.claim == claim.token
    return bool(db.execute(trainings.update().where(*own).values(values)).rowcount)
