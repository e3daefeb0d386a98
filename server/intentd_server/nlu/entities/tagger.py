"""A fitted lesson: what it says of each word of a message, and how it is stored.

Kernel ridge regression gives each word three scores for each label: that it is inside such a span,
that it begins one, and that it ends one. With a few other facts, they are the input of `head.py`.
"""

import io
import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.nlu.entities.kernel import Bytes, Space, Words, few_cosines, kernels
from intentd_server.nlu.entities.sentences import MARKS, Sentence

Shorts = NDArray[np.int16]

LABEL_FACTS = 8
_SCORES, _WORD_FACTS = 11, 8
FEATURES = _SCORES + _WORD_FACTS + len(MARKS) + LABEL_FACTS + 2


@dataclass(frozen=True, eq=False)
class Tagger:
    """With M landmark words, L labels and I intents. Label L stands for "outside any span"."""

    intents: Sequence[str]
    labels: Sequence[str]
    """The types."""
    roles: Sequence[tuple[str, str | None]]
    """Each of R pairs of a type and a role that some span has."""
    mix: Floats
    kept: Ints
    centre: Floats
    factors: Floats
    """Those three are its `Space`, and the next two its landmarks' `Words`."""
    levels: Bytes
    facts: Floats
    tags: NDArray[np.int32]
    """Each landmark's label, whether it begins a span, and whether it ends one: (3, M)."""
    weights: Shorts
    """(1 or 2, 3 L, M), in `steps`. Of two, the first is for the kernel without letter case."""
    steps: Floats
    label_facts: Floats
    """(I, L, `LABEL_FACTS`). The first is the share of the intent's examples that have it."""
    transitions: Floats
    """How much likelier one label is after another than elsewhere, as a log: (L + 1, L + 1)."""
    repeats: Floats
    """What a second span of each label in one request costs: (L,)."""
    outside: Ints
    """The sorted `word_code` of each word that annotated examples have, and never in a span."""
    role_counts: Ints
    """The most spans of each role in one example of each intent: (I, R)."""
    role_weights: Floats
    """For `roles.contexts`: (R, its width), or (R, 0) if no type has two roles."""

    def words(self, sentence: Sentence, intent: int) -> Words:
        return Words.of(
            sentence.vectors, sentence.marks, intent, Space(self.kept, self.centre, self.factors)
        )

    def features(
        self, sentence: Sentence, words: Words, intent: int, expected: Collection[str]
    ) -> Floats:
        """(words, L, `FEATURES`). `expected` has the types that the bot has just asked for."""
        if not self._reads_case:
            words.hide_case(slice(None))
        cased = words.cased
        own = 0 if len(self.weights) > 1 and not cased else -1
        cosines = few_cosines(words.unit_vectors(), self.levels, self.facts)
        likeness = kernels(cosines, words.facts, self.facts)[own]
        scores = _scores(likeness, self.weights[own], self.steps[own])
        nearest = _nearest(cosines, likeness, self.tags, self.facts, len(self.labels))
        features = _joined(scores, nearest, *words, sentence.marks, self.label_facts[intent], cased)
        if expected:
            features[:, :, -2], features[:, :, -1] = [kind in expected for kind in self.labels], 1
        return features

    def taught_as_outside(self, folded: str) -> bool:
        at = self.outside.searchsorted(code := word_code(folded))
        return bool(at < len(self.outside) and self.outside[at] == code)

    @cached_property
    def _reads_case(self) -> bool:
        return Words(self.levels, self.facts).cased

    @cached_property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        names = json.dumps([self.intents, self.labels, self.roles])
        np.save(file, np.frombuffer(names.encode(), np.uint8))
        for array in self._arrays().values():
            np.save(file, array)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        file = io.BytesIO(blob)
        intents, labels, roles = json.loads(np.load(file).tobytes())
        arrays = [np.load(file) for _ in fields(cls)[3:]]
        return cls(intents, labels, list(map(tuple, roles)), *arrays)

    def _arrays(self) -> dict[str, NDArray[np.generic]]:
        return {field.name: getattr(self, field.name) for field in fields(self)[3:]}


def word_code(folded: str) -> int:
    return zlib.crc32(folded.encode())


@compiled
def _scores(likeness: Floats, weights: Shorts, steps: Floats) -> Floats:
    """(words, 3, L): inside, begins, ends."""
    scores = np.empty((len(likeness), len(weights)), np.float32)
    for target in range(len(weights)):
        for word in range(len(likeness)):
            total = np.float32(0)
            for at in range(weights.shape[1]):
                total += likeness[word, at] * np.float32(weights[target, at])
            scores[word, target] = total * steps[target]
    return scores.reshape(len(likeness), 3, -1)


@compiled
def _nearest(
    cosines: Floats, likeness: Floats, tags: NDArray[np.int32], facts: Floats, labels: int
) -> Floats:
    """Each word's best match in each label: (words, L + 1, 5).

    By each vector, by the kernel, by the word before a span and by the word after one.
    """
    count = len(likeness)
    nearest = np.zeros((count, labels + 1, 5), np.float32)
    for word in range(count):
        for at in range(tags.shape[1]):
            tag = tags[0, at]
            for view in range(2):
                nearest[word, tag, view] = max(nearest[word, tag, view], cosines[view, word, at])
            nearest[word, tag, 2] = max(nearest[word, tag, 2], likeness[word, at])
            for side in range(2):
                if tags[1 + side, at]:
                    step = 2 * side - 1
                    at_edge, its_at_edge = not 0 <= word + step < count, facts[side, at] > 0
                    match = np.float32(at_edge and its_at_edge)
                    if not (at_edge or its_at_edge):
                        match = cosines[0, word + step, at + step]
                    nearest[word, tag, 3 + side] = max(nearest[word, tag, 3 + side], match)
    for word in range(count):
        for tag in range(labels + 1):
            nearest[word, tag, 2] = max(2 * nearest[word, tag, 2] - 1, 0)
    return nearest


@compiled
def _joined(
    scores: Floats,
    nearest: Floats,
    levels: Bytes,
    facts: Floats,
    marks: Floats,
    label_facts: Floats,
    cased: bool,
) -> Floats:
    count, labels = scores.shape[0], scores.shape[2]
    features = np.zeros((count, labels, FEATURES), np.float32)
    about = np.zeros(_WORD_FACTS, np.float32)
    for word in range(count):
        for part in range(3):
            about[part], about[3 + part] = scores[word, part].sum(), nearest[word, labels, part]
        # Words of one phrase have had much the same added by their context.
        product = 0
        for at in range(levels.shape[2] if word else 0):
            product += np.int32(levels[1, word, at]) * levels[1, word - 1, at]
        about[6], about[7] = 2 * product * facts[-1, word] * facts[-1, word - 1], cased
        for label in range(labels):
            cell = features[word, label]
            for part in range(3):
                score = scores[word, part, label]
                cell[part], cell[3 + part] = score, np.arcsinh(20 * score) / 3
            for part in range(5):
                cell[6 + part] = nearest[word, label, part]
            at = _SCORES
            for source in (about, marks[:, word].copy(), label_facts[label]):
                for value in source:
                    cell[at] = value
                    at += 1
    return features
