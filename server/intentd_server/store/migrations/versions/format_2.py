"""Store format 2: replicas, keys, history, trained models and captured traffic."""

import time

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def _of_a_bot() -> sa.Column[str]:
    return sa.Column("bot_id", sa.Text, sa.ForeignKey("bots.id"), primary_key=True)


def upgrade() -> None:
    _bots()
    _models()
    _traffic()
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("bots", sa.JSON, nullable=False),
        sa.Column("rate_limit", sa.Double),
        sa.Column("max_bots", sa.BigInteger),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked", sa.Boolean, nullable=False),
    )


def _bots() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.alter_column("bots", "id", type_=sa.Text(collation="C"))
    for column in (
        sa.Column("basis", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("capturing", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("retention_days", sa.Integer, nullable=False, server_default="30"),
        sa.Column("max_messages", sa.Integer, nullable=False, server_default="10000"),
        sa.Column("purged_at", sa.Double, nullable=False, server_default="0"),
    ):
        op.add_column("bots", column)
    op.execute("UPDATE bots SET basis = revision")
    op.create_index("ix_bots_stamp", "bots", ["stamp"])
    op.create_index("ix_bots_kind", "bots", ["method", "encoder"])
    op.create_table(
        "counters",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        sa.Column("keys_stamp", sa.BigInteger, nullable=False),
        sa.Column("bots", sa.BigInteger, nullable=False),
    )
    op.execute("INSERT INTO counters SELECT 1, 0, 0, count(*) FROM bots WHERE NOT deleted")
    op.create_table(
        "revisions",
        _of_a_bot(),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("written_at", sa.Double, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("undo", sa.LargeBinary, nullable=False),
    )
    first = sa.text(
        "INSERT INTO revisions SELECT id, revision, :now, '', 'History starts here', :undo "
        "FROM bots WHERE NOT deleted"
    )
    op.execute(first.bindparams(now=time.time(), undo=b""))


def _models() -> None:
    # Format 1's vectors do not say which encoder file made them, and no file is still the same.
    op.drop_table("embeddings")
    op.create_table(
        "embeddings",
        _of_a_bot(),
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "fits",
        _of_a_bot(),
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("recipe", sa.Text, nullable=False),
        sa.Column("solution", sa.LargeBinary),
    )
    op.create_table(
        "fingerprints",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("used_at", sa.Double, nullable=False),
    )
    op.create_table(
        "trainings",
        _of_a_bot(),
        sa.Column("recipe", sa.Text, primary_key=True),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("error", sa.Text, nullable=False),
        sa.Column("claim", sa.Text, nullable=False),
        sa.Column("claimed_until", sa.Double, nullable=False),
        sa.Column("model", sa.LargeBinary),
    )


def _traffic() -> None:
    op.create_table(
        "messages",
        _of_a_bot(),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("count", sa.BigInteger, nullable=False),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("handled", sa.BigInteger, nullable=False),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("doubt", sa.Double, nullable=False),
        sa.Column("ranking", sa.JSON, nullable=False),
        sa.Column("priority", sa.Double, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary),
    )
    for name, columns in {
        "inbox": ["handled", "priority", "id", "reason", "last_seen"],
        "reason": ["handled", "reason", "count", "last_seen", "id"],
        "age": ["last_seen", "id"],
    }.items():
        op.create_index(f"ix_messages_{name}", "messages", ["bot_id", *columns])
    op.create_table(
        "traffic",
        _of_a_bot(),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("messages", sa.BigInteger, nullable=False),
        sa.Column("out_of_domain", sa.BigInteger, nullable=False),
    )
