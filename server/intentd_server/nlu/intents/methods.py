"""The three ways to score texts against a bot's intents."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from intentd_server.arrays import Embedding, Floats, Mask
from intentd_server.nlu.intents.adaptive import Adaptive
from intentd_server.nlu.intents.gate import Gate
from intentd_server.nlu.intents.prototype import Prototype

CLOSED_FORMS: Mapping[str, type[Adaptive | Prototype]] = {
    "adaptive": Adaptive,
    "prototype": Prototype,
}


class Scores(NamedTuple):
    """For N texts and K intents."""

    logits: Floats
    """(N, K)."""
    factors: Floats
    """(N,): what makes each row's softmax calibrated."""
    in_domain: Floats
    accepted: Mask
    psi: Floats


class Method(Protocol):
    def score(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> Scores: ...


class Network(Protocol):
    """A trained one. It lives outside this package, since it needs a runtime and files."""

    reads_layers: bool
    nbytes: int

    def logits(self, text: str, embedding: Embedding) -> Floats:
        """Calibrated, with the intents in sorted order."""


class ClosedForm(NamedTuple):
    """A fit that needs no gradient step, with the gate that was meta-trained for it."""

    fit: Adaptive | Prototype
    gate: Gate

    def score(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> Scores:
        evidence = self.fit.evidence(texts, np.array([each.vector for each in embeddings]))
        in_domain, factors = self.gate(evidence)
        accepted = self.fit.accepts(evidence, in_domain)
        return Scores(evidence.scores, factors, in_domain, accepted, evidence.psi)


class Capsule(NamedTuple):
    """The network ranks the intents. It has no notion of out of domain, so another rejects."""

    network: Network
    rejecting: Method

    def score(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> Scores:
        logits = np.array(list(map(self.network.logits, texts, embeddings)), np.float32)
        rest = self.rejecting.score(texts, embeddings)
        return rest._replace(logits=logits, factors=np.ones_like(rest.factors))
