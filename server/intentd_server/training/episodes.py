"""The task sampler of section 2.3 of Bavard AI's paper."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intentd_server.arrays import Ints
from intentd_server.training.meta_dataset import MetaIntent

WAYS = 30
MIN_SHOTS, MAX_SHOTS = 2, 10


@dataclass(frozen=True)
class Episode:
    """Row numbers into `Corpus.texts`. Labels count the episode's intents from 0."""

    support: Ints
    support_labels: Ints
    query: Ints
    query_labels: Ints
    near: Ints
    """Out of domain: from the pool's held-out intents."""
    far: Ints
    """Out of domain: from domains that the pool did not use."""

    @property
    def out_of_domain(self) -> Ints:
        return np.concatenate([self.near, self.far])


class Corpus:
    """Intents with their utterances numbered in one list."""

    def __init__(self, intents: Sequence[MetaIntent]) -> None:
        self.intents = intents
        self.texts = [text for intent in intents for text in intent.texts]
        sizes = [len(intent.texts) for intent in intents]
        self.rows: list[Ints] = np.split(np.arange(len(self.texts)), np.cumsum(sizes)[:-1])
        self.domains: dict[str, list[int]] = defaultdict(list)
        self.source_of = {intent.domain: intent.source for intent in intents}
        for number, intent in enumerate(intents):
            self.domains[intent.domain].append(number)

    def rows_of(self, intents: Sequence[int]) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *(self.rows[i] for i in intents)])

    def draw_pool(self, ways: int, rng: np.random.Generator) -> tuple[list[int], list[int]]:
        """Steps 1 and 2: up to `ways` random intents, and all intents of the unused domains.

        The paper draws domains uniformly, so that one source supplies most tasks. We draw the
        source first, and take further domains from it before turning to the others.
        """
        sources = sorted(set(self.source_of.values()))
        source = sources[rng.integers(len(sources))]
        names = list(self.domains)
        waiting = [names[i] for i in rng.permutation(len(names))]
        waiting.sort(key=lambda domain: self.source_of[domain] == source)
        candidates: list[int] = []
        while waiting and len(candidates) < ways:
            candidates += self.domains[waiting.pop()]
        pool = rng.permutation(candidates)[:ways].tolist()
        return pool, [intent for domain in waiting for intent in self.domains[domain]]


def sample_episode(corpus: Corpus, rng: np.random.Generator) -> Episode:
    """Draw one task. A corpus of fewer than 30 intents gives smaller ones."""
    pool, elsewhere = corpus.draw_pool(WAYS, rng)
    held = max(1, len(pool) // 3)
    supports, queries = [], []
    for intent in pool[held:]:
        rows = rng.permutation(corpus.rows[intent])
        # The paper's intents have 11 examples or more; a smaller one still keeps a query.
        shots = rng.integers(MIN_SHOTS, min(MAX_SHOTS, len(rows) - 1) + 1)
        supports.append(rows[:shots])
        queries.append(rows[shots:])
    total = sum(map(len, queries))
    far = total // 2 if elsewhere else 0
    return Episode(
        *_labelled(supports),
        *_labelled(queries),
        near=draw(corpus.rows_of(pool[:held]), total - far, rng),
        far=draw(corpus.rows_of(elsewhere), far, rng),
    )


def draw(rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Take `count` rows, repeating some only if there are too few."""
    return rng.choice(rows, count, replace=count > len(rows))


def _labelled(groups: list[Ints]) -> tuple[Ints, Ints]:
    return np.concatenate(groups), np.repeat(np.arange(len(groups)), list(map(len, groups)))
