"""Store format 3: revisions as snapshots, labels, keys' makers and masked card numbers.

It imports nothing of the server, so that it writes this format whatever becomes of that code.
"""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

_BOT_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_SETTINGS = "language", "encoder", "method", "confidence_threshold"
_MEAN_ENTRIES = 32

_Blocks = dict[str, tuple[str, bytes]]


class _Content(NamedTuple):
    examples: dict[str, list[str]]
    out_of_domain: list[str]
    metadata: dict[str, dict[str, str]]


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        for table in ("receipts", "embeddings", "messages", "traffic"):
            op.alter_column(table, "bot_id", type_=_BOT_ID)
    op.add_column("api_keys", sa.Column("made_by", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_api_keys_made_by", "api_keys", ["made_by"])
    for table in ("revisions", "fits", "trainings"):
        op.rename_table(table, f"old_{table}")
    _convert_history(*_create_history())
    _models()
    for table in ("examples", "intents", "old_revisions", "old_fits", "old_trainings"):
        op.drop_table(table)
    _bots()


def _table(name: str, *keys: sa.Column[Any], **required: Any) -> sa.Table:
    own = sa.Column("bot_id", _BOT_ID, sa.ForeignKey("bots.id"), primary_key=True)
    others = (sa.Column(column, kind, nullable=False) for column, kind in required.items())
    return op.create_table(name, own, *others, *keys)


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _create_history() -> tuple[sa.Table, sa.Table]:
    blocks = _table("blocks", _key("hash"), kind=sa.Text, data=sa.LargeBinary)
    _table("labels", _key("name"), revision=sa.BigInteger, earlier=sa.JSON)
    texts = "author", "summary", "note", "language", "encoder", "method", "time_zone"
    revisions = _table(
        "revisions",
        _key("revision", sa.BigInteger),
        sa.Column("confidence_threshold", sa.Double),
        written_at=sa.Double,
        encoder_named=sa.Boolean,
        intent_count=sa.Integer,
        example_count=sa.Integer,
        size=sa.BigInteger,
        **dict.fromkeys((*texts, "content_hash", "metadata_hash"), sa.Text),
    )
    op.create_index("ix_revisions_kind", "revisions", ["method", "encoder"])
    return revisions, blocks


def _convert_history(revisions: sa.Table, blocks: sa.Table) -> None:
    db = op.get_bind()
    for bot in db.execute(sa.text("SELECT * FROM bots WHERE NOT deleted")).mappings().all():
        stored, rows = set[str](), []
        for row, content in _states(db, bot):
            own: _Blocks = {}
            row |= {"bot_id": bot["id"], "note": "", "time_zone": ""} | _snapshot(own, content)
            new = [
                {"bot_id": bot["id"], "hash": key, "kind": kind, "data": data}
                for key, (kind, data) in own.items()
                if key not in stored
            ]
            stored.update(own)
            if new:
                db.execute(blocks.insert(), new)
            row["encoder_named"] = row["encoder"] != _default_encoder(row["language"])
            rows.append(row | {"size": sum(len(one["data"]) for one in new)})
        if _left_behind(rows):
            rows[0]["encoder_named"] = False
        db.execute(revisions.insert(), rows)


def _snapshot(blocks: _Blocks, content: _Content) -> dict[str, Any]:
    """Add its blocks, and give the columns of its revision."""
    examples, negatives, metadata = content
    index: list[list[Any]] = [
        [name, "examples", _list(blocks, "examples", [[text, []] for text in own], own), {}]
        for name, own in examples.items()
    ]
    index.append(["", "out_of_domain", _list(blocks, "out_of_domain", negatives, negatives), {}])
    noted = {name: sorted(metadata[name].items()) for name in examples if metadata.get(name)}
    return {
        "content_hash": _list(blocks, "index", index, [*examples, ""]),
        "metadata_hash": _list(blocks, "metadata", list(noted.items()), list(noted)),
        "intent_count": len(examples),
        "example_count": sum(map(len, examples.values())) + len(negatives),
    }


def _list(blocks: _Blocks, kind: str, entries: Sequence[Any], names: Sequence[str]) -> str:
    """Add a list's tree of blocks, and give its root's hash."""
    if len(entries) <= 2 * _MEAN_ENTRIES:
        return _block(blocks, kind, entries) if entries else ""
    ends = (n for n, name in enumerate(names, 1) if zlib.crc32(name.encode()) % _MEAN_ENTRIES == 0)
    bounds = pairwise([0, *ends, len(entries)])
    pieces = [_block(blocks, kind, entries[start:end]) for start, end in bounds if start < end]
    return _list(blocks, "branch", pieces, pieces)


def _block(blocks: _Blocks, kind: str, entries: Sequence[Any]) -> str:
    data = json.dumps(entries, ensure_ascii=False, separators=(",", ":")).encode()
    blocks[key := hashlib.sha256(kind.encode() + data).hexdigest()[:32]] = kind, data
    return key


def _states(db: sa.Connection, bot: sa.RowMapping) -> Iterator[tuple[dict[str, Any], _Content]]:
    """From the newest back. Each revision was stored as the step back to the one before."""

    def rows(query: str, **types: Any) -> Any:
        return db.execute(sa.text(query).columns(**types), {"id": bot["id"]})

    named = "SELECT name, metadata FROM intents WHERE bot_id = :id ORDER BY position"
    metadata = dict(rows(named, metadata=sa.JSON).all())
    examples: dict[str, list[str]] = {name: [] for name in metadata}
    for name, text in rows(
        "SELECT intent, text FROM examples WHERE bot_id = :id ORDER BY position"
    ):
        examples[name].append(text)
    negatives = examples.pop("", [])
    settings = {name: bot[name] for name in _SETTINGS}
    for row in rows("SELECT * FROM old_revisions WHERE bot_id = :id ORDER BY revision DESC").all():
        facts = {
            name: row._mapping[name] for name in ("revision", "written_at", "author", "summary")
        }
        yield facts | settings, _Content(examples, negatives, metadata)
        if not row.undo:
            return
        # Null stands for what stayed.
        step = json.loads(zlib.decompress(row.undo))
        examples = {n: own or examples[n] for n, own in step["intents"].items()}
        negatives = negatives if step["out_of_domain"] is None else step["out_of_domain"]
        metadata = metadata if step["metadata"] is None else step["metadata"]
        settings = settings | {
            name: own for name, own in step["settings"].items() if name in settings
        }


def _default_encoder(language: str) -> str:
    """What a new bot got unasked. Any other encoder counts as named, and so it stays."""
    return "english" if re.match("en([-_]|$)", language.lower()) else "multilingual"


def _left_behind(rows: list[dict[str, Any]]) -> bool:
    """Whether a bot began in English, and merely kept that encoder when its language changed."""
    began_so = _default_encoder(rows[-1]["language"]) == "english"
    return began_so and bool(rows[0]["language"]) and all(r["encoder"] == "english" for r in rows)


def _models() -> None:
    """Each was for the bot's newest revision."""
    _table("taggers", _key("key"), _key("fingerprint"), tagger=sa.LargeBinary)
    _table(
        "fits",
        _key("content_hash"),
        _key("fingerprint"),
        sa.Column("solution", sa.LargeBinary),
        recipe=sa.Text,
        tagger_keys=sa.JSON,
    )
    _table(
        "trainings",
        _key("content_hash"),
        _key("recipe"),
        sa.Column("model", sa.LargeBinary),
        progress=sa.Double,
        claimed_until=sa.Double,
        **dict.fromkeys(("fingerprint", "state", "error", "claim"), sa.Text),
    )
    head = (
        "JOIN bots ON bots.id = old.bot_id "
        "JOIN revisions ON revisions.bot_id = bots.id AND revisions.revision = bots.revision"
    )
    own = "fingerprint, recipe, solution"
    op.execute(
        f"INSERT INTO fits (bot_id, content_hash, {own}, tagger_keys) "
        f"SELECT bots.id, content_hash, {own}, '[]' FROM old_fits AS old {head}"
    )
    own = "fingerprint, recipe, state, progress, error, claim, claimed_until, model"
    op.execute(
        f"INSERT INTO trainings (bot_id, content_hash, {own}) "
        f"SELECT bots.id, content_hash, {own} FROM old_trainings AS old {head}"
    )


def _bots() -> None:
    op.drop_index("ix_bots_kind")
    op.drop_index("ix_bots_stamp")
    for column in (*_SETTINGS, "intent_count", "example_count", "basis"):
        op.drop_column("bots", column)
    for table in ("bots", "counters", "messages"):
        op.alter_column(table, "stamp", new_column_name="change_sequence")
    op.alter_column("counters", "keys_stamp", new_column_name="keys_sequence")
    masking = sa.Column("mask_cards", sa.Boolean, nullable=False, server_default=sa.true())
    op.add_column("bots", masking)
    op.add_column("bots", sa.Column("tidy_at", sa.Double))
    for column in ("change_sequence", "tidy_at"):
        op.create_index(f"ix_bots_{column}", "bots", [column])
