"""A bot's model: an immutable value, computed from its examples, that answers messages."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from intentd_server.arrays import Floats, Halves, Ints, Mask
from intentd_server.bot import Content
from intentd_server.classifiers.adaptive import Adaptive
from intentd_server.classifiers.answer import Answer, Options
from intentd_server.classifiers.examples import Examples
from intentd_server.classifiers.gate import CONTENDERS
from intentd_server.classifiers.learned import Learned
from intentd_server.classifiers.prototype import Prototype
from intentd_server.classifiers.rereading import Speller, sentences
from intentd_server.classifiers.taught import Taught
from intentd_server.limits import EXAMPLE_CHARACTERS
from intentd_server.text import fold, says_nothing

METHODS: Mapping[str, type[Adaptive | Prototype]] = {"adaptive": Adaptive, "prototype": Prototype}
DEFAULT_METHOD = "adaptive"

# The runner-up has at least this share of the winner's probability.
CLOSE_CALL_RATIO = 1 / 3
# An intent outside allowed_intents keeps this share of its odds, so it has to be the likelier by
# ten to one before it makes a message out of domain.
EXCLUDED_ODDS = 0.1


class TextEncoder(Protocol):
    def embed(self, text: str) -> tuple[Halves, bool]:
        """Give the vector, and whether the text was cut."""

    def is_word(self, word: str) -> bool: ...


class _Reading(NamedTuple):
    """What the method makes of one text, before the caller's options."""

    order: Ints
    """All intents, best first."""
    shares: Floats
    """P(intent | in domain), by intent."""
    in_domain: float
    accepted: bool
    psi: float

    @property
    def confidence(self) -> float:
        return self.in_domain * float(self.shares.max())


class Model:
    def __init__(
        self, content: Content, method: str, vectors: Mapping[str, Halves], learned: Learned
    ) -> None:
        examples = Examples.of(content, vectors, learned.spaces.dimension)
        self.trained = learned.trained
        self._names = examples.names
        self._labels = {name: label for label, name in enumerate(examples.names)}
        self._gate = learned.gates[method]
        self._taught = Taught(examples)
        self._method = METHODS[method](examples, learned.spaces) if examples.names else None
        # `prototype` is the paper's method, which reads a message only as it stands.
        self._speller = Speller(examples.texts) if method == "adaptive" else None
        self.nbytes = sum(p.nbytes for p in (self._taught, self._method, self._speller) if p)

    def similar_intents(self) -> list[tuple[str, str]]:
        pairs = self._method.similar_intents if self._method else ()
        return [(self._names[first], self._names[second]) for first, second in pairs]

    def answer(self, text: str, encoder: TextEncoder, options: Options) -> Answer:
        folded = fold(text[:EXAMPLE_CHARACTERS])[:EXAMPLE_CHARACTERS]
        if self._speller:
            folded = self._speller.mend(folded, encoder.is_word)
        vector, cut = encoder.embed(folded)

        answer = Answer((), out_of_domain=True, psi=math.inf)
        if self._method:
            reading = self._read(self._method, folded, vector)
            allowed = self._mask(options.allowed_intents)
            if len(text) <= EXAMPLE_CHARACTERS and (
                taught := self._taught.labels_of(text, allowed)
            ):
                reading = _as_taught(reading, taught)
            elif says_nothing(folded):
                reading = reading._replace(in_domain=0.0, accepted=False)
            elif self._speller and not reading.accepted:
                reading = self._by_sentence(self._method, folded, encoder, reading)
            answer = self._decide(reading, allowed, options)

        named = dict.fromkeys(options.allowed_intents or ())
        return replace(
            answer,
            truncated=cut or len(text) > EXAMPLE_CHARACTERS,
            nearest_examples=self._taught.nearest(vector) if options.explain else (),
            unknown_intents=[name for name in named if name not in self._labels],
        )

    def _read(
        self, method: Adaptive | Prototype, text: str, vector: Halves, odds: float = 1.0
    ) -> _Reading:
        # Always one message at a time: a matrix product rounds differently in a batch.
        evidence = method.evidence([text], vector[None])
        in_domain, sharpness = self._gate(evidence)
        in_domain = odds * in_domain / (odds * in_domain + 1 - in_domain)
        scores = evidence.scores[0]
        order = np.argsort(-scores, kind="stable")
        best = order[:CONTENDERS]
        shares = np.zeros_like(scores)
        shares[best] = np.exp(sharpness * (scores[best] - scores[best[0]]))
        accepted = method.accepts(evidence, in_domain)
        psi = float(evidence.psi[0])
        return _Reading(order, shares / shares.sum(), float(in_domain[0]), accepted, psi)

    def _by_sentence(
        self, method: Adaptive | Prototype, text: str, encoder: TextEncoder, whole: _Reading
    ) -> _Reading:
        """Look for the point of a long message in one of its sentences."""
        parts = sentences(text)
        # Each further look is one more chance of a false match, so each needs better odds.
        readings = [self._read(method, p, encoder.embed(p)[0], 1 / len(parts)) for p in parts]
        accepted = [reading for reading in readings if reading.accepted]
        best = max(accepted, key=lambda reading: reading.confidence, default=whole)
        return best._replace(psi=whole.psi)

    def _mask(self, names: Sequence[str] | None) -> Mask | None:
        if names is None:
            return None
        mask = np.zeros(len(self._names), dtype=bool)
        mask[[self._labels[name] for name in names if name in self._labels]] = True
        return mask

    def _decide(self, reading: _Reading, allowed: Mask | None, options: Options) -> Answer:
        order, shares, accepted = reading.order, reading.shares, reading.accepted
        if allowed is not None:
            shares = np.where(allowed, shares, EXCLUDED_ODDS * shares)
            shares /= shares.sum()
            order = order[allowed[order]]
            accepted = accepted and bool(shares[allowed].sum() >= 0.5)
        ranking = [
            (self._names[label], reading.in_domain * float(shares[label]))
            for label in order[: max(2, options.top_k)]
        ]
        if options.confidence_threshold is not None:
            confidence = ranking[0][1] if ranking else 0.0
            accepted = confidence > 0 and confidence >= options.confidence_threshold
        close = len(ranking) > 1 and ranking[1][1] >= CLOSE_CALL_RATIO * ranking[0][1]
        return Answer(ranking[: options.top_k], not accepted, reading.psi, accepted and close)


def _as_taught(reading: _Reading, labels: list[int]) -> _Reading:
    """A taught text has the intents that it was taught under, whatever the method thinks."""
    intents = [label for label in labels if label < len(reading.shares)]
    if not intents:
        return reading._replace(in_domain=0.0, accepted=False)
    shares = np.zeros_like(reading.shares)
    shares[intents] = 1 / len(intents)
    order = reading.order[np.argsort(-shares[reading.order], kind="stable")]
    return _Reading(order, shares, 1.0, True, reading.psi)
