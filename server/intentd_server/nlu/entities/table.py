"""A lesson's words in one table, with what the examples say of each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import Floats, Halves, Ints
from intentd_server.domain.content import Example
from intentd_server.nlu.entities.kernel import Space, Words
from intentd_server.nlu.entities.sentences import Sentence
from intentd_server.text.offsets import Word

GUESS = -1
"""In place of an intent's number: the example is ours, not the team's."""

_CHUNK_WORDS, _SAMPLE_WORDS = 1_000, 500


class Reading(NamedTuple):
    """What the encoder made of a text."""

    words: Sequence[Word]
    """Those that it saw."""
    sentence: Sentence
    vector: Halves


class Marked(NamedTuple):
    """A span, in words."""

    first: int
    last: int
    label: int
    role: str | None


class Row(NamedTuple):
    intent: int
    reading: Reading
    spans: Sequence[Marked]

    @classmethod
    def of(cls, intent: int, example: Example, reading: Reading, labels: Mapping[str, int]) -> Self:
        """A span that cuts a word takes all of it, unless an earlier span has."""
        spans, words, at = [], reading.words, 0
        for span in example.spans:
            while at < len(words) and words[at].end <= span.start:
                at += 1
            first = at
            while at < len(words) and words[at].start < span.end:
                at += 1
            if first < at:
                spans.append(Marked(first, at - 1, labels[span.type], span.role))
        return cls(intent, reading, spans)


class Table:
    """N words, sentence after sentence. With L labels, the tag L is "outside any span"."""

    def __init__(self, rows: Sequence[Row], labels: int) -> None:
        self.rows, self.labels = rows, labels
        self.sizes = np.array([len(row.reading.words) for row in rows])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.marks = np.hstack([row.reading.sentence.marks for row in rows])
        self.intents = np.repeat([row.intent for row in rows], self.sizes)
        vectors = np.hstack([row.reading.sentence.vectors for row in rows])
        self.space = Space.of(vectors[:, :: 1 + vectors.shape[1] // _SAMPLE_WORDS])
        self.words = Words.of(vectors, self.marks, self.intents, self.space)
        self.tags = np.full(len(self.intents), labels)
        self.begins, self.ends = np.zeros((2, len(self.tags)), bool)
        for start, row in zip(self.starts.tolist(), rows, strict=True):
            for first, last, label, _ in row.spans:
                self.tags[start + first : start + last + 1] = label
                self.begins[start + first] = self.ends[start + last] = True

    def targets(self, words: Ints) -> Floats:
        """(words, 3 L): inside a span of each label, begins one, ends one."""
        inside = self.tags[words, None] == np.arange(self.labels)
        parts = inside, inside & self.begins[words, None], inside & self.ends[words, None]
        return np.hstack(parts, dtype=np.float32)

    def words_of(self, rows: Ints) -> Ints:
        chosen = np.zeros(len(self.rows), bool)
        chosen[rows] = True
        return np.flatnonzero(np.repeat(chosen, self.sizes))

    def within(self, rows: Ints, words: int) -> Ints:
        """The first of the rows, up to about so many words."""
        return rows[: 1 + np.cumsum(self.sizes[rows]).searchsorted(words)]

    def chunks(self, rows: Ints) -> Iterator[Ints]:
        """The words of the rows, a few whole sentences at a time."""
        while len(rows):
            yield self.words_of(part := self.within(rows, _CHUNK_WORDS))
            rows = rows[len(part) :]
