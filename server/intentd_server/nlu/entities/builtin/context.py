"""What the rest of a message says about one of its dates or times."""

from collections.abc import Collection, Sequence
from datetime import date, datetime

from intentd_server.nlu.entities.builtin.chart import Phrase, any_between, last_before
from intentd_server.nlu.entities.builtin.days import DAY, MONTH, PAST, WEEK, YEAR, Days, Run
from intentd_server.nlu.entities.builtin.numerals import Conventions
from intentd_server.nlu.entities.builtin.period_rules import Range, as_moment
from intentd_server.nlu.entities.builtin.tense import TENSE_CLUES, Tenses

CLUES = TENSE_CLUES | {"suggests", "change", "leaving"}
_DAYS_JUST_GONE = 14


class Context:
    def __init__(
        self,
        now: datetime,
        kinds: Collection[str],
        conventions: Conventions,
        clues: Sequence[Phrase],
        chosen: Sequence[Phrase],
    ) -> None:
        """`clues` are the phrases of CLUES, and `chosen` those about time that stand, in order."""
        self.now, self.kinds, self.conventions = now, kinds, conventions
        self.tenses = Tenses(clues, conventions.verb_last)
        self._leavings = [one for one in clues if one.symbol == "leaving"]
        self.is_change = any(one.symbol == "change" for one in clues)
        moments = [as_moment(one) for one in chosen if one.symbol != "range"]
        self._days = days = [one.day for one in moments if one.day]
        self._months = [one for one in days if _names_a_month(one.value)]
        self.only_day = days[0] if len(days) == 1 and days[0].value.length == 1 else None
        """The day of a time that has none beside it: "tomorrow for four people at 7"."""
        ranges = (one.value for one in chosen if one.symbol == "range")
        self.has_open_day = not self.only_day and (bool(days) or any(map(_spans_days, ranges)))
        """It names several days, so such a time may be on any of them."""
        windows = {one.part.window for one in moments if one.part and not one.time}
        windows = windows or {one.value for one in clues if one.symbol == "suggests"}
        self.window: int | None = windows.pop() if len(windows) == 1 else None
        """The twelve hours that "tonight" or "dinner" suggest for a time that does not say."""

    def counted_from(self, day: Phrase) -> date | None:
        """Where to look for a day that leans on an earlier one: "3 May, leaving on the 7th"."""
        earlier = last_before(self._days, day)
        if earlier and day.value.cycle and any_between(self._leavings, earlier.end, day.start):
            return self.run(earlier)[0]
        earlier = last_before(self._months, day)
        if (
            earlier
            and day.value.cycle == MONTH
            and self.tenses.direction(earlier) == self.tenses.direction(day)
        ):
            return same_month(self.run(earlier)[0])
        return None

    def run(self, day: Phrase) -> Run:
        """Its days, going by its own tense alone."""
        days: Days = day.value
        return days.nearest(self.origin(days, day), self.tenses.direction(day))

    def origin(self, days: Days, phrase: Phrase) -> date:
        """Where to look from. With no clue, "5 March" on the 9th is just gone, not a year away."""
        today = self.now.date()
        is_open = days.cycle == YEAR and days.length == 1 and self.window is None
        if is_open and self.tenses.is_silent_on(phrase):
            return today.replace(day=max(today.day - _DAYS_JUST_GONE, 1))
        return today


def same_month(day: date) -> date:
    """After "20 May", "the 18th" is in May. After "30 May", "the 2nd" is in June."""
    return max(day.replace(day=1), day - 15 * DAY)


def _spans_days(ends: Range) -> bool:
    """Not "since Monday", which says nothing of a time to come."""
    return ends.direction != PAST and any(as_moment(end).day for end in (ends.first, ends.last))


def _names_a_month(days: Days) -> bool:
    return days.written and days.cycle not in (WEEK, MONTH) and days.length <= MONTH
