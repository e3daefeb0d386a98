"""What a bot knows of its intents: an immutable value, computed from its examples."""

from collections.abc import Container, Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np

from intentd_server.arrays import STANCES, Embedding, Halves, Mask
from intentd_server.domain.bot import DEFAULT_METHOD, TRAINED_METHOD
from intentd_server.domain.content import Content
from intentd_server.nlu.intents.bare_values import BareValues
from intentd_server.nlu.intents.exact_matches import ExactMatches
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import softmax
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.methods import CLOSED_FORMS, Capsule, ClosedForm, Method, Network
from intentd_server.nlu.intents.reading import Reading
from intentd_server.nlu.intents.refusals import Refusals
from intentd_server.nlu.intents.regression import MAX_LANDMARKS, Regression, Solution
from intentd_server.nlu.intents.replies import Replies
from intentd_server.nlu.intents.reply_head import Kind
from intentd_server.nlu.intents.twins import Twins
from intentd_server.nlu.intents.updating import lacking, touched, updated

# A smaller bot is fitted about as quickly as it is updated, and so is one that changes more.
_UPDATED_FROM, _MOST_CHANGED = 400, 1_000


class IntentModel:
    """Make one with `fit` or `updated`."""

    def __init__(
        self,
        content: Content,
        method: str,
        weights: MetaWeights,
        examples: Examples,
        exact: ExactMatches,
        fitted: Solution | Regression | None,
        may_reply: Container[int] | None = None,
    ) -> None:
        spaces = weights.spaces
        self._content, self._weights, self._examples = content, weights, examples
        self.exact = exact
        self.settled = True
        """False for an update of an earlier model, which a full fit is to replace."""
        # Until its network is trained, a bot answers by the default method.
        self.method = method if method in CLOSED_FORMS else DEFAULT_METHOD
        self.reads_layers = False
        self.meta_trained = weights.trained
        self.centre = spaces.centre
        self.names = examples.names
        self.labels = {name: label for label, name in enumerate(self.names)}
        intents = [content.intents[name] for name in self.names]
        self.only_described = [not intent.examples for intent in intents]
        """By intent: whether it has no example."""
        self.texts = examples.texts
        fit = CLOSED_FORMS[self.method](examples, spaces, fitted) if self.names else None
        self.solution: Solution | None = fit.solution if fit else None
        pairs = fit.similar_intents if fit else ()
        self.similar_intents = [(self.names[first], self.names[second]) for first, second in pairs]
        self._method: Method | None = ClosedForm(fit, weights.gates[self.method]) if fit else None
        self._refusals = Refusals(examples, self.centre) if fit and spaces.has_purpose else None
        self.stances = examples.purpose_profiles[:, : len(STANCES)] if self._refusals else None
        """(K, stances): each intent's mean, if the encoder reads them."""
        # `prototype` is Bavard AI's method as published, with its rule for rejecting.
        head = weights.replies if fit and method != "prototype" else None
        self._replies = Replies.of(examples, head, self.centre, may_reply) if head else None
        self._values = BareValues(intents) if method != "prototype" else None
        roles = self._replies.roles if self._replies else {}
        self._twins = Twins(examples, spaces, roles) if fit else None
        self.replies = np.zeros(len(self.names), dtype=bool)
        """(K,): the bot's yes and no intents."""
        self.replies[[label for label, role in roles.items() if role.kind != Kind.NAME]] = True
        parts = examples.vectors, self.exact, fit, self._refusals, self._replies, self._twins
        self.nbytes = sum(part.nbytes for part in parts if part is not None)

    @classmethod
    def fit(
        cls,
        content: Content,
        method: str,
        vectors: Mapping[str, Halves],
        weights: MetaWeights,
        known: Solution | None = None,
    ) -> Self:
        """With the `known` solution of the same content, the slow part is skipped."""
        examples = Examples.of(content, vectors, weights.spaces.dimension)
        return cls(content, method, weights, examples, ExactMatches(examples), known)

    def updated(self, content: Content, vectors: Mapping[str, Halves]) -> Self:
        """`vectors` are of the texts that this model `lacks`."""
        before, weights = self._examples, self._weights
        after, change = before.changed(content, touched(self._content, content), vectors)
        fitted = self.solution and updated(before, self.solution, after, change, weights.spaces)
        exact = ExactMatches(after, (self.exact, change))
        replies = list(self._replies.roles if self._replies else ())
        may_reply = {*change.classes[replies].tolist(), *change.touched.tolist()}
        model = type(self)(content, self.method, weights, after, exact, fitted, may_reply)
        model.settled = False
        return model

    def lacks(self, content: Content) -> list[str] | None:
        """The texts whose vectors an update to this content needs; None if it takes a full fit."""
        rows, chosen = len(self.texts), len(self.solution.chosen) if self.solution else 0
        if rows < _UPDATED_FROM or chosen > MAX_LANDMARKS + _MOST_CHANGED or not content.intents:
            return None
        return lacking(self._content, content, min(rows // 4, _MOST_CHANGED))

    def vectors(self) -> dict[str, Halves]:
        """Of its `texts`; none is a copy."""
        return {text: self._examples.vectors[row] for row, text in enumerate(self.texts)}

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
        allowed: Sequence[Mask | None],
    ) -> list[Reading]:
        """Only for a bot with intents. No digit of a reading depends on the other texts."""
        assert self._method
        logits, factors, in_domain, accepted, psi = self._method.score(texts, embeddings)
        orders = (-logits).argsort(axis=1, kind="stable")
        shares = softmax(logits, factors, orders)
        refusals = [self._refusals and self._refusals.of(each.vector) for each in embeddings]
        verdicts = in_domain.tolist(), accepted.tolist(), psi.tolist()
        readings = map(Reading, orders, shares, *verdicts, refusals)
        return list(map(self._corrected, readings, texts, embeddings, allowed))

    def _corrected(
        self, reading: Reading, text: str, embedding: Embedding, allowed: Mask | None
    ) -> Reading:
        if self._twins and allowed is not None:
            reading = self._twins.applied(reading, allowed)
        if self._values:
            reading = self._values.applied(reading, text, allowed)
        if self._replies:
            reading = self._replies.applied(reading, text, embedding.vector, allowed)
        return reading

    def as_taught(self, text: str, reading: Reading, allowed: Mask | None) -> Reading | None:
        """A taught text has the intents that it was taught under, whatever the method thinks."""
        if not (labels := self.exact.labels_of(text, allowed)):
            return None
        if not (intents := [label for label in labels if label < len(self.names)]):
            return reading.rejected()
        if self._twins and allowed is not None and not allowed[intents].any():
            if reading.is_reply:
                return reading
            twins = [twin for label in intents for twin in self._twins.allowed_for(label, allowed)]
            intents = [max(twins, key=reading.shares.__getitem__)] if twins else intents
        given = reading.given(dict.fromkeys(intents, 1 / len(intents)), 1.0)
        return given._replace(is_reply=bool(self.replies[intents].all()))
