"""A text as the tagger sees it: words, each with two vectors and a few marks of its spelling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import Embedding, Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.text.offsets import Word, places

# How much of each layer, from the embeddings to the last of six, is in a word's two vectors. The
# first says what the word is; the second, what its context has added. Fitted with `kernel.py`.
_MIX = (
    (0.0, 0.1, 1.3, 1.15, 0.0, 0.3, -0.1),
    (-0.5, -0.5, -0.1, 1.0, 0.7, -0.1, 0.3),
)
MARKS = ("first", "last", "joined", "case", "digit", "letter", "length", "split")
FIRST, LAST, JOINED, CASE, DIGIT, LETTER, LENGTH, SPLIT = range(len(MARKS))

# A word's case is 0 in small letters, 1 with a capital and 2 in capitals; or this, in a text that
# does not use them.
UNKNOWN_CASE = -1


class Sentence(NamedTuple):
    seen: Ints
    """Which of the words the encoder saw, (N,). Emoji and a long text's end are not among them."""
    vectors: Floats
    """(2, N, width)."""
    marks: Floats
    """(len(MARKS), N)."""


def layer_mix(samples: Sequence[Embedding]) -> Floats:
    """`_MIX` for an encoder of any depth, with its layers brought to one scale: (2, layers)."""
    tokens = np.hstack([one.layers[:, 1:-1] for one in samples if one.layers is not None])
    depth, mix = len(tokens) - 1, np.zeros((2, len(tokens)), np.float32)
    for sixths, weights in enumerate(zip(*_MIX, strict=True)):
        mix[:, round(sixths * depth / 6)] += weights
    mix /= tokens.std(axis=1).mean(axis=1) + 1e-6
    return mix


def read(text: str, words: Sequence[Word], embedding: Embedding, mix: Floats) -> Sentence:
    """The `embedding` is of these words of the text, with its layers."""
    assert embedding.layers is not None
    spans = np.array(places(words, embedding.text), np.int64).reshape(-1, 2)
    offsets = np.array(embedding.offsets, np.int64).reshape(-1, 2)
    layers = np.ascontiguousarray(embedding.layers, np.float32)
    seen, vectors, split = _pooled(layers, mix, offsets, spans)
    marks = _marks(text, [words[at] for at in seen.tolist()])
    marks[SPLIT] = split
    return Sentence(seen, vectors, marks)


def _marks(text: str, words: Sequence[Word]) -> Floats:
    rows, reached, last, lower, capital = [], -1, len(words) - 1, False, False
    for at, (start, end, _) in enumerate(words):
        word, size = text[start:end], end - start
        case = (at > 0 and word[0].isupper() and word != "I") + (size > 1 and word.isupper())
        lower, capital = lower or word.islower(), capital or case > 0
        kind = word.isdigit(), word[0].isalpha()
        rows.append((at == 0, at == last, start == reached, case, *kind, min(size, 8) / 8, 0))
        reached = end
    marks = np.array(rows, np.float32).reshape(-1, len(MARKS)).T.copy()
    if not (lower and capital):
        marks[CASE] = UNKNOWN_CASE
    return marks


@compiled
def _pooled(layers: Floats, mix: Floats, tokens: Ints, words: Ints) -> tuple[Ints, Floats, Ints]:
    """The words that overlap a token, the mean of their tokens' mixed layers, and if several."""
    seen, split = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    vectors = np.zeros((2, len(words), layers.shape[2]), np.float32)
    count = first = 0
    for word in range(len(words)):
        start, end = words[word, 0], words[word, 1]
        while first < len(tokens) and tokens[first, 1] <= start:
            first += 1
        stop = first
        while stop < len(tokens) and tokens[stop, 0] < end and tokens[stop, 1] > start:
            stop += 1
        if start == end or first == stop:
            continue
        for view in range(2):
            total = vectors[view, count]
            for layer in range(len(layers)):
                weight = np.float32(mix[view, layer] / (stop - first))
                for token in range(first, stop):
                    state = layers[layer, token]
                    for at in range(len(total)):
                        total[at] += weight * state[at]
        seen[count], split[count] = word, stop - first > 1
        count += 1
    return seen[:count], vectors[:, :count].copy(), split[:count]
