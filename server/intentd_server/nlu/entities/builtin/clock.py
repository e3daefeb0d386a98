"""Times of day and lengths of time."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

MINUTE, HOUR, HALF_DAY, WHOLE_DAY = 60, 3_600, 43_200, 86_400
UNIT_DAYS = {
    **{"day": 1, "night": 1, "workday": 1, "week": 7, "fortnight": 14},
    **{"month": 30, "quarter": 91, "year": 365, "decade": 3_650},
}
UNIT_SECONDS = {
    **{"second": 1, "minute": MINUTE, "hour": HOUR},
    **{"quarter_hour": 15 * MINUTE, "three_quarter_hour": 45 * MINUTE},
    **{unit: days * WHOLE_DAY for unit, days in UNIT_DAYS.items()},
}
_UNIT_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}


class Clock(NamedTuple):
    seconds: int
    """After midnight, as they were said: "7:30" and "7:30 pm" have the same."""
    window: int | None = None
    """The hour that starts the twelve which hold the time. None if nothing says."""
    stated: bool = False
    """The window was said, so no part of the day changes it."""
    zone: tzinfo | None = None

    def placed(self, window: int | None) -> "Clock":
        if self.stated or window is None:
            return self
        return Clock(self.seconds, window, True, self.zone)

    def plus(self, minutes: float) -> "Clock":
        return Clock(self.seconds + round(minutes * MINUTE), self.window, self.stated, self.zone)

    def after_midnight(self, window: float) -> int:
        """In seconds, with `window` if it has none. The small hours of a night are past 24."""
        if self.seconds >= 13 * HOUR:
            return self.seconds
        start = round((window if self.window is None else self.window) * HOUR)
        return start + (self.seconds - start) % HALF_DAY


def clock(hour: int, minute: int = 0, second: int = 0, literal: bool = False) -> Clock:
    """With `literal` it is on the 24-hour clock, unless "pm" or a part of the day is added."""
    seconds = hour * HOUR + minute * MINUTE + second
    return Clock(seconds, min(hour // 12, 1) * 12 if literal or not 0 < hour < 13 else None)


class Part(NamedTuple):
    """A part of the day, in hours."""

    start: int
    end: int
    window: int
    typical: int


PARTS = {
    "dawn": Part(0, 6, 0, 5),
    "morning": Part(6, 12, 0, 9),
    "midday": Part(11, 14, 10, 12),
    "afternoon": Part(12, 18, 12, 15),
    "evening": Part(18, 24, 13, 19),
    "night": Part(18, 24, 17, 21),
}


def on_day(day: date, seconds: int, zone: tzinfo | None) -> datetime:
    """What the zone's clocks show. A time that they skip moves forward by the gap."""
    wall = datetime.combine(day, time(), zone) + timedelta(seconds=seconds)
    return wall.astimezone(UTC).astimezone(zone)


class Duration(NamedTuple):
    terms: tuple[tuple[float, str], ...]
    """Amounts of units, the largest unit first."""

    @property
    def seconds(self) -> float:
        return sum(amount * UNIT_SECONDS[unit] for amount, unit in self.terms)

    @property
    def last_unit(self) -> str:
        return self.terms[-1][1]

    @property
    def in_days(self) -> bool:
        return self.last_unit in UNIT_DAYS

    def from_day(self, day: date, direction: int) -> date:
        """By the calendar: a month from 31 January is the end of February."""
        for amount, unit in self.terms:
            if unit in _UNIT_MONTHS:
                months, rest = divmod(amount * _UNIT_MONTHS[unit], 1)
                day += direction * relativedelta(months=int(months), days=round(rest * 30))
            elif unit == "workday":
                day = _add_workdays(day, round(amount), direction)
            elif unit in UNIT_DAYS:
                day += timedelta(days=direction * round(amount * UNIT_DAYS[unit]))
        return day

    def from_instant(self, instant: datetime, direction: int) -> datetime:
        """Days keep the time on the clock. Hours elapse, whatever the clocks do meanwhile."""
        day = self.from_day(instant.date(), direction)
        elapsed = Duration(tuple(term for term in self.terms if term[1] not in UNIT_DAYS)).seconds
        moved = datetime.combine(day, instant.timetz()).astimezone(UTC)
        return (moved + timedelta(seconds=direction * round(elapsed))).astimezone(instant.tzinfo)


def _add_workdays(day: date, count: int, direction: int) -> date:
    weeks, rest = divmod(max(count - 1, 0), 5)
    for _ in range(rest + 1 if count else 0):
        day += timedelta(days=direction)
        while day.weekday() > 4:
            day += timedelta(days=direction)
    return day + timedelta(weeks=direction * weeks)
