"""The rules for days that are counted from another: "in 3 days", "the weekend before Easter"."""

from datetime import date

from intentd_server.nlu.entities.builtin import days
from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED, Phrase, rule
from intentd_server.nlu.entities.builtin.clock import PARTS, UNIT_DAYS, Duration, Part
from intentd_server.nlu.entities.builtin.days import DAY, FUTURE, PAST, WEEK, Days, Run


def shifted(duration: Duration, direction: int, base: Days) -> Days | None:
    if not duration.in_days:
        return None

    def find(day: date, towards: int) -> Run:
        return days.single(duration.from_day(base.nearest(day, towards)[0], direction))

    return Days(find)


@rule("date", "in_future about? duration from_now?", "duration from_now", at_least=GUARDED)
def in_days(duration: Duration) -> Days | None:
    return shifted(duration, FUTURE, days.from_today(0))


@rule("date", "duration ago", "ago_before about? duration", at_least=LIKELY)
def days_ago(duration: Duration) -> Days | None:
    return shifted(duration, PAST, days.from_today(0))


@rule("date", "duration from base=date", phrases=True)
def days_from(duration: Phrase, base: Phrase) -> Days | None:
    """As in "2 weeks from Friday". "For 2 weeks from Friday" and "5 days from 3 May" are stays."""
    is_stay = duration.children[0].symbol == "during" or duration.value.last_unit == "night"
    return None if is_stay or base.value.written else shifted(duration.value, FUTURE, base.value)


@rule("date", "duration after base=date")
def days_after(duration: Duration, base: Days) -> Days | None:
    return shifted(duration, FUTURE, base)


@rule("date", "duration before base=date")
def days_before(duration: Duration, base: Days) -> Days | None:
    return shifted(duration, PAST, base)


@rule("date", "the|the_day|on unit way=after|before base=date", phrases=True)
def day_beside(unit: Phrase, way: Phrase, base: Phrase) -> Days | None:
    """The article tells "the day after Easter" from "any day after Easter"."""
    step, direction = Duration(((1, unit.value),)), FUTURE if way.symbol == "after" else PAST
    return shifted(step, direction, base.value) if UNIT_DAYS.get(unit.value) == 1 else None


@rule("day_part", "the|the_day|on part way=after|before base=date", confidence=LIKELY, phrases=True)
def part_beside(part: Phrase, way: Phrase, base: Phrase) -> tuple[Days, Part] | None:
    """The morning after a date, and the evening before. Other pairs more often set a limit."""
    direction, name = (FUTURE, "morning") if way.symbol == "after" else (PAST, "evening")
    fits = part.value == PARTS[name] and base.value.written and base.confidence > WEAK
    day = moved(direction, base.value) if fits else None
    return (day, part.value) if day else None


@rule("date", "the|the_day|on? count=shift base=date", "count=weekday_shift base=weekday")
def moved(count: int, base: Days) -> Days | None:
    """As in "the eve of 5 May" and "a week on Friday"."""
    return shifted(Duration(((count, "day"),)), FUTURE, base)


@rule("date", "base=weekday|date count=shift_after", confidence=GUARDED)
def moved_after(count: int, base: Days) -> Days | None:
    """As in "Friday week" and "demain en huit"."""
    return None if base.written else moved(count, base)


@rule("date", "which unit", "unit which=which_after", confidence=LIKELY)
def next_workday(which: int, unit: str) -> Days | None:
    """Only the next: "the last working day" is more often a month's."""
    is_next = (which, unit) == (1, "workday")
    return in_days(Duration(((1, unit),))) if is_next else None


@rule("date", "base=date in_future duration")
def today_in(base: Days, duration: Duration) -> Days | None:
    """As in "heute in einer Woche"."""
    is_from_today = not (base.cycle or base.written) and duration.last_unit != "night"
    return shifted(duration, FUTURE, base) if is_from_today else None


@rule("date", "duration ago base=date", "ago_before duration base=date", phrases=True)
@rule("date", "base=date ago_before duration", phrases=True)
def weeks_ago_today(duration: Phrase, base: Phrase) -> Days | None:
    """As in "a year ago today" and "gestern vor einer Woche"."""
    is_long = UNIT_DAYS.get(duration.value.last_unit, 0) >= WEEK
    is_one_word = not (base.children or base.value.written)
    return shifted(duration.value, PAST, base.value) if is_long and is_one_word else None


@rule("numbers", "on? the weekday after|before", confidence=SURE)
def beside_an_event() -> bool:
    """No date: "the Monday after my trip" is not the next one."""
    return True


@rule("date", "weekday after base=date")
def weekday_after(weekday: Days, base: Days) -> Days | None:
    return _weekday_beside(weekday, base, FUTURE)


@rule("date", "weekday before base=date")
def weekday_before(weekday: Days, base: Days) -> Days | None:
    return _weekday_beside(weekday, base, PAST)


def _weekday_beside(weekday: Days, base: Days, direction: int) -> Days | None:
    beside = days.narrowed(base, lambda day, _: weekday.nearest(day, direction))
    return beside if base.written else None


@rule("days", "the|the_day|on unit way=after|before base=date", phrases=True)
def week_beside(unit: Phrase, way: Phrase, base: Phrase) -> Days | None:
    """The seven days next to it, whichever weekday it is."""

    def pick(day: date, _: date) -> Run:
        first = day + DAY if way.symbol == "after" else day - WEEK * DAY
        return first, first + 6 * DAY

    return days.narrowed(base.value, pick, WEEK) if unit.value == "week" else None


@rule("days", "the|the_day|on weekend way=after|before base=date", phrases=True)
def weekend_beside(way: Phrase, base: Phrase) -> Days:
    def pick(day: date, _: date) -> Run:
        if way.symbol == "after":
            saturday, _ = days.weekdays(5).find(day + DAY, FUTURE)
        else:
            saturday, _ = days.weekdays(5).find(day - 2 * DAY, PAST)
        return saturday, saturday + DAY

    return days.narrowed(base.value, pick, 2)


@rule("date", "weekday in_future? duration from_now", "weekday in_future duration")
@rule("date", "in_future duration on? weekday")
def weekday_in_weeks(weekday: Days, duration: Duration) -> Days | None:
    return _weekday_weeks_away(weekday, duration, FUTURE)


@rule("date", "weekday duration ago", "weekday ago_before duration")
@rule("date", "duration ago on? weekday", "ago_before duration on? weekday")
def weekday_weeks_ago(weekday: Days, duration: Duration) -> Days | None:
    return _weekday_weeks_away(weekday, duration, PAST)


def _weekday_weeks_away(weekday: Days, duration: Duration, direction: int) -> Days | None:
    weeks, rest = divmod(duration.seconds, WEEK * DAY.total_seconds())
    return None if rest else days.within(weekday, days.calendar_unit(WEEK, int(weeks) * direction))
