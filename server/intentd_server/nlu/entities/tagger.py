"""A fitted lesson: what it says of each word of a message, and how it is stored.

Kernel ridge regression gives each word three scores for each label: that it is inside such a span,
that it begins one, and that it ends one. With a few other facts, they are the input of `head.py`.
"""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.nlu.entities.kernel import Bytes, Words, few_cosines, kernel
from intentd_server.nlu.entities.lessons import Label
from intentd_server.nlu.entities.sentences import MARKS, Sentence

Shorts = NDArray[np.int16]

LABEL_FACTS = 8
_SCORES, _WORD_FACTS = 9, 8
FEATURES = _SCORES + _WORD_FACTS + len(MARKS) + LABEL_FACTS


@dataclass(frozen=True, eq=False)
class Tagger:
    """With M landmark words, L labels and I intents. Label L stands for "outside any span"."""

    intents: Sequence[str]
    labels: Sequence[Label]
    mix: Floats
    scaling: Floats
    levels: Bytes
    facts: Floats
    tags: Ints
    """Each landmark's label, or -1 if that is not known: (M,)."""
    weights: Shorts
    """(1 or 2, 3 L, M), in `steps`: without letter case, then with it if the examples use it."""
    steps: Floats
    label_facts: Floats
    """(I, L, `LABEL_FACTS`). The first is the share of the intent's examples that have it."""
    transitions: Floats
    """How much likelier one label is after another than elsewhere, as a log: (L + 1, L + 1)."""
    repeats: Floats
    """What a second span of each label in one request costs: (L,)."""
    outside: Ints
    """The sorted `word_code` of each word that annotated examples have, and never in a span."""

    def features(self, sentence: Sentence, intent: int) -> Floats:
        """(words, L, `FEATURES`)."""
        words = Words.of(sentence.vectors, sentence.marks, intent, self.scaling)
        cased = len(self.weights) > 1 and sentence.cased
        cosines = few_cosines(*words, self.levels, self.facts)
        likeness = kernel(cosines, words.facts, self.facts, cased)
        scores = _scores(likeness, self.weights[int(cased)], self.steps[int(cased)])
        nearest = _nearest(cosines, likeness, self.tags, len(self.labels))
        return _joined(scores, nearest, *words, sentence.marks, self.label_facts[intent], cased)

    def taught_as_outside(self, folded: str) -> bool:
        at = self.outside.searchsorted(code := word_code(folded))
        return bool(at < len(self.outside) and self.outside[at] == code)

    @cached_property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.save(file, np.frombuffer(json.dumps([self.intents, self.labels]).encode(), np.uint8))
        for array in self._arrays().values():
            np.save(file, array)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        file = io.BytesIO(blob)
        intents, labels = json.loads(np.load(file).tobytes())
        return cls(intents, list(map(tuple, labels)), *(np.load(file) for _ in fields(cls)[2:]))

    def _arrays(self) -> dict[str, NDArray[np.generic]]:
        return {field.name: getattr(self, field.name) for field in fields(self)[2:]}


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
def _nearest(cosines: Floats, likeness: Floats, tags: Ints, labels: int) -> Floats:
    """Each word's best match in each label, by each vector and the kernel: (words, L + 1, 3)."""
    nearest = np.zeros((len(likeness), labels + 1, 3), np.float32)
    for word in range(len(likeness)):
        for at, tag in enumerate(tags):
            if tag >= 0:
                best = nearest[word, tag]
                best[0] = max(best[0], cosines[0, word, at])
                best[1] = max(best[1], cosines[1, word, at])
                best[2] = max(best[2], 2 * likeness[word, at] - 1)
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
    features = np.empty((count, labels, FEATURES), np.float32)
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
                cell[6 + part] = nearest[word, label, part]
            at = _SCORES
            for source in (about, marks[:, word].copy(), label_facts[label]):
                for value in source:
                    cell[at] = value
                    at += 1
    return features
