"""Cosine similarity of character n-grams. It needs no word breaks, and survives typos."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from intentd_server.arrays import Floats, Ints, row_by_row
from intentd_server.text.folding import canonical

Product = Callable[[Floats, NDArray[Any]], Floats]

SHORTEST, LONGEST = 2, 5
# Bounds the index of a bot with very long examples. The encoder still reads on.
MAX_CHARACTERS = 300
# An n-gram that this share of the texts has is quicker as a row of a matrix than as a list.
_COMMON_SHARE = 1 / 12
_TEXTS_AT_ONCE = 64
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(32)


def ngrams(texts: Sequence[str]) -> tuple[Ints, NDArray[np.uint32]]:
    """List each text's distinct n-grams as (row, 32-bit hash), sorted by both."""
    padded = [f" {canonical(text)[:MAX_CHARACTERS]} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    rows = np.arange(0, len(texts) << 32, 1 << 32, dtype=np.uint64).repeat([len(t) for t in padded])
    hashes, keys = codes * _MIXER, []
    for size in range(SHORTEST, LONGEST + 1):
        hashes = (hashes[:-1] + codes[size - 1 :]) * _MIXER
        if len(texts) == 1:
            keys.append(hashes >> _SHIFT)
        else:
            first = rows[: len(hashes)]
            keys.append((first | hashes >> _SHIFT)[first == rows[size - 1 :]])
    found = np.concatenate(keys)
    found.sort()
    found = np.concatenate((found[:1], found[1:][found[1:] != found[:-1]]))
    return (found >> _SHIFT).view(np.int64), found.astype(np.uint32)


class NgramIndex:
    """Binary TF-IDF vectors of up to 65,536 texts, stored by n-gram."""

    def __init__(self, texts: Sequence[str]) -> None:
        rows, hashes = ngrams(texts)
        order = np.sort(hashes.astype(np.uint64) << _SHIFT | rows.view(np.uint64))
        rows, hashes = order.astype(np.uint16), (order >> _SHIFT).astype(np.uint32)
        firsts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        counts = np.diff(firsts, append=len(hashes))
        self._hashes = hashes[firsts]
        unseen = np.float32(1 + np.log(1 + len(texts)))
        # One more entry, here and below, stands for every n-gram that the index lacks.
        self._weights = np.square(unseen - np.log1p(np.append(counts, 0), dtype=np.float32))
        norms = np.sqrt(np.bincount(rows, self._weights[:-1].repeat(counts)))
        self._scales = (1 / norms).astype(np.float32)

        common = counts > max(8, _COMMON_SHARE * len(texts))
        in_common = common.repeat(counts)
        # Each n-gram's row of `_common`, whose row 0 is empty.
        self._places = np.append(common.cumsum() * common, 0).astype(np.uint16)
        self._common = np.zeros((common.sum() + 1, len(texts)), dtype=np.uint8)
        self._common[self._places[:-1].repeat(counts)[in_common], rows[in_common]] = 1
        self._rare = rows[~in_common]
        self._bounds = np.concatenate(([0], counts * ~common, [0])).cumsum(dtype=np.int32)
        self.nbytes = sum(array.nbytes for array in vars(self).values())

    def among_themselves(self) -> Floats:
        """What `compare` gives for the indexed texts, (M, M), without reading them again."""
        roots = np.sqrt(self._weights)
        by_place = np.zeros(len(self._common), dtype=np.float32)
        by_place[self._places] = roots
        common = self._common * by_place[:, None] * self._scales
        values = roots.repeat(np.diff(self._bounds)) * self._scales[self._rare]
        rare = sparse.csr_array((values, self._rare, self._bounds), (len(roots), len(self._scales)))
        cosines: Floats = (rare.T @ rare).toarray().T + common.T @ common
        return cosines

    def compare(self, texts: Sequence[str], product: Product = row_by_row) -> tuple[Floats, Floats]:
        """Give cosines to the indexed texts, (N, M), and the known share of each text, (N,).

        N-grams that the index lacks count in a text's norm, so unknown words lower its cosines.
        """
        count, width = len(texts), len(self._scales)
        if count > _TEXTS_AT_ONCE:
            starts = range(0, count, _TEXTS_AT_ONCE)
            parts = (self.compare(texts[at : at + _TEXTS_AT_ONCE], product) for at in starts)
            cosines, shares = map(np.concatenate, zip(*parts, strict=True))
            return cosines, shares

        rows, hashes = ngrams(texts)
        grams = self._hashes.searchsorted(hashes)
        known = self._hashes.take(grams, mode="clip") == hashes
        grams[~known] = len(self._hashes)
        weights = self._weights[grams]
        totals = np.bincount(rows, weights)
        shares = (np.bincount(rows, weights * known) / totals).astype(np.float32)

        frequent = np.zeros((count, len(self._common)), dtype=np.float32)
        frequent[rows, self._places[grams]] = weights
        sums = product(frequent, self._common)

        ends = self._bounds[grams + 1]
        sizes = ends - self._bounds[grams]
        passed = sizes.cumsum()
        owners = self._rare[np.arange(passed[-1]) + (ends - passed).repeat(sizes)]
        cells = (rows * width).repeat(sizes) + owners
        sums += np.bincount(cells, weights.repeat(sizes), count * width).reshape(count, width)
        return sums * self._scales / np.sqrt(totals, dtype=np.float32)[:, None], shares
