"""Intents that mean the same, as each context's own "talk to an agent" does.

One that `allowed_intents` excludes is no rival to its allowed twin: it vouches for it.
"""

from collections.abc import Mapping

import numpy as np

from intentd_server.arrays import Floats, Mask
from intentd_server.nlu.intents.examples import Examples, chunks
from intentd_server.nlu.intents.gate import CONTENDERS
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.nlu.intents.reading import Reading
from intentd_server.nlu.intents.replies import Role
from intentd_server.nlu.intents.reply_head import Kind

# Chosen on halves of one intent against neighbouring intents, in validation data.
_ALIKE_FROM = 0.95
# The squared distance between mean purposes. Opposite actions are far beyond it.
_SAME_PURPOSE_WITHIN = 0.5
_MOST_TWINS = 64
# Of a centroid's squared length, the least that is taken to be more than chance.
_LEAST_SIGNAL = 0.6


class Twins:
    def __init__(self, examples: Examples, spaces: Spaces, roles: Mapping[int, Role]) -> None:
        self._of: dict[int, list[int]] = {}
        topics = _topics(examples, spaces.centre[: spaces.dimension])
        kinds = [roles[n].kind if n in roles else Kind.OTHER for n in range(len(topics))]
        for part in chunks(len(topics)):
            for label, alike in enumerate(topics[part] @ topics.T >= _ALIKE_FROM, part.start):
                alike[label] = False
                if not alike.any():
                    continue
                others = np.flatnonzero(alike)[:_MOST_TWINS]
                if spaces.has_purpose:
                    gaps = examples.purpose_profiles[others] - examples.purpose_profiles[label]
                    others = others[np.vecdot(gaps, gaps) <= _SAME_PURPOSE_WITHIN]
                if twins := [n for n in others.tolist() if kinds[n] == kinds[label]]:
                    self._of[label] = twins
        self._general = {n: own.kind for n, own in roles.items() if own.general}
        self.nbytes = sum(100 + 8 * len(twins) for twins in self._of.values())

    def allowed_for(self, label: int, allowed: Mask) -> list[int]:
        """The allowed intents that mean what this one does."""
        twins = self._of.get(label, [])
        if (kind := self._general.get(label)) in (Kind.YES, Kind.NO):
            twins = [other for other, own in self._general.items() if own == kind]
        return [other for other in twins if allowed[other]]

    def applied(self, reading: Reading, allowed: Mask) -> Reading:
        """Give each excluded contender's share to the likeliest of its allowed twins."""
        if not (self._of or self._general):
            return reading
        order = reading.order[:CONTENDERS].tolist()
        moves = {
            label: max(twins, key=reading.shares.__getitem__)
            for label in order
            if not allowed[label] and (twins := self.allowed_for(label, allowed))
        }
        if not moves:
            return reading
        shares = reading.shares.copy()
        for label, twin in moves.items():
            shares[twin] += shares[label]
            shares[label] = 0
        return reading.with_shares(shares)


def _topics(examples: Examples, centre: Floats) -> Floats:
    """Centroids, scaled so that a product of two is 1 if their examples could be of one intent.

    It is the mean likeness across the two, over that within each. (K, D).
    """
    centroids, _ = examples.centroids
    sizes = np.bincount(examples.labels[: examples.written])[: len(centroids)]
    topics = centroids - centre
    squares = np.vecdot(topics, topics)
    chance = (1 - np.vecdot(centroids, centroids)) / np.maximum(sizes - 1, 1)
    within = np.maximum(squares - chance, _LEAST_SIGNAL * squares) + 1e-9
    scaled: Floats = (topics / np.sqrt(within)[:, None]).astype(np.float32)
    return scaled
