"""Long lists as trees of small blocks, each stored under the hash of its content.

Where a block ends depends on its entries and not on their positions. So a list with one entry more
or less shares all its blocks with the old one, but for one path from a leaf to the root.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import sqlalchemy as sa

from intentd_server.store.database import batches, insert_plain
from intentd_server.store.schema import blocks

EMPTY = ""
"""The hash of a list with no entries, which needs no block."""
BRANCH = "branch"
"""The kind of block whose entries are the hashes of a list's pieces."""
_MEAN_ENTRIES = 32
_NAMED = blocks.c.bot_id == sa.bindparam("bot"), blocks.c.hash.in_(sa.bindparam("keys"))
_FETCH = sa.select(blocks.c.hash, blocks.c.kind, blocks.c.data).where(*_NAMED)
_STORED = sa.select(blocks.c.hash).where(*_NAMED)
_DELETE = blocks.delete().where(*_NAMED)

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Block(NamedTuple):
    kind: str
    data: bytes
    """Its entries, as a JSON list."""


Fetch = Callable[[Collection[str]], Mapping[str, Block]]


def add_block(new: dict[str, Block], kind: str, entries: Sequence[Any]) -> str:
    """Put the block in `new`, and give its hash."""
    if not entries:
        return EMPTY
    data = _to_json(entries).encode()
    new[key := hashlib.sha256(kind.encode() + data).hexdigest()[:32]] = Block(kind, data)
    return key


def add_list(new: dict[str, Block], kind: str, entries: Sequence[Any], names: Iterable[str]) -> str:
    """Put the list's blocks in `new`, and give its root's hash. `names` tell the entries apart."""
    if len(entries) <= 2 * _MEAN_ENTRIES:
        return add_block(new, kind, entries)
    ends = (n for n, name in enumerate(names, 1) if crc32(name.encode()) % _MEAN_ENTRIES == 0)
    bounds = pairwise([0, *ends, len(entries)])
    pieces = [add_block(new, kind, entries[start:end]) for start, end in bounds if start < end]
    return add_list(new, BRANCH, pieces, pieces)


def read_lists(fetch: Fetch, roots: Collection[str]) -> dict[str, list[Any]]:
    """The entries of each list, with one query for each level of the trees."""
    found: dict[str, tuple[str, list[Any]]] = {EMPTY: (BRANCH, [])}
    wanted = set(roots)
    while wanted := wanted - found.keys():
        level = {key: (kind, json.loads(data)) for key, (kind, data) in fetch(wanted).items()}
        found |= level
        wanted = {key for kind, pieces in level.values() if kind == BRANCH for key in pieces}

    def joined(key: str) -> list[Any]:
        kind, entries = found[key]
        return [one for piece in entries for one in joined(piece)] if kind == BRANCH else entries

    return {root: joined(root) for root in roots}


def fetch_blocks(db: sa.Connection, bot_id: str, keys: Collection[str]) -> dict[str, Block]:
    rows = (row for some in _named(bot_id, keys) for row in db.execute(_FETCH, some))
    return {key: Block(kind, data) for key, kind, data in rows}


def write_blocks(db: sa.Connection, bot_id: str, new: Mapping[str, Block]) -> int:
    """Store those that the bot lacks, and give their size. The caller has locked the bot's row."""
    lacking = dict(new)
    for some in _named(bot_id, new):
        for key in db.scalars(_STORED, some):
            del lacking[key]
    insert_plain(db, blocks, ((bot_id, key, *block) for key, block in lacking.items()))
    return sum(len(block.data) for block in lacking.values())


def delete_blocks(db: sa.Connection, bot_id: str, keys: Iterable[str]) -> None:
    for some in _named(bot_id, keys):
        db.execute(_DELETE, some)


def _named(bot_id: str, keys: Iterable[str]) -> Iterator[dict[str, Any]]:
    return ({"bot": bot_id, "keys": some} for some in batches(keys))
