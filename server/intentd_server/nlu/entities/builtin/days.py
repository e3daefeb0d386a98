"""Days and runs of days that are named before it is known when they are: "Friday", "in May".

Nothing here is worked out until `find` is called. It raises ValueError if there is no such day.
"""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.easter import easter

FUTURE, PAST = 1, -1
DAY = timedelta(days=1)
# Nominal lengths in days. They tell the units apart, and are never added to a date.
WEEK, MONTH, QUARTER, YEAR = 7, 30, 91, 365
_MONTHS = {MONTH: 1, QUARTER: 3, YEAR: 12}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CYCLES_SEARCHED = 14  # Enough for the next 29 February.
_REACH_OF_WEEKDAY = 183 * DAY  # How far off "Tuesday the 2nd" can be.
_YEARS_AHEAD = 15  # A year of two digits is no further ahead than this: "65" is a birth year.

Run = tuple[date, date]
"""The first and the last day."""


class Days(NamedTuple):
    find: Callable[[date, int], Run]
    """The run that holds the given day, or else the nearest in the given direction."""
    cycle: int = 0
    """How often it recurs. If it does not, `find` is given today."""
    length: int = 1
    number: int = 0
    """Of a bare weekday (from 0), day of the month or month."""
    written: bool = False
    """It is named by the calendar ("5 May"), not from today ("tomorrow")."""
    weekday: int | None = None
    """The one that was said with it. The calendar may disagree."""
    this_cycle: int = 0
    """The cycle of what follows "this"."""

    def nearest(self, day: date, direction: int) -> Run:
        """As `find`, but a weekday is never the given day itself."""
        is_weekday = self.cycle == WEEK and self.length == 1
        return self.find(day + direction * DAY if is_weekday else day, direction)


def single(day: date) -> Run:
    return day, day


def from_today(days: int) -> Days:
    return Days(lambda today, _: single(today + days * DAY))


def _months(year: int, month: int, count: int) -> Run:
    """`count` whole months. `month` may lie outside 1 to 12."""
    first_year, first = divmod(year * 12 + month - 1, 12)
    next_year, following = divmod(year * 12 + month - 1 + count, 12)
    return date(first_year, first + 1, 1), date(next_year, following + 1, 1) - DAY


