"""Reading a text as an answer to a bot's question: a yes, a no, a person's name or none of them."""

import math
from dataclasses import dataclass
from enum import IntEnum
from operator import itemgetter
from typing import NamedTuple
from zlib import crc32

import numpy as np
import regex

from intentd_server.arrays import Floats, Halves, Ints
from intentd_server.compiled import compiled

BUCKETS = 2**15
# A reply says yes or no at its start. The encoder reads the rest.
_CHARACTERS, _WORDS = 80, 10
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{So}+]|^-|[\p{L}\p{M}\p{N}']+")
_DRAWN_OUT = regex.compile(r"(\p{L})\1\1+")


class Kind(IntEnum):
    OTHER = 0
    YES = 1
    NO = 2
    NAME = 3


_KINDS = tuple(Kind)


class Reply(NamedTuple):
    probabilities: list[float]
    """By `Kind`."""
    plain: float
    """For a yes or a no, the probability that it says nothing more, as "nope" and "correct" do."""

    @property
    def kind(self) -> Kind:
        return _KINDS[self.probabilities.index(max(self.probabilities))]


@dataclass(frozen=True)
class ReplyHead:
    """A linear model, meta-trained for one encoder. It has an output for each kind, then `plain`.

    The embedding carries it to wording that it never saw. The words are for what embeddings blur:
    slang, emoji, and which of "yes" and "no" comes first.
    """

    by_vector: Floats
    """(V, 5)."""
    by_word: Floats
    """(BUCKETS, 5)."""
    bias: Floats

    def read(self, folded: str, vector: Halves) -> Reply:
        inputs = vector.astype(np.float32), np.array(buckets(folded))
        *probabilities, plain = _read(*inputs, self.by_vector, self.by_word, self.bias).tolist()
        return Reply(probabilities, plain)


@compiled
def _read(vector: Floats, words: Ints, by_vector: Floats, by_word: Floats, bias: Floats) -> Floats:
    assert (len(vector), len(by_word)) == (len(by_vector), BUCKETS)
    outputs, kinds = np.empty(len(bias), np.float32), len(bias) - 1
    for output in range(len(bias)):
        total = bias[output]
        for at in range(len(vector)):
            total += vector[at] * by_vector[at, output]
        for word in words:
            total += by_word[word, output]
        outputs[output] = total
    highest, odds = max(outputs[:kinds]), 0.0
    for kind in range(kinds):
        outputs[kind] = math.exp(outputs[kind] - highest)
        odds += outputs[kind]
    for kind in range(kinds):
        outputs[kind] /= odds
    outputs[kinds] = (1 + math.tanh(outputs[kinds] / 2)) / 2
    return outputs


def buckets(folded: str) -> list[int]:
    """Hash a text's length and last mark, then its first words: alone, in pairs and in place."""
    start = _DRAWN_OUT.sub(itemgetter(1), folded[:_CHARACTERS])
    words = [word.replace("'", "") for word in _WORD.findall(start)[:_WORDS]]
    asks = folded.endswith(("?", "؟"))
    features = [f"#{len(words)} {asks}", "=" + " ".join(words), "^" + "".join(words[:1]), *words]
    features += map(" ".join, zip(["^", *words], [*words, "$"], strict=True))
    return [crc32(feature.encode()) % BUCKETS for feature in features]
