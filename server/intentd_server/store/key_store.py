"""API keys. Only a digest of each secret is kept. Each method is one transaction, and blocks."""

from dataclasses import fields

import sqlalchemy as sa

from intentd_server.domain.errors import OverloadedError, UnauthenticatedError
from intentd_server.domain.key import Key
from intentd_server.store.changes import announce_keys
from intentd_server.store.database import Database
from intentd_server.store.schema import api_keys, counters

# Every replica holds all keys in memory, and reads them again after each change.
KEYS_PER_TENANT = 200
KEYS_PER_STORE = 100_000
_STORED = [field.name for field in fields(Key) if field.name in api_keys.c]


class KeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keys(self, unless_at: int | None = None) -> tuple[int, dict[bytes, Key]] | None:
        """Give the keys' sequence, and all by digest, oldest first; None if it has not moved."""
        with self._database.read() as db:
            if (change_sequence := db.execute(counters.select()).one().keys_sequence) == unless_at:
                return None
            rows = db.execute(api_keys.select().order_by(api_keys.c.created_at)).mappings().all()
        names = [name for name in _STORED if name != "bots"]
        return change_sequence, {
            row["digest"]: Key(bots=tuple(row["bots"]), **{name: row[name] for name in names})
            for row in rows
        }

    def add(self, key: Key, digest: bytes) -> None:
        with self._database.write() as db:
            announce_keys(db)  # First, so that its lock keeps a revocation from missing this key.
            if key.made_by:
                live = api_keys.c.id == key.made_by, ~api_keys.c.revoked
                if not db.scalar(sa.select(api_keys.c.id).where(*live)):
                    raise UnauthenticatedError("authorization: the API key has been revoked.")
                _make_room(db, _descends_from(key.root.id), KEYS_PER_TENANT, "This tenant has made")
            _make_room(db, sa.true(), KEYS_PER_STORE, "The server has")
            row = {name: getattr(key, name) for name in _STORED}
            db.execute(api_keys.insert().values(digest=digest, **row))

    def revoke(self, key_id: str) -> None:
        """End a key, and all that descend from it."""

        def work(db: sa.Connection) -> None:
            announce_keys(db)
            which = (api_keys.c.id == key_id) | _descends_from(key_id)
            db.execute(api_keys.update().where(which).values(revoked=True))

        self._database.delete(work)  # A full disk must not keep a leaked key alive.


def _descends_from(key_id: str) -> sa.ColumnElement[bool]:
    made = api_keys.alias()
    found = sa.select(made.c.id).where(made.c.made_by == key_id).cte(recursive=True, nesting=True)
    found = found.union_all(sa.select(made.c.id).where(made.c.made_by == found.c.id))
    return api_keys.c.id.in_(sa.select(found.c.id))


def _make_room(db: sa.Connection, among: sa.ColumnElement[bool], most: int, who: str) -> None:
    """At the limit, forget a revoked key. One that made others waits until those are gone."""
    if db.execute(sa.select(sa.func.count(api_keys.c.id)).where(among)).scalar_one() < most:
        return
    childless = ~sa.exists().where(api_keys.alias().c.made_by == api_keys.c.id)
    revoked = sa.select(api_keys.c.id).where(among, api_keys.c.revoked, childless)
    if not (oldest := db.scalar(revoked.order_by(api_keys.c.created_at).limit(1))):
        raise OverloadedError(f"{who} {most:,} keys, which is the limit. Revoke one.", None)
    db.execute(api_keys.delete().where(api_keys.c.id == oldest))
