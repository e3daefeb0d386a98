"""Cosine similarity of character n-grams. It needs no word breaks, and survives typos."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from intentd_server.arrays import Floats, Ints
from intentd_server.text import canonical

SHORTEST, LONGEST = 2, 5
# Bounds the index of a bot with very long examples. The encoder still reads on.
MAX_CHARACTERS = 300
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def ngrams(texts: Sequence[str]) -> tuple[Ints, NDArray[np.uint32]]:
    """List each text's distinct n-grams as (row, 32-bit hash), sorted by both."""
    padded = [f" {canonical(text)[:MAX_CHARACTERS]} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64) << 32, [len(t) for t in padded])
    hashes, keys = codes * _MIXER, []
    for size in range(2, LONGEST + 1):
        hashes = (hashes[:-1] + codes[size - 1 :]) * _MIXER
        if size >= SHORTEST:
            first = rows[: len(hashes)]
            keys.append((first | hashes >> 32)[first == rows[size - 1 :]])
    found = np.sort(np.concatenate(keys))
    found = found[np.append(True, found[1:] != found[:-1])]
    return (found >> 32).astype(np.int64), found.astype(np.uint32)


class NgramIndex:
    """Binary TF-IDF vectors of some texts, stored by n-gram."""

    def __init__(self, texts: Sequence[str]) -> None:
        rows, hashes = ngrams(texts)
        self._hashes, columns, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        self._unseen_idf = np.float32(1 + np.log(1 + len(texts)))
        self._idf = self._unseen_idf - np.log1p(counts, dtype=np.float32)
        weights = _unit_rows(rows, self._idf[columns])
        cells = columns.astype(np.int32), rows.astype(np.int32)
        self._postings = sparse.csr_array((weights, cells), shape=(len(counts), len(texts)))
        self.nbytes = 8 * len(rows) + 12 * len(counts)

    def compare(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Give cosines to the indexed texts, (N, M), and the known share of each text, (N,).

        N-grams that the index lacks count in a text's norm, so unknown words lower its cosines.
        """
        rows, hashes = ngrams(texts)
        columns = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        known = self._hashes[columns] == hashes
        weights = _unit_rows(rows, np.where(known, self._idf[columns], self._unseen_idf))
        rows, columns, weights = rows[known], columns[known].astype(np.int32), weights[known]
        starts = np.searchsorted(rows, np.arange(len(texts) + 1)).astype(np.int32)
        vectors = sparse.csr_array((weights, columns, starts), (len(texts), len(self._hashes)))
        shares = np.bincount(rows, np.square(weights), len(texts)).astype(np.float32)
        return (vectors @ self._postings).toarray(), shares


def _unit_rows(rows: Ints, weights: Floats) -> Floats:
    return (weights / np.sqrt(np.bincount(rows, np.square(weights)))[rows]).astype(np.float32)
