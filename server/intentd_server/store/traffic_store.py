"""Captured messages, and their counts by the hour. Each method is one transaction, and blocks."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from intentd_server.domain.bot import Summary
from intentd_server.store.changes import announce_bot
from intentd_server.store.database import Database, each, upsert
from intentd_server.store.history import lock_bot
from intentd_server.store.schema import DISMISSED, WAITING, bots, messages, traffic

_HOUR, _DAY = 3_600, 86_400
# A message that was sent this many times has twice the priority of a single one.
_REPEATS_TO_DOUBLE = 10
STATES = {
    "waiting": messages.c.handled == WAITING,
    "dismissed": messages.c.handled == DISMISSED,
    "taught": messages.c.handled > WAITING,
    "all": sa.true(),
}


class Assessment(NamedTuple):
    """What one state of a bot makes of a message."""

    change_sequence: int
    reason: str
    doubt: float
    ranking: Sequence[tuple[str, float]]
    fingerprint: str
    vector: bytes | None


class Captured(NamedTuple):
    id: str
    text: str
    times: int
    last_seen: float
    handled: int
    assessment: Assessment

    @property
    def state(self) -> str:
        return {WAITING: "waiting", DISMISSED: "dismissed"}.get(self.handled, "taught")

    @property
    def priority(self) -> float:
        return float(_priority(self.assessment.doubt, self.times))


class Hour(NamedTuple):
    start: float
    messages: int
    out_of_domain: int


class TrafficStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, bot_id: str, sightings: Sequence[Captured]) -> None:
        """Merge single sightings into the bot's traffic, and trim that to its limits."""
        with self._database.write() as db:
            bot = lock_bot(db, bot_id)
            sightings = [one for one in sightings if one.last_seen > bot.purged_at]
            if sightings and not bot.deleted:
                _add_messages(db, bot, sightings)
                _add_hours(db, bot_id, sightings)
            _trim(db, bot)

    def inbox(self, bot: Summary, reason: str, offset: int, limit: int) -> list[Captured]:
        order = messages.c.priority.desc(), messages.c.id.desc()
        ids = sa.select(messages.c.id).where(*_waiting(bot, reason)).order_by(*order)
        with self._database.read() as db:
            return _by_id(db, bot, list(db.scalars(ids.offset(offset).limit(limit))))

    def waiting(self, bot: Summary, reason: str) -> int:
        query = sa.select(sa.func.count()).select_from(messages).where(*_waiting(bot, reason))
        with self._database.read() as db:
            return db.execute(query).scalar_one()

    def out_of_domain(self, bot: Summary, limit: int) -> list[Captured]:
        """The most frequent, and among equals the most recent."""
        order = messages.c.count.desc(), messages.c.last_seen.desc()
        ids = sa.select(messages.c.id).where(*_waiting(bot, "out_of_domain")).order_by(*order)
        with self._database.read() as db:
            return _by_id(db, bot, list(db.scalars(ids.limit(limit))))

    def named(self, bot: Summary, ids: Collection[str]) -> list[Captured]:
        with self._database.read() as db:
            return _by_id(db, bot, ids)

    def matching(
        self, bot: Summary, state: str, reason: str, matches: Callable[[str], bool]
    ) -> list[tuple[float, str]]:
        """Of each message whose text matches, when it was last seen, and its id."""
        query = sa.select(messages.c.last_seen, messages.c.id, messages.c.text)
        query = query.where(*_kept(bot), STATES[state], _because(reason))
        with self._database.read() as db:
            rows = db.execute(query, execution_options={"yield_per": 1_000})
            return [(seen, which) for seen, which, text in rows if matches(text)]

    def reassess(self, bot_id: str, changed: Iterable[Captured]) -> None:
        which = messages.c.bot_id == bot_id, messages.c.id == sa.bindparam("which")
        rows = (m.assessment._asdict() | {"which": m.id, "priority": m.priority} for m in changed)
        with self._database.write() as db:
            lock_bot(db, bot_id)
            each(db, messages.update().where(*which), rows)

    def hours(self, bot: Summary) -> list[Hour]:
        oldest = _oldest(bot.settings.capture.retention_days) - _HOUR
        query = sa.select(*(traffic.c[name] for name in Hour._fields)).order_by(traffic.c.start)
        with self._database.read() as db:
            own = query.where(traffic.c.bot_id == bot.id, traffic.c.start > oldest)
            return [Hour(*row) for row in db.execute(own)]

    def purge(self, bot_id: str) -> int:
        own = messages.c.bot_id == bot_id
        with self._database.read() as db:
            count = db.execute(sa.select(sa.func.count()).where(own)).scalar_one()

        def work(db: sa.Connection) -> None:
            db.execute(bots.update().where(bots.c.id == bot_id).values(purged_at=time.time()))
            db.execute(traffic.delete().where(traffic.c.bot_id == bot_id))
            db.execute(messages.delete().where(own))
            announce_bot(db, bot_id)

        self._database.delete(work, [(messages, own)])
        return count

    def expire(self, bot_id: str) -> None:
        self._database.delete(lambda db: _trim(db, lock_bot(db, bot_id)))

    def bots_with_traffic(self) -> list[str]:
        with self._database.read() as db:
            return list(db.scalars(sa.select(traffic.c.bot_id).distinct()))


