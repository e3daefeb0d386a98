"""A bot's examples as arrays, in an order that does not depend on how they were taught."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import PURPOSE_WIDTH, Floats, Halves, Ints, Mask
from intentd_server.domain.content import Content, Intent
from intentd_server.nlu.intents.patched import Patched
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
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


class Change(NamedTuple):
    """Where a bot's rows and classes have gone; -1 for those that are no more."""

    rows: Ints
    classes: Ints
    added: Ints
    """The new rows."""
    touched: Ints
    """The new classes whose rows may differ, ascending."""


@dataclass(frozen=True)
class Examples:
    """Rows: the examples by intent, the out-of-domain ones, the descriptions, then the names."""

    names: Sequence[str]
    texts: Sequence[str]
    labels: Ints
    """An index into `names`; `len(names)` for an out-of-domain example."""
    vectors: Halves | Patched
    dimension: int
    """The width of the meaning, which is the first part of each vector."""
    taught: int
    """The count of rows before the descriptions."""
    written: int
    """The count of rows before the names."""
    sums: Floats
    """Of each intent's examples and description: their meanings, then their purposes."""

    @classmethod
    def of(cls, content: Content, vectors: Mapping[str, Halves], dimension: int) -> Self:
        names, texts, labels, taught = _written(content)
        written, phrases, every = len(texts), list(map(name_phrase, names)), np.arange(len(names))
        stacked = _stacked([vectors[text] for text in texts + phrases])
        helpful = _helpful(stacked, labels, stacked[written + every, :dimension], every)
        stacked[written : written + len(helpful)] = stacked[written + helpful]
        texts += [phrases[label] for label in helpful]
        sums = _sums(stacked, labels, taught, dimension, every)
        labels, stacked = np.append(labels, helpful), stacked[: len(texts)]
        return cls(names, texts, labels, stacked, dimension, taught, written, sums)

    def changed(
        self, content: Content, touched: Collection[str | None], vectors: Mapping[str, Halves]
    ) -> tuple[Self, Change]:
        """For content that differs only in the `touched` intents; None is out of domain.

        `vectors` are for their new rows. A name that was left out stays out.
        """
        names, texts, labels, taught = _written(content)
        by_name = {name: label for label, name in enumerate([*names, None])}
        classes = np.array([by_name.get(name, -1) for name in [*self.names, None]])
        is_touched = np.array([name in touched for name in by_name])
        sources = self._sources(classes, is_touched, texts, labels, taught)

        def with_rows(sources: Ints) -> Patched:
            new = [vectors[texts[row]] for row in np.flatnonzero(sources < 0).tolist()]
            return Patched.of(self.vectors, sources, new)

        new, named = np.setdiff1d(np.arange(len(names)), classes), {}
        if len(new):
            phrases = [name_phrase(names[label]) for label in new]
            meanings = np.array([vectors[text][: self.dimension] for text in phrases])
            helpful = _helpful(with_rows(sources), labels, meanings, new).tolist()
            named = {label: (name_phrase(names[label]), -1) for label in helpful}
        for row, label in enumerate(classes[self.labels[self.written :]].tolist(), self.written):
            if label >= 0:
                named[label] = self.texts[row], row
        written, order = len(texts), sorted(named)
        texts += [named[label][0] for label in order]
        sources = np.append(sources, np.array([named[label][1] for label in order], np.int64))
        stacked = with_rows(sources)

        sums = np.empty((len(names), self.sums.shape[1]), np.float32)
        sums[classes[:-1][classes[:-1] >= 0]] = self.sums[classes[:-1] >= 0]
        intents = np.flatnonzero(is_touched[:-1])
        sums[intents] = _sums(stacked, labels, taught, self.dimension, intents)
        labels = np.append(labels, np.array(order, np.int64))
        rows = np.full(len(self.texts), -1)
        rows[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
        after = type(self)(names, texts, labels, stacked, self.dimension, taught, written, sums)
        return after, Change(rows, classes, np.flatnonzero(sources < 0), np.flatnonzero(is_touched))

    def _sources(
        self, classes: Ints, is_touched: Mask, texts: Sequence[str], labels: Ints, taught: int
    ) -> Ints:
        """For each of these written rows, its row here, or else -1."""
        old, sources = classes[self.labels[: self.written]], np.empty(len(labels), np.int64)
        sources[~is_touched[labels]] = np.flatnonzero((old >= 0) & ~is_touched[old])
        ours = np.flatnonzero((old >= 0) & is_touched[old]).tolist()
        places = {(old[row], row < self.taught, self.texts[row]): row for row in ours}
        theirs = np.flatnonzero(is_touched[labels]).tolist()
        sources[theirs] = [places.get((labels[n], n < taught, texts[n]), -1) for n in theirs]
        return sources

    def meanings(self, rows: slice | Ints) -> Floats:
        return self.vectors[rows, : self.dimension].astype(np.float32)

    def purposes(self, rows: slice | Ints) -> Floats:
        """Only for an encoder with a stance head."""
        return self.vectors[rows, -PURPOSE_WIDTH:].astype(np.float32)

    @cached_property
    def centroids(self) -> tuple[Floats, Floats]:
        """Each intent's mean meaning, (K, D): without its name, and with it."""
        sums, sizes = self.sums[:, : self.dimension].copy(), self._sizes()
        plain, named = sums / sizes, self.labels[self.written :]
        sums[named] += self.meanings(slice(self.written, None))
        sizes[named] += 1
        return plain, sums / sizes

    @cached_property
    def purpose_profiles(self) -> Floats:
        """The mean purpose of each intent's examples, (K, PURPOSE_WIDTH)."""
        return self.sums[:, self.dimension :] / self._sizes()

    def _sizes(self) -> Floats:
        counts = np.bincount(self.labels[: self.written])
        return counts[: len(self.names), None].astype(np.float32)


def _written(content: Content) -> tuple[list[str], list[str], Ints, int]:
    """The `names`, `texts` and `labels` of all rows but the names', and how many are `taught`."""
    names, descriptions = sorted(content.intents), content.descriptions
    groups = [content.intents[name].derived(_in_order) for name in names]
    groups.append(sorted(content.out_of_domain))
    described = [label for label, name in enumerate(names) if name in descriptions]
    texts = [*chain.from_iterable(groups), *(descriptions[names[label]] for label in described)]
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return names, texts, np.append(labels, np.array(described, np.int64)), len(labels)


def _in_order(intent: Intent) -> list[str]:
    return sorted(intent.texts)


def _stacked(rows: Sequence[Halves]) -> Halves:
    """In chunks, between which other threads get the interpreter's lock."""
    stacked = np.empty((len(rows), len(rows[0]) if rows else 0), np.float16)
    for part in chunks(len(rows)):
        stacked[part] = rows[part]
    return stacked


def _sums(
    vectors: Halves | Patched, labels: Ints, taught: int, dimension: int, intents: Ints
) -> Floats:
    """`Examples.sums` for these intents. `labels` are those of the written rows."""
    starts, ends = labels[:taught].searchsorted([intents, intents + 1]).tolist()
    descriptions = {label: row for row, label in enumerate(labels[taught:].tolist(), taught)}
    sums = np.empty((len(intents), dimension + PURPOSE_WIDTH), np.float32)
    for total, intent, start, end in zip(sums, intents.tolist(), starts, ends, strict=True):
        own = vectors[start:end]
        if intent in descriptions:
            own = np.vstack([own, vectors[descriptions[intent]]])
        total[:dimension] = own[:, :dimension].sum(axis=0, dtype=np.float32)
        total[dimension:] = own[:, -PURPOSE_WIDTH:].sum(axis=0, dtype=np.float32)
    return sums


def _helpful(vectors: Halves | Patched, labels: Ints, names: Halves, intents: Ints) -> Ints:
    """These `intents`, less those whose names say what other examples were taught for."""
    widened = names.astype(np.float32).T
    own, anywhere = np.full((2, len(names)), -1, dtype=np.float32)
    for part in chunks(len(labels) if len(names) else 0):
        cosines = vectors[part, : len(widened)].astype(np.float32) @ widened
        anywhere = np.maximum(anywhere, cosines.max(axis=0))
        places = np.minimum(intents.searchsorted(labels[part]), len(intents) - 1)
        rows = np.flatnonzero(intents[places] == labels[part])
        np.maximum.at(own, places[rows], cosines[rows, places[rows]])
    return intents[1 - anywhere >= _MISLEADING_RATIO * (1 - own) - _ROUNDING]
