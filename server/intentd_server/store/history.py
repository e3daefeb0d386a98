"""A bot's recent revisions, each stored as the step back to the one before."""

import json
import re
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from intentd_server.domain.bot import Bot
from intentd_server.domain.content import Content, Intent, plain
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


def without(db: sa.Connection, bot_id: str, erased: Callable[[str], bool]) -> dict[int, bytes]:
    """By revision, the steps that hold an erased text, as they are without it."""

    def kept(texts: list[str] | None) -> list[str] | None:
        return texts and [text for text in texts if not erased(text)]

    steps = sa.select(revisions.c.revision, revisions.c.undo).where(revisions.c.bot_id == bot_id)
    changed = {}
    for revision, undo in db.execute(steps, execution_options={"yield_per": 1}):
        if undo:
            step = _unpacked(undo)
            intents = {n: rest for n, own in step["intents"].items() if (rest := kept(own)) != []}
            clean = step | {"intents": intents, "out_of_domain": kept(step["out_of_domain"])}
            if clean != step:
                changed[revision] = _packed(clean)
    return changed


def rewrite(db: sa.Connection, bot_id: str, undos: Mapping[int, bytes]) -> None:
    for revision, undo in undos.items():
        which = revisions.c.bot_id == bot_id, revisions.c.revision == revision
        db.execute(revisions.update().where(*which).values(undo=undo))


def format_2_encoder(language: str) -> str:
    """What a new bot got unasked, in the formats that did not record who chose an encoder."""
    return "english" if re.match("en([-_]|$)", language.lower()) else "multilingual"


def _undo(before: Bot, after: Bot) -> bytes:
    """Every name in its order, with null for the examples or metadata that stayed."""
    old, new = before.content, after.content
    texts = new.texts_by_intent()
    step = {
        "settings": {k: v for k, v in asdict(before.settings).items() if k != "capture"},
        "intents": {
            n: None if own == texts.get(n) else own for n, own in old.texts_by_intent().items()
        },
        "out_of_domain": None if old.out_of_domain == new.out_of_domain else old.out_of_domain,
        "metadata": None if old.metadata == new.metadata else old.metadata,
    }
    return _packed(step)


def _packed(step: Mapping[str, Any]) -> bytes:
    return zlib.compress(json.dumps(step, ensure_ascii=False).encode(), level=1)


def _unpacked(undo: bytes) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(undo)))


def _undone(bot: Bot, undo: bytes) -> Bot:
    step, now = _unpacked(undo), bot.content
    # An intent that stayed is missing now only if all of its examples were erased.
    texts = now.texts_by_intent()
    metadata = now.metadata if step["metadata"] is None else step["metadata"]
    intents = {name: own or texts.get(name) for name, own in step["intents"].items()}
    content = Content(
        {n: Intent(plain(own), metadata.get(n, {})) for n, own in intents.items() if own},
        now.out_of_domain if step["out_of_domain"] is None else tuple(step["out_of_domain"]),
    )
    old = step["settings"]
    old.setdefault("encoder_named", old["encoder"] != format_2_encoder(old["language"]))
    settings = replace(bot.settings, **old)
    return replace(bot, revision=bot.revision - 1, settings=settings, content=content)
