"""Reading and writing bots. Each method is one transaction, and blocks."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np
import sqlalchemy as sa

from intentd_server.arrays import Halves
from intentd_server.bot import Bot, Content, Settings, Summary, Texts, WriteResult
from intentd_server.errors import StoreError
from intentd_server.store.schema import (
    OUT_OF_DOMAIN,
    bots,
    embeddings,
    examples,
    intents,
    receipts,
)

RECEIPT_SECONDS = 24 * 60 * 60
_ROWS_PER_STATEMENT = 2_000


@dataclass(frozen=True)
class Receipt:
    request_id: str
    request_digest: str
    result: WriteResult


@dataclass(frozen=True)
class Embeddings:
    """All the vectors that one bot needs, by text."""

    fingerprint: str
    vectors: Mapping[str, Halves]


class BotStore:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except sa.exc.OperationalError as error:
            raise StoreError(
                f"The store failed ({error.orig}) and nothing was changed. Check the server's "
                "disk, then try again."
            ) from error

    def read(self, bot_id: str, *, with_examples: bool = True) -> tuple[Summary, Content] | None:
        with self._transaction() as db:
            row = db.execute(bots.select().where(bots.c.id == bot_id, ~bots.c.deleted)).first()
            if row is None:
                return None
            own = intents.select().where(intents.c.bot_id == bot_id).order_by(intents.c.position)
            described = {intent.name: intent.metadata for intent in db.execute(own)}
            groups: dict[str, list[str]] = {name: [] for name in described}
            if with_examples:
                rows = (
                    sa.select(examples.c.intent, examples.c.text)
                    .where(examples.c.bot_id == bot_id)
                    .order_by(examples.c.intent, examples.c.position)
                )
                for name, text in db.execute(rows):
                    groups[name].append(text)
        negatives = tuple(groups.pop(OUT_OF_DOMAIN, ()))
        metadata = {name: entries for name, entries in described.items() if entries}
        return _summary(row), Content({n: tuple(t) for n, t in groups.items()}, negatives, metadata)

    def bot(self, bot_id: str) -> Bot | None:
        if (found := self.read(bot_id)) is None:
            return None
        return Bot(bot_id, found[0].revision, found[0].settings, found[1])

    def next_revision(self, bot_id: str) -> int:
        with self._transaction() as db:
            return int(db.scalar(sa.select(bots.c.revision).where(bots.c.id == bot_id)) or 0) + 1

    def summaries(self, prefix: str, after: str, limit: int) -> list[Summary]:
        # A range, since LIKE ignores case in SQLite. Every character of an id sorts below "~".
        matching = bots.c.id >= prefix, bots.c.id < prefix + "~", bots.c.id > after
        query = bots.select().where(*matching, ~bots.c.deleted).order_by(bots.c.id).limit(limit)
        with self._transaction() as db:
            return [_summary(row) for row in db.execute(query)]

    def encoders_in_use(self) -> list[str]:
        with self._transaction() as db:
            return list(db.scalars(sa.select(bots.c.encoder).where(~bots.c.deleted).distinct()))

    def vectors(self, bot_id: str, fingerprint: str, texts: Iterable[str]) -> dict[str, Halves]:
        """Give the stored embeddings of those `texts` that have one from this encoder."""
        wanted = {_key(fingerprint, text): text for text in texts}
        rows = sa.select(embeddings.c.key, embeddings.c.vector).where(embeddings.c.bot_id == bot_id)
        with self._transaction() as db:
            return {
                wanted[key]: np.frombuffer(blob, dtype="<f2")
                for key, blob in db.execute(rows)
                if key in wanted
            }

    def receipt(self, bot_id: str, request_id: str) -> Receipt | None:
        matching = receipts.c.bot_id == bot_id, receipts.c.request_id == request_id
        with self._transaction() as db:
            row = db.execute(receipts.select().where(*matching)).first()
        if row is None:
            return None
        return Receipt(request_id, row.request_digest, WriteResult.from_dict(row.result))

    def save(self, bot: Bot, old: Content, vectors: Embeddings, receipt: Receipt) -> None:
        """Move a bot from the content `old`, which it must have now, to `bot`."""
        values = asdict(bot.settings) | {
            "revision": bot.revision,
            "deleted": False,
            "intent_count": len(bot.content.intents),
            "example_count": bot.content.example_count,
        }
        with self._transaction() as db:
            if not db.execute(bots.update().where(bots.c.id == bot.id).values(values)).rowcount:
                db.execute(bots.insert().values(id=bot.id, **values))
            _write_content(db, bot.id, old, bot.content)
            _write_embeddings(db, bot.id, vectors)
            _write_receipt(db, bot.id, receipt)

    def save_embeddings(self, bot: Bot, vectors: Embeddings) -> None:
        """Store a bot's embeddings from a new encoder file, unless it has changed meanwhile."""
        same = bots.c.id == bot.id, bots.c.revision == bot.revision, ~bots.c.deleted
        with self._transaction() as db:
            if db.scalar(sa.select(bots.c.id).where(*same)):
                _write_embeddings(db, bot.id, vectors)

    def save_receipt(self, bot_id: str, receipt: Receipt) -> None:
        with self._transaction() as db:
            _write_receipt(db, bot_id, receipt)

    def delete(self, bot_id: str, receipt: Receipt) -> None:
        with self._transaction() as db:
            db.execute(bots.update().where(bots.c.id == bot_id).values(deleted=True))
            for table in (intents, embeddings):
                db.execute(table.delete().where(table.c.bot_id == bot_id))
            # Receipts stay, or a late retry would bring the bot back. Their quotes of it go.
            own = receipts.c.bot_id == bot_id
            for row in db.execute(receipts.select().where(own)).all():
                bare = row.result | {"warnings": [], "intents_added": [], "intents_removed": []}
                if bare != row.result:
                    same = own & (receipts.c.request_id == row.request_id)
                    db.execute(receipts.update().where(same).values(result=bare))
            _write_receipt(db, bot_id, receipt)


