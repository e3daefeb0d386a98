"""The rules for a `time` of day, and for an `instant`, which needs no day."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone, tzinfo

from intentd_server.nlu.entities.builtin import days
from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED, Phrase, rule
from intentd_server.nlu.entities.builtin.clock import HOUR, MINUTE, PARTS, Clock, Duration, Part
from intentd_server.nlu.entities.builtin.days import FUTURE, PAST, Days

Instant = Callable[[datetime], datetime]
"""From now."""


@rule("time", "time=noon", "at|about time", "time sharp")
@rule("time", "at_hour about? time=hour", at_least=GUARDED, at_most=LIKELY)
@rule("time", "at_hour about? time", at_least=LIKELY)
@rule("time", "near_hour time=hour", "at_hour time=run_on_time", at_most=GUARDED)
@rule("time", "near_hour time", at_least=GUARDED)
@rule("time", "time=hour|time|run_on_time oclock", "time=hour sharp", confidence=SURE)
@rule("time", "roughly_at time=hour|time", confidence=SURE)  # "So um 8" is not on Sunday.
@rule("time", "time=time|run_on_time h")
def same(time: Clock) -> Clock:
    return time


@rule("time", "time=run_on_time clock_hours")
def military(time: Clock) -> Clock | None:
    """As in "0930 hours". With three digits it is a duration."""
    return None if time.window is None else time


@rule("time", "near_one_oclock time=hour|time", confidence=GUARDED)
def one_oclock(time: Clock) -> Clock | None:
    """The singular of "la una" fits no other hour: "la 2" is a choice or a channel."""
    return time if time.seconds // HOUR == 1 else None


@rule("time", "time=time|run_on_time meridiem", surest=True)
@rule("time", "time=hour meridiem")
def with_meridiem(time: Clock, meridiem: int) -> Clock | None:
    return None if time.zone else time.placed(meridiem)  # "9 am UTC - 5 pm" has no offset.


@rule("time", "time zone", surest=True)
def in_zone(time: Clock, zone: tzinfo) -> Clock:
    return time._replace(zone=zone)


@rule("zone", "zone sign offset=hour|time", confidence=SURE)
def utc_offset(zone: tzinfo, sign: int, offset: Clock) -> tzinfo | None:
    fits = str(zone) == "UTC" and offset.seconds <= 14 * HOUR and not offset.stated
    return timezone(timedelta(seconds=sign * offset.seconds)) if fits else None


@rule("time", "time=hour|time oclock minute", confidence=SURE)
@rule("time", "time=hour minute", confidence=WEAK)
@rule("time", "time=hour minute=round_minute", at_most=GUARDED)
@rule("time", "time=hour dash minute=spelled_minute", at_most=GUARDED)
@rule("time", "at_hour time=hour dash minute=spelled_minute", confidence=SURE)
@rule("time", "time plus minute=minute|clock_fraction minute_word?")
@rule("time", "time=hour plus minute=clock_fraction", confidence=GUARDED)
@rule("time", "time=hour plus minute", confidence=WEAK)
@rule("time", "minute=clock_fraction past|minutes_after time=hour|noon", confidence=SURE)
@rule("time", "minute=fives minutes_after time=hour|noon", confidence=GUARDED)
def with_minutes(time: Clock, minute: int) -> Clock | None:
    return None if time.seconds % HOUR else time.plus(minute)


@rule("time", "time=hour oh number", confidence=GUARDED)
@rule("time", "time plus number minute_word")
@rule("time", "number dash? minute_word? past time=hour|noon", confidence=LIKELY)
def with_few_minutes(time: Clock, number: float) -> Clock | None:
    return with_minutes(time, int(number)) if number in range(1, 60) else None


@rule("time", "hour h", confidence=LIKELY, phrases=True)
@rule("time", "hour h minute minute_word?", confidence=SURE, phrases=True)
def with_h(hour: Phrase, h: Phrase, minute: Phrase | None) -> Clock | None:
    """As in "19h30", but not "2 hrs 30". Bare, "2h" is rather a duration, and its rule is surer."""
    time: Clock = hour.value.plus(minute.value if minute else 0)
    return None if minute and h.confidence == WEAK else time


@rule("time", "hour=hour|time h", confidence=SURE)
def late_with_h(hour: Clock) -> Clock | None:
    return hour if 12 * HOUR < hour.seconds < 24 * HOUR else None


@rule("time", "half_past hour", confidence=GUARDED)
def half_past(hour: Clock) -> Clock:
    return hour.plus(30)


@rule("half_hour", "towards hour")
@rule("time", "towards hour", confidence=SURE)
def towards(towards: int, hour: Clock) -> Clock:
    """As in "halb acht", which is 7:30."""
    return hour.plus(towards - 60)


@rule("time", "minute=fives minutes_after time=half_hour", confidence=SURE)
@rule("time", "minute=number minute_word minutes_after time=hour|half_hour", confidence=SURE)
def minutes_after(time: Clock, minute: float) -> Clock | None:
    return time.plus(minute) if 0 < minute < 60 else None


@rule("time", "minute=clock_fraction minutes_to time=hour|noon", confidence=SURE)
@rule("time", "minute=fives minutes_to time=half_hour|noon", confidence=LIKELY)
@rule("time", "minute=number minute_word minutes_to time=hour|half_hour|noon", confidence=GUARDED)
@rule("time", "minute=fives minutes_to time=hour", confidence=WEAK)
@rule("time", "time less minute=number|clock_fraction minute_word?")
@rule("time", "time=hour less minute=clock_fraction", confidence=SURE)
def minutes_before(time: Clock, minute: float) -> Clock | None:
    if not 0 < minute < 30:
        return None
    # "Ten to 13" is 12:50 on any clock, and "ten to 0" the evening before.
    if time.seconds in (0, 13 * HOUR):
        return Clock((time.seconds or 24 * HOUR) - round(minute * MINUTE), 12)
    return time.plus(-minute)


@rule("time", "at_hour minute=fives minutes_to time=hour|time", confidence=SURE)
def at_minutes_before(time: Clock, minute: int) -> Clock | None:
    """Surer than the range from "at 10" to "4 pm"."""
    return None if time.seconds % HOUR else minutes_before(time, minute)


@rule("time", "minute=fives minutes_to time=hour", at_most=GUARDED)
def minutes_before_small_hour(time: Clock, minute: int) -> Clock | None:
    """It is a time with no other sign if it cannot be a rising pair such as "15 to 20"."""
    return minutes_before(time, minute) if time.seconds < minute * HOUR else None


@rule("part", "in_part part=part|half_day", confidence=SURE)
def same_part(part: Part) -> Part:
    return part


@rule("half_day", "meridiem", confidence=GUARDED)
def half_day(meridiem: int) -> Part:
    return PARTS["afternoon" if meridiem else "morning"]


@rule("time", "time comma? part", surest=True)
@rule("time", "part comma? time")
def in_part(time: Clock, part: Part) -> Clock:
    return time.placed(part.window)


@rule("time", "hour part", phrases=True)
def hour_in_part(hour: Phrase, part: Phrase) -> Clock | None:
    # "Para 4 mañana" is for four, tomorrow.
    return in_part(hour.value, part.value) if part.confidence > WEAK else None


@rule("day_part", "which part=part|half_day", confidence=SURE)
def part_of_today(which: int, part: Part) -> tuple[Days, Part] | None:
    return (days.from_today(0), part) if which == 0 else None


@rule("day_part", "which day_part", confidence=LIKELY)
def relative_day_part(which: int, day_part: tuple[Days, Part]) -> tuple[Days, Part] | None:
    day, part = day_part
    return (days.relative(day, which), part) if day.cycle else None


@rule("instant", "now")
def now(now: bool) -> Instant:
    return lambda instant: instant


@rule("instant", "in_future about? duration from_now?", "duration from_now", at_least=GUARDED)
def in_hours(duration: Duration) -> Instant | None:
    return None if duration.in_days else lambda now: duration.from_instant(now, FUTURE)


@rule("instant", "duration ago", "ago_before about? duration", at_least=LIKELY)
def hours_ago(duration: Duration) -> Instant | None:
    return None if duration.in_days else lambda now: duration.from_instant(now, PAST)