def calendar_unit(length: int, offset: int) -> Days:
    """This day, week, month, quarter or year, or the one that is `offset` away."""

    def find(today: date, _: int) -> Run:
        if length == 1:
            return single(today + offset * DAY)
        if length == WEEK:
            monday = today + (offset * WEEK - today.weekday()) * DAY
            return monday, monday + 6 * DAY
        count = _MONTHS[length]
        return _months(today.year, ((today.month - 1) // count + offset) * count + 1, count)

    return Days(find, length=length)


def _recurring(occurrence: Callable[[date, int], Run]) -> Callable[[date, int], Run]:
    """`occurrence(day, n)` is the one in the nth cycle from the day's own."""

    def find(day: date, direction: int) -> Run:
        for step in range(-1, _CYCLES_SEARCHED):
            try:
                first, last = occurrence(day, step * direction)
            except ValueError:
                continue
            if last >= day if direction == FUTURE else first <= day:
                return first, last
        raise ValueError("no such day")

    return find


def weekdays(number: int, length: int = 1) -> Days:
    def find(day: date, direction: int) -> Run:
        since = (day.weekday() - number) % WEEK
        first = day - (since if since < length or direction == PAST else since - WEEK) * DAY
        return first, first + (length - 1) * DAY

    return Days(find, WEEK, length, number)


def day_of_month(number: int) -> Days:
    def occurrence(day: date, step: int) -> Run:
        year, month = divmod(day.year * 12 + day.month - 1 + step, 12)
        return single(date(year, month + 1, number))

    return Days(_recurring(occurrence), MONTH, 1, number, written=True)


def yearly(in_year: Callable[[int], date]) -> Days:
    find = _recurring(lambda day, step: single(in_year(day.year + step)))
    return Days(find, YEAR, written=True)


def day_of_year(month: int, day: int) -> Days:
    return yearly(lambda year: date(year, month, day))


def months(first: int, count: int = 1) -> Days:
    """A month, a quarter or a season."""
    find = _recurring(lambda day, step: _months(day.year + step, first, count))
    return Days(find, YEAR, MONTH if count == 1 else QUARTER, first, written=True)


def whole_year(number: int) -> Days:
    def find(today: date, _: int) -> Run:
        latest = today.year + _YEARS_AHEAD
        return _months(number if number > 99 else latest - (latest - number) % 100, 1, 12)

    return Days(find, length=YEAR, written=True)


def holiday(rule: str) -> Days:
    """From "12-25", "easter-2", "11-thu-4" (November's fourth Thursday) or "11-thu-4+1"."""
    if rule.startswith("easter"):
        return yearly(lambda year: easter(year) + int(rule.removeprefix("easter")) * DAY)
    base, _, later = rule.partition("+")
    if later:
        return narrowed(holiday(base), lambda day, _: single(day + int(later) * DAY))
    month, day, *place = rule.split("-")
    if not place:
        return day_of_year(int(month), int(day))
    weekday = weekdays(_WEEKDAYS.index(day))
    return nth(int(place[0]) if place[0] != "last" else -1, weekday, months(int(month)))


def narrowed(outer: Days, pick: Callable[[date, date], Run], length: int = 1) -> Days:
    """The part of `outer` that `pick` takes from its first and last day."""

    def find(day: date, direction: int) -> Run:
        start, end = outer.find(day, direction)
        first, last = pick(start, end)
        if outer.cycle and (last < day if direction == FUTURE else first > day):
            return pick(*outer.find(end + DAY if direction == FUTURE else start - DAY, direction))
        return first, last

    return Days(find, outer.cycle, length, written=outer.written)


def within(inner: Days, outer: Days) -> Days:
    """As in "Friday next week", "the 5th of next month", "May 2027"."""

    def pick(start: date, end: date) -> Run:
        first, last = inner.find(start, FUTURE)
        if first > end or last < start:
            raise ValueError("no such day")
        return first, last

    return narrowed(outer, pick, inner.length)._replace(weekday=inner.weekday)


def nth(place: int, inner: Days | int, outer: Days) -> Days:
    """The nth weekday or weekend of `outer`, or its nth stretch of so many days. -1 is the last."""

    def pick(start: date, end: date) -> Run:
        if isinstance(inner, int):
            first = (end + DAY if place < 0 else start - inner * DAY) + place * inner * DAY
            run = first, min(first + (inner - 1) * DAY, end)
        elif place < 0:
            run = inner.find(end + (place + 1) * WEEK * DAY, PAST)
        else:
            run = inner.find(start + (place - 1) * WEEK * DAY, FUTURE)
        if run[0] > end:
            raise ValueError("no such day")
        return run

    return narrowed(outer, pick, inner if isinstance(inner, int) else inner.length)


def relative(days: Days, offset: int) -> Days:
    """This (0), the next (1) or the last (-1) of something that recurs."""

    def find(today: date, direction: int) -> Run:
        if offset == 0:
            # "This Friday" is ahead in a request, and behind in "I paid this Friday".
            return days.find(today, direction)
        direction = FUTURE if offset > 0 else PAST
        run = days.find(today, direction)
        for _ in range(abs(offset) - (not run[0] <= today <= run[1])):
            run = days.find(run[1] + DAY if offset > 0 else run[0] - DAY, direction)
        return run

    this_cycle = 0 if offset else days.cycle
    return Days(find, length=days.length, weekday=days.weekday, this_cycle=this_cycle)


def on_weekday(days: Days, weekday: int) -> Days:
    """As in "Friday the 13th": the weekday chooses among the nearest occurrences."""

    def find(day: date, direction: int) -> Run:
        ahead, behind = days.find(day, direction), days.find(day, -direction)
        if ahead[0].weekday() == weekday:
            return ahead
        if behind[0].weekday() == weekday and abs(behind[0] - day) < abs(ahead[0] - day):
            return behind
        if days.cycle == MONTH:
            # A weekday that is out by one is likelier a slip than a day months away.
            is_slip = (ahead[0].weekday() - weekday) % WEEK in (1, WEEK - 1)
            later = ahead
            for _ in range(1 if is_slip else _REACH_OF_WEEKDAY.days // MONTH):
                later = days.find(later[0] + direction * DAY, direction)
                if later[0].weekday() == weekday and abs(later[0] - day) <= _REACH_OF_WEEKDAY:
                    return later
        return ahead

    return days._replace(find=find if days.cycle else days.find, number=0, weekday=weekday)
