"""A revision's content as lists of blocks, which it shares with the bot's other revisions.

The index is a list of `[name, kind, hash, fields]`: one entry for each intent and entity type, and
one for the out-of-domain examples. Each hash is that of another list, of that kind. The metadata
changes no answer, so it is a list of its own and stays out of the content's hash.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from intentd_server.domain.bot import Bot, Summary
from intentd_server.domain.content import Content, EntityType, Example, Intent, Span
from intentd_server.store.blocks import EMPTY, Block, Fetch, add_list, read_lists

INDEX, METADATA = "index", "metadata"
EXAMPLES, OUT_OF_DOMAIN, VALUES = "examples", "out_of_domain", "values"


@dataclass(frozen=True)
class Snapshot:
    content: Content = field(default_factory=Content)
    content_hash: str = EMPTY
    metadata_hash: str = EMPTY
    lists: Mapping[str, Any] = field(default_factory=dict)
    """The content's examples and values by their hashes, which the next snapshot can take over."""

    def sharing(self, twin: "Snapshot") -> "Snapshot":
        """An equal one that holds no list of its own, given a `twin` with its `content_hash`."""
        if all(own is twin.lists[key] for key, own in self.lists.items()):
            return self
        intents = dict(twin.content.intents)
        for name, own in self.content.intents.items():
            if own.metadata != intents[name].metadata:
                intents[name] = replace(intents[name], metadata=own.metadata)
        return replace(self, content=replace(twin.content, intents=intents), lists=twin.lists)


class StoredBot(NamedTuple):
    summary: Summary
    snapshot: Snapshot

    @property
    def bot(self) -> Bot:
        own = self.summary
        return Bot(own.id, own.revision, own.settings, self.snapshot.content)


def _examples(entries: Iterable[list[Any]]) -> tuple[Example, ...]:
    return tuple(
        Example(text, tuple(map(Span._make, spans)), *others) for text, spans, *others in entries
    )


def _values(entries: Iterable[list[Any]]) -> dict[str, tuple[str, ...]]:
    return {value: tuple(synonyms) for value, synonyms in entries}


_DECODERS: Mapping[str, Callable[[list[Any]], Any]] = {
    EXAMPLES: _examples,
    OUT_OF_DOMAIN: tuple,
    VALUES: _values,
}


def take(content: Content, before: Snapshot) -> tuple[Snapshot, dict[str, Block]]:
    """Also give its blocks, but for the lists that are the very objects that `before` has."""
    known = {id(own): key for key, own in before.lists.items()}
    new: dict[str, Block] = {}
    lists: dict[str, Any] = {}
    index: list[Sequence[Any]] = []

    def add(name: str, kind: str, own: Any, names: Iterable[str], **fields: object) -> None:
        if (key := known.get(id(own))) is None:
            key = add_list(new, kind, list(own.items()) if kind == VALUES else own, names)
        if own:
            lists[key] = own
        index.append((name, kind, key, {field: one for field, one in fields.items() if one}))

    for name, intent in content.intents.items():
        add(name, EXAMPLES, intent.examples, intent.texts, description=intent.description)
    add("", OUT_OF_DOMAIN, content.out_of_domain, content.out_of_domain)
    for name, one in content.entities.items():
        fields = {"pattern": one.pattern, "builtin": one.builtin, "closed": one.closed}
        add(name, VALUES, one.values, one.values, **fields)
    content_hash = add_list(new, INDEX, index, (entry[0] for entry in index))
    # Sorted, since a protobuf map has no order.
    metadata = {name: sorted(own.items()) for name, own in content.metadata.items()}
    metadata_hash = add_list(new, METADATA, list(metadata.items()), metadata)
    return Snapshot(content, content_hash, metadata_hash, lists), new


def read(
    fetch: Fetch, content_hash: str, metadata_hash: str, like: Snapshot, *, outline: bool = False
) -> Snapshot:
    """What `like` has already is not read again. An `outline` has no examples and no values."""
    if (content_hash, metadata_hash) == (like.content_hash, like.metadata_hash):
        return like
    heads = read_lists(fetch, (content_hash, metadata_hash))
    index, metadata = heads[content_hash], dict(heads[metadata_hash])
    kinds = {} if outline else {key: kind for _, kind, key, _ in index if key}
    lists = {key: like.lists[key] for key in kinds if key in like.lists}
    for key, entries in read_lists(fetch, kinds.keys() - lists.keys()).items():
        lists[key] = _DECODERS[kinds[key]](entries)

    intents, negatives, entities = {}, (), {}
    for name, kind, key, fields in index:
        if kind == EXAMPLES:
            intent = Intent(lists.get(key, ()), dict(metadata.get(name, ())), **fields)
            # The old object has what was derived from it.
            intents[name] = old if (old := like.content.intents.get(name)) == intent else intent
        elif kind == VALUES:
            entities[name] = EntityType(lists.get(key, {}), **fields)
        else:
            negatives = lists.get(key, ())
    content = Content(intents, negatives, entities)
    if not outline:
        content.measure_like(like.content)
    return Snapshot(content, content_hash, metadata_hash, lists)
