"""The `adaptive` method: prototypes, plus a closed-form fit to the bot's own examples."""

from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import Floats, Halves, Mask
from intentd_server.classifiers.examples import Examples
from intentd_server.classifiers.gate import Evidence
from intentd_server.classifiers.learned import Spaces
from intentd_server.classifiers.regression import MAX_LANDMARKS, Regression
from intentd_server.classifiers.spaces import PrototypeIndex

# Chosen on the validation splits; docs/methods.md lists them.
PROTOTYPE_WEIGHT = 0.2
# At the gate's prior of one outsider in five, this weighs both kinds of error alike.
ACCEPT_FROM = 0.8
# On xSID's validation rows, a message in the bot's language rarely has less known spelling.
_FOREIGN_BETWEEN = 0.15, 0.25
# The ranges that the gate was trained on.
_MESSAGE_BYTES = 4, 150
_LARGEST_INTENT = 50


class Adaptive:
    MEANING_FEATURES = 8

    def __init__(
        self, examples: Examples, spaces: Spaces, max_landmarks: int = MAX_LANDMARKS
    ) -> None:
        self._spaces = spaces
        self._count = len(examples.names)
        named, plain = examples.centroids(with_names=True), examples.centroids(with_names=False)
        self._classifier = PrototypeIndex(spaces.classifier, named)
        self._detector = PrototypeIndex(spaces.detector, plain)
        # The space's own scale is a softmax temperature. We want distances between unit vectors.
        squared_scale = float(np.square(spaces.classifier).sum()) / min(spaces.classifier.shape)
        self._prototype_weight = PROTOTYPE_WEIGHT / squared_scale

        self._regression = Regression.of(examples, spaces.centre, max_landmarks)
        self._log_size = np.log(np.minimum(np.bincount(examples.labels), _LARGEST_INTENT))
        self._tightness = np.linalg.norm(named, axis=1)
        self._noise = plain @ spaces.noise
        self.similar_intents: Sequence[tuple[int, int]] = self._regression.left_out.confused
        self.nbytes = self._classifier.nbytes + self._detector.nbytes + self._regression.nbytes

    def evidence(self, texts: Sequence[str], vectors: Halves) -> Evidence:
        """score_k = ridge_k - weight * phi(x, c_k)^2, with the gate's features for the best k.

        No feature describes the bot as a whole. Those made the gate a little sharper, but then
        adding unrelated intents turned accepted messages away.
        """
        regression = self._regression
        meanings = vectors[:, : self._spaces.dimension].astype(np.float32)
        likeness = regression.landmarks.compare(texts, vectors)
        kernel = likeness.kernel()
        fitted = kernel @ regression.weights
        ridge, negative = fitted[:, :-1], fitted[:, -1]
        closeness = -self._prototype_weight * np.square(self._classifier.phi(meanings))
        scores = ridge + closeness
        psi = self._detector.psi(meanings)

        best = scores.argmax(axis=1)
        at_best = np.arange(len(best)), best
        own = regression.labels == best[:, None]
        nearest, meaning, wording, spelling = (
            similarities.max(axis=1, where=own, initial=0)
            for similarities in (kernel, *likeness[:3])
        )
        nearest_negative = kernel.max(axis=1, where=regression.labels == self._count, initial=0)
        by_meaning = [
            psi,
            # Against the intent's own, since a bot may well ask for a code or a number.
            np.clip(meanings @ self._spaces.noise - self._noise[best], 0, 1) * (1 - spelling),
            closeness[at_best],
            meaning,
            np.maximum(nearest_negative - nearest, 0),
            np.log(np.clip([len(text.encode()) for text in texts], *_MESSAGE_BYTES)),
            self._log_size[best],
            self._tightness[best],
        ]
        others = [
            ridge[at_best],
            # Intents that share a message, as twins do, together vouch for it.
            np.sort(np.maximum(ridge, 0), axis=1)[:, -3:].sum(axis=1),
            negative,
            nearest,
            wording,
            spelling,
            regression.left_out.own_score[best],
        ]
        features = np.array(by_meaning + others, dtype=np.float32).T
        foreign = np.interp(likeness.known_spelling, _FOREIGN_BETWEEN, (1, 0)).astype(np.float32)
        return Evidence(scores, psi, features, foreign)

    def accepts(self, _evidence: Evidence, in_domain: Floats) -> Mask:
        return in_domain >= ACCEPT_FROM
