"""What the rest of a message says about one of its dates or times."""

import bisect
from collections.abc import Collection, Sequence
from datetime import datetime

from intentd_server.nlu.entities.builtin.chart import Phrase
from intentd_server.nlu.entities.builtin.days import FUTURE, PAST
from intentd_server.nlu.entities.builtin.period_rules import as_moment

CLUES = ("tense", "records", "full_stop", "suggests", "change")


class Context:
    def __init__(
        self,
        now: datetime,
        kinds: Collection[str],
        first_morning_hour: int,
        clues: Sequence[Phrase],
        chosen: Sequence[Phrase],
    ) -> None:
        """`clues` are the phrases of CLUES, and `chosen` those about time that stand, in order."""
        self.now, self.kinds, self.first_morning_hour = now, kinds, first_morning_hour
        self._tenses = [one for one in clues if one.symbol in ("tense", "records", "full_stop")]
        self.is_change = any(one.symbol == "change" for one in clues)
        moments = [as_moment(one) for one in chosen if one.symbol != "range"]
        days = [one.day for one in moments if one.day]
        self.only_day = days[0] if len(days) == 1 and days[0].value.length == 1 else None
        """The day of a time that has none beside it: "tomorrow for four people at 7"."""
        windows = {one.part.window for one in moments if one.part and not one.time}
        windows = windows or {one.value for one in clues if one.symbol == "suggests"}
        self.window: int | None = windows.pop() if len(windows) == 1 else None
        """The twelve hours that "tonight" or "dinner" suggest for a time that does not say."""

    def direction(self, phrase: Phrase) -> int:
        """That of the sentence's last tense word before the phrase, or else its first after."""
        # "My statement for May" looks back, but "my statement by Friday" does not.
        is_deadline = phrase.symbol == "range" and phrase.value.last and not phrase.value.first
        place = bisect.bisect_left(self._tenses, phrase.start, key=lambda one: one.start)
        for clue in self._tenses[max(place - 1, 0) : place + 1]:
            if clue.symbol == "records" and not is_deadline:
                return PAST
            if clue.symbol == "tense":
                direction: int = clue.value
                return direction
        return FUTURE