def _priority(doubt: Any, count: Any) -> Any:
    """For numbers and for columns alike. Repeats raise it, up to threefold."""
    return doubt * (1 + 2.0 * (count - 1) / (count + _REPEATS_TO_DOUBLE - 2))


def _oldest(retention_days: int) -> float:
    return time.time() - retention_days * _DAY


def _kept(bot: Summary) -> tuple[sa.ColumnElement[bool], ...]:
    # The sum keeps SQLite from choosing the index by age, which would visit every row.
    fresh = messages.c.last_seen + 0 > _oldest(bot.settings.capture.retention_days)
    return messages.c.bot_id == bot.id, fresh


def _waiting(bot: Summary, reason: str) -> tuple[sa.ColumnElement[bool], ...]:
    return *_kept(bot), STATES["waiting"], _because(reason)


def _because(reason: str) -> sa.ColumnElement[bool]:
    return messages.c.reason == reason if reason else sa.true()


def _by_id(db: sa.Connection, bot: Summary, ids: Collection[str]) -> list[Captured]:
    names = "id", "text", "count", "last_seen", "handled", *Assessment._fields
    query = sa.select(*(messages.c[name] for name in names))
    rows = {row.id: row for row in db.execute(query.where(*_kept(bot), messages.c.id.in_(ids)))}
    found = (rows[which] for which in ids if which in rows)
    return [Captured._make((*row[:5], Assessment(*row[5:]))) for row in found]


def _add_messages(db: sa.Connection, bot: sa.Row[Any], sightings: Sequence[Captured]) -> None:
    counts = Counter(one.id for one in sightings)
    texts = {one.id: one.text for one in reversed(sightings)}
    rows = (
        one.assessment._asdict()
        | {"bot_id": bot.id, "id": one.id, "text": texts[one.id], "count": counts[one.id]}
        | {"last_seen": one.last_seen, "handled": WAITING}
        | {"priority": _priority(one.assessment.doubt, counts[one.id])}
        for one in {one.id: one for one in sightings}.values()
    )
    insert = upsert(db, messages)
    new, count = insert.excluded, messages.c.count + insert.excluded["count"]
    merged: dict[str, Any] = {name: new[name] for name in ("last_seen", *Assessment._fields)}
    # A taught message leaves no doubt. If the present bot has some, its example was removed.
    untaught = (
        (messages.c.handled > WAITING)
        & (new.change_sequence == bot.change_sequence)
        & (new.doubt > 0)
    )
    merged["handled"] = sa.case((untaught, WAITING), else_=messages.c.handled)
    merged |= {"count": count, "priority": _priority(new.doubt, count)}
    each(db, insert.on_conflict_do_update(index_elements=["bot_id", "id"], set_=merged), rows)


def _add_hours(db: sa.Connection, bot_id: str, sightings: Sequence[Captured]) -> None:
    starts = [int(one.last_seen // _HOUR * _HOUR) for one in sightings]
    reasons = Counter(zip(starts, (one.assessment.reason for one in sightings), strict=True))
    rows = (
        {"bot_id": bot_id, "start": start, "messages": count}
        | {"out_of_domain": reasons[start, "out_of_domain"]}
        for start, count in Counter(starts).items()
    )
    insert = upsert(db, traffic)
    sums = {name: traffic.c[name] + insert.excluded[name] for name in Hour._fields[1:]}
    each(db, insert.on_conflict_do_update(index_elements=["bot_id", "start"], set_=sums), rows)


def _trim(db: sa.Connection, bot: sa.Row[Any]) -> None:
    own, oldest = messages.c.bot_id == bot.id, _oldest(bot.retention_days)
    db.execute(messages.delete().where(own, messages.c.last_seen <= oldest))
    db.execute(
        traffic.delete().where(traffic.c.bot_id == bot.id, traffic.c.start <= oldest - _HOUR)
    )
    newest = sa.select(messages.c.id).where(own).order_by(messages.c.last_seen.desc())
    db.execute(messages.delete().where(own, messages.c.id.in_(newest.offset(bot.max_messages))))
