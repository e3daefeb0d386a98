"""What is computed from a bot's examples and kept to save time: embeddings, and large fits.

Each encoder file has its own, so replicas of two releases can share a store. Methods block.
"""

import hashlib
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from intentd_server.arrays import Halves
from intentd_server.domain.bot import Bot, Summary
from intentd_server.store.database import Database, each, upsert
from intentd_server.store.schema import bots, embeddings, fingerprints, fits, trainings

# Long enough for a rolling upgrade, and for going back on it.
UNUSED_SECONDS = 7 * 24 * 60 * 60


@dataclass(frozen=True)
class Fit:
    """All the vectors that one bot needs, by text, and the solution if it is worth keeping."""

    fingerprint: str
    vectors: Mapping[str, Halves]
    recipe: str = ""
    """Names all else that the solution depends on."""
    solution: bytes | None = None


class VectorStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def vectors(self, bot_id: str, fingerprint: str, texts: Iterable[str]) -> dict[str, Halves]:
        """Give the stored embeddings of those `texts` that have one from this encoder file."""
        wanted = {_key(text): text for text in texts}
        own = embeddings.c.bot_id == bot_id, embeddings.c.fingerprint == fingerprint
        with self._database.read() as db:
            rows = db.execute(sa.select(embeddings.c.key, embeddings.c.vector).where(*own)).all()
        return {wanted[key]: np.frombuffer(blob, "<f2") for key, blob in rows if key in wanted}

    def solution(self, bot: Bot, fingerprint: str, recipe: str) -> bytes | None:
        which = fits.c.fingerprint == fingerprint, fits.c.recipe == recipe
        query = sa.select(fits.c.solution).join(bots).where(*which, *unchanged(bot))
        with self._database.read() as db:
            return db.scalars(query).first()

    def save(self, bot: Bot, fit: Fit, *, complete: bool) -> None:
        """Add what a stored bot lacked, unless its examples have changed meanwhile."""
        with self._database.write() as db:
            if not db.scalar(sa.select(bots.c.id).where(*unchanged(bot)).with_for_update()):
                return
            if complete:
                write_fit(db, bot.id, fit)
            else:
                _add(db, bot.id, fit.fingerprint, {_key(t): v for t, v in fit.vectors.items()})

    def lacking(self, encoder: str, fingerprint: str, after: str) -> str | None:
        """The next bot of an encoder that is not yet embedded by this file of it."""
        done = sa.exists().where(fits.c.bot_id == bots.c.id, fits.c.fingerprint == fingerprint)
        which = bots.c.encoder == encoder, ~bots.c.deleted, bots.c.id > after, ~done
        query = sa.select(bots.c.id).where(*which).order_by(bots.c.id).limit(1)
        with self._database.read() as db:
            return db.scalars(query).first()

    def sweep(self, in_use: Collection[str]) -> None:
        """Note which encoder files are in use, and delete what long-unused ones made."""
        now = time.time()
        with self._database.write() as db:
            note = upsert(db, fingerprints)
            note = note.on_conflict_do_update(index_elements=["fingerprint"], set_={"used_at": now})
            each(db, note, ({"fingerprint": one, "used_at": now} for one in sorted(in_use)))
            old = fingerprints.c.used_at < now - UNUSED_SECONDS
            unused = list(db.scalars(sa.select(fingerprints.c.fingerprint).where(old)))
        for fingerprint in unused:
            with self._database.write() as db:
                for table in (fits, trainings, embeddings, fingerprints):
                    db.execute(table.delete().where(table.c.fingerprint == fingerprint))


def unchanged(bot: Bot | Summary) -> tuple[sa.ColumnElement[bool], ...]:
    """The conditions under which the stored bot has this one's examples, encoder and method."""
    return bots.c.id == bot.id, bots.c.basis == bot.basis, ~bots.c.deleted


def write_fit(db: sa.Connection, bot_id: str, fit: Fit) -> None:
    """Store a bot's vectors, and drop those of texts that it no longer has, from any encoder."""
    own = embeddings.c.bot_id == bot_id
    stored = db.execute(sa.select(embeddings.c.key, embeddings.c.fingerprint).where(own)).all()
    wanted = {_key(text): vector for text, vector in fit.vectors.items()}
    stale = ({"which": key} for key in {key for key, _ in stored} - wanted.keys())
    each(db, embeddings.delete().where(own, embeddings.c.key == sa.bindparam("which")), stale)
    present = {key for key, fingerprint in stored if fingerprint == fit.fingerprint}
    _add(db, bot_id, fit.fingerprint, {k: v for k, v in wanted.items() if k not in present})
    db.execute(fits.delete().where(fits.c.bot_id == bot_id, fits.c.fingerprint == fit.fingerprint))
    row = {"fingerprint": fit.fingerprint, "recipe": fit.recipe, "solution": fit.solution}
    db.execute(fits.insert(), row | {"bot_id": bot_id})


def _add(db: sa.Connection, bot_id: str, fingerprint: str, vectors: Mapping[bytes, Halves]) -> None:
    shared = {"bot_id": bot_id, "fingerprint": fingerprint}
    rows = (
        shared | {"key": k, "vector": vectors[k].astype("<f2").tobytes()} for k in sorted(vectors)
    )
    each(db, upsert(db, embeddings).on_conflict_do_nothing(), rows)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
