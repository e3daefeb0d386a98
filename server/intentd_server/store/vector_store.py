"""What is computed from a bot's content and kept to save time: embeddings, taggers and large fits.

Each encoder file has its own, so replicas of two releases can share a store. Methods block.
"""

import hashlib
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import sqlalchemy as sa

from intentd_server.arrays import Halves
from intentd_server.domain.bot import TRAINED_METHOD, Summary
from intentd_server.domain.reference import Reference
from intentd_server.store import history
from intentd_server.store.database import Database, batches, each, insert_new, insert_plain, upsert
from intentd_server.store.history import SERVED
from intentd_server.store.schema import (
    bots,
    embeddings,
    fingerprints,
    fits,
    revisions,
    taggers,
    trainings,
)

# Long enough for a rolling upgrade, and for going back on it.
UNUSED_SECONDS = 7 * 24 * 60 * 60
SLICE = 500
"""The most vectors that one transaction should write or delete."""
_TAGGERS_SLICE = 4

# Every write runs these, and building a statement takes longer than running it.
_BOT, _FINGERPRINT = (
    sa.bindparam("bot_id", type_=sa.Text),
    sa.bindparam("fingerprint", type_=sa.Text),
)
_VECTORS = sa.select(embeddings.c.key, embeddings.c.vector).where(
    embeddings.c.bot_id == _BOT,
    embeddings.c.fingerprint == _FINGERPRINT,
    embeddings.c.key.in_(sa.bindparam("keys")),
)
_ANY_VECTOR = sa.select(sa.exists().where(embeddings.c.bot_id == _BOT))
_TAGGER_KEYS = sa.select(taggers.c.key).where(taggers.c.bot_id == _BOT)
_DROP_FITS, _DROP_TRAININGS = (
    table.delete().where(table.c.bot_id == _BOT, table.c.content_hash.not_in(sa.bindparam("kept")))
    for table in (fits, trainings)
)
_DROP_FIT = fits.delete().where(
    fits.c.bot_id == _BOT,
    fits.c.fingerprint == _FINGERPRINT,
    fits.c.content_hash == sa.bindparam("content_hash"),
)
_DROP_OTHER_RECIPE = _DROP_FIT.where(fits.c.recipe != sa.bindparam("recipe"))


@dataclass(frozen=True)
class Fit:
    """What building one revision's model has computed, and the store lacks."""

    content_hash: str
    fingerprint: str
    recipe: str
    """Names all else that the solution depends on."""
    vectors: Mapping[str, Halves] = field(default_factory=dict)
    solution: bytes | None = None
    taggers: Mapping[str, bytes] = field(default_factory=dict)
    tagger_keys: Sequence[str] = ()
    """Of all that the model has, also those that are stored already."""

    def bare(self) -> "Fit":
        return replace(self, vectors={}, solution=None, taggers={})

    def slices(self) -> list["Fit"]:
        """Parts of it, each of which holds up other writes for a few hundredths of a second."""
        bare = self.bare()
        parts = [replace(bare, vectors=dict(some)) for some in batches(self.vectors.items(), SLICE)]
        fitted = batches(self.taggers.items(), _TAGGERS_SLICE)
        parts += (replace(bare, taggers=dict(some)) for some in fitted)
        return [*parts, replace(bare, solution=self.solution)] if self.solution else parts


def now_and_later(fit: Fit | None, *, shared: bool) -> tuple[Fit | None, Fit | None]:
    """What to store along with a write, and what after it.

    One server's writes share a thread, so a large fit follows in slices. Replicas' do not, and they
    need the vectors as soon as they hear of the write.
    """
    if fit and not shared and (len(fit.vectors) > SLICE or len(fit.taggers) > _TAGGERS_SLICE):
        return fit.bare(), fit
    return fit, None


class VectorStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def vectors(self, bot_id: str, fingerprint: str, texts: Sequence[str]) -> dict[str, Halves]:
        """Give the stored embeddings of those `texts` that have one from this encoder file."""
        own = {"bot_id": bot_id, "fingerprint": fingerprint}
        with self._database.read() as db:
            if len(texts) > SLICE and not db.scalar(_ANY_VECTOR, own):  # As for a new bot.
                return {}
            wanted = {_key(text): text for text in texts}
            return {
                wanted[key]: np.frombuffer(blob, "<f2")
                for some in batches(sorted(wanted))
                for key, blob in db.execute(_VECTORS, own | {"keys": some}).all()
            }

    def taggers(self, bot_id: str, fingerprint: str, keys: Collection[str]) -> dict[str, bytes]:
        own = taggers.c.bot_id == bot_id, taggers.c.fingerprint == fingerprint
        query = sa.select(taggers.c.key, taggers.c.tagger).where(*own, taggers.c.key.in_(keys))
        with self._database.read() as db:
            return {row.key: row.tagger for row in db.execute(query)}

    def solution(self, bot: Summary, fingerprint: str, recipe: str) -> bytes | None:
        which = fits.c.bot_id == bot.id, fits.c.content_hash == bot.content_hash
        made = fits.c.fingerprint == fingerprint, fits.c.recipe == recipe
        with self._database.read() as db:
            return db.scalars(sa.select(fits.c.solution).where(*which, *made)).first()

    def save(self, bot_id: str, fit: Fit, *, complete: bool = True) -> None:
        with self._database.write() as db:
            if history.is_pinned(db, bot_id, fit.content_hash):
                (_write_fit if complete else _add_vectors)(db, bot_id, fit)

    def keys(self, bot_id: str) -> set[bytes]:
        with self._database.read() as db:
            return keys_apart_from(db, bot_id, ())

    def delete(self, bot_id: str, keys: Collection[bytes]) -> None:
        def work(db: sa.Connection) -> None:
            history.lock_bot(db, bot_id)
            _delete_keys(db, bot_id, keys)

        self._database.delete(work)

    def lacking(self, encoder: str, fingerprint: str, after: Reference) -> Reference | None:
        """The next revision that answers, and is not yet embedded by this file of its encoder."""
        same = fits.c.bot_id == bots.c.id, fits.c.content_hash == revisions.c.content_hash
        done = sa.exists().where(*same, fits.c.fingerprint == fingerprint)
        order = revisions.c.bot_id, revisions.c.revision
        later = sa.tuple_(*order) > sa.tuple_(sa.literal(after.bot_id), sa.literal(after.revision))
        which = revisions.c.encoder == encoder, bots.c.id >= after.bot_id, later, ~done
        queries = (one.where(*which).order_by(bots.c.id, order[1]).limit(1) for one in SERVED)
        with self._database.read() as db:
            rows = [row for query in queries for row in db.execute(query)]
        return min((Reference(row.id, revision=row.revision) for row in rows), default=None)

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
                for table in (fits, taggers, trainings, embeddings, fingerprints):
                    db.execute(table.delete().where(table.c.fingerprint == fingerprint))


def keep_pinned_models(db: sa.Connection, bot_id: str, fit: Fit | None) -> None:
    """After the head or a label has moved, add its `fit` and drop those that were left behind."""
    if fit:
        _write_fit(db, bot_id, fit)
    pinned = history.pinned(db, bot_id)
    trained = [one for one in pinned if one.settings.method == TRAINED_METHOD]
    for drop, kept in ((_DROP_FITS, pinned), (_DROP_TRAININGS, trained)):
        db.execute(drop, {"bot_id": bot_id, "kept": [one.content_hash for one in kept]})
    if stored := set(db.scalars(_TAGGER_KEYS, {"bot_id": bot_id})):
        own = taggers.c.bot_id == bot_id
        needed = db.scalars(sa.select(fits.c.tagger_keys).where(fits.c.bot_id == bot_id))
        db.execute(taggers.delete().where(own, taggers.c.key.in_(stored.difference(*needed))))


def keys_apart_from(db: sa.Connection, bot_id: str, texts: Iterable[str]) -> set[bytes]:
    stored = set(db.scalars(sa.select(embeddings.c.key).where(embeddings.c.bot_id == bot_id)))
    return stored.difference(map(_key, texts))


def delete_vectors(db: sa.Connection, bot_id: str, texts: Iterable[str]) -> None:
    _delete_keys(db, bot_id, map(_key, texts))


def _delete_keys(db: sa.Connection, bot_id: str, keys: Iterable[bytes]) -> None:
    """From any encoder."""
    for some in batches(keys):
        which = embeddings.c.bot_id == bot_id, embeddings.c.key.in_(some)
        db.execute(embeddings.delete().where(*which))


def _write_fit(db: sa.Connection, bot_id: str, fit: Fit) -> None:
    _add_vectors(db, bot_id, fit)
    own = {"bot_id": bot_id, "fingerprint": fit.fingerprint}
    rows = (own | {"key": key, "tagger": tagger} for key, tagger in fit.taggers.items())
    each(db, insert_new(db, taggers), rows)
    own["content_hash"] = fit.content_hash
    # A solution that is there stays, unless this is one too.
    db.execute(_DROP_FIT if fit.solution else _DROP_OTHER_RECIPE, own | {"recipe": fit.recipe})
    row = {name: getattr(fit, name) for name in ("recipe", "solution", "tagger_keys")}
    db.execute(insert_new(db, fits), own | row)


def _add_vectors(db: sa.Connection, bot_id: str, fit: Fit) -> None:
    by_key = sorted((_key(text), text) for text in fit.vectors)
    rows = (
        (bot_id, key, fit.fingerprint, fit.vectors[text].astype("<f2").tobytes())
        for key, text in by_key
    )
    insert_plain(db, embeddings, rows)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
