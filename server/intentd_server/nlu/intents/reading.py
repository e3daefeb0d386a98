"""What a bot makes of one text, before the caller's threshold."""

from typing import NamedTuple, Self

import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.nlu.intents.refusals import Refusal


class Reading(NamedTuple):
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
        return self._replace(in_domain=0.0, accepted=False, is_reply=False)

    def with_shares(self, shares: Floats) -> Self:
        order = self.order[np.argsort(-shares[self.order], kind="stable")]
        return self._replace(order=order, shares=shares)

    def given(self, intents: dict[int, float], in_domain: float) -> Self:
        """Accepted with these shares, whatever the method thinks."""
        shares = np.zeros_like(self.shares)
        shares[list(intents)] = list(intents.values())
        refusal, labels = self.refusal, list(intents)
        refusal = refusal.but_for(labels) if refusal and refusal.intent not in intents else None
        return self.with_shares(shares)._replace(
            in_domain=in_domain, accepted=True, refusal=refusal
        )
