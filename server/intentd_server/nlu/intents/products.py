"""A matrix product for answers, which must not depend on what else is in their batch."""

import numpy as np

from intentd_server.arrays import Floats
from intentd_server.compiled import compiled


@compiled
def row_by_row(rows: Floats, matrix: Floats) -> Floats:
    """rows[:, :len(matrix)] @ matrix. In a library's product, a row's digits depend on the others.

    The matrix is read once for all rows, four of its own at a time.
    """
    assert rows.shape[1] >= len(matrix)
    product = np.zeros((len(rows), matrix.shape[1]), np.float32)
    whole = len(matrix) // 4 * 4
    for at in range(0, whole, 4):
        for row in range(len(rows)):
            a, b, c, d = rows[row, at], rows[row, at + 1], rows[row, at + 2], rows[row, at + 3]
            for column in range(matrix.shape[1]):
                first = a * matrix[at, column] + b * matrix[at + 1, column]
                second = c * matrix[at + 2, column] + d * matrix[at + 3, column]
                product[row, column] += first + second
    for at in range(whole, len(matrix)):
        for row in range(len(rows)):
            for column in range(matrix.shape[1]):
                product[row, column] += rows[row, at] * matrix[at, column]
    return product
