"""Taking texts out of all of a bot's snapshots: the one thing that changes a revision.

Each block is rewritten once, however many revisions share it.
"""

import json
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from intentd_server.domain.content import Content
from intentd_server.domain.errors import SupersededError
from intentd_server.domain.reference import Reference
from intentd_server.store import receipts, snapshots
from intentd_server.store.blocks import (
    BRANCH,
    Block,
    add_block,
    delete_blocks,
    fetch_blocks,
    write_blocks,
)
from intentd_server.store.database import each
from intentd_server.store.history import lock_bot, read_summary
from intentd_server.store.schema import blocks, bots, messages, revisions
from intentd_server.store.snapshots import (
    EXAMPLES,
    INDEX,
    METADATA,
    OUT_OF_DOMAIN,
    VALUES,
    Snapshot,
)
from intentd_server.store.vector_store import delete_vectors


@dataclass(frozen=True)
class Erasure:
    change_sequence: int
    message_ids: Sequence[str]
    texts: Collection[str]
    """In each spelling that was found."""
    old_blocks: Collection[str]
    new_blocks: dict[str, Block]
    revisions: Sequence[dict[str, Any]]
    """The new values of those that held any."""
    content: Content
    """The newest revision's, without them."""
    found: bool


class _Rewritten(NamedTuple):
    hash: str
    examples_lost: int = 0
    intents_lost: int = 0


class _Rewriter:
    def __init__(self, erased: Callable[[str], bool]) -> None:
        self._erased = erased
        self._parents: dict[str, Block] = {}
        self.done: dict[str, _Rewritten] = {}
        self.texts: set[str] = set()
        self.new: dict[str, Block] = {}

    def keeps(self, text: str) -> bool:
        if gone := self._erased(text):
            self.texts.add(text)
        return not gone

    def see(self, key: str, block: Block) -> None:
        """Rewrite a leaf at once, so that not all of the history is in memory together."""
        if block.kind in (BRANCH, INDEX):
            self._parents[key] = block
            return
        entries = rest = json.loads(block.data)
        if block.kind == OUT_OF_DOMAIN:
            rest = list(filter(self.keeps, entries))
        elif block.kind == EXAMPLES:
            rest = [self._example(*entry) for entry in entries if self.keeps(entry[0])]
        elif block.kind == VALUES:
            rest = [[one, list(filter(self.keeps, own))] for one, own in entries if self.keeps(one)]
        elif block.kind == METADATA:
            rest = [[name, kept] for name, own in entries if (kept := self._pairs(own))]
        if rest != entries:
            lost = len(entries) - len(rest) if block.kind in (EXAMPLES, OUT_OF_DOMAIN) else 0
            self.done[key] = _Rewritten(add_block(self.new, block.kind, rest), lost)

    def rewritten(self, key: str) -> _Rewritten:
        """Once every block has been seen."""
        if block := self._parents.pop(key, None):
            entries = json.loads(block.data)
            rest: list[Any]
            if block.kind == BRANCH:
                children = list(map(self.rewritten, entries))
                rest, emptied = [child.hash for child in children if child.hash], 0
            else:
                children = [self.rewritten(entry[2]) for entry in entries]
                rest = list(filter(None, map(self._index_entry, entries, children)))
                emptied = len(entries) - len(rest)
            if rest != entries:
                self.done[key] = _Rewritten(
                    add_block(self.new, block.kind, rest),
                    sum(child.examples_lost for child in children),
                    sum(child.intents_lost for child in children) + emptied,
                )
        return self.done.get(key, _Rewritten(key))

    def _example(self, text: str, spans: list[list[Any]], *others: object) -> list[Any]:
        # A span ends with the value that it stands for.
        spans = [[*own, value if value and self.keeps(value) else None] for *own, value in spans]
        return [text, spans, *others]

    def _pairs(self, pairs: list[list[str]]) -> list[list[str]]:
        return [pair for pair in pairs if all(map(self.keeps, pair))]

    def _index_entry(self, entry: list[Any], child: _Rewritten) -> list[Any] | None:
        name, kind, _, fields = entry
        fields = dict(fields)
        if "description" in fields and not self.keeps(fields["description"]):
            del fields["description"]
        if not child.hash:
            fields.pop("closed", None)
            if kind == EXAMPLES and not fields:
                return None
        return [name, kind, child.hash, fields]


def plan(
    db: sa.Connection, bot_id: str, erased: Callable[[str], bool], message_ids: Sequence[str]
) -> Erasure:
    head, rewriter = read_summary(db, Reference(bot_id)), _Rewriter(erased)
    own = blocks.select().where(blocks.c.bot_id == bot_id)
    for row in db.execute(own, execution_options={"yield_per": 100}):
        rewriter.see(row.hash, Block(row.kind, row.data))
    changed = []
    for row in db.execute(revisions.select().where(revisions.c.bot_id == bot_id)).all():
        root, metadata = map(rewriter.rewritten, (row.content_hash, row.metadata_hash))
        note = row.note if row.note and rewriter.keeps(row.note) else ""
        if (root.hash, metadata.hash, note) != (row.content_hash, row.metadata_hash, row.note):
            changed.append(
                {"which": row.revision, "note": note}
                | {"content_hash": root.hash, "metadata_hash": metadata.hash}
                | {"example_count": row.example_count - root.examples_lost}
                | {"intent_count": row.intent_count - root.intents_lost}
            )

    def fetch(keys: Collection[str]) -> dict[str, Block]:
        new = {key: rewriter.new[key] for key in keys if key in rewriter.new}
        return fetch_blocks(db, bot_id, keys) | new

    root, metadata = map(rewriter.rewritten, (head.content_hash, head.metadata_hash))
    content = snapshots.read(fetch, root.hash, metadata.hash, Snapshot()).content
    captured = sa.select(messages.c.id).where(*_messages(bot_id, message_ids)).limit(1)
    found = bool(changed or db.scalar(captured))
    done = rewriter.texts, rewriter.done.keys(), rewriter.new
    return Erasure(head.change_sequence, message_ids, *done, changed, content, found)


def apply(db: sa.Connection, bot_id: str, erasure: Erasure) -> None:
    # The new blocks would bring back the rest of any revision that has expired since the plan.
    if lock_bot(db, bot_id).change_sequence != erasure.change_sequence:
        raise SupersededError
    # Another replica may have such a message in memory, not yet written.
    db.execute(bots.update().where(bots.c.id == bot_id).values(purged_at=time.time()))
    db.execute(messages.delete().where(*_messages(bot_id, erasure.message_ids)))
    delete_blocks(db, bot_id, erasure.old_blocks)
    write_blocks(db, bot_id, erasure.new_blocks)
    which = revisions.c.bot_id == bot_id, revisions.c.revision == sa.bindparam("which")
    each(db, revisions.update().where(*which), erasure.revisions)
    delete_vectors(db, bot_id, erasure.texts)
    receipts.drop_warnings(db, bot_id)


def _messages(bot_id: str, ids: Sequence[str]) -> tuple[sa.ColumnElement[bool], ...]:
    return messages.c.bot_id == bot_id, messages.c.id.in_(ids)
