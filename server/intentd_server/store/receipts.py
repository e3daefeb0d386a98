"""The results of recent writes, so that a retry is applied once."""

import time
from typing import Any, NamedTuple

import sqlalchemy as sa

from intentd_server.domain.errors import InvalidInputError, SupersededError, quoted
from intentd_server.store.database import insert_new
from intentd_server.store.schema import receipts

_KEPT_SECONDS = 24 * 60 * 60
_RESULT = receipts.select().where(
    receipts.c.bot_id == sa.bindparam("bot_id"), receipts.c.request_id == sa.bindparam("request_id")
)


class Receipt(NamedTuple):
    request_id: str = ""
    """Empty if the caller wants none."""
    request_digest: str = ""


def read_result(db: sa.Connection, bot_id: str, receipt: Receipt) -> dict[str, Any] | None:
    which = {"bot_id": bot_id, "request_id": receipt.request_id}
    if (row := db.execute(_RESULT, which).first()) is None:
        return None
    if row.request_digest != receipt.request_digest:
        raise InvalidInputError(
            f"request_id {quoted(receipt.request_id)} was used for a different write. "
            "Give each write a new id."
        )
    return dict(row.result)


def write_receipt(db: sa.Connection, bot_id: str, receipt: Receipt, result: dict[str, Any]) -> None:
    if receipt.request_id:
        row = receipt._asdict() | {"bot_id": bot_id, "result": result}
        insert = insert_new(db, receipts).returning(receipts.c.bot_id)
        if db.scalar(insert, row | {"written_at": int(time.time())}) is None:
            raise SupersededError  # A retry reached another replica, and won.


def drop_warnings(db: sa.Connection, bot_id: str, *, names_too: bool = False) -> None:
    """Warnings quote examples. The receipts stay, or a late retry would be applied again."""
    own = receipts.c.bot_id == bot_id
    for row in db.execute(receipts.select().where(own)).all():
        lists = (name for name, value in row.result.items() if isinstance(value, list))
        bare = row.result | {name: [] for name in lists if names_too or name == "warnings"}
        if bare != row.result:
            same = receipts.update().where(own, receipts.c.request_id == row.request_id)
            db.execute(same.values(result=bare))


def drop_expired(db: sa.Connection) -> None:
    db.execute(receipts.delete().where(receipts.c.written_at < int(time.time()) - _KEPT_SECONDS))
