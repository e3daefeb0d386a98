"""What a caller may ask of a bot, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

DEFAULT_TOP_K = 5


@dataclass(frozen=True)
class Options:
    allowed_intents: Sequence[str] | None = None
    top_k: int = DEFAULT_TOP_K
    explain: bool = False
    confidence_threshold: float | None = None


class Neighbor(NamedTuple):
    text: str
    intent: str | None
    similarity: float


@dataclass(frozen=True)
class Answer:
    ranking: Sequence[tuple[str, float]]
    """Intents with the probability that each is right, best first."""
    out_of_domain: bool
    psi: float
    close_call: bool = False
    truncated: bool = False
    nearest_examples: Sequence[Neighbor] = ()
    unknown_intents: Sequence[str] = ()

    @property
    def intent(self) -> str | None:
        return None if self.out_of_domain else self.ranking[0][0]

    @property
    def confidence(self) -> float:
        return self.ranking[0][1] if self.ranking else 0.0
