"""The tables as they stand after the last migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    true,
)

metadata = MetaData()

# Prefixes are read as ranges, which needs the order of the bytes. Every column of ids has it, since
# a join uses an index only where the collations match.
_BOT_ID = Text().with_variant(Text(collation="C"), "postgresql")


def _of_a_bot() -> Column[str]:
    return Column("bot_id", _BOT_ID, ForeignKey("bots.id"), primary_key=True)


# A deleted bot keeps its row, so that its id never reuses a revision.
bots = Table(
    "bots",
    metadata,
    Column("id", _BOT_ID, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("deleted", Boolean, nullable=False),
    Column("change_sequence", BigInteger, nullable=False, server_default="0", index=True),
    Column("capturing", Boolean, nullable=False, server_default=false()),
    Column("retention_days", Integer, nullable=False, server_default="30"),
    Column("max_messages", Integer, nullable=False, server_default="10000"),
    # Messages from before this may still be in a replica's memory, and must not be written.
    Column("purged_at", Double, nullable=False, server_default="0"),
    Column("mask_cards", Boolean, nullable=False, server_default=true()),
    # When it may next have old revisions or vectors to drop.
    Column("tidy_at", Double, index=True),
)

# One row. Writers update it last and so commit in its order, which replicas poll by.
counters = Table(
    "counters",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("change_sequence", BigInteger, nullable=False),
    Column("keys_sequence", BigInteger, nullable=False),
    Column("bots", BigInteger, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    _of_a_bot(),
    Column("revision", BigInteger, primary_key=True),
    Column("written_at", Double, nullable=False),
    Column("author", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("encoder", Text, nullable=False),
    Column("encoder_named", Boolean, nullable=False),
    Column("method", Text, nullable=False),
    Column("confidence_threshold", Double),
    Column("time_zone", Text, nullable=False),
    Column("intent_count", Integer, nullable=False),
    Column("example_count", Integer, nullable=False),
    # The roots of its snapshot, as `snapshots.py` writes it, and the bytes of the blocks it added.
    Column("content_hash", Text, nullable=False),
    Column("metadata_hash", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Index("ix_revisions_kind", "method", "encoder"),
)

# No two bots share one, so deleting a bot leaves nothing of it.
blocks = Table(
    "blocks",
    metadata,
    _of_a_bot(),
    Column("hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    _of_a_bot(),
    Column("name", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    # The revisions that it can be rolled back to, the latest first.
    Column("earlier", JSON, nullable=False),
)

# The results of recent writes, so that a retry is applied once.
receipts = Table(
    "receipts",
    metadata,
    Column("bot_id", _BOT_ID, primary_key=True),
    Column("request_id", Text, primary_key=True),
    Column("request_digest", Text, nullable=False),
    Column("result", JSON, nullable=False),
    Column("written_at", BigInteger, nullable=False, index=True),
)

# A cache: little-endian float16, under the first half of the text's SHA-256.
embeddings = Table(
    "embeddings",
    metadata,
    _of_a_bot(),
    Column("key", LargeBinary, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

# A cache: fitted entity taggers, under the hash of what each has learned from.
taggers = Table(
    "taggers",
    metadata,
    _of_a_bot(),
    Column("key", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("tagger", LargeBinary, nullable=False),
)

# A row says that this content has all of its embeddings from this encoder file.
fits = Table(
    "fits",
    metadata,
    _of_a_bot(),
    Column("content_hash", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("recipe", Text, nullable=False),
    Column("tagger_keys", JSON, nullable=False),
    # Of a large bot, which would be slow to fit again: safetensors.
    Column("solution", LargeBinary),
)

# When a server last had each encoder file loaded.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("used_at", Double, nullable=False),
)

trainings = Table(
    "trainings",
    metadata,
    _of_a_bot(),
    Column("content_hash", Text, primary_key=True),
    Column("recipe", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("error", Text, nullable=False),
    # Who is running it, and until when no other replica may take over.
    Column("claim", Text, nullable=False),
    Column("claimed_until", Double, nullable=False),
    Column("model", LargeBinary),  # ONNX.
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("bots", JSON, nullable=False),
    Column("rate_limit", Double),
    Column("max_bots", BigInteger),
    Column("created_at", Double, nullable=False),
    Column("revoked", Boolean, nullable=False),
    Column("made_by", Text, nullable=False, server_default="", index=True),
)

# Captured traffic, with repeats merged. `handled` is 0 while a message awaits review, -1 once it
# is dismissed, and otherwise the revision that taught it.
WAITING, DISMISSED = 0, -1

messages = Table(
    "messages",
    metadata,
    _of_a_bot(),
    Column("id", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
    Column("last_seen", Double, nullable=False),
    Column("handled", BigInteger, nullable=False),
    # The change_sequence of the bot that gave the next three.
    Column("change_sequence", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
    Column("doubt", Double, nullable=False),
    Column("ranking", JSON, nullable=False),
    Column("priority", Double, nullable=False),
    Column("text", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("vector", LargeBinary),  # Only of those that were out of domain, for suggestions.
    Index("ix_messages_inbox", "bot_id", "handled", "priority", "id", "reason", "last_seen"),
    Index("ix_messages_reason", "bot_id", "handled", "reason", "count", "last_seen", "id"),
    Index("ix_messages_age", "bot_id", "last_seen", "id"),
)

traffic = Table(
    "traffic",
    metadata,
    _of_a_bot(),
    Column("start", BigInteger, primary_key=True),
    Column("messages", BigInteger, nullable=False),
    Column("out_of_domain", BigInteger, nullable=False),
)
