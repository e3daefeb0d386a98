"""The paper's look-ups: a bot's prototypes in a meta-learned linear space."""

import faiss
import numpy as np

from intentd_server.arrays import Floats, row_by_row

# The margin of the paper's out-of-domain detector: psi >= ALPHA means out of domain.
ALPHA = 1.15

# Past this size FAISS searches by one matrix product, where a query's digits depend on the others.
faiss.cvar.distance_compute_blas_threshold = 2**31 - 1


class PrototypeIndex:
    """A FAISS flat index of prototypes. It never changes, so threads may search it together."""

    def __init__(self, space: Floats, centroids: Floats) -> None:
        """`space` is (D, M), `centroids` (K, D). A linear map's mean is the map of the mean."""
        self._space = space
        self._index = faiss.IndexFlatL2(space.shape[1])
        self._index.add(centroids @ space)
        self.nbytes = 4 * len(centroids) * space.shape[1]

    def phi(self, vectors: Floats) -> Floats:
        """The Euclidean distance to every prototype, in their own order. (N, D) -> (N, K)."""
        squared, order = self._index.search(row_by_row(vectors, self._space), self._index.ntotal)
        distances = np.empty_like(squared)
        distances[np.arange(len(order))[:, None], order] = _root(squared)
        return distances

    def psi(self, vectors: Floats) -> Floats:
        """psi(x, C) = min_k phi(x, c_k). (N, D) -> (N,)."""
        squared, _ = self._index.search(row_by_row(vectors, self._space), 1)
        return _root(squared[:, 0])


def _root(squared: Floats) -> Floats:
    # FAISS returns squared distances, which rounding can take below 0.
    distances: Floats = np.sqrt(np.maximum(squared, 0))
    return distances
