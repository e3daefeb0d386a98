"""A bot's recent revisions, each stored as the step back to the one before."""

import json
import time
import zlib
from dataclasses import asdict, replace
from typing import NamedTuple

import sqlalchemy as sa

from intentd_server.bot import Bot, Content
from intentd_server.store.schema import revisions

KEPT = 50


class Revision(NamedTuple):
    revision: int
    written_at: float
    author: str
    summary: str


def record(db: sa.Connection, before: Bot | None, after: Bot, author: str, summary: str) -> None:
    undo = b"" if before is None else _undo(before, after)
    row = Revision(after.revision, time.time(), author, summary)._asdict()
    db.execute(revisions.insert().values(bot_id=after.id, undo=undo, **row))
    old = revisions.c.bot_id == after.id, revisions.c.revision <= after.revision - KEPT
    db.execute(revisions.delete().where(*old))


def listed(db: sa.Connection, bot_id: str) -> list[Revision]:
    query = sa.select(*(revisions.c[name] for name in Revision._fields))
    query = query.where(revisions.c.bot_id == bot_id).order_by(revisions.c.revision.desc())
    return [Revision(*row) for row in db.execute(query)]


def as_of(db: sa.Connection, bot: Bot, revision: int) -> Bot | None:
    """Take `bot` back to an earlier revision, if that is still kept."""
    if revision not in (kept.revision for kept in listed(db, bot.id)):
        return None
    for number in range(bot.revision, revision, -1):
        which = revisions.c.bot_id == bot.id, revisions.c.revision == number
        if not (undo := db.scalar(sa.select(revisions.c.undo).where(*which))):
            return None
        bot = _undone(bot, undo)
    return bot


def _undo(before: Bot, after: Bot) -> bytes:
    """Every name in its order, with null for the examples or metadata that stayed."""
    old, new = before.content, after.content
    step = {
        "settings": {k: v for k, v in asdict(before.settings).items() if k != "capture"},
        "intents": {
            n: None if own == new.intents.get(n) else own for n, own in old.intents.items()
        },
        "out_of_domain": None if old.out_of_domain == new.out_of_domain else old.out_of_domain,
        "metadata": None if old.metadata == new.metadata else old.metadata,
    }
    return zlib.compress(json.dumps(step, ensure_ascii=False).encode(), level=1)


def _undone(bot: Bot, undo: bytes) -> Bot:
    step, now = json.loads(zlib.decompress(undo)), bot.content
    content = Content(
        {name: tuple(own or now.intents[name]) for name, own in step["intents"].items()},
        now.out_of_domain if step["out_of_domain"] is None else tuple(step["out_of_domain"]),
        now.metadata if step["metadata"] is None else step["metadata"],
    )
    settings = replace(bot.settings, **step["settings"])
    return replace(bot, revision=bot.revision - 1, settings=settings, content=content)
