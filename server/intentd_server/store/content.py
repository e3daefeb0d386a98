"""A bot's intents and examples as rows."""

from collections.abc import Mapping

import sqlalchemy as sa

from intentd_server.domain.content import Content, Intent, Texts, plain
from intentd_server.store.database import each
from intentd_server.store.schema import OUT_OF_DOMAIN, examples, intents


def read_content(db: sa.Connection, bot_id: str, *, with_examples: bool) -> Content:
    own = intents.select().where(intents.c.bot_id == bot_id).order_by(intents.c.position)
    described = {intent.name: intent.metadata for intent in db.execute(own)}
    groups: dict[str, list[str]] = {name: [] for name in described}
    if with_examples:
        rows = (
            sa.select(examples.c.intent, examples.c.text)
            .where(examples.c.bot_id == bot_id)
            .order_by(examples.c.intent, examples.c.position)
        )
        for name, text in db.execute(rows).all():
            groups[name].append(text)
    negatives = tuple(groups.pop(OUT_OF_DOMAIN, ()))
    return Content({n: Intent(plain(own), described[n]) for n, own in groups.items()}, negatives)


def _groups(content: Content) -> dict[str, tuple[Texts, Mapping[str, str]]]:
    groups = {name: (one.texts, one.metadata) for name, one in content.intents.items()}
    return {OUT_OF_DOMAIN: (content.out_of_domain, {}), **groups}


def write_content(db: sa.Connection, bot_id: str, before: Content, after: Content) -> None:
    """Rewrite the intents that differ, and renumber those that only moved."""
    old, new = _groups(before), _groups(after)
    kept = {name for name, group in new.items() if group[0] and old.get(name) == group}
    was = {name: position for position, name in enumerate(old)}
    named = intents.c.bot_id == bot_id, intents.c.name == sa.bindparam("which")
    each(db, intents.delete().where(*named), ({"which": n} for n in old if n not in kept))
    moved = ({"which": n, "position": p} for p, n in enumerate(new) if n in kept and was[n] != p)
    each(db, intents.update().where(*named), moved)
    fresh = {name: position for position, name in enumerate(new) if name not in kept}
    heads = (
        {"bot_id": bot_id, "name": name, "position": position, "metadata": dict(new[name][1])}
        for name, position in fresh.items()
    )
    each(db, intents.insert(), heads)
    rows = (
        {"bot_id": bot_id, "intent": name, "position": position, "text": text}
        for name in fresh
        for position, text in enumerate(new[name][0])
    )
    each(db, examples.insert(), rows)
