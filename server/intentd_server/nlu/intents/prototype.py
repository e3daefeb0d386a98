"""The `prototype` method: the nearest centroid names the intent, and psi >= alpha rejects."""

from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import Floats, Halves, Mask
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import Evidence, contenders
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.spaces import ALPHA, PrototypeIndex

# Beyond this lead over the runner-up, in the classifier's space, more says nothing.
_CLEAR_LEAD = 8.0


class Prototype:
    SPELLING_FEATURES: Sequence[int] = []
    EXAMPLE_FEATURES: Sequence[int] = ()
    MAIN_FEATURES: Sequence[int] = ()
    similar_intents: Sequence[tuple[int, int]] = ()
    solution = None

    def __init__(self, examples: Examples, spaces: Spaces, _known: object = None) -> None:
        centroids, _ = examples.centroids
        self._classifier = PrototypeIndex(spaces.classifier, centroids)
        self._detector = PrototypeIndex(spaces.detector, centroids)
        # Out-of-domain examples have nothing in common, so each is a prototype of its own.
        negatives = examples.meanings(np.flatnonzero(examples.labels == len(examples.names)))
        self._negatives = PrototypeIndex(spaces.detector, negatives)
        self.nbytes = self._classifier.nbytes + self._detector.nbytes + self._negatives.nbytes

    def evidence(self, _texts: Sequence[str], vectors: Halves) -> Evidence:
        meanings = vectors.astype(np.float32)
        scores = -self._classifier.phi(meanings)
        psi = self._detector.psi(meanings)
        # An empty index answers with the largest float.
        nearer_negative = np.maximum(psi - self._negatives.psi(meanings), 0)
        lead = np.minimum(-contenders(scores)[:, 1], _CLEAR_LEAD)
        features = np.column_stack([psi, nearer_negative, lead])
        none = np.zeros_like(psi)
        return Evidence(scores, psi, features, none, none, np.zeros((len(psi), 2), np.float32))

    def accepts(self, evidence: Evidence, _in_domain: Floats) -> Mask:
        """Bavard AI's rule. The gate only supplies the confidence."""
        psi, nearer_negative, _ = evidence.features.T
        accepted: Mask = (psi < ALPHA) & (nearer_negative == 0)
        return accepted
