"""A bot's examples as arrays, in an order that does not depend on how they were taught."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from intentd_server.arrays import Floats, Halves, Ints
from intentd_server.bot import Content
from intentd_server.text import name_phrase

_CHUNK_ROWS = 2_048


def texts_to_embed(content: Content) -> list[str]:
    return list(dict.fromkeys([*content.texts(), *map(name_phrase, content.intents)]))


def chunks(count: int, size: int = _CHUNK_ROWS) -> Iterator[slice]:
    """Cut rows into blocks, so that working memory does not grow with the bot."""
    return (slice(start, start + size) for start in range(0, count, size))


@dataclass(frozen=True)
class Examples:
    """Rows: the examples by intent, then the out-of-domain ones, then each intent's name."""

    names: Sequence[str]
    texts: Sequence[str]
    labels: Ints
    """An index into `names`; `len(names)` for an out-of-domain example."""
    vectors: Halves
    dimension: int
    """The width of the meaning, which is the first part of each vector."""

    @classmethod
    def of(cls, content: Content, vectors: Mapping[str, Halves], dimension: int) -> Self:
        names = sorted(content.intents)
        groups = [sorted(content.intents[name]) for name in names]
        groups.append(sorted(content.out_of_domain))
        texts = [text for group in groups for text in group] + [name_phrase(n) for n in names]
        labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        stacked = np.array([vectors[text] for text in texts], dtype=np.float16, ndmin=2)
        return cls(names, texts, np.append(labels, np.arange(len(names))), stacked, dimension)

    @property
    def taught(self) -> int:
        """The count of rows before the names."""
        return len(self.texts) - len(self.names)

    def meanings(self, rows: slice | Ints) -> Floats:
        return self.vectors[rows, : self.dimension].astype(np.float32)

    def centroids(self) -> tuple[Floats, Floats]:
        """Each intent's mean meaning, (K, D): without its name, and with it."""
        bounds = np.searchsorted(self.labels[: self.taught], np.arange(len(self.names) + 1))
        own = np.split(self.vectors[:, : self.dimension], bounds[1:])[:-1]
        sums = np.array([rows.sum(axis=0, dtype=np.float32) for rows in own])
        sizes = np.diff(bounds)[:, None].astype(np.float32)
        return sums / sizes, (sums + self.meanings(slice(self.taught, None))) / (sizes + 1)
