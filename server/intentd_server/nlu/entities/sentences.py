"""A text as the tagger sees it: words, each with two vectors and a few marks of its spelling."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import Embedding, Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.text.offsets import Word, places

# How much of each layer, from the embeddings to the last of six, is in a word's two vectors. The
# first says what the word is; the second, what its context has added. Fitted with the kernel.
_MIX = (
    (-0.42, 0.13, 0.99, 0.54, 0.42, 0.46, 0.13),
    (-0.44, -0.56, 0.15, 0.73, 0.74, -0.06, 0.07),
)
MARKS = ("first", "last", "joined", "case", "digit", "letter", "length", "split")
FIRST, LAST, JOINED, CASE, DIGIT, LETTER, LENGTH, SPLIT = range(len(MARKS))

# A word's case is 0 in small letters, 1 with a capital and 2 in capitals; or this, in a text that
# does not use them.
UNKNOWN_CASE = -1

_UPPER, _LOWER, _DECIMAL, _ALPHA = 1, 2, 4, 8
_CAPITAL_I = ord("I")


class Sentence(NamedTuple):
    seen: Ints
    """Which of the words the encoder saw, (N,). Emoji and a long text's end are not among them."""
    vectors: Floats
    """(2, N, width)."""
    marks: Floats
    """(len(MARKS), N)."""


def layer_mix(samples: Sequence[Embedding], shares: Sequence[Sequence[float]] = _MIX) -> Floats:
    """`_MIX` for an encoder of any depth, with its layers brought to one scale: (2, layers)."""
    tokens = np.hstack([one.layers[:, 1:-1] for one in samples if one.layers is not None])
    depth, mix = len(tokens) - 1, np.zeros((len(shares), len(tokens)), np.float32)
    for sixths, weights in enumerate(zip(*shares, strict=True)):
        mix[:, round(sixths * depth / 6)] += weights
    mix /= tokens.std(axis=1).mean(axis=1) + 1e-6
    return mix


def read(text: str, words: Sequence[Word], embedding: Embedding, mix: Floats) -> Sentence:
    """The `embedding` is of these words of the text, with its layers."""
    assert embedding.layers is not None
    edges = _pairs(word[:2] for word in words)
    # As a rule, the encoder has read the text in small letters, and no word has moved.
    in_place = text.isascii() and text.lower().startswith(embedding.text)
    moved = (
        edges
        if in_place and words and not words[0].start
        else _pairs(places(words, embedding.text))
    )
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    layers, tokens = np.ascontiguousarray(embedding.layers, np.float32), _pairs(embedding.offsets)
    return Sentence(*_read(layers, mix, tokens, moved, edges, codes, _character_kinds()))


def _pairs(pairs: Iterable[tuple[int, int]]) -> Ints:
    return np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)


@cache
def _character_kinds() -> NDArray[np.uint8]:
    """The flags of each code point."""
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    kinds = np.zeros(len(characters), np.uint8)
    kinds[np.strings.isupper(characters)] |= _UPPER
    kinds[np.strings.islower(characters)] |= _LOWER
    kinds[np.strings.isdigit(characters)] |= _DECIMAL
    kinds[np.strings.isalpha(characters)] |= _ALPHA
    return kinds


@compiled
def _read(
    layers: Floats,
    mix: Floats,
    tokens: Ints,
    moved: Ints,
    edges: Ints,
    codes: NDArray[np.uint32],
    kinds: NDArray[np.uint8],
) -> tuple[Ints, Floats, Floats]:
    """The words' `edges` are in the text, and `moved` in what the encoder read."""
    seen, runs = _token_runs(tokens, moved)
    marks = _marks(edges, seen, codes, kinds)
    vectors = np.zeros((2, len(seen), layers.shape[2]), np.float32)
    for word in range(len(seen)):
        first, stop = runs[word, 0], runs[word, 1]
        marks[SPLIT, word] = stop - first > 1
        for layer in range(len(layers)):
            own, added = mix[0, layer], mix[1, layer]
            for token in range(first, stop):
                for at in range(layers.shape[2]):
                    state = layers[layer, token, at] * np.float32(1 / (stop - first))
                    vectors[0, word, at] += own * state
                    vectors[1, word, at] += added * state
    return seen, vectors, marks


@compiled
def _token_runs(tokens: Ints, words: Ints) -> tuple[Ints, Ints]:
    """The words that overlap a token; and for each, its first token and the one after its last."""
    seen, runs = np.empty(len(words), np.int64), np.empty((len(words), 2), np.int64)
    count = first = 0
    for word in range(len(words)):
        start, end = words[word, 0], words[word, 1]
        while first < len(tokens) and tokens[first, 1] <= start:
            first += 1
        stop = first
        while stop < len(tokens) and tokens[stop, 0] < end and tokens[stop, 1] > start:
            stop += 1
        if start < end and first < stop:
            seen[count], runs[count, 0], runs[count, 1] = word, first, stop
            count += 1
    return seen[:count], runs[:count]


@compiled
def _marks(edges: Ints, seen: Ints, codes: NDArray[np.uint32], kinds: NDArray[np.uint8]) -> Floats:
    marks = np.zeros((SPLIT + 1, len(seen)), np.float32)
    reached, lower, capital = -1, False, False
    for word in range(len(seen)):
        start, end = edges[seen[word], 0], edges[seen[word], 1]
        size, initial, cases = end - start, kinds[codes[start]], 0
        for at in range(start, end):
            cases |= kinds[codes[at]] & (_UPPER | _LOWER)
        is_i = size == 1 and codes[start] == _CAPITAL_I
        has_capital = word > 0 and initial & _UPPER > 0 and not is_i
        case = int(has_capital) + int(size > 1 and cases == _UPPER)
        marks[FIRST, word], marks[LAST, word] = word == 0, word == len(seen) - 1
        marks[JOINED, word], marks[CASE, word] = start == reached, case
        marks[DIGIT, word], marks[LETTER, word] = initial & _DECIMAL > 0, initial & _ALPHA > 0
        marks[LENGTH, word] = min(size, 8) / 8
        reached, lower, capital = end, lower or cases == _LOWER, capital or case > 0
    if not (lower and capital):
        marks[CASE] = UNKNOWN_CASE
    return marks
