"""A fitted lesson: what it says of each word of a message, and how it is stored.

Kernel ridge regression gives each word three scores for each label: that it is inside such a span,
that it begins one, and that it ends one. With a few other facts, they are the input of `head.py`.
"""

import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import load, save

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.nlu.entities.kernel import Bytes, Space, Words, compared
from intentd_server.nlu.entities.sentences import CASE, MARKS, UNKNOWN_CASE, Sentence

Shorts = NDArray[np.int16]

LABEL_FACTS = 8
_FEW_EXAMPLES = 6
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
        cased = bool(sentence.marks[CASE, 0] != UNKNOWN_CASE)
        if cased and not self._reads_case:
            words.hide_case(slice(None))
            cased = False
        with_case = cased or len(self.weights) == 1
        cosines, likeness = compared(*words, self.levels, self.facts, with_case)
        fit = -1 if with_case else 0
        taught = self.weights[fit], self.steps[fit], self.tags, self.facts
        own = words.levels, words.facts, sentence.marks, self.label_facts[intent]
        features = _features(cosines, likeness, *taught, *own, cased)
        if expected:
            features[:, :, -2], features[:, :, -1] = [kind in expected for kind in self.labels], 1
        return features

    def rare_labels(self) -> Ints:
        """Those that only a few examples have."""
        return np.flatnonzero(self.label_facts[0, :, 1] < frequency(_FEW_EXAMPLES))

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
        names = json.dumps([self.intents, self.labels, self.roles])
        arrays = {name: np.ascontiguousarray(array) for name, array in self._arrays().items()}
        return save(arrays | {"names": np.frombuffer(names.encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        arrays = load(blob)
        intents, labels, roles = json.loads(arrays.pop("names").tobytes())
        return cls(intents, labels, list(map(tuple, roles)), **arrays)

    def _arrays(self) -> dict[str, NDArray[np.generic]]:
        return {field.name: getattr(self, field.name) for field in fields(self)[3:]}


def frequency(examples: ArrayLike) -> Floats:
    """The second of a label's facts, from how many examples have it."""
    return np.asarray(np.log1p(np.minimum(examples, 100)) / 3, np.float32)


def word_code(folded: str) -> int:
    return zlib.crc32(folded.encode())


@compiled
def _features(
    cosines: Floats,
    likeness: Floats,
    weights: Shorts,
    steps: Floats,
    tags: NDArray[np.int32],
    landmark_facts: Floats,
    levels: Bytes,
    facts: Floats,
    marks: Floats,
    label_facts: Floats,
    cased: bool,
) -> Floats:
    count, labels = len(likeness), len(label_facts)
    scores = _scores(likeness, weights, steps)
    nearest = _nearest(cosines, likeness, tags, landmark_facts, labels)
    features = np.zeros((count, labels, FEATURES), np.float32)
    about = np.zeros(_WORD_FACTS + len(marks), np.float32)
    for word in range(count):
        for part in range(3):
            about[part], about[3 + part] = 0, nearest[labels, part, word]
            for label in range(labels):
                about[part] += scores[word, part * labels + label]
        # Words of one phrase have had much the same added by their context.
        product = np.float32(0)
        for at in range(levels.shape[2] if word else 0):
            product += np.float32(levels[1, word, at]) * np.float32(levels[1, word - 1, at])
        about[6], about[7] = 2 * product * facts[-1, word] * facts[-1, word - 1], cased
        for mark in range(len(marks)):
            about[_WORD_FACTS + mark] = marks[mark, word]
        for label in range(labels):
            for part in range(3):
                score = features[word, label, part] = scores[word, part * labels + label]
                # A small score tells much, so this spreads them out.
                features[word, label, 3 + part] = score / (abs(score) + np.float32(0.15))
            for part in range(5):
                features[word, label, 6 + part] = nearest[label, part, word]
            for at in range(len(about)):
                features[word, label, _SCORES + at] = about[at]
            for at in range(LABEL_FACTS):
                features[word, label, _SCORES + len(about) + at] = label_facts[label, at]
    return features


@compiled
def _scores(likeness: Floats, weights: Shorts, steps: Floats) -> Floats:
    """(words, 3 L): inside each label, then begins it, then ends it."""
    labels = len(weights) // 3
    scores = np.empty((len(likeness), len(weights)), np.float32)
    for inside in range(labels):
        begins, ends = inside + labels, inside + 2 * labels
        for word in range(len(likeness)):
            a = b = c = np.float32(0)
            for at in range(weights.shape[1]):
                a += likeness[word, at] * np.float32(weights[inside, at])
                b += likeness[word, at] * np.float32(weights[begins, at])
                c += likeness[word, at] * np.float32(weights[ends, at])
            scores[word, inside], scores[word, begins] = a * steps[inside], b * steps[begins]
            scores[word, ends] = c * steps[ends]
    return scores


@compiled
def _nearest(
    cosines: Floats, likeness: Floats, tags: NDArray[np.int32], facts: Floats, labels: int
) -> Floats:
    """Each word's best match in each label: (L + 1, 5, words).

    By each vector, by the kernel, by the word before a span and by the word after one.
    """
    count = len(likeness)
    nearest = np.zeros((labels + 1, 5, count), np.float32)
    for at in range(tags.shape[1]):
        tag = np.uint64(tags[0, at])
        for word in range(count):
            nearest[tag, 0, word] = max(nearest[tag, 0, word], cosines[0, word, at])
            nearest[tag, 1, word] = max(nearest[tag, 1, word], cosines[1, word, at])
            nearest[tag, 2, word] = max(nearest[tag, 2, word], 2 * likeness[word, at] - 1)
        for side in range(2):
            if not tags[1 + side, at]:
                continue
            if facts[side, at] > 0:  # The edge of a sentence is like another edge.
                nearest[tag, 3 + side, side * (count - 1)] = 1
                continue
            step = 2 * side - 1
            for word in range(1 - side, count - side):
                match = cosines[0, word + step, at + step]
                nearest[tag, 3 + side, word] = max(nearest[tag, 3 + side, word], match)
    return nearest
