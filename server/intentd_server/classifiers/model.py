"""A bot's model: an immutable value, computed from its examples, that answers messages."""

import math
from collections.abc import Iterator, Mapping, Sequence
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
        """Answer one message. The result depends on nothing but the bot and the message."""
        return self.answer_together([text], encoder, options)[0]

    def answer_together(
        self, texts: Sequence[str], encoder: TextEncoder, options: Options
    ) -> list[Answer]:
        """Several times faster than `answer`, but the last digits depend on the other texts."""
        folded = [fold(text[:EXAMPLE_CHARACTERS])[:EXAMPLE_CHARACTERS] for text in texts]
        if self._speller:
            folded = [self._speller.mend(text, encoder.is_word) for text in folded]
        vectors, cut = zip(*map(encoder.embed, folded), strict=True)

        answers = [Answer((), out_of_domain=True, psi=math.inf)] * len(texts)
        if self._method:
            allowed = self._mask(options.allowed_intents)
            answers = [
                self._decide(self._reconsider(*parts, encoder, allowed), allowed, options)
                for parts in zip(texts, folded, self._read(folded, vectors), strict=True)
            ]
        unknown = [n for n in dict.fromkeys(options.allowed_intents or ()) if n not in self._labels]
        return [
            replace(
                answer,
                truncated=was_cut or len(text) > EXAMPLE_CHARACTERS,
                nearest_examples=self._taught.nearest(vector) if options.explain else (),
                unknown_intents=unknown,
            )
            for answer, text, vector, was_cut in zip(answers, texts, vectors, cut, strict=True)
        ]

    def _read(
        self, texts: Sequence[str], vectors: Sequence[Halves], odds: float = 1.0
    ) -> Iterator[_Reading]:
        assert self._method
        evidence = self._method.evidence(texts, np.array(vectors))
        in_domain, sharpness = self._gate(evidence)
        in_domain = odds * in_domain / (odds * in_domain + 1 - in_domain)
        accepted = self._method.accepts(evidence, in_domain)
        for row, scores in enumerate(evidence.scores):
            order = np.argsort(-scores, kind="stable")
            best = order[:CONTENDERS]
            shares = np.zeros_like(scores)
            shares[best] = np.exp(sharpness[row] * (scores[best] - scores[best[0]]))
            verdict = float(in_domain[row]), bool(accepted[row])
            yield _Reading(order, shares / shares.sum(), *verdict, float(evidence.psi[row]))

    def _reconsider(
        self, text: str, folded: str, whole: _Reading, encoder: TextEncoder, allowed: Mask | None
    ) -> _Reading:
        """Overrule the method for a taught text, an empty one, or a long one that it rejects."""
        if len(text) <= EXAMPLE_CHARACTERS and (taught := self._taught.labels_of(text, allowed)):
            return _as_taught(whole, taught)
        if says_nothing(folded):
            return whole._replace(in_domain=0.0, accepted=False)
        if whole.accepted or not self._speller or not (parts := sentences(folded)):
            return whole
        # Each further look is one more chance of a false match, so each needs better odds.
        readings = self._read(parts, [encoder.embed(part)[0] for part in parts], 1 / len(parts))
        accepted = (reading for reading in readings if reading.accepted)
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
