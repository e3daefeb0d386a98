"""Kernel ridge regression from a lesson's words onto their tags: exact, or through landmarks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.lane import on_two_threads
from intentd_server.nlu.entities.kernel import kernel, many_cosines
from intentd_server.nlu.entities.table import GUESS, Table
from intentd_server.nlu.intents.ridge import inverse_root, times_transposed

_RIDGE = 0.071  # Fitted with the kernel.
_GUESS_RIDGE = 0.15  # Our guesses give way to the team's examples.
# Beyond so many words, a share of them are landmarks, within these bounds. The time per word then
# stays near the encoder's.
_EXACT_WORDS = 1_200
_LANDMARK_SHARE, _LEAST_LANDMARKS, _MOST_LANDMARKS = 1 / 10, 800, 2_400
# Up to so many words, a lesson is fitted twice. Beyond, one in so many of its sentences is learned
# as if it had no capitals, which does as well on validation rows.
_TWO_FITS_WORDS = 400
_CASELESS_EVERY = 3


class Solution(NamedTuple):
    landmarks: Ints
    """Their numbers among the table's words, (M,)."""
    weights: Floats
    """(1 or 2, M, 3 L). Of two, the first is for the kernel without letter case."""


def solve(table: Table) -> Solution:
    """Many people type no capitals, so a tagger must not come to depend on them.

    A small lesson is fitted with them and without. A larger one can learn both in one fit.
    """
    rows = np.arange(len(table.rows))
    if len(table.tags) <= _TWO_FITS_WORDS:
        return _Landmarks(table, rows).exact(both=table.words.cased)
    table.words.hide_case(table.words_of(rows[::_CASELESS_EVERY]))
    if len(table.tags) <= _EXACT_WORDS:
        return _Landmarks(table, rows).exact(both=False)
    most = int(np.clip(_LANDMARK_SHARE * len(table.tags), _LEAST_LANDMARKS, _MOST_LANDMARKS))
    return _Landmarks(table, table.within(_hardest_first(table, most // 2), most)).nystrom()


def _hardest_first(table: Table, sample_words: int) -> Ints:
    """The rows: a sample with every label, then those that a fit of the sample gets most wrong."""
    shuffled = np.random.default_rng(0).permutation(len(table.rows)).tolist()
    each_label = {span.label: row for row in shuffled for span in table.rows[row].spans}
    guesses = [row for row in shuffled if table.rows[row].intent == GUESS]
    order = np.array(list(dict.fromkeys([*each_label.values(), *guesses, *shuffled])))
    sample = table.within(order, sample_words)
    first, others = _Landmarks(table, sample), order[len(sample) :]
    weights, errors = first.exact(both=False).weights[0], np.zeros(len(table.tags), np.float32)
    for words in table.chunks(others):
        errors[words] = np.square(first.kernel(words) @ weights - table.targets(words)).sum(1)
    hardness = np.add.reduceat(errors, table.starts) / table.sizes
    return np.concatenate([sample, others[np.argsort(-hardness[others], kind="stable")]])


class _Landmarks:
    def __init__(self, table: Table, rows: Ints) -> None:
        self._table, self._numbers = table, table.words_of(rows)
        self._words = table.words.take(self._numbers)
        self._vectors = self._words.unit_vectors()
        self._ridges = np.where(table.intents == GUESS, _GUESS_RIDGE, _RIDGE).astype(np.float32)

    def kernel(self, numbers: Ints) -> Floats:
        words = self._table.words.take(numbers)
        cosines = many_cosines(words.unit_vectors(), self._vectors)
        return kernel(cosines, words.facts, self._words.facts, True)

    def _own_kernels(self, ridges: Floats | float, *, both: bool = False) -> Iterator[Floats]:
        cosines, facts = many_cosines(self._vectors, self._vectors), self._words.facts
        for with_case in (False, True) if both else (True,):
            own = kernel(cosines, facts, facts, with_case)
            own[np.diag_indices(len(own))] += ridges
            yield own

    def exact(self, *, both: bool) -> Solution:
        """W = (K + ridge)^-1 Y, on the landmarks alone."""
        systems = self._own_kernels(self._ridges[self._numbers], both=both)
        targets = self._table.targets(self._numbers)
        return Solution(self._numbers, np.stack([_solved(system, targets) for system in systems]))

    def nystrom(self) -> Solution:
        """Ridge regression on the features L^-1 k(word, landmarks), where L L^T is their kernel."""
        table, whiten = self._table, inverse_root(*self._own_kernels(_RIDGE / 4))

        def sums(rows: Ints) -> tuple[Floats, Floats]:
            gram = np.zeros_like(whiten)
            moments = np.zeros((len(whiten), 3 * table.labels), np.float32)
            for words in table.chunks(rows):
                scale = self._ridges[words, None] ** -0.5
                features = times_transposed(self.kernel(words), whiten) * scale
                gram += features.T @ features
                moments += features.T @ (table.targets(words) * scale)
            return gram, moments

        # Someone is waiting for it, and a lesson this large is often a bot's only one.
        first, second = on_two_threads(sums, np.array_split(np.arange(len(table.rows)), 2))
        gram = first[0] + second[0] + np.eye(len(whiten), dtype=np.float32)
        moments = first[1] + second[1]
        return Solution(self._numbers, (whiten.T @ _solved(gram, moments))[None])


def _solved(system: Floats, targets: Floats) -> Floats:
    upper = _cholesky(system).T  # The transpose spares LAPACK a copy.
    return np.asarray(linalg.cho_solve((upper, False), targets, check_finite=False))


@compiled
def _cholesky(matrix: Floats) -> Floats:
    """numpy's would widen it to 64 bits, and scipy's keeps the interpreter's lock."""
    return np.linalg.cholesky(matrix)
