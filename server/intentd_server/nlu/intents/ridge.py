"""Kernel ridge regression onto one-hot labels, through landmarks (the Nyström method).

With M landmarks and K_MM = L L^T, a text's features are f = L^-1 k(x, landmarks), and the fit is
ordinary ridge regression on them. That takes O(N M^2) time and O(M^2) memory. When every example
is a landmark, it is the exact kernel solve.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from intentd_server.arrays import Floats, Ints
from intentd_server.nlu.intents.examples import chunks

# Added to the landmarks' own similarity, so that repeats leave K_MM positive definite in float32.
NUGGET = 0.01
_LAPACK_ROWS = 256


class Rows(NamedTuple):
    """Some examples: their kernel to the landmarks (N, M), labels (N,) and ridges (N,)."""

    kernel: Floats
    labels: Ints
    ridge: Floats


class RidgeFit(NamedTuple):
    weights: Floats
    """(M, classes): the scores of a text are its kernel row times this."""
    left_out: Floats
    """(M, classes): each landmark's scores from a fit without its label."""


def fit_exact(rows: Rows, classes: int) -> RidgeFit:
    """What `fit_ridge` gives with no other rows, in a quarter of the time: W = (K + ridge)^-1 Y."""
    targets = np.eye(classes, dtype=np.float32)[rows.labels]
    weights, diagonal = solve(rows.kernel, rows.ridge, targets)
    return RidgeFit(weights, targets - weights / diagonal[:, None])


def solve(kernel: Floats, ridge: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """(K + ridge)^-1 Y, and the diagonal of that inverse."""
    whiten = inverse_root(_plus_diagonal(kernel, ridge + NUGGET))
    return whiten.T @ (whiten @ targets), np.einsum("ij,ij->j", whiten, whiten)


def fit_ridge(landmarks: Rows, others: Iterable[Rows], classes: int) -> RidgeFit:
    """Minimise sum_i |f_i W - y_i|^2 / ridge_i + |W|^2 over the landmarks and all other rows."""
    own = _plus_diagonal(landmarks.kernel, NUGGET)
    whiten = inverse_root(own)
    own = times_transposed(own, whiten)

    gram, moments = _sums(own, landmarks, classes)
    for rows in others:
        more_gram, more_moments = _sums(times_transposed(rows.kernel, whiten), rows, classes)
        gram += more_gram
        moments += more_moments
        del rows, more_gram, more_moments  # Or they would stay while the next are made.
    gram[np.diag_indices(len(gram))] += 1
    factor = inverse_root(gram)
    solution = factor.T @ (factor @ moments)
    del gram, moments

    # Leaving row i out moves its scores to (y_hat - h y) / (1 - h), where h is its leverage.
    leverage = np.square(times_transposed(own, factor)).sum(axis=1) / landmarks.ridge
    left_out = own @ solution
    left_out[np.arange(len(own)), landmarks.labels] -= leverage
    return RidgeFit(whiten.T @ solution, left_out / (1 - leverage)[:, None])


def _sums(features: Floats, rows: Rows, classes: int) -> tuple[Floats, Floats]:
    """F^T D F and F^T D Y, with D = 1 / ridge."""
    scale = 1 / np.sqrt(rows.ridge)
    scaled = (features * scale[:, None]).astype(np.float32, copy=False)
    cells = rows.labels, np.arange(len(scale))
    targets = sparse.csr_array((scale, cells), shape=(classes, len(scale)))
    return scaled.T @ scaled, (targets @ scaled).T


def _plus_diagonal(matrix: Floats, values: Floats | float) -> Floats:
    total = matrix.copy()
    total[np.diag_indices(len(total))] += values
    return total


def inverse_root(matrix: Floats) -> Floats:
    """L^-1, where L L^T is the matrix, by halves.

    scipy's LAPACK calls keep the interpreter's lock, and a large one would stall every answer for
    a third of a second. numpy's products let go of it.
    """
    if len(matrix) <= _LAPACK_ROWS:
        lower = linalg.cholesky(matrix, lower=True, check_finite=False)
        return np.asarray(linalg.lapack.strtri(lower, lower=True)[0])
    half, inverse = len(matrix) // 2, np.zeros_like(matrix)
    first = inverse[:half, :half] = inverse_root(matrix[:half, :half])
    corner = times_transposed(matrix[half:, :half], first)
    second = inverse[half:, half:] = inverse_root(matrix[half:, half:] - corner @ corner.T)
    inverse[half:, :half] = -(second @ (corner @ first))
    return inverse


def times_transposed(rows: Floats, lower: Floats) -> Floats:
    """rows @ lower.T, skipping most of the zeros."""
    blocks = chunks(len(lower), _LAPACK_ROWS)
    return np.hstack([rows[:, : block.stop] @ lower[block, : block.stop].T for block in blocks])
