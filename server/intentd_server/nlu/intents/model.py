"""A bot's model: an immutable value, computed from its examples, that answers messages."""

import math
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import NamedTuple, Protocol, Self

import numpy as np

from intentd_server.arrays import Embedding, Floats, Halves, Ints, Mask
from intentd_server.domain.bot import Content
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.nlu.answer import Answer, Options
from intentd_server.nlu.intents.adaptive import Adaptive
from intentd_server.nlu.intents.exact_matches import ExactMatches
from intentd_server.nlu.intents.examples import Examples
from intentd_server.nlu.intents.gate import CONTENDERS
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.prototype import Prototype
from intentd_server.nlu.intents.refusals import Refusal, Refusals
from intentd_server.nlu.intents.regression import Solution
from intentd_server.text.folding import fold, says_nothing
from intentd_server.text.speller import Speller, sentences

METHODS: Mapping[str, type[Adaptive | Prototype]] = {"adaptive": Adaptive, "prototype": Prototype}
"""Those in closed form. A capsule bot is an adaptive one whose ranking a network takes over."""
ALL_METHODS = (*METHODS, "capsule")
DEFAULT_METHOD = "adaptive"

# The runner-up has at least this share of the winner's probability.
CLOSE_CALL_RATIO = 1 / 3
# An intent outside allowed_intents keeps this share of its odds, so it has to be the likelier by
# ten to one before it makes a message out of domain.
EXCLUDED_ODDS = 0.1


class TextEncoder(Protocol):
    def embed(self, texts: Sequence[str], *, layers: bool = False) -> Sequence[Embedding]: ...

    def is_word(self, word: str) -> bool: ...


class Ranker(Protocol):
    """A trained network. It lives outside this package, since it needs a runtime and files."""

    reads_layers: bool
    nbytes: int

    def logits(self, text: str, embedding: Embedding) -> Floats:
        """Calibrated, with the intents in sorted order."""


class Embedded(NamedTuple):
    text: str
    options: Options
    readable: str
    embedding: Embedding


class _Reading(NamedTuple):
    """What the method makes of one text, before the caller's options."""

    order: Ints
    """All intents, best first."""
    shares: Floats
    """P(intent | in domain), by intent."""
    in_domain: float
    accepted: bool
    psi: float
    refusal: Refusal | None

    @property
    def confidence(self) -> float:
        return self.in_domain * float(self.shares.max())


class _Verdict(NamedTuple):
    """The first fields of an `Answer`."""

    ranking: Sequence[tuple[str, float]]
    out_of_domain: bool
    psi: float
    close_call: bool
    refused_intent: str | None


_NO_INTENTS = _Verdict((), True, math.inf, False, None)


