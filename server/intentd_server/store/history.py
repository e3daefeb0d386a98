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
IS_SERVED = IS_HEAD | sa.exists().where(
    labels.c.bot_id == revisions.c.bot_id, labels.c.revision == revisions.c.revision
)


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
    wanted = revisions.c.revision == which.revision if which.revision else IS_HEAD
    if which.label:
        named = labels.c.bot_id == which.bot_id, labels.c.name == which.label
        wanted = (
            revisions.c.revision == sa.select(labels.c.revision).where(*named).scalar_subquery()
        )
    if row := db.execute(SUMMARIES.where(bots.c.id == which.bot_id, wanted)).first():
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


def pinned(db: sa.Connection, bot_id: str) -> list[Summary]:
    """The revisions that answer, and those that a label can be rolled back to."""
    rows = db.execute(labels.select().where(labels.c.bot_id == bot_id))
    numbers = {number for row in rows for number in (row.revision, *row.earlier)}
    query = SUMMARIES.where(bots.c.id == bot_id, IS_HEAD)
    if numbers:  # With OR, all of the bot's revisions would be visited.
        others = SUMMARIES.where(bots.c.id == bot_id, revisions.c.revision.in_(numbers))
        return [as_summary(row) for one in (query, others) for row in db.execute(one)]
    return list(map(as_summary, db.execute(query)))
