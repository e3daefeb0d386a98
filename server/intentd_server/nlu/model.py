"""All that is computed from a bot's content to answer its messages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from intentd_server.arrays import Halves
from intentd_server.domain.content import Content
from intentd_server.nlu.entities.extractor import Extractor
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.methods import Network
from intentd_server.nlu.intents.model import IntentModel
from intentd_server.nlu.intents.regression import Solution
from intentd_server.text.accents import Accents
from intentd_server.text.speller import Speller


@dataclass(frozen=True, eq=False)
class Model:
    intents: IntentModel
    speller: Speller | None
    accents: Accents | None
    entities: Extractor | None = None

    @classmethod
    def fit(
        cls,
        content: Content,
        method: str,
        vectors: Mapping[str, Halves],
        weights: MetaWeights,
        known: Solution | None = None,
    ) -> Self:
        """All but the entities."""
        intents = IntentModel.fit(content, method, vectors, weights, known)
        # `prototype` is Bavard AI's method as published, which reads a message as it stands.
        if method == "prototype":
            return cls(intents, None, None)
        accents = Accents.of([content.intents[name].texts for name in intents.names])
        return cls(intents, Speller(intents.texts), accents)

    def lacks(self, content: Content) -> list[str] | None:
        """The texts whose vectors `updated` needs; None if this change takes a full `fit`."""
        return self.intents.lacks(content)

    def updated(self, content: Content, vectors: Mapping[str, Halves]) -> Self:
        """Nearly what `fit` gives, and far sooner."""
        intents = self.intents.updated(content, vectors)
        labels = [intents.labels.get(name) for name in self.intents.names]
        accents = self.accents and self.accents.relabelled(labels, len(intents.names))
        return type(self)(intents, self.speller and self.speller.extended(vectors), accents)

    def with_entities(
        self, content: Content, taggers: Mapping[str, bytes], language: str, previous: Self | None
    ) -> Self:
        """`taggers` are the lessons', by key. Those that `previous` holds may be left out."""
        last = previous.entities if previous else None
        return replace(self, entities=Extractor.of(content, taggers, language, last))

    def with_network(self, network: Network) -> Self:
        return replace(self, intents=self.intents.with_network(network))

    @property
    def reads_layers(self) -> bool:
        return self.intents.reads_layers or bool(self.tagger_keys)

    @property
    def tagger_keys(self) -> Collection[str]:
        return self.entities.taggers.keys() if self.entities else ()

    @property
    def nbytes(self) -> int:
        parts = self.intents, self.speller, self.accents, self.entities
        return sum(part.nbytes for part in parts if part)