class Model:
    def __init__(
        self,
        content: Content,
        method: str,
        vectors: Mapping[str, Halves],
        learned: MetaWeights,
        known: Solution | None = None,
    ) -> None:
        """With the `known` solution of the same content, the slow part of the fit is skipped."""
        examples = Examples.of(content, vectors, learned.spaces.dimension)
        self.method = method = method if method in METHODS else "adaptive"
        self.ranker: Ranker | None = None
        self.trained = learned.trained
        self.centre = learned.spaces.centre
        self._names = examples.names
        self._labels = {name: label for label, name in enumerate(examples.names)}
        self._gate = learned.gates[method]
        self._exact = ExactMatches(examples)
        self._method = METHODS[method](examples, learned.spaces, known) if examples.names else None
        self.solution = self._method.solution if self._method else None
        # `prototype` is the paper's method, which reads a message only as it stands.
        self._speller = Speller(examples.texts) if method == "adaptive" else None
        reads_stance = learned.spaces.has_purpose and examples.names
        self._refusals = Refusals(examples, self.centre) if reads_stance else None
        parts = self._exact, self._method, self._speller, self._refusals
        self.nbytes = sum(part.nbytes for part in parts if part)

    def ranked_by(self, ranker: Ranker) -> Self:
        twin = copy(self)
        twin.method, twin.ranker, twin.nbytes = "capsule", ranker, self.nbytes + ranker.nbytes
        return twin

    @property
    def intents(self) -> Collection[str]:
        return self._labels

    @property
    def reads_layers(self) -> bool:
        return self.ranker is not None and self.ranker.reads_layers

    def sample(self, about: int) -> Sequence[str]:
        """Some of the bot's examples, from all over it."""
        return self._exact.texts[:: 1 + len(self._exact.texts) // about]

    def similar_intents(self) -> list[tuple[str, str]]:
        pairs = self._method.similar_intents if self._method else ()
        return [(self._names[first], self._names[second]) for first, second in pairs]

    def readable(self, text: str, encoder: TextEncoder) -> str:
        """Give the text to embed for a message: folded, and with its typos mended."""
        folded = fold(text[:EXAMPLE_CHARACTERS])[:EXAMPLE_CHARACTERS]
        return self._speller.mend(folded, encoder.is_word) if self._speller else folded

    def score(self, asked: Sequence[Embedded], encoder: TextEncoder) -> list[Answer]:
        """The second half of answering. No digit of an answer depends on the other messages."""
        readings: Sequence[_Reading | None] = [None] * len(asked)
        if self._method:
            readings = self._read([one.readable for one in asked], [one.embedding for one in asked])
        answers = []
        for (text, options, readable, embedding), reading in zip(asked, readings, strict=True):
            verdict = _NO_INTENTS
            if reading:
                allowed = self._mask(options.allowed_intents)
                reading = self._reconsider(text, readable, reading, encoder, allowed)
                verdict = self._decide(reading, allowed, options)
            named = dict.fromkeys(options.allowed_intents or ())
            answer = Answer(
                *verdict,
                truncated=embedding.truncated or len(text) > EXAMPLE_CHARACTERS,
                nearest_examples=self._exact.nearest(embedding.vector) if options.explain else (),
                unknown_intents=[name for name in named if name not in self._labels],
                vector=embedding.vector,
                method=self.method,
            )
            answers.append(answer)
        return answers

    def _read(
        self, texts: Sequence[str], embeddings: Sequence[Embedding], odds: float = 1.0
    ) -> list[_Reading]:
        assert self._method
        evidence = self._method.evidence(texts, np.array([each.vector for each in embeddings]))
        in_domain, sharpness = self._gate(evidence)
        if odds != 1:
            in_domain = odds * in_domain / (odds * in_domain + 1 - in_domain)
        accepted = self._method.accepts(evidence, in_domain)
        if self.ranker:
            orders, shares = _ranked(np.array(list(map(self.ranker.logits, texts, embeddings))))
        else:
            orders, shares = _ranked(sharpness[:, None] * evidence.scores)
        verdicts = in_domain.tolist(), accepted.tolist(), evidence.psi.tolist()
        refusals = (self._refusals and self._refusals.of(each.vector) for each in embeddings)
        return list(map(_Reading, orders, shares, *verdicts, refusals))

    def _reconsider(
        self, text: str, folded: str, whole: _Reading, encoder: TextEncoder, allowed: Mask | None
    ) -> _Reading:
        """Overrule the method for a taught text, an empty one, or a long one that it rejects."""
        if len(text) <= EXAMPLE_CHARACTERS and (taught := self._exact.labels_of(text, allowed)):
            return _as_taught(whole, taught)
        if says_nothing(folded):
            return whole._replace(in_domain=0.0, accepted=False)
        if whole.accepted or not self._speller or not (parts := sentences(folded)):
            return whole
        # Each further look is one more chance of a false match, so each needs better odds.
        readings = self._read(parts, encoder.embed(parts, layers=self.reads_layers), 1 / len(parts))
        accepted = (reading for reading in readings if reading.accepted)
        best = max(accepted, key=lambda reading: reading.confidence, default=whole)
        # One sentence may name the action that another declines.
        return best._replace(psi=whole.psi, refusal=best.refusal or whole.refusal)

    def _mask(self, names: Sequence[str] | None) -> Mask | None:
        if names is None:
            return None
        mask = np.zeros(len(self._names), dtype=bool)
        mask[[self._labels[name] for name in names if name in self._labels]] = True
        return mask

    def _decide(self, reading: _Reading, allowed: Mask | None, options: Options) -> _Verdict:
        order, shares, accepted = reading.order, reading.shares, reading.accepted
        if allowed is not None:
            shares = np.where(allowed, shares, EXCLUDED_ODDS * shares)
            shares /= shares.sum()
            order = order[allowed[order]]
            accepted = accepted and bool(shares[allowed].sum() >= 0.5)
        in_domain, refusal, declined = reading.in_domain, reading.refusal, False
        if refusal and len(order) and (declined := bool(refusal.ruled_out[order[0]])):
            in_domain *= 1 - refusal.probability
        best = order[: max(2, options.top_k)]
        ranking = [
            (self._names[label], in_domain * share)
            for label, share in zip(best.tolist(), shares[best].tolist(), strict=True)
        ]
        if options.confidence_threshold is not None:
            confidence = ranking[0][1] if ranking else 0.0
            accepted = confidence > 0 and confidence >= options.confidence_threshold
        accepted = accepted and not declined
        close = accepted and len(ranking) > 1 and ranking[1][1] >= CLOSE_CALL_RATIO * ranking[0][1]
        refused = None if refusal is None or refusal.intent is None else self._names[refusal.intent]
        return _Verdict(ranking[: options.top_k], not accepted, reading.psi, close, refused)


Question = tuple[Model, str, Options]


def embed(questions: Sequence[Question], encoder: TextEncoder) -> list[Embedded]:
    """The first half of answering, for bots that share an encoder."""
    texts = [model.readable(text, encoder) for model, text, _ in questions]
    embeddings = encoder.embed(texts, layers=any(model.reads_layers for model, _, _ in questions))
    return [
        Embedded(text, options, readable, embedding)
        for (_, text, options), readable, embedding in zip(
            questions, texts, embeddings, strict=True
        )
    ]


def answer(
    model: Model, texts: Sequence[str], options: Options, encoder: TextEncoder
) -> list[Answer]:
    return model.score(embed([(model, text, options) for text in texts], encoder), encoder)


def _ranked(logits: Floats) -> tuple[Ints, Floats]:
    """Give each row's order, best first, and a softmax over its contenders. Both are (N, K)."""
    orders = (-logits).argsort(axis=1, kind="stable")
    best = np.arange(len(logits))[:, None], orders[:, :CONTENDERS]
    leading = logits[best]
    odds = np.exp(leading - leading[:, :1])
    shares = np.zeros(logits.shape, dtype=np.float32)
    shares[best] = odds / odds.sum(axis=1, keepdims=True)
    return orders, shares


def _as_taught(reading: _Reading, labels: list[int]) -> _Reading:
    """A taught text has the intents that it was taught under, whatever the method thinks."""
    intents = [label for label in labels if label < len(reading.shares)]
    if not intents:
        return reading._replace(in_domain=0.0, accepted=False)
    shares = np.zeros_like(reading.shares)
    shares[intents] = 1 / len(intents)
    order = reading.order[np.argsort(-shares[reading.order], kind="stable")]
    refusal = reading.refusal
    if refusal and refusal.intent not in intents:
        return _Reading(order, shares, 1.0, True, reading.psi, refusal.but_for(intents))
    return _Reading(order, shares, 1.0, True, reading.psi, None)
