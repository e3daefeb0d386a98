"""The `adaptive` method: prototypes, plus a closed-form fit to the bot's own examples."""

import math
from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import PURPOSE_WIDTH, STANCES, Floats, Halves, Ints, Mask, row_by_row
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import Evidence
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.regression import MAX_LANDMARKS, Solution, regression
from intentd_server.nlu.intents.spaces import PrototypeIndex

# Chosen on the validation splits; docs/methods.md lists them.
PROTOTYPE_WEIGHT = 0.2
STANCE_WEIGHT = 0.05
_UNEVEN_FROM = 3
# At the gate's prior of one outsider in five, this weighs both kinds of error alike.
ACCEPT_FROM = 0.8
# On xSID's validation rows, a message in the bot's language rarely has less known spelling.
_FOREIGN_BETWEEN = 0.15, 0.25
# The ranges that the gate was trained on.
_MESSAGE_BYTES = 4, 150
_LARGEST_INTENT = 50
_PROBLEM = STANCES.index("problem")
# Along `Spaces.unfamiliar`. An intent counts as soon as a few of its examples are that far out.
_UNFAMILIAR_MESSAGE, _UNFAMILIAR_INTENT = (0.3, 0.6), (0.2, 0.35)


class Adaptive:
    SPELLING_FEATURES = slice(8, 15)
    """The gate's features that mean nothing for a message in another language."""
    EXAMPLE_FEATURES: Sequence[int] = (3, 4, 6, 7, 8, 10, 11, 12, 13)
    """Those that do not measure the distance to a prototype, or the action."""
    ENCODER_FREE_FEATURES = 5, 6, 13
    """The message's length, the intent's size and the nearest spelling."""

    def __init__(
        self,
        examples: Examples,
        spaces: Spaces,
        known: Solution | None = None,
        *,
        max_landmarks: int = MAX_LANDMARKS,
    ) -> None:
        self._spaces = spaces
        self._count = len(examples.names)
        plain, named = examples.centroids
        self._classifier = PrototypeIndex(spaces.classifier, named)
        self._detector = PrototypeIndex(spaces.detector, plain)
        # The space's own scale is a softmax temperature. We want distances between unit vectors.
        squared_scale = float(np.square(spaces.classifier).sum()) / min(spaces.classifier.shape)
        self._prototype_weight = PROTOTYPE_WEIGHT / squared_scale

        self._landmarks, self.solution = regression(examples, spaces, max_landmarks, known)
        self._labels = examples.labels[self.solution.chosen]
        self._negatives = np.flatnonzero(self._labels == self._count)
        rows = np.bincount(examples.labels)[: self._count]
        self._balance = _balance(rows)
        log_size = np.log(np.minimum(rows, _LARGEST_INTENT))
        tightness, noise = np.linalg.norm(named, axis=1), plain @ spaces.noise
        self._by_intent = np.array([log_size, tightness, noise, self.solution.own_score], "f4")
        sizes = np.bincount(examples.labels[: examples.taught], minlength=self._count)
        special = np.zeros((self._count, 2), dtype=np.float32)
        described = examples.labels[examples.taught : examples.written]
        special[described, 0] = 1 / (1 + sizes[described])
        special[:, 1] = self._unfamiliar(plain, *_UNFAMILIAR_INTENT)
        self._special = special if special.any() else None
        self._profiles = examples.purpose_profiles if spaces.has_purpose else None
        self.similar_intents: Sequence[tuple[int, int]] = self.solution.confused.tolist()
        parts = self._classifier, self._detector, self._landmarks, self.solution.weights
        self.nbytes = sum(part.nbytes for part in parts)

    def evidence(self, texts: Sequence[str], vectors: Halves) -> Evidence:
        """score_k = ridge_k - a * phi(x, c_k)^2 + b * P(the same stance as k's examples).

        The gate's features are those of the best k.
        No feature describes the bot as a whole. Those made the gate a little sharper, but then
        adding unrelated intents turned accepted messages away.
        """
        widened = vectors.astype(np.float32)
        meanings = widened[:, : self._spaces.dimension]
        likeness = self._landmarks.compare(texts, widened)
        kernel = likeness.kernel()
        fitted = row_by_row(kernel, self.solution.weights)
        ridge, negative = fitted[:, :-1], fitted[:, -1]
        closeness = -self._prototype_weight * np.square(self._classifier.phi(meanings))
        scores = (ridge if self._balance is None else ridge * self._balance) + closeness
        psi = self._detector.psi(meanings)
        if self._profiles is not None:
            stances, actions = np.split(widened[:, -PURPOSE_WIDTH:], [len(STANCES)], axis=1)
            same_stance = row_by_row(stances, self._profiles[:, : len(STANCES)].T)
            scores += STANCE_WEIGHT * same_stance

        best = scores.argmax(axis=1)
        at_best = np.arange(len(best)), best
        own = np.array(likeness[:4]) * (self._labels == best[:, None])
        nearest, meaning, wording, spelling = own.max(axis=2, initial=0)
        nearest_negative = kernel[:, self._negatives].max(axis=1, initial=0)
        log_size, tightness, usual_noise, own_score = self._by_intent[:, best]
        # Against the intent's own, since a bot may well ask for a code or a number.
        noise = np.vecdot(meanings, self._spaces.noise) - usual_noise
        shortest, longest = _MESSAGE_BYTES
        by_meaning = [
            psi,
            _from_0_to_1(noise) * (1 - spelling),
            closeness[at_best],
            meaning,
            np.maximum(nearest_negative - nearest, 0),
            [math.log(min(max(len(text.encode()), shortest), longest)) for text in texts],
            log_size,
            tightness,
        ]
        others = [
            ridge[at_best],
            # Intents that share a message, as twins do, together vouch for it.
            np.sort(np.maximum(ridge, 0), axis=1)[:, -3:].sum(axis=1),
            negative,
            nearest,
            wording,
            spelling,
            own_score,
        ]
        if self._profiles is not None:
            agreement = np.vecdot(actions, self._profiles[best, len(STANCES) :])
            others += [
                np.maximum(agreement, 0),
                np.minimum(agreement, 0),
                # The object may be one that only the opposite intent was taught.
                likeness.meaning.max(axis=1) - meaning,
                same_stance[at_best],
                # A fault is described in far more ways than an action is asked for.
                stances[:, _PROBLEM] * self._profiles[best, _PROBLEM],
            ]
        features = np.array(by_meaning + others, dtype=np.float32).T.copy()
        least, most = _FOREIGN_BETWEEN
        foreign = _from_0_to_1((most - likeness.known_spelling) / (most - least))
        outvoted = np.maximum(negative - np.maximum(ridge.max(axis=1), 0), 0)
        special = None if self._special is None else self._special[best]
        if special is not None and special[:, 1].any():
            special[:, 1] *= self._unfamiliar(meanings, *_UNFAMILIAR_MESSAGE)
        return Evidence(scores, psi, features, foreign, outvoted, special)

    def _unfamiliar(self, meanings: Floats, least: float, most: float) -> Floats:
        if (direction := self._spaces.unfamiliar) is None:
            return np.zeros(len(meanings), dtype=np.float32)
        along = np.vecdot(meanings, direction[:-1]) + direction[-1]
        return _from_0_to_1((along - least) / (most - least))

    def accepts(self, _evidence: Evidence, in_domain: Floats) -> Mask:
        return in_domain >= ACCEPT_FROM


def _balance(sizes: Ints) -> Floats | None:
    """A factor on each intent's fitted score, or None if the sizes are about even.

    Eighty examples reach far more wordings than two do, and would take the small intent's messages.
    """
    usual = np.median(sizes)
    bounded = sizes.clip(usual / _UNEVEN_FROM, usual * _UNEVEN_FROM)
    return None if (bounded == sizes).all() else np.sqrt(bounded / sizes).astype(np.float32)


def _from_0_to_1(values: Floats) -> Floats:
    # np.clip takes several times as long on a few values.
    clipped: Floats = np.minimum(np.maximum(values, 0), 1)
    return clipped
