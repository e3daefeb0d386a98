"""The tables as they stand after the last migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

# A deleted bot keeps its row, so that its id never reuses a revision.
bots = Table(
    "bots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("deleted", Boolean, nullable=False),
    Column("language", Text, nullable=False),
    Column("encoder", Text, nullable=False),
    Column("method", Text, nullable=False),
    Column("confidence_threshold", Double),
    Column("intent_count", Integer, nullable=False),
    Column("example_count", Integer, nullable=False),
)

# No intent can have an empty name, so that name holds the out-of-domain examples.
OUT_OF_DOMAIN = ""

intents = Table(
    "intents",
    metadata,
    Column("bot_id", Text, ForeignKey("bots.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("metadata", JSON, nullable=False),
)

examples = Table(
    "examples",
    metadata,
    Column("bot_id", Text, primary_key=True),
    Column("intent", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    ForeignKeyConstraint(
        ["bot_id", "intent"], ["intents.bot_id", "intents.name"], ondelete="CASCADE"
    ),
)

# A cache: little-endian float16, under the SHA-256 of the encoder's fingerprint and the text.
embeddings = Table(
    "embeddings",
    metadata,
    Column("bot_id", Text, ForeignKey("bots.id"), primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

# The results of recent writes, so that a retry is applied once.
receipts = Table(
    "receipts",
    metadata,
    Column("bot_id", Text, primary_key=True),
    Column("request_id", Text, primary_key=True),
    Column("request_digest", Text, nullable=False),
    Column("result", JSON, nullable=False),
    Column("written_at", BigInteger, nullable=False, index=True),
)
