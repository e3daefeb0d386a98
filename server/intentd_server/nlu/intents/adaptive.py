"""The `adaptive` method: prototypes, plus a closed-form fit to the bot's own examples."""

from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import Floats, Halves, Ints, Mask
from intentd_server.nlu.intents import features
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import Evidence
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.products import row_by_row
from intentd_server.nlu.intents.regression import MAX_LANDMARKS, Regression, Solution, regression
from intentd_server.nlu.intents.spaces import PrototypeIndex
from intentd_server.nlu.intents.topics import Topics

# Chosen on the validation splits; docs/methods.md lists them.
PROTOTYPE_WEIGHT = 0.2
_UNEVEN_FROM = 3
# At the gate's prior of one outsider in five, this weighs both kinds of error alike.
ACCEPT_FROM = 0.8
# The range that the gate was trained on.
_LARGEST_INTENT = 50
# Along `Spaces.unfamiliar`. An intent counts as soon as a few of its examples are that far out.
_UNFAMILIAR_BETWEEN = 0.2, 0.35
_NO_TOPICS = np.empty((0, 0), np.float32)


def _places(names: str) -> Sequence[int]:
    return [features.FEATURES.index(name) for name in names.split()]


class Adaptive:
    SPELLING_FEATURES = _places("ridge best_three negative nearest wording spelling own_score")
    """The gate's features that mean nothing for a message in another language."""
    EXAMPLE_FEATURES = _places(
        "meaning nearer_negative log_size tightness ridge negative nearest wording spelling"
    )
    """Those that do not measure the distance to a prototype, or the action."""
    MAIN_FEATURES = _places("ridge")
    """Those that the gate may lean on as hard as it likes."""
    ENCODER_FREE_FEATURES = _places("log_length log_size spelling")
    TOPIC_FEATURES = _places("topic log_size log_length")
    """Enough to judge a description. With more, the gate does worse on held-out tools."""
    OBJECTIONS = _places("noise nearer_negative negative opposite_action")
    """Those that count against an intent, however it was taught."""

    def __init__(
        self,
        examples: Examples,
        spaces: Spaces,
        known: Solution | Regression | None = None,
        *,
        max_landmarks: int = MAX_LANDMARKS,
    ) -> None:
        plain, named = examples.centroids
        self._classifier = PrototypeIndex(spaces.classifier, named)
        self._detector = PrototypeIndex(spaces.detector, plain)
        self._topics = Topics.of(examples, spaces)
        self._landmarks, self.solution = regression(examples, spaces, max_landmarks, known)
        self._weights = np.ascontiguousarray(self.solution.weights)
        # numba takes a plain tuple several times as fast as a named one.
        self._facts = (*_facts(examples, spaces, self.solution),)
        self.similar_intents: Sequence[tuple[int, int]] = self.solution.confused.tolist()
        parts = self._classifier, self._detector, self._landmarks, self._weights, self._topics
        self.nbytes = sum(part.nbytes for part in parts if part is not None)

    def evidence(self, texts: Sequence[str], vectors: Halves) -> Evidence:
        widened = vectors.astype(np.float32)
        likeness = self._landmarks.compare(texts, widened)
        fitted = row_by_row(likeness.kernel, self._weights)
        phi, psi = self._classifier.phi(widened), self._detector.psi(widened)
        lengths = np.array([len(text.encode()) for text in texts])
        on_topic = self._topics.cosines(widened) if self._topics else _NO_TOPICS
        measured = likeness[:], fitted, phi, psi, on_topic
        return Evidence(*features.evidence(widened, lengths, *measured, self._facts))

    def accepts(self, _evidence: Evidence, in_domain: Floats) -> Mask:
        return in_domain >= ACCEPT_FROM


def _facts(examples: Examples, spaces: Spaces, solution: Solution) -> features.Facts:
    count, (plain, named) = len(examples.names), examples.centroids
    rows = np.bincount(examples.labels)[:count]
    taught = np.bincount(examples.labels[: examples.taught], minlength=count)[:count]
    described = np.isin(np.arange(count), examples.labels[examples.taught : examples.written])
    direction = spaces.unfamiliar
    if direction is None:
        direction = np.zeros(spaces.dimension + 1, np.float32)
    by_intent = (
        _balance(rows),
        np.log(np.minimum(rows, _LARGEST_INTENT)),
        np.linalg.norm(named, axis=1),
        plain @ spaces.noise,
        solution.own_score,
        described / (1 + taught) ** 2,
        np.interp(plain @ direction[:-1] + direction[-1], _UNFAMILIAR_BETWEEN, (0, 1)),
    )
    # The space's own scale is a softmax temperature. We want distances between unit vectors.
    squared_scale = float(np.square(spaces.classifier).sum()) / min(spaces.classifier.shape)
    return features.Facts(
        examples.labels[solution.chosen],
        np.stack(by_intent, axis=1, dtype=np.float32),
        examples.purpose_profiles if spaces.has_purpose else np.empty((count, 0), np.float32),
        spaces.noise,
        direction,
        PROTOTYPE_WEIGHT / squared_scale,
    )


def _balance(sizes: Ints) -> Floats:
    """A factor on each intent's fitted score, which is 1 but for those far below the mean size.

    Eighty examples reach far more wordings than two do, and would take the small intent's messages.
    Large intents are not damped: in real bots they also have most of the traffic.
    """
    factors: Floats = np.sqrt(np.maximum(sizes.mean() / _UNEVEN_FROM / sizes, 1))
    return factors
