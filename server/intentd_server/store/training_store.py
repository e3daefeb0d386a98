"""Capsule models, and the claims that let one replica train each. Methods block."""

import time
from typing import NamedTuple
from uuid import uuid4

import sqlalchemy as sa

from intentd_server.domain.bot import Bot, Summary
from intentd_server.store.changes import stamp_bot
from intentd_server.store.database import Database, upsert
from intentd_server.store.schema import bots, trainings
from intentd_server.store.vector_store import unchanged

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
    """A write that changes a bot's basis deletes its rows, so a row is always for the present one.

    A `recipe` names the word vectors and the training code. Replicas of two releases each train
    their own.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def encoders(self) -> list[str]:
        """Those that capsule bots use."""
        query = sa.select(bots.c.encoder).where(bots.c.method == "capsule", ~bots.c.deleted)
        with self._database.read() as db:
            return list(db.scalars(query.distinct()))

    def waiting(self, encoder: str, recipe: str) -> str | None:
        """The bot that has waited longest for a trainer."""
        taken = sa.exists().where(*_row(bots.c.id, recipe), ~_abandoned())
        which = bots.c.method == "capsule", bots.c.encoder == encoder, ~bots.c.deleted, ~taken
        with self._database.read() as db:
            return db.scalars(
                sa.select(bots.c.id).where(*which).order_by(bots.c.stamp).limit(1)
            ).first()

    def state(self, bot_id: str, recipe: str) -> Training:
        columns = trainings.c.state, trainings.c.progress, trainings.c.error
        with self._database.read() as db:
            row = db.execute(
                sa.select(*columns).where(*_row(bot_id, recipe), ~_abandoned())
            ).first()
        return Training(*row) if row else Training()

    def model(self, bot: Summary, recipe: str) -> bytes | None:
        query = (
            sa.select(trainings.c.model).join(bots).where(*_row(bot.id, recipe), *unchanged(bot))
        )
        with self._database.read() as db:
            return db.scalars(query).first()

    def claim(self, bot: Bot, recipe: str, fingerprint: str) -> Claim | None:
        token = uuid4().hex
        values = Training("running")._asdict() | {"claim": token, "claimed_until": _until()}
        with self._database.write() as db:
            if not db.scalar(sa.select(bots.c.id).where(*unchanged(bot)).with_for_update()):
                return None
            insert = upsert(db, trainings).values(
                bot_id=bot.id, recipe=recipe, fingerprint=fingerprint, **values
            )
            insert = insert.on_conflict_do_update(
                index_elements=["bot_id", "recipe"], set_=values, where=_abandoned()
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
            # The bot's row first, as in every write, or two could wait for each other.
            db.execute(sa.select(bots.c.id).where(bots.c.id == claim.bot_id).with_for_update())
            if _update(db, claim, state="ready", progress=1.0, model=model):
                stamp_bot(db, claim.bot_id)

    def release(self, claim: Claim | None) -> None:
        """Let a job start again at once; with None, every job that is running."""
        with self._database.write() as db:
            if claim:
                _update(db, claim, claimed_until=0)
            else:
                db.execute(trainings.delete().where(trainings.c.state == "running"))


def _row(bot_id: str | sa.ColumnElement[str], recipe: str) -> tuple[sa.ColumnElement[bool], ...]:
    return trainings.c.bot_id == bot_id, trainings.c.recipe == recipe


def _abandoned() -> sa.ColumnElement[bool]:
    return (trainings.c.state == "running") & (trainings.c.claimed_until < time.time())


def _until() -> float:
    return time.time() + CLAIM_SECONDS


def _update(db: sa.Connection, claim: Claim, **values: object) -> bool:
    own = trainings.c.bot_id == claim.bot_id, trainings.c.claim == claim.token
    return bool(db.execute(trainings.update().where(*own).values(values)).rowcount)
