"""A bot's examples as arrays, in an order that does not depend on how they were taught."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Self

import numpy as np

from intentd_server.arrays import PURPOSE_WIDTH, Floats, Halves, Ints, Mask
from intentd_server.domain.content import Content
from intentd_server.text.folding import name_phrase

_CHUNK_ROWS = 2_048
_ROUNDING = 0.005  # Of a cosine, in half precision.
# A name is left out if its cosine distance to some example is under this share of that to the
# nearest of its own. On the validation splits, a name that helps is seldom so far out.
_MISLEADING_RATIO = 0.4


def texts_to_embed(content: Content) -> list[str]:
    phrases = map(name_phrase, content.intents)
    return list(dict.fromkeys([*content.texts(), *content.descriptions.values(), *phrases]))


def chunks(count: int, size: int = _CHUNK_ROWS) -> Iterator[slice]:
    """Cut rows into blocks, so that working memory does not grow with the bot."""
    return (slice(start, start + size) for start in range(0, count, size))


@dataclass(frozen=True)
class Examples:
    """Rows: the examples by intent, the out-of-domain ones, the descriptions, then the names."""

    names: Sequence[str]
    texts: Sequence[str]
    labels: Ints
    """An index into `names`; `len(names)` for an out-of-domain example."""
    vectors: Halves
    dimension: int
    """The width of the meaning, which is the first part of each vector."""
    taught: int
    """The count of rows before the descriptions."""
    written: int
    """The count of rows before the names."""

    @classmethod
    def of(
        cls,
        content: Content,
        vectors: Mapping[str, Halves],
        dimension: int,
        helps: Mapping[str, bool] = MappingProxyType({}),
    ) -> Self:
        """For some names, it may be known already whether each `helps`."""
        names = sorted(content.intents)
        groups = [sorted(content.intents[name].texts) for name in names]
        groups.append(sorted(content.out_of_domain))
        texts = [text for group in groups for text in group]
        labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        taught, descriptions = len(texts), content.descriptions
        described = [label for label, name in enumerate(names) if name in descriptions]
        texts += [descriptions[names[label]] for label in described]
        labels = np.append(labels, np.array(described, dtype=np.int64))
        written, phrases = len(texts), list(map(name_phrase, names))
        stacked = np.array([vectors[text] for text in texts + phrases], dtype=np.float16, ndmin=2)
        is_helpful = np.array([helps.get(name, True) for name in names], dtype=bool)
        new = np.flatnonzero([name not in helps for name in names])
        meanings = stacked[:, :dimension]
        is_helpful[new] = ~_misleading(meanings[:written], labels, meanings[written + new], new)
        helpful = np.flatnonzero(is_helpful)
        if len(helpful) < len(names):
            stacked[written : written + len(helpful)] = stacked[written + helpful]
        texts += [phrases[label] for label in helpful]
        labels = np.append(labels, helpful)
        return cls(names, texts, labels, stacked[: len(texts)], dimension, taught, written)

    def helps(self) -> dict[str, bool]:
        """Whether each intent's name is among the rows."""
        named = set(self.labels[self.written :].tolist())
        return {name: label in named for label, name in enumerate(self.names)}

    def meanings(self, rows: slice | Ints) -> Floats:
        return self.vectors[rows, : self.dimension].astype(np.float32)

    def purposes(self, rows: slice | Ints) -> Floats:
        """Only for an encoder with a stance head."""
        return self.vectors[rows, -PURPOSE_WIDTH:].astype(np.float32)

    @cached_property
    def centroids(self) -> tuple[Floats, Floats]:
        """Each intent's mean meaning, (K, D): without its name, and with it."""
        sums, sizes = self._totals(slice(self.dimension))
        plain, named = sums / sizes, self.labels[self.written :]
        sums[named] += self.meanings(slice(self.written, None))
        sizes[named] += 1
        return plain, sums / sizes

    @cached_property
    def purpose_profiles(self) -> Floats:
        """The mean purpose of each intent's examples, (K, PURPOSE_WIDTH)."""
        sums, sizes = self._totals(slice(-PURPOSE_WIDTH, None))
        return sums / sizes

    def _totals(self, columns: slice) -> tuple[Floats, Floats]:
        bounds = np.searchsorted(self.labels[: self.taught], np.arange(len(self.names) + 1))
        own = np.split(self.vectors[:, columns], bounds[1:])[:-1]
        sums = np.array([rows.sum(axis=0, dtype=np.float32) for rows in own])
        sizes = np.diff(bounds)[:, None].astype(np.float32)
        descriptions = slice(self.taught, self.written)
        sums[self.labels[descriptions]] += self.vectors[descriptions, columns]
        sizes[self.labels[descriptions]] += 1
        return sums, sizes


def _misleading(examples: Halves, labels: Ints, names: Halves, intents: Ints) -> Mask:
    """Which of these `intents`' names say what other examples were taught for."""
    own, anywhere = np.full((2, len(names)), -1, dtype=np.float32)
    for part in chunks(len(labels) if len(names) else 0):
        cosines = examples[part].astype(np.float32) @ names.astype(np.float32).T
        anywhere = np.maximum(anywhere, cosines.max(axis=0))
        places = np.minimum(intents.searchsorted(labels[part]), len(intents) - 1)
        rows = np.flatnonzero(intents[places] == labels[part])
        np.maximum.at(own, places[rows], cosines[rows, places[rows]])
    misleading: Mask = 1 - anywhere < _MISLEADING_RATIO * (1 - own) - _ROUNDING
    return misleading
