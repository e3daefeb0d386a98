"""Turns a phrase about time into candidates, against the caller's clock and zone."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE, SURE, WEAK, Value
from intentd_server.nlu.entities.builtin.chart import Phrase
from intentd_server.nlu.entities.builtin.clock import HALF_DAY, HOUR, Clock, Part, on_day
from intentd_server.nlu.entities.builtin.context import Context
from intentd_server.nlu.entities.builtin.days import DAY, FUTURE, MONTH, PAST, Days, Run
from intentd_server.nlu.entities.builtin.period_rules import Moment, Range, as_moment

Found = tuple[str, Phrase, Value, float]
"""A kind, where it is, its value and how sure it is."""


class Calendar:
    """Reads one phrase. It raises ValueError or OverflowError if there is no such day."""

    def __init__(self, phrase: Phrase, confidence: float, context: Context) -> None:
        self._context, self._now, self._today = context, context.now, context.now.date()
        self._confidence = confidence
        self._direction = context.direction(phrase)
        self.found: list[Found] = []
        if phrase.symbol == "range":
            self._range(phrase, phrase.value)
        else:
            self._moment(phrase, as_moment(phrase))

    def _add(self, kind: str, phrase: Phrase, value: Value, at_most: float = SURE) -> None:
        self.found.append((kind, phrase, value, min(self._confidence, at_most)))

    def _add_period(
        self, phrase: Phrase, ends: Sequence[date | None], at_most: float = SURE
    ) -> None:
        start, end = (_iso(one) if one else None for one in ends)
        if not (start and end and datetime.fromisoformat(start) > datetime.fromisoformat(end)):
            self._add("period", phrase, {"start": start, "end": end}, at_most)

    def _find(self, day: Phrase) -> Run:
        days: Days = day.value
        return days.nearest(self._today, self._direction)

    def _borrowed_day(self) -> Run | None:
        """The message's one day, unless it is behind: "I rang yesterday, so call me at 5"."""
        if not (day := self._context.only_day):
            return None
        run: Run = day.value.nearest(self._today, self._context.direction(day))
        return run if (run[0] - self._today).days * self._direction >= 0 else None

    def _moment(self, phrase: Phrase, moment: Moment) -> None:
        if moment.instant:
            self._add_instant(phrase, moment, moment.instant.value(self._now))
            return
        day = moment.day
        run = self._find(day) if day else self._borrowed_day()
        if moment.time:
            clock = _placed(moment.time.value, moment.part)
            instant = self._instant(clock, run[0] if run else None, either_half=True)
            if run or clock.zone:
                self._add_instant(phrase, moment, instant)
            else:
                # A form may know the day already, so a time alone does not depend on the clock.
                # At 10:00, "9:30" is 21:30 only as a datetime.
                self._add("time", phrase, _time(on_day(self._today, self._seconds(clock), UTC)))
                self._add("datetime", phrase, _iso(instant), STANDS_ALONE)
        elif part := moment.part:
            first, zone = run[0] if run else self._today, self._now.tzinfo
            self._add_period(phrase, [on_day(first, one * HOUR, zone) for one in part[:2]])
            typical = on_day(first, part.typical * HOUR, zone)
            self._add("time", phrase, _time(typical), WEAK)
            self._add("datetime", phrase, _iso(typical), WEAK)
            if moment.day:
                self._add("date", moment.day, _iso(first), STANDS_ALONE)
        elif run and day:
            is_one = day.value.length == 1
            self._add("date", phrase, _iso(run[0]), SURE if is_one else WEAK)
            self._add_period(phrase, run, STANDS_ALONE if is_one else SURE)
            if is_one and "datetime" in self._context.kinds:
                self._add("datetime", phrase, _iso(on_day(run[0], 0, self._now.tzinfo)), WEAK)

    def _add_instant(self, phrase: Phrase, moment: Moment, instant: datetime) -> None:
        # A time with no day is a time first, and a datetime for a bot that has no other type.
        is_bare = moment.time and not moment.day
        self._add("datetime", phrase, _iso(instant), STANDS_ALONE if is_bare else SURE)
        if moment.instant:
            self._add("time", phrase, _time(instant), STANDS_ALONE)
            self._add("date", phrase, _iso(instant.date()), WEAK)
        if moment.time:
            self._add("time", moment.time, _time(instant))
        if moment.day:
            self._add("date", moment.day, _iso(instant.date()))

    def _seconds(self, clock: Clock) -> int:
        window = self._context.window
        return clock.after_midnight(self._context.first_morning_hour if window is None else window)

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

    def _range(self, phrase: Phrase, ends: Range) -> None:
        self._direction = ends.direction or self._direction
        if ends.first and ends.last and self._context.is_change:
            self._old_and_new(ends.first, ends.last, as_moment(ends.shared))
        first, last, shared = map(as_moment, (ends.first, ends.last, ends.shared))
        if first.time or last.time:
            start, end = self._times(ends, first, last, shared)
        else:
            start, end = self._days(ends, first, last)
        if length := ends.length:
            start = start or (self._today if length.in_days else self._now)
            move: Callable[..., date] = length.from_day
            if isinstance(start, datetime):
                move = length.from_instant
            end = move(start, ends.direction or FUTURE)
            if ends.direction == PAST:
                start, end = end, start
        if not ends.is_pair:
            self._add_period(phrase, (start, end))

    def _old_and_new(self, old: Phrase, new: Phrase, shared: Moment) -> None:
        """The ends of "move it from Friday to Thursday" are in any order, and hardly a period."""
        if old.symbol.endswith("hour") and new.symbol == "hour":
            self._confidence = WEAK  # In "change it from 2 to 4" they may be people.
        for phrase in (old, new):
            own = as_moment(phrase)
            day, part = own.day or shared.day, own.part or shared.part
            self._moment(phrase, own._replace(day=day, part=part))
        self._confidence = WEAK

    def _runs(self, first: Phrase | None, last: Phrase | None) -> tuple[Run | None, Run | None]:
        """Each end takes what it leaves out from the other."""
        if not (first and last):
            return self._find(first) if first else None, self._find(last) if last else None
        opening: Days = first.value
        closing: Days = last.value
        if opening.cycle >= MONTH and closing.written and not 0 < closing.cycle <= opening.cycle:
            end = closing.find(self._today, FUTURE)  # "from the 3rd to 5 May"
            if self._direction == PAST and opening.find(end[0], PAST)[0] > self._today:
                end = closing.find(self._today, PAST)
            return opening.find(end[0], PAST), end
        if closing.cycle:
            start = self._find(first)
            return start, closing.nearest(start[0], FUTURE)
        start, end = self._find(first), self._find(last)
        if opening.cycle and start[0] > end[1]:  # "from Monday until today"
            start = opening.nearest(end[0], PAST)
        return start, end

    def _days(self, ends: Range, first: Moment, last: Moment) -> list[date | None]:
        if last.instant and first.day:
            self._direction = PAST
        found: list[date | None] = []
        sides = zip(
            (first, last), self._runs(first.day, last.day), (ends.first, ends.last), strict=True
        )
        for side, (moment, run, phrase) in enumerate(sides):
            end: date | None = None
            if moment.instant and phrase:
                end = instant = moment.instant.value(self._now)
                self._add_instant(phrase, moment, instant)
                if (first.day or last.day) and not (first.part or last.part):
                    end = instant.date()
            elif moment.day and run:
                end = run[side != ends.excludes_end]
                self._add("date", moment.day, _iso(end))
                if moment.part:
                    hour = moment.part[side != ends.excludes_end]
                    end = on_day(end, hour * HOUR, self._now.tzinfo)
                elif first.part or last.part:  # Both ends are then times.
                    end = on_day(end, side * 24 * HOUR, self._now.tzinfo)
                elif ends.excludes_end:
                    end += -DAY if side else DAY
            found.append(end)
        return found

    def _times(self, ends: Range, first: Moment, last: Moment, shared: Moment) -> list[date | None]:
        zone = self._now.tzinfo
        opening, closing = (
            _placed(one.time.value, one.part) if one.time else None for one in (first, last)
        )
        if closing and (shared.part and not opening):
            closing = closing.placed(shared.part.window)
        if opening and closing:
            opening = opening._replace(zone=opening.zone or closing.zone)
            if closing.window is not None and opening.window is None:  # "from 11 to 2 pm"
                before = (closing.after_midnight(0) - opening.seconds - 1) % HALF_DAY + 1
                opening = opening.placed((closing.after_midnight(0) - before) // HOUR % 24)
        if opening:
            opening = _placed(opening, shared.part)
        runs = self._runs(first.day, last.day)
        run = runs[0] or runs[1] or (self._find(shared.day) if shared.day else self._borrowed_day())
        day = run[0] if run else None

        start = end = None
        if opening:
            start = self._instant(opening, day)
        elif first.instant:
            start = first.instant.value(self._now)
        elif runs[0]:
            start = on_day(runs[0][0], 0, zone)
        if last.instant:
            end = last.instant.value(self._now)
            if opening and start and start > end:
                self._direction = PAST
                start = self._instant(opening, day)
        elif closing and start and opening and not (first.day and last.day):
            start, end = self._close(
                start, closing._replace(zone=closing.zone or opening.zone), day
            )
        elif closing:
            end = self._instant(closing, runs[1][0] if runs[1] else day)
        elif runs[1]:
            end = on_day(runs[1][1], (last.part.end if last.part else 24) * HOUR, zone)

        for phrase, moment, instant in ((ends.first, first, start), (ends.last, last, end)):
            if phrase and instant and (moment.time or moment.instant):
                self._add_instant(phrase, moment, instant)
            elif moment.day and (run := runs[moment is last]):
                self._add("date", moment.day, _iso(run[0]))
        if shared.day and day:
            self._add("date", shared.day, _iso(day))
        return [start, end]

    def _close(
        self, start: datetime, closing: Clock, day: date | None
    ) -> tuple[datetime, datetime]:
        """The range from `start` to the first `closing` after it."""
        zone = closing.zone or start.tzinfo
        local = start.astimezone(zone)
        opened = local.hour * HOUR + local.minute * 60 + local.second
        cycle = HALF_DAY if closing.window is None else 24 * HOUR
        closed = opened + (closing.after_midnight(0) - opened - 1) % cycle + 1
        first = local.date()
        under_way = day is None and self._direction == FUTURE and first > self._today
        if under_way and not self._is_behind(on_day(first - DAY, closed, zone)):
            first -= DAY
        return (
            on_day(first, opened, zone).astimezone(start.tzinfo),
            on_day(first, closed, zone).astimezone(start.tzinfo),
        )


def _placed(clock: Clock, part: Part | None) -> Clock:
    return clock.placed(part.window) if part else clock


def _iso(when: date) -> str:
    return when.isoformat(timespec="seconds") if isinstance(when, datetime) else when.isoformat()


def _time(instant: datetime) -> str:
    return instant.time().isoformat(timespec="seconds")
