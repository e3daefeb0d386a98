"""What a bot knows of its intents: an immutable value, computed from its examples."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import STANCES, Embedding, Floats, Halves, Ints, Mask
from intentd_server.domain.bot import DEFAULT_METHOD, TRAINED_METHOD
from intentd_server.domain.content import Content
from intentd_server.nlu.intents.exact_matches import ExactMatches
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import CONTENDERS
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.methods import CLOSED_FORMS, Capsule, ClosedForm, Method, Network
from intentd_server.nlu.intents.refusals import Refusal, Refusals
from intentd_server.nlu.intents.regression import Solution


class Reading(NamedTuple):
    """What the method makes of one text, before the caller's options."""

    order: Ints
    """All intents, best first."""
    shares: Floats
    """P(intent | in domain), by intent."""
    in_domain: float
    accepted: bool
    psi: float
    refusal: Refusal | None
    is_reply: bool = False
    """Whether it was read as a yes or a no, and has that intent."""

    @property
    def confidence(self) -> float:
        return self.in_domain * float(self.shares.max())

    def rejected(self) -> Self:
        return self._replace(in_domain=0.0, accepted=False)


class IntentModel:
    def __init__(
        self,
        content: Content,
        method: str,
        vectors: Mapping[str, Halves],
        weights: MetaWeights,
        known: Solution | None = None,
    ) -> None:
        """With the `known` solution of the same content, the slow part of the fit is skipped."""
        spaces = weights.spaces
        examples = Examples.of(content, vectors, spaces.dimension)
        # Until its network is trained, a bot answers by the default method.
        self.method = method if method in CLOSED_FORMS else DEFAULT_METHOD
        self.reads_layers = False
        self.meta_trained = weights.trained
        self.centre = spaces.centre
        self.names = examples.names
        self.labels = {name: label for label, name in enumerate(self.names)}
        self.exact = ExactMatches(examples)
        self.texts = examples.texts
        fit = CLOSED_FORMS[self.method](examples, spaces, known) if self.names else None
        self.solution = fit.solution if fit else None
        pairs = fit.similar_intents if fit else ()
        self.similar_intents = [(self.names[first], self.names[second]) for first, second in pairs]
        self._method: Method | None = ClosedForm(fit, weights.gates[self.method]) if fit else None
        self._refusals = Refusals(examples, self.centre) if fit and spaces.has_purpose else None
        self.stances = examples.purpose_profiles[:, : len(STANCES)] if self._refusals else None
        """(K, stances): each intent's mean, if the encoder reads them."""
        self.replies = np.zeros(len(self.names), dtype=bool)
        """(K,): the bot's yes and no intents."""
        self.nbytes = sum(part.nbytes for part in (self.exact, fit, self._refusals) if part)

    def with_network(self, network: Network) -> Self:
        twin = copy(self)
        twin.method, twin.reads_layers = TRAINED_METHOD, network.reads_layers
        twin._method = self._method and Capsule(network, self._method)
        twin.nbytes += network.nbytes
        return twin

    def mask(self, names: Sequence[str] | None) -> Mask | None:
        if names is None:
            return None
        mask = np.zeros(len(self.names), dtype=bool)
        mask[[self.labels[name] for name in names if name in self.labels]] = True
        return mask

    def read(
        self,
        texts: Sequence[str],
        embeddings: Sequence[Embedding],
        odds: Sequence[float],
        _allowed: Sequence[Mask | None] = (),
    ) -> list[Reading]:
        """Only for a bot with intents. No digit of a reading depends on the other texts."""
        assert self._method
        logits, *verdicts = self._method.score(texts, embeddings, np.array(odds, np.float32))
        refusals = (self._refusals and self._refusals.of(each.vector) for each in embeddings)
        return list(map(Reading, *_ranked(logits), *(one.tolist() for one in verdicts), refusals))

    def as_taught(self, text: str, reading: Reading, allowed: Mask | None) -> Reading | None:
        """A taught text has the intents that it was taught under, whatever the method thinks."""
        if not (labels := self.exact.labels_of(text, allowed)):
            return None
        if not (intents := [label for label in labels if label < len(self.names)]):
            return reading.rejected()
        shares = np.zeros_like(reading.shares)
        shares[intents] = 1 / len(intents)
        order = reading.order[np.argsort(-shares[reading.order], kind="stable")]
        refusal = reading.refusal
        refusal = refusal.but_for(intents) if refusal and refusal.intent not in intents else None
        return Reading(order, shares, 1.0, True, reading.psi, refusal)


def _ranked(logits: Floats) -> tuple[Ints, Floats]:
    """Give each row's order, best first, and a softmax over its contenders. Both are (N, K)."""
    orders = (-logits).argsort(axis=1, kind="stable")
    best = np.arange(len(logits))[:, None], orders[:, :CONTENDERS]
    leading = logits[best]
    odds = np.exp(leading - leading[:, :1])
    shares = np.zeros(logits.shape, dtype=np.float32)
    shares[best] = odds / odds.sum(axis=1, keepdims=True)
    return orders, shares
