"""Bavard AI's look-ups: a bot's prototypes in a meta-learned linear space."""

import faiss
import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.compiled import compiled
from intentd_server.nlu.intents.products import row_by_row

# The margin of the paper's out-of-domain detector: psi >= ALPHA means out of domain.
ALPHA = 1.15

# Past this size FAISS searches by one matrix product, where a query's digits depend on the others.
faiss.cvar.distance_compute_blas_threshold = 2**31 - 1


class PrototypeIndex:
    """A FAISS flat index of prototypes. It never changes, so threads may search it together."""

    def __init__(self, space: Floats, centroids: Floats) -> None:
        """`space` is (D, M), `centroids` (K, D). A linear map's mean is the map of the mean."""
        # A space that keeps the embedding's geometry only scales it, and so needs no product.
        diagonal = space.diagonal()
        only_scales = len(diagonal) == len(space) and bool((diagonal == space[0, 0]).all())
        only_scales = only_scales and np.count_nonzero(space) == np.count_nonzero(diagonal)
        self._space = space[0, 0] if only_scales else np.ascontiguousarray(space, np.float32)
        self._count, self._width = centroids.shape
        points = centroids * self._space if only_scales else centroids @ space
        self._index = faiss.IndexFlatL2(points.shape[1])
        self._index.add(points)
        self.nbytes = 4 * points.size

    def phi(self, vectors: Floats) -> Floats:
        """The Euclidean distance to every prototype, in their own order. (N, D) -> (N, K)."""
        return _in_place(*self._search(vectors, self._count))

    def psi(self, vectors: Floats) -> Floats:
        """psi(x, C) = min_k phi(x, c_k). (N, D) -> (N,)."""
        return np.sqrt(self._search(vectors, 1)[0][:, 0])

    def _search(self, vectors: Floats, count: int) -> tuple[Floats, Ints]:
        """The `count` least distances, squared, and their prototypes. `vectors` may be wider."""
        space = self._space
        points = row_by_row(vectors, space) if space.ndim else vectors[:, : self._width] * space
        return self._index.search(points, count)


@compiled
def _in_place(squared: Floats, order: Ints) -> Floats:
    distances = np.full(squared.shape, np.nan, np.float32)
    for row in range(len(order)):
        for place in range(order.shape[1]):
            distances[row, order[row, place]] = np.sqrt(squared[row, place])
    return distances
