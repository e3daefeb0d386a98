"""The `adaptive` method: prototypes, plus a closed-form fit to the bot's own examples."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import Floats, Halves, Ints
from intentd_server.classifiers.examples import Examples, chunks
from intentd_server.classifiers.gate import Evidence, contenders
from intentd_server.classifiers.kernel import Landmarks
from intentd_server.classifiers.learned import Spaces
from intentd_server.classifiers.ridge import Rows, fit_ridge
from intentd_server.classifiers.spaces import PrototypeIndex

# Chosen on the validation splits; docs/methods.md lists them.
RIDGE = 0.1
PROTOTYPE_WEIGHT = 0.4
MAX_LANDMARKS = 3_000
ACCEPT_FROM = 0.75
# On xSID, a message in the bot's language rarely has less known spelling than this.
_FOREIGN_BETWEEN = 0.15, 0.25

# Two intents are hard to tell apart when this share of their left-out examples change sides.
_CONFUSED_SHARE = 0.25


class Adaptive:
    MEANING_FEATURES = 8

    def __init__(
        self, examples: Examples, spaces: Spaces, max_landmarks: int = MAX_LANDMARKS
    ) -> None:
        self._spaces = spaces
        self._count = count = len(examples.names)
        centroids = examples.centroids(with_names=True)
        # The space's own scale is a softmax temperature. We want distances between unit vectors.
        self._prototype_weight = PROTOTYPE_WEIGHT / 2 / _gain(spaces.classifier) ** 2
        self._noise = examples.centroids(with_names=False) @ spaces.noise
        self._classifier = PrototypeIndex(spaces.classifier, centroids)
        self._detector = PrototypeIndex(spaces.detector, examples.centroids(with_names=False))

        chosen, rest = _choose_landmarks(examples, max_landmarks)
        self._labels = examples.labels[chosen]
        texts = [examples.texts[row] for row in chosen]
        self._landmarks = Landmarks(
            texts, examples.vectors[chosen], spaces.centre, examples.dimension
        )
        sizes = np.bincount(examples.labels, minlength=count + 1)
        # A stiffer ridge for larger intents keeps them from swallowing small ones.
        ridges = (RIDGE * np.sqrt(sizes / sizes[:count].mean())).astype(np.float32)

        def rows(which: Ints) -> Rows:
            own = [examples.texts[row] for row in which]
            likeness = self._landmarks.compare(own, examples.vectors[which])
            return Rows(likeness.kernel(), examples.labels[which], ridges[examples.labels[which]])

        fit = fit_ridge(rows(chosen), (rows(rest[part]) for part in chunks(len(rest))), count + 1)
        self._weights = fit.weights

        real = (chosen < examples.taught) & (self._labels < count)
        left_out, labels = fit.left_out[real, :count], self._labels[real]
        self._intent_features = _intent_features(left_out, labels, sizes[:count], centroids)
        self.similar_intents: Sequence[tuple[int, int]] = _confused(left_out, labels)
        parts = self._classifier, self._detector, self._landmarks, self._weights
        self.nbytes = sum(part.nbytes for part in parts)

    def evidence(self, texts: Sequence[str], vectors: Halves) -> Evidence:
        meanings = vectors[:, : self._spaces.dimension].astype(np.float32)
        likeness = self._landmarks.compare(texts, vectors)
        kernel = likeness.kernel()
        fitted = kernel @ self._weights
        ridge, negative = fitted[:, :-1], fitted[:, -1]
        closeness = -self._prototype_weight * np.square(self._classifier.phi(meanings))
        scores = ridge + closeness
        psi = self._detector.psi(meanings)

        best = scores.argmax(axis=1)
        at_best = np.arange(len(best)), best
        own = self._labels == best[:, None]
        nearest = kernel.max(axis=1, where=own, initial=0)
        nearest_negative = kernel.max(axis=1, where=self._labels == self._count, initial=0)
        meaning, wording, spelling = (c.max(axis=1, where=own, initial=0) for c in likeness[:3])
        log_size, tightness, intent_left_out, bot_left_out = self._intent_features[best].T
        by_meaning = [
            psi,
            # Against the intent's own, since a bot may well ask for a code or a number.
            np.clip(meanings @ self._spaces.noise - self._noise[best], 0, 1) * (1 - spelling),
            closeness[at_best],
            meaning,
            np.maximum(nearest_negative - nearest, 0),
            np.log([min(max(len(text.encode()), 4), 150) for text in texts]),
            log_size,
            tightness,
        ]
        others = [
            ridge[at_best],
            # Intents that share a message, as twins do, together vouch for it.
            np.sort(np.maximum(ridge, 0), axis=1)[:, -3:].sum(axis=1),
            np.minimum(-contenders(scores)[:, 1], np.maximum(ridge[at_best], 0)),
            negative,
            nearest,
            wording,
            spelling,
            likeness.known_spelling,
            intent_left_out,
            bot_left_out,
        ]
        features = np.array(by_meaning + others, dtype=np.float32).T
        foreign = np.interp(likeness.known_spelling, _FOREIGN_BETWEEN, (1, 0)).astype(np.float32)
        return Evidence(scores, psi, features, foreign)

    def accepts(self, _evidence: Evidence, in_domain: Floats) -> bool:
        return bool(in_domain[0] >= ACCEPT_FROM)


def _gain(space: Floats) -> float:
    """The factor by which a space stretches the directions that it keeps."""
    return float(np.linalg.norm(space) / np.sqrt(min(space.shape)))


def _choose_landmarks(examples: Examples, limit: int) -> tuple[Ints, Ints]:
    """Let the intents take turns, each in an order that a new example hardly disturbs."""
    lots = np.array([zlib.crc32(text.encode()) for text in examples.texts])
    order = np.lexsort((lots, examples.labels))
    labels = examples.labels[order]
    turns = np.arange(len(order)) - np.searchsorted(labels, labels)
    queue = order[np.argsort(turns, kind="stable")]
    return np.sort(queue[:limit]), np.sort(queue[limit:])


def _intent_features(left_out: Floats, labels: Ints, sizes: Ints, centroids: Floats) -> Floats:
    """Per intent: its log size, its tightness, and its own and the bot's leave-one-out score.

    The count of intents is left out on purpose, so that adding some does not move the verdict.
    """
    own = left_out[np.arange(len(labels)), labels]
    overall = own.mean() if len(own) else 0.0
    # One imagined example at the bot's mean steadies the figure for small intents.
    totals = np.bincount(labels, own, len(sizes)) + overall
    columns = [
        np.log(np.minimum(sizes, 50)),
        np.linalg.norm(centroids, axis=1),
        totals / (np.bincount(labels, minlength=len(sizes)) + 1),
        np.full(len(sizes), overall),
    ]
    return np.column_stack(columns).astype(np.float32)


def _confused(left_out: Floats, labels: Ints) -> list[tuple[int, int]]:
    """Pairs of intents that take each other's left-out examples, worst first."""
    sizes = Counter(labels.tolist())
    guesses = zip(
        labels.tolist(), left_out.argmax(axis=1).tolist(), left_out.max(axis=1), strict=True
    )
    # An example that resembles nothing at all goes to some intent by chance; that is no confusion.
    swaps = Counter((min(a, b), max(a, b)) for a, b, score in guesses if a != b and score > 0.3)
    shares = {(a, b): n / (sizes[a] + sizes[b]) for (a, b), n in swaps.items() if n >= 2}
    return sorted((p for p in shares if shares[p] >= _CONFUSED_SHARE), key=lambda p: -shares[p])