def _summary(row: sa.Row[Any]) -> Summary:
    settings = Settings(row.language, row.encoder, row.method, row.confidence_threshold)
    return Summary(row.id, row.revision, settings, row.intent_count, row.example_count)


def _key(fingerprint: str, text: str) -> bytes:
    return hashlib.sha256(f"{fingerprint}\0{text}".encode()).digest()


def _groups(content: Content) -> dict[str, tuple[Texts, Mapping[str, str]]]:
    groups = {OUT_OF_DOMAIN: content.out_of_domain, **content.intents}
    return {name: (texts, content.metadata.get(name, {})) for name, texts in groups.items()}


def _write_content(db: sa.Connection, bot_id: str, before: Content, after: Content) -> None:
    """Rewrite the intents that differ, and renumber those that only moved."""
    old, new = _groups(before), _groups(after)
    kept = {name for name, group in new.items() if group[0] and old.get(name) == group}
    was = {name: position for position, name in enumerate(old)}
    named = intents.c.bot_id == bot_id, intents.c.name == sa.bindparam("which")
    _each(db, intents.delete().where(*named), ({"which": n} for n in old if n not in kept))
    moved = ({"which": n, "position": p} for p, n in enumerate(new) if n in kept and was[n] != p)
    _each(db, intents.update().where(*named), moved)
    fresh = {name: position for position, name in enumerate(new) if name not in kept}
    heads = (
        {"bot_id": bot_id, "name": name, "position": position, "metadata": dict(new[name][1])}
        for name, position in fresh.items()
    )
    _each(db, intents.insert(), heads)
    rows = (
        {"bot_id": bot_id, "intent": name, "position": position, "text": text}
        for name in fresh
        for position, text in enumerate(new[name][0])
    )
    _each(db, examples.insert(), rows)


def _write_embeddings(db: sa.Connection, bot_id: str, new: Embeddings) -> None:
    own = embeddings.c.bot_id == bot_id
    stored = set(db.scalars(sa.select(embeddings.c.key).where(own)))
    wanted = {_key(new.fingerprint, text): vector for text, vector in new.vectors.items()}
    stale = ({"which": key} for key in stored - wanted.keys())
    _each(db, embeddings.delete().where(own, embeddings.c.key == sa.bindparam("which")), stale)
    rows = (
        {"bot_id": bot_id, "key": key, "vector": wanted[key].astype("<f2").tobytes()}
        for key in sorted(wanted.keys() - stored)
    )
    _each(db, embeddings.insert(), rows)


def _write_receipt(db: sa.Connection, bot_id: str, receipt: Receipt) -> None:
    now = int(time.time())
    db.execute(receipts.delete().where(receipts.c.written_at < now - RECEIPT_SECONDS))
    if receipt.request_id:
        db.execute(receipts.insert().values(bot_id=bot_id, written_at=now, **asdict(receipt)))


def _each(db: sa.Connection, statement: sa.Executable, rows: Iterable[Mapping[str, Any]]) -> None:
    """Run a statement once per row, a bounded number of rows at a time."""
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_PER_STATEMENT)):
        db.execute(statement, batch)
