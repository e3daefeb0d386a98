"""What a caller may ask of a bot, and what comes back."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from intentd_server.arrays import Halves

DEFAULT_TOP_K = 5


class Options(NamedTuple):
    allowed_intents: Sequence[str] | None = None
    top_k: int = DEFAULT_TOP_K
    explain: bool = False
    confidence_threshold: float | None = None
    now: datetime | None = None
    time_zone: ZoneInfo | None = None
    expected_entities: Sequence[str] = ()


class Neighbor(NamedTuple):
    text: str
    intent: str | None
    similarity: float


class Request(NamedTuple):
    intent: str
    confidence: float
    start: int
    end: int


class Entity(NamedTuple):
    type: str
    text: str
    value: str | float | Mapping[str, str | float | None]
    start: int
    end: int
    role: str | None
    confidence: float


class Answer(NamedTuple):
    ranking: Sequence[tuple[str, float]]
    """Intents with the probability that each is right, best first."""
    out_of_domain: bool
    psi: float
    close_call: bool
    refused_intent: str | None
    truncated: bool
    nearest_examples: Sequence[Neighbor]
    unknown_intents: Sequence[str]
    vector: Halves
    method: str
    requests: Sequence[Request] = ()
    entities: Sequence[Entity] = ()

    @property
    def intent(self) -> str | None:
        return None if self.out_of_domain else self.ranking[0][0]

    @property
    def best(self) -> str | None:
        return self.ranking[0][0] if self.ranking else None

    @property
    def confidence(self) -> float:
        return self.ranking[0][1] if self.ranking else 0.0
