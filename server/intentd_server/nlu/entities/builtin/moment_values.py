"""Turns a day or a time into candidates, against the caller's clock and zone."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE, SURE, WEAK, Value
from intentd_server.nlu.entities.builtin.chart import Phrase
from intentd_server.nlu.entities.builtin.clock import HALF_DAY, HOUR, Clock, Part, on_day
from intentd_server.nlu.entities.builtin.context import Context
from intentd_server.nlu.entities.builtin.days import (
    DAY,
    FUTURE,
    MONTH,
    WEEK,
    Days,
    Run,
    calendar_unit,
)
from intentd_server.nlu.entities.builtin.period_rules import Moment, as_moment

Found = tuple[str, Phrase, Value, float]
"""A kind, where it is, its value and how sure it is."""


class MomentReader:
    def __init__(self, phrase: Phrase, confidence: float, context: Context) -> None:
        self._context, self._now, self._today = context, context.now, context.now.date()
        self._confidence = confidence
        self._phrase, self._direction = phrase, context.tenses.direction(phrase)
        clue = context.tenses.deciding_word(phrase)
        self._is_about_records = bool(clue and clue.symbol == "records")
        self._is_contradicted = False
        self._found: list[Found] = []

    def read(self) -> list[Found]:
        """It raises ValueError or OverflowError if there is no such day."""
        self._read(self._phrase)
        if not self._is_contradicted:
            return self._found
        return [one if one[0] == "time" else (*one[:3], WEAK) for one in self._found]

    def _read(self, phrase: Phrase) -> None:
        moment = as_moment(phrase)
        counted_from = self._context.counted_from(moment.day) if moment.day else None
        self._moment(phrase, moment, counted_from)

    def _add(self, kind: str, phrase: Phrase, value: Value, at_most: float = SURE) -> None:
        self._found.append((kind, phrase, value, min(self._confidence, at_most)))

    def _add_period(
        self, phrase: Phrase, ends: Sequence[date | None], at_most: float = SURE
    ) -> None:
        start, end = (iso(one) if one else None for one in ends)
        if not (start and end and datetime.fromisoformat(start) > datetime.fromisoformat(end)):
            self._add("period", phrase, {"start": start, "end": end}, at_most)

    def _add_day_of(self, phrase: Phrase, said: date, instant: datetime) -> None:
        """Joined to a `time` of 00:00, "Friday at midnight" needs Saturday. Alone it is Friday."""
        self._add("date", phrase, iso(instant.date() if "time" in self._context.kinds else said))

    def _add_first_day(self, phrase: Phrase, first: date, stands: bool) -> None:
        """A bot with no `period` gets where one starts, as it does from "since last week"."""
        stands = stands and "period" not in self._context.kinds
        self._add("date", phrase, iso(first), STANDS_ALONE if stands else WEAK)

    def _find(self, day: Phrase, counted_from: date | None = None) -> Run:
        days: Days = day.value
        run = days.nearest(self._origin(days), self._direction)
        if counted_from:
            later = days.nearest(counted_from, FUTURE)
            run = run if self._is_day_behind(later[0]) else later
        elif days.this_cycle and self._is_about_records and days.length != 2:
            # "This Thursday" outweighs "transactions". "This weekend" is often the one just gone.
            start, _ = calendar_unit(days.this_cycle, 0).find(self._today, FUTURE)
            run = days.find(start, FUTURE)
        return self._checked(days, run)

    def _origin(self, days: Days) -> date:
        is_open = self._direction == FUTURE
        return self._context.origin(days, self._phrase) if is_open else self._today

    def _checked(self, days: Days, run: Run) -> Run:
        """Nothing says which half of "Friday 11 March" is the slip, if that is a Thursday."""
        self._is_contradicted |= days.weekday not in (None, run[0].weekday())
        return run

    def _borrowed_day(self) -> Run | None:
        """The message's one day, unless it is behind: "I rang yesterday, so call me at 5"."""
        if not (day := self._context.only_day):
            return None
        run = self._context.run(day)
        return None if self._is_day_behind(run[0]) else self._checked(day.value, run)

    def _is_day_behind(self, day: date) -> bool:
        return (day - self._today).days * self._direction < 0

    def _moment(self, phrase: Phrase, moment: Moment, counted_from: date | None = None) -> None:
        if moment.instant:
            self._add_instant(phrase, moment, moment.instant.value(self._now))
            return
        day = moment.day
        run = self._find(day, counted_from) if day else self._borrowed_day()
        if moment.time:
            clock = placed(moment.time.value, moment.part)
            instant = self._instant(clock, run[0] if run else None, either_half=True)
            if run or clock.zone:
                self._add_instant(phrase, moment, instant)
                if day and run:
                    self._add_day_of(day, run[0], instant)
            else:
                # A form may know the day already, so a time alone does not depend on the clock.
                # At 10:00, "9:30" is 21:30 only as a datetime.
                self._add("time", phrase, _time(on_day(self._today, self._seconds(clock), UTC)))
                at_most = WEAK if self._context.has_open_day else STANDS_ALONE
                self._add("datetime", phrase, iso(instant), at_most)
        elif part := moment.part:
            first, zone = run[0] if run else self._today, self._now.tzinfo
            self._add_period(phrase, [on_day(first, one * HOUR, zone) for one in part[:2]])
            typical = on_day(first, part.typical * HOUR, zone)
            self._add("time", phrase, _time(typical), WEAK)
            self._add("datetime", phrase, iso(typical), WEAK)
            if moment.day:
                self._add("date", moment.day, iso(first), STANDS_ALONE)
        elif run and day and day.value.length == 1:
            self._add("date", phrase, iso(run[0]))
            self._add_period(phrase, run, STANDS_ALONE)
            if "datetime" in self._context.kinds:
                self._add("datetime", phrase, iso(on_day(run[0], 0, self._now.tzinfo)), WEAK)
        elif run:
            self._add_period(phrase, run)
            if named := _named_day(phrase):
                near = run[0] - 6 * DAY if named.value.cycle > WEEK else None
                first, _ = named.value.find(near, FUTURE) if near else self._find(named)
                self._add("date", named, iso(first), STANDS_ALONE)
            else:
                # A bare "August" may be what is left of a date that was not understood.
                days: Days = phrase.value
                is_near = not days.written and days.length <= MONTH
                self._add_first_day(phrase, run[0], is_near and phrase.end - phrase.start > 1)

    def _add_instant(self, phrase: Phrase, moment: Moment, instant: datetime) -> None:
        # A time with no day is a time first, and a datetime for a bot that has no other type.
        is_bare = moment.time and not moment.day
        self._add("datetime", phrase, iso(instant), STANDS_ALONE if is_bare else SURE)
        if moment.instant:
            self._add("time", phrase, _time(instant), STANDS_ALONE)
            self._add("date", phrase, iso(instant.date()), WEAK)
        if moment.time:
            self._add("time", moment.time, _time(instant))

    def _seconds(self, clock: Clock) -> int:
        window = self._context.window
        usual = self._context.conventions.first_morning_hour
        return clock.after_midnight(usual if window is None else window)

    def _instant(self, clock: Clock, day: date | None, either_half: bool = False) -> datetime:
        """On the day, or else the nearest such time in the message's direction.

        With `either_half`, a guessed half of today gives way to the other once it has passed.
        """
        is_guess = either_half and clock.window is None and self._context.window is None
        seconds = self._seconds(clock)
        zone = clock.zone or self._now.tzinfo
        today = self._now.astimezone(zone).date() if clock.zone else self._today
        instant = on_day(day or today, seconds, zone)
        if day in (None, today) and self._is_behind(instant):
            other_half = seconds + self._direction * HALF_DAY
            later = on_day(today, other_half, zone)
            if is_guess and 6 * HOUR <= other_half < 24 * HOUR and not self._is_behind(later):
                instant = later
            elif day is None:
                instant = on_day(today + self._direction * DAY, seconds, zone)
        elif day is None and seconds >= 24 * HOUR:  # At 00:30, "1 at night" is in half an hour.
            sooner = on_day(today - DAY, seconds, zone)
            instant = instant if self._is_behind(sooner) else sooner
        return instant.astimezone(self._now.tzinfo)

    def _is_behind(self, instant: datetime) -> bool:
        """Whether it lies against the message's direction. The present minute never does."""
        return (instant.timestamp() - self._now.timestamp()) * self._direction <= -60


def _named_day(phrase: Phrase) -> Phrase | None:
    """The 5th of "the weekend of the 5th"."""
    for child in phrase.children:
        if child.symbol in ("before", "after"):
            break
        if child.symbol in ("date", "lone_day", "holiday"):
            return child
        if child.symbol == "days" and len(phrase.children) == 2 and child.end == phrase.end:
            return _named_day(child)
    return None


def placed(clock: Clock, part: Part | None) -> Clock:
    if part and part.end == 24 and clock.stated and clock.after_midnight(0) < 6 * HOUR:
        return clock._replace(window=part.start)  # "Tonight at 2 am" is tomorrow's.
    return clock.placed(part.window) if part else clock


def iso(when: date) -> str:
    return when.isoformat(timespec="seconds") if isinstance(when, datetime) else when.isoformat()


def _time(instant: datetime) -> str:
    return instant.time().isoformat(timespec="seconds")
