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

# Added to the landmarks' own similarity, so that repeats leave K_MM positive definite in float32.
NUGGET = 0.01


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
    diagonal = np.arange(len(rows.labels))
    system = rows.kernel.copy()
    system[diagonal, diagonal] += rows.ridge + NUGGET
    inverse_root, _ = linalg.lapack.strtri(_cholesky(system.T), lower=True, overwrite_c=True)
    targets = np.eye(classes, dtype=np.float32)[rows.labels]
    weights = inverse_root.T @ (inverse_root @ targets)
    return RidgeFit(weights, targets - weights / np.square(inverse_root).sum(axis=0)[:, None])


def fit_ridge(landmarks: Rows, others: Iterable[Rows], classes: int) -> RidgeFit:
    """Minimise sum_i |f_i W - y_i|^2 / ridge_i + |W|^2 over the landmarks and all other rows."""
    count = len(landmarks.labels)
    identity = np.eye(count, dtype=np.float32)
    root = _cholesky(landmarks.kernel + NUGGET * identity)

    gram, moments = _sums(root, landmarks, classes)
    for rows in others:
        more_gram, more_moments = _sums(_solve(root, rows.kernel.T).T, rows, classes)
        gram += more_gram
        moments += more_moments
    factor = _cholesky(gram + identity)
    solution = _solve(factor, _solve(factor, moments), transposed=True)

    # Leaving row i out moves its scores to (y_hat - h y) / (1 - h), where h is its leverage.
    leverage = np.square(_solve(factor, root.T)).sum(axis=0) / landmarks.ridge
    left_out = root @ solution
    left_out[np.arange(count), landmarks.labels] -= leverage
    weights = np.ascontiguousarray(_solve(root, solution, transposed=True))
    return RidgeFit(weights, left_out / (1 - leverage)[:, None])


def _sums(features: Floats, rows: Rows, classes: int) -> tuple[Floats, Floats]:
    """F^T D F and F^T D Y, with D = 1 / ridge."""
    scale = 1 / np.sqrt(rows.ridge)
    scaled = (features * scale[:, None]).astype(np.float32, copy=False)
    cells = rows.labels, np.arange(len(scale))
    targets = sparse.csr_array((scale, cells), shape=(classes, len(scale)))
    return scaled.T @ scaled, (targets @ scaled).T


def _cholesky(matrix: Floats) -> Floats:
    lower: Floats = linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    return lower


def _solve(lower: Floats, right: Floats, *, transposed: bool = False) -> Floats:
    solved: Floats = linalg.solve_triangular(
        lower, right, trans=int(transposed), lower=True, check_finite=False
    )
    return solved
