"""Store format 1: bots, intents, examples, embeddings and receipts."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "bots",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("deleted", sa.Boolean, nullable=False),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("encoder", sa.Text, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("confidence_threshold", sa.Double),
        sa.Column("intent_count", sa.Integer, nullable=False),
        sa.Column("example_count", sa.Integer, nullable=False),
    )
    op.create_table(
        "intents",
        sa.Column("bot_id", sa.Text, sa.ForeignKey("bots.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("metadata", sa.JSON, nullable=False),
    )
    op.create_table(
        "examples",
        sa.Column("bot_id", sa.Text, primary_key=True),
        sa.Column("intent", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["bot_id", "intent"], ["intents.bot_id", "intents.name"], ondelete="CASCADE"
        ),
    )
    op.create_table(
        "embeddings",
        sa.Column("bot_id", sa.Text, sa.ForeignKey("bots.id"), primary_key=True),
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "receipts",
        sa.Column("bot_id", sa.Text, primary_key=True),
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("request_digest", sa.Text, nullable=False),
        sa.Column("result", sa.JSON, nullable=False),
        sa.Column("written_at", sa.BigInteger, nullable=False, index=True),
    )
