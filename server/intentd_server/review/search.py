"""Finding captured messages by their text and state, a page at a time."""

import heapq
from typing import NamedTuple

from intentd_server.domain import limits
from intentd_server.domain.bot import Summary
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.review.cards import mask_cards
from intentd_server.store.traffic_store import STATES, Captured, TrafficStore
from intentd_server.text.folding import canonical, fold


class Page(NamedTuple):
    messages: list[Captured]
    total: int
    next_token: str = ""


class Search(NamedTuple):
    query: str
    state: str
    token: str
    """When the last message of the page before was seen, and its id."""

    def run(self, store: TrafficStore, bot: Summary, reason: str, offset: int, limit: int) -> Page:
        """Newest first. It blocks, and matches here, since databases fold letters differently."""
        limits.check_count(
            len(self.query), limits.EXAMPLE_CHARACTERS, "query", "characters", "Shorten it."
        )
        if self.state and self.state not in STATES:
            raise InvalidInputError(
                f"state {quoted(self.state)} is not one of {', '.join(STATES)}."
            )
        before = self._position()
        wanted = {canonical(self.query), canonical(mask_cards(self.query))}

        def matches(text: str) -> bool:
            return not self.query or any(map(fold(text).__contains__, wanted))

        found = store.matching(bot, self.state or "all", reason, matches)
        rest = heapq.nlargest(offset + limit + 1, (one for one in found if one < before))[offset:]
        token = "{!r}_{}".format(*rest[limit - 1]) if len(rest) > limit else ""
        return Page(store.named(bot, [which for _, which in rest[:limit]]), len(found), token)

    def _position(self) -> tuple[float, str]:
        seen, _, which = self.token.partition("_")
        try:
            return float(seen if self.token else "inf"), which
        except ValueError:
            raise InvalidInputError(
                f"page_token {quoted(self.token)} is not valid. Pass a page's next_page_token."
            ) from None
