"""The results of recent writes, so that a retry is applied once."""

import time
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from intentd_server.domain.bot import WriteResult
from intentd_server.domain.errors import SupersededError
from intentd_server.store.database import upsert
from intentd_server.store.schema import receipts

_KEPT_SECONDS = 24 * 60 * 60


@dataclass(frozen=True)
class Receipt:
    request_id: str
    request_digest: str
    result: WriteResult


def read_receipt(db: sa.Connection, bot_id: str, request_id: str) -> Receipt | None:
    matching = receipts.c.bot_id == bot_id, receipts.c.request_id == request_id
    if (row := db.execute(receipts.select().where(*matching)).first()) is None:
        return None
    return Receipt(request_id, row.request_digest, WriteResult.from_dict(row.result))


def write_receipt(db: sa.Connection, bot_id: str, receipt: Receipt) -> None:
    if receipt.request_id:
        row = asdict(receipt) | {"bot_id": bot_id, "written_at": int(time.time())}
        row["quoted_revision"] = receipt.result.revision if receipt.result.warnings else None
        insert = upsert(db, receipts).values(row).on_conflict_do_nothing()
        if db.scalar(insert.returning(receipts.c.bot_id)) is None:
            raise SupersededError  # A retry reached another replica, and won.


def drop_warnings(db: sa.Connection, bot_id: str, up_to_revision: int) -> None:
    """Warnings quote examples, so they must not outlast the revision that had those."""
    _blank(db, bot_id, receipts.c.quoted_revision <= up_to_revision, "warnings")


def drop_all_text(db: sa.Connection, bot_id: str) -> None:
    """The receipts themselves stay, or a late retry would bring a deleted bot back."""
    _blank(
        db, bot_id, sa.true(), "warnings", "intents_added", "intents_removed", "metadata_changed"
    )


def drop_expired(db: sa.Connection) -> None:
    db.execute(receipts.delete().where(receipts.c.written_at < int(time.time()) - _KEPT_SECONDS))


def _blank(db: sa.Connection, bot_id: str, which: sa.ColumnElement[bool], *fields: str) -> None:
    own = receipts.c.bot_id == bot_id
    for row in db.execute(receipts.select().where(own, which)).all():
        bare = row.result | {name: [] for name in fields}
        if bare != row.result or row.quoted_revision is not None:
            same = receipts.update().where(own, receipts.c.request_id == row.request_id)
            db.execute(same.values(result=bare, quoted_revision=None))
