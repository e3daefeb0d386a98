"""Cosine similarity of character n-grams. It needs no word breaks, and survives typos."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import Floats
from intentd_server.compiled import compiled
from intentd_server.text.folding import canonical

Hashes = NDArray[np.uint32]

LONGEST = 5  # The shortest has two characters.
# Bounds the index of a bot with very long examples. The encoder still reads on.
MAX_CHARACTERS = 300
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(32)
_END = 0xFFFF  # No text has this noncharacter, once `_code_points` has seen it.
_SEEN_SLOTS = 4_096  # A power of two, well above the n-grams of the longest text.
# A look-up starts from a hash's first bits, and then passes about this many others.
_PER_BUCKET = 4


class NgramIndex(NamedTuple):
    """Binary TF-IDF vectors of M texts, up to 65,536, stored by n-gram. It has G of those."""

    hashes: Hashes
    """(G,), ascending."""
    buckets: NDArray[np.int32]
    """Where each of the equal ranges of hashes starts among them, and where the last ends."""
    bounds: NDArray[np.int32]
    """(G + 1,): where each n-gram's `owners` start."""
    owners: NDArray[np.uint16]
    weights: Floats
    """(M + 1,): the squared IDF of an n-gram that so many texts have."""
    scales: Floats
    """(M,): one over each text's norm."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        keys = _keys(_code_points(texts))
        keys.sort()
        counts = np.arange(len(texts) + 1, dtype=np.float32)
        weights = np.square(np.float32(1 + np.log(1 + len(texts))) - np.log1p(counts))
        return cls(*_indexed(keys, weights))

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)

    def compare(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Give cosines to the indexed texts, (N, M), and the known share of each text, (N,).

        N-grams that the index lacks count in a text's norm, so unknown words lower its cosines.
        """
        return _compare(_code_points(texts), len(texts), *self)


def _code_points(texts: Sequence[str]) -> Hashes:
    end = chr(_END)
    padded = [f" {canonical(text)[:MAX_CHARACTERS].replace(end, ' ')} {end}" for text in texts]
    return np.frombuffer("".join(padded).encode("utf-32-le"), dtype=np.uint32)


@compiled
def _keys(codes: Hashes) -> NDArray[np.uint64]:
    """Each text's distinct n-grams, text by text: a 32-bit hash, followed by the text's row."""
    keys, count, row = np.empty(LONGEST * len(codes), np.uint64), 0, 0
    seen = np.full(_SEEN_SLOTS, -1, np.int32)  # Places in `keys`, of this text from `first` on.
    first = 0
    for start in range(len(codes)):
        if codes[start] == _END:
            row, first = row + 1, count
            continue
        mixed = np.uint64(codes[start]) * _MIXER
        for code in codes[start + 1 : start + LONGEST]:
            if code == _END:
                break
            mixed = (mixed + np.uint64(code)) * _MIXER
            key = mixed >> _SHIFT << _SHIFT | np.uint64(row)
            slot = np.int64(mixed >> _SHIFT) % _SEEN_SLOTS
            while seen[slot] >= first and keys[seen[slot]] != key:
                slot = (slot + 1) % _SEEN_SLOTS
            if seen[slot] < first:
                seen[slot], keys[count] = count, key
                count += 1
    return keys[:count]


@compiled
def _bucket(gram: np.uint64, buckets: NDArray[np.int32]) -> np.int64:
    return np.int64(np.uint64(gram) * np.uint64(len(buckets) - 1) >> _SHIFT)


@compiled
def _indexed(
    keys: NDArray[np.uint64], weights: Floats
) -> tuple[Hashes, NDArray[np.int32], NDArray[np.int32], NDArray[np.uint16], Floats, Floats]:
    """The fields of an index, from its sorted keys."""
    owners, starts, count = np.empty(len(keys), np.uint16), np.empty(len(keys) + 1, np.int32), 0
    for at in range(len(keys)):
        owners[at] = np.uint16(keys[at])
        if at == 0 or keys[at] >> _SHIFT != keys[at - 1] >> _SHIFT:
            starts[count] = at
            count += 1
    starts[count] = len(keys)
    hashes, buckets = np.empty(count, np.uint32), np.zeros(count // _PER_BUCKET + 2, np.int32)
    scales = np.zeros(len(weights) - 1, np.float32)
    for gram in range(count):
        hashes[gram] = keys[starts[gram]] >> _SHIFT
        buckets[_bucket(hashes[gram], buckets) + 1] += 1
        for at in range(starts[gram], starts[gram + 1]):
            scales[owners[at]] += weights[starts[gram + 1] - starts[gram]]
    for bucket in range(1, len(buckets)):
        buckets[bucket] += buckets[bucket - 1]
    for row in range(len(scales)):
        scales[row] = 1 / np.sqrt(scales[row])
    return hashes, buckets, starts[: count + 1].copy(), owners, weights, scales


@compiled
def _compare(
    codes: Hashes,
    count: int,
    hashes: Hashes,
    buckets: NDArray[np.int32],
    bounds: NDArray[np.int32],
    owners: NDArray[np.uint16],
    weights: Floats,
    scales: Floats,
) -> tuple[Floats, Floats]:
    cosines = np.zeros((count, len(scales)), np.float32)
    known, totals = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for key in _keys(codes):
        row, wanted = np.uint32(key), key >> _SHIFT
        bucket, start, end = _bucket(wanted, buckets), 0, 0
        for gram in range(buckets[bucket], buckets[bucket + 1]):
            if hashes[gram] == wanted:
                start, end = bounds[gram], bounds[gram + 1]
        weight, sums = weights[end - start], cosines[row]
        for owner in owners[start:end]:
            sums[owner] += weight
        totals[row] += weight
        known[row] += weight * (end > start)
    for text in range(count):
        known[text] /= totals[text]
        scale = 1 / np.sqrt(totals[text])
        for other in range(len(scales)):
            cosines[text, other] *= scale * scales[other]
    return cosines, known
