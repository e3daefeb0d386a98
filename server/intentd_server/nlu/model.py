"""All that is computed from a bot's content to answer its messages."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from intentd_server.arrays import Halves
from intentd_server.domain.content import Content
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.methods import Network
from intentd_server.nlu.intents.model import IntentModel
from intentd_server.nlu.intents.regression import Solution
from intentd_server.text.speller import Speller


@dataclass(frozen=True, eq=False)
class Model:
    intents: IntentModel
    speller: Speller | None

    @classmethod
    def fit(
        cls,
        content: Content,
        method: str,
        vectors: Mapping[str, Halves],
        weights: MetaWeights,
        known: Solution | None = None,
    ) -> Self:
        intents = IntentModel(content, method, vectors, weights, known)
        # `prototype` is the detector's paper as published, which reads a message as it stands.
        return cls(intents, None if method == "prototype" else Speller(intents.texts))

    def with_network(self, network: Network) -> Self:
        return replace(self, intents=self.intents.with_network(network))

    @property
    def reads_parts(self) -> bool:
        return self.speller is not None

    @property
    def nbytes(self) -> int:
        return self.intents.nbytes + (self.speller.nbytes if self.speller else 0)
