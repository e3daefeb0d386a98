"""Filling the placeholders in a platform's sample sentences."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from intentd_server.formats.draft import Draft, listing
from intentd_server.text.folding import name_phrase

Values = Mapping[str, Sequence[str]]


class Filler:
    """Makes one example of each sample, the values taking turns, so that no intent balloons."""

    def __init__(self, pattern: str) -> None:
        """The pattern's group `slot` is the name; a group `value` gives a value in place."""
        self._pattern = re.compile(pattern)
        self._turns: Counter[str] = Counter()
        self._named: dict[str, None] = {}

    def fill(self, sample: str, values: Values, *, only_known: bool = False) -> str:
        def filled(match: re.Match[str]) -> str:
            slot = match["slot"]
            if value := match.groupdict().get("value"):
                return value.strip("()")
            if own := values.get(slot):
                self._turns[slot] += 1
                return own[(self._turns[slot] - 1) % len(own)]
            if only_known and slot not in values:
                return match[0]
            self._named[slot] = None
            return name_phrase(slot)

        return self._pattern.sub(filled, sample)

    def report(self, draft: Draft) -> None:
        if self._turns:
            draft.note(f"Placeholders filled with the export's values: {listing([*self._turns])}.")
        if self._named:
            draft.note(f"Placeholders with no values, read as words: {listing([*self._named])}.")
