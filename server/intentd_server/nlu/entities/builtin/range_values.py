"""Turns a range into candidates: its period, and the days and times of its ends."""

from collections.abc import Callable
from datetime import date, datetime

from intentd_server.nlu.entities.builtin.candidate import WEAK
from intentd_server.nlu.entities.builtin.chart import Phrase
from intentd_server.nlu.entities.builtin.clock import HALF_DAY, HOUR, Clock, on_day
from intentd_server.nlu.entities.builtin.context import same_month
from intentd_server.nlu.entities.builtin.day_lists import frame_leads
from intentd_server.nlu.entities.builtin.days import (
    DAY,
    FUTURE,
    MONTH,
    PAST,
    WEEK,
    YEAR,
    Days,
    Run,
)
from intentd_server.nlu.entities.builtin.moment_values import MomentReader, iso, placed
from intentd_server.nlu.entities.builtin.period_rules import Moment, Range, as_moment


class RangeReader(MomentReader):
    def _read(self, phrase: Phrase) -> None:
        ends: Range = phrase.value
        self._direction = ends.direction or self._context.tenses.direction(phrase, ends.leans)
        self._is_about_records &= not ends.direction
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
                if length.in_days and not ends.first:
                    self._add_first_day(phrase, start, stands=True)
        if not ends.is_pair:
            self._add_period(phrase, (start, end))

    def _origin(self, days: Days) -> date:
        """A lone end, as in "by 5 March", lies ahead."""
        ends: Range = self._phrase.value
        return super()._origin(days) if ends.first and ends.last else self._today

    def _old_and_new(self, old: Phrase, new: Phrase, shared: Moment) -> None:
        """The ends of "move it from Friday to Thursday" are in any order, and hardly a period."""
        if old.symbol.endswith("hour") and new.symbol == "hour":
            self._confidence = WEAK  # In "change it from 2 to 4" they may be people.
        was, becomes = as_moment(old).day, as_moment(new).day
        month = None
        if was and becomes and becomes.value.cycle == MONTH and was.value.cycle != WEEK:
            month = same_month(self._find(was)[0])
        for phrase, counted_from in ((old, None), (new, month)):
            own = as_moment(phrase)
            day, part = own.day or shared.day, own.part or shared.part
            self._moment(phrase, own._replace(day=day, part=part), counted_from)
        self._confidence = WEAK

    def _runs(self, first: Phrase | None, last: Phrase | None) -> tuple[Run | None, Run | None]:
        """Each end takes what it leaves out from the other."""
        if not (first and last):
            return self._find(first) if first else None, self._find(last) if last else None
        opening: Days = first.value
        closing: Days = last.value
        if self._phrase.value.is_pair and opening.cycle == closing.cycle == YEAR:
            return self._find(first), self._find(last)  # They share a month already.
        if opening.cycle >= MONTH and closing.written and not 0 < closing.cycle <= opening.cycle:
            end = closing.find(self._origin(closing), FUTURE)  # "from the 3rd to 5 May"
            if self._direction == PAST and opening.find(end[0], PAST)[0] > self._today:
                end = closing.find(self._today, PAST)
            return self._checked(opening, opening.find(end[0], PAST)), self._checked(closing, end)
        if closing.cycle:
            start = self._find(first)
            return start, self._checked(closing, closing.nearest(start[0], FUTURE))
        end = self._find(last)
        if opening.cycle and frame_leads(last, opening.cycle) is False:
            start = opening.find(end[0] - DAY, PAST)  # "Wednesday to Friday next week"
            return self._checked(opening, start), end
        if opening.cycle and opening.nearest(self._today, self._direction)[0] > end[1]:
            return self._checked(opening, opening.nearest(end[0], PAST)), end  # "Monday to today"
        return self._find(first), end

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
                    self._add("date", phrase, iso(end))
            elif moment.day and run:
                end = run[side != ends.excludes_end]
                self._add("date", moment.day, iso(end))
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
            placed(one.time.value, one.part) if one.time else None for one in (first, last)
        )
        if closing and (shared.part and not opening):
            closing = closing.placed(shared.part.window)
        if opening and closing:
            opening = opening._replace(zone=opening.zone or closing.zone)
            if closing.window is not None and opening.window is None:  # "from 11 to 2 pm"
                before = (closing.after_midnight(0) - opening.seconds - 1) % HALF_DAY + 1
                opening = opening.placed((closing.after_midnight(0) - before) // HOUR % 24)
        if opening:
            opening = placed(opening, shared.part)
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
            if last.day and day and end.date() > day and self._is_day_of_end(last, end):
                start, end = (
                    on_day(one.date() - DAY, _since_midnight(one), zone) for one in (start, end)
                )
        elif closing:
            end = self._instant(closing, runs[1][0] if runs[1] else day)
        elif runs[1]:
            end = on_day(runs[1][1], (last.part.end if last.part else 24) * HOUR, zone)

        for phrase, moment, instant in ((ends.first, first, start), (ends.last, last, end)):
            if phrase and instant and (moment.time or moment.instant):
                self._add_instant(phrase, moment, instant)
            if moment.day and (run := runs[moment is last]):
                is_of_both = moment is last and opening and not first.day
                if moment.time and instant and not is_of_both:
                    self._add_day_of(moment.day, run[0], instant)
                else:
                    self._add("date", moment.day, iso(run[0]))
        if shared.day and day:
            self._add("date", shared.day, iso(day))
        return [start, end]

    def _is_day_of_end(self, last: Moment, end: datetime) -> bool:
        """Overnight, "to 9 am yesterday" ends on that day, and "to 2 am on Friday" in its night."""
        assert last.day
        is_named = last.day.value.written or last.day.children  # Not "today" or "yesterday"
        is_night = (last.part and last.part.window > 12) or (is_named and end.hour < 6)
        is_over = (end - DAY).date() == self._today and self._is_behind(end - DAY)
        return not (is_night or is_over or _since_midnight(end) == 0)

    def _close(
        self, start: datetime, closing: Clock, day: date | None
    ) -> tuple[datetime, datetime]:
        """The range from `start` to the first `closing` after it."""
        zone = closing.zone or start.tzinfo
        local = start.astimezone(zone)
        opened = _since_midnight(local)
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


def _since_midnight(instant: datetime) -> int:
    return instant.hour * HOUR + instant.minute * 60 + instant.second
