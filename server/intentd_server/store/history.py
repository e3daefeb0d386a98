"""A bot's revisions: finding one by its number or label, listing them, and adding one."""

import time
from dataclasses import asdict, fields
from typing import Any, NamedTuple

import sqlalchemy as sa

from intentd_server.domain.bot import Capture, Settings, Summary
from intentd_server.domain.reference import Reference, no_such_bot
from intentd_server.store.schema import bots, labels, revisions

# Capture belongs to the bot, so that it holds for whichever revision answers.
_SETTINGS = [one.name for one in fields(Settings) if one.name != "capture"]
_FACTS = "revision", "intent_count", "example_count", "content_hash", "metadata_hash"
_CAPTURE = bots.c.capturing, bots.c.retention_days, bots.c.max_messages, bots.c.mask_cards

SUMMARIES = (
    sa.select(bots.c.id, bots.c.change_sequence, *_CAPTURE, *revisions.c[*_FACTS, *_SETTINGS])
    .join_from(bots, revisions)
    .where(~bots.c.deleted)
)
IS_HEAD = revisions.c.revision == bots.c.revision
_LABELLED = (labels.c.bot_id == revisions.c.bot_id) & (labels.c.revision == revisions.c.revision)
SERVED = SUMMARIES.where(IS_HEAD), SUMMARIES.where(_LABELLED)
"""The revisions that answer. One query with OR would visit all the others too."""

# Built once, since building a statement takes longer than running it.
_OWN = SUMMARIES.where(bots.c.id == sa.bindparam("bot_id"))
_HEAD = _OWN.where(IS_HEAD)
_BY_NUMBER = _OWN.where(revisions.c.revision == sa.bindparam("revision"))
_BY_NUMBERS = _OWN.where(revisions.c.revision.in_(sa.bindparam("numbers")))
_BY_LABEL = _OWN.where(_LABELLED, labels.c.name == sa.bindparam("label"))
_LABELS = labels.select().where(labels.c.bot_id == sa.bindparam("bot_id"))


class Revision(NamedTuple):
    revision: int
    written_at: float
    author: str
    summary: str
    note: str


def as_summary(row: sa.Row[Any]) -> Summary:
    values = row._mapping
    capture = Capture(*(values[column] for column in _CAPTURE))
    settings = Settings(capture=capture, **{name: values[name] for name in _SETTINGS})
    facts = {name: values[name] for name in ("id", "change_sequence", *_FACTS)}
    return Summary(settings=settings, **facts)


def read_summary(db: sa.Connection, which: Reference) -> Summary:
    query = _BY_LABEL if which.label else _BY_NUMBER if which.revision else _HEAD
    if row := db.execute(query, which._asdict()).first():
        return as_summary(row)
    if db.scalar(sa.select(bots.c.id).where(bots.c.id == which.bot_id, ~bots.c.deleted)):
        raise which.missing()
    raise no_such_bot(which.bot_id)


def listed(db: sa.Connection, bot_id: str, below: int, limit: int) -> list[Revision]:
    own = revisions.c.bot_id == bot_id, revisions.c.revision < below
    query = sa.select(*revisions.c[Revision._fields]).where(*own)
    newest = query.order_by(revisions.c.revision.desc()).limit(limit)
    return [Revision(*row) for row in db.execute(newest)]


def record(
    db: sa.Connection, bot: Summary, author: str, summary: str, note: str, size: int
) -> None:
    row = Revision(bot.revision, time.time(), author, summary, note)._asdict()
    values = asdict(bot.settings) | vars(bot)
    row |= {name: values[name] for name in (*_FACTS, *_SETTINGS)}
    db.execute(revisions.insert(), row | {"bot_id": bot.id, "size": size})


def lock_bot(db: sa.Connection, bot_id: str) -> sa.Row[Any]:
    """Every write takes this lock first, so that no two can wait for each other."""
    return db.execute(bots.select().where(bots.c.id == bot_id).with_for_update()).one()


def is_pinned(db: sa.Connection, bot_id: str, content_hash: str) -> bool:
    """It takes the bot's lock. Store nothing for other content, which may have been erased."""
    lock_bot(db, bot_id)
    return content_hash in (one.content_hash for one in pinned(db, bot_id))


def pinned(db: sa.Connection, bot_id: str) -> list[Summary]:
    """The revisions that answer, and those that a label can be rolled back to."""
    own = {"bot_id": bot_id}
    rows = db.execute(_HEAD, own).all()
    if numbers := [n for row in db.execute(_LABELS, own) for n in (row.revision, *row.earlier)]:
        rows = [*rows, *db.execute(_BY_NUMBERS, own | {"numbers": numbers})]
    return list(map(as_summary, rows))
