"""The rules that join days and times into a `moment`, and two ends into a `range`.

Their values keep the phrases, since each day and time inside is an entity too.
"""

from dataclasses import replace
from typing import NamedTuple

from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED, Phrase, rule
from intentd_server.nlu.entities.builtin.clock import HOUR, PARTS, Clock, Duration, Part
from intentd_server.nlu.entities.builtin.days import FUTURE, MONTH, PAST, Days, within


class Moment(NamedTuple):
    day: Phrase | None = None
    """Its value is `Days`."""
    time: Phrase | None = None
    """Its value is a `Clock`."""
    part: Part | None = None
    instant: Phrase | None = None


class Range(NamedTuple):
    first: Phrase | None
    last: Phrase | None
    shared: Phrase | None = None
    """The day or the part of the day of both ends: "from 2 to 4 tomorrow"."""
    excludes_end: bool = False
    """As "after" and "before" do."""
    direction: int = 0
    """Where the words decide it: "since"."""
    leans: int = FUTURE
    """The direction if the sentence has no word of tense."""
    length: Duration | None = None
    """It runs so long in `direction`, from `first` or from now."""
    is_pair: bool = False
    """Two days or times that share words, and no period: "7 or 8 pm"."""


def as_moment(phrase: Phrase | None) -> Moment:
    if phrase is None:
        return Moment()
    match phrase.symbol:
        case "moment":
            moment: Moment = phrase.value
            return moment
        case "time" | "hour" | "lone_hour" | "run_on_time":
            return Moment(time=phrase)
        case "part":
            return Moment(part=phrase.value)
        case "day_part":
            return Moment(day=replace(phrase, value=phrase.value[0]), part=phrase.value[1])
        case "instant":
            return Moment(instant=phrase)
    return Moment(day=phrase)


DAY = "date|day_part|moment"
POINT = "date|days|time|moment|day_part|instant"


@rule("moment", f"day={DAY} comma|dash? time", at_least=GUARDED, phrases=True)
@rule("moment", f"time comma|of? day={DAY}", phrases=True)
@rule("moment", "day=day_part|moment time=hour", at_most=GUARDED, phrases=True)
def day_and_time(day: Phrase, time: Phrase) -> Moment | None:
    moment = as_moment(day)
    return None if moment.time else Moment(moment.day, time, moment.part)


@rule("moment", "date comma? part", "part of date", surest=True, phrases=True)
@rule("moment", "part date", phrases=True)
def day_and_part(date: Phrase, part: Phrase) -> Moment | None:
    is_said = date.confidence > WEAK or part.confidence > WEAK
    return Moment(date, part=part.value) if is_said else None


@rule("moment", "date half_day", phrases=True)
def day_and_half(date: Phrase, half_day: Phrase) -> Moment | None:
    """As in "tomorrow pm". The 5 of "May 5 pm" may be the hour."""
    return None if date.value.written else Moment(date, part=half_day.value)


@rule("moment", "moment comma|of|in? outer=days", phrases=True)
def moment_within(moment: Phrase, outer: Phrase) -> Moment | None:
    """As in "Friday at 5 next week", where the week is not next to its day."""
    own: Moment = moment.value
    day = _placed_in(outer, own.day)
    return own._replace(day=day) if day else None


def _placed_in(outer: Phrase, day: Phrase | None) -> Phrase | None:
    if not day or day.value.cycle != outer.value.length:
        return None
    return replace(day, value=within(day.value, outer.value), children=(day, outer))


@rule("range", "from first=days to last=days", at_least=GUARDED, phrases=True)
@rule("range", f"from first={POINT} to|dash last={POINT}", surest=True, phrases=True)
@rule("range", f"first={POINT} to|dash last={POINT}", surest=True, at_most=LIKELY, phrases=True)
@rule("range", f"between first={POINT} and|to|dash last={POINT}", surest=True, phrases=True)
def between(first: Phrase, last: Phrase) -> Range | None:
    start, end = as_moment(first), as_moment(last)
    is_weak = min(first.confidence, last.confidence) == WEAK
    if is_weak and start.day and end.day:
        one, other = start.day.value, end.day.value
        if one.cycle != other.cycle and not one.length == other.length == MONTH:
            return None  # "Send it tomorrow to Jan"
    # "Change Friday to 5 pm" has no range.
    is_alike = bool(start.time) == bool(end.time) or bool(start.day and end.day)
    return Range(first, last) if is_alike or start.instant or end.instant else None


@rule("range", "from? first=weekday dot? to|dash last=weekday", confidence=LIKELY, phrases=True)
def short_weekdays(first: Phrase, last: Phrase) -> Range | None:
    """Alone, "Mo" and "sun" are too weak. "So-so" stays so."""
    return Range(first, last) if first.value.number != last.value.number else None


@rule("range", "from|between? first=year to|dash last=year", confidence=GUARDED, phrases=True)
@rule("range", "between first=year and last=year", confidence=GUARDED, phrases=True)
@rule("range", "from first=year to last=days|date|instant", phrases=True)
@rule("range", "from first=hour to|dash last=hour", confidence=WEAK, phrases=True)
@rule("range", "between first=hour and|to|dash last=hour", confidence=WEAK, phrases=True)
@rule("range", "first=lone_hour to|dash last=hour", confidence=WEAK, phrases=True)
@rule("range", "from? first=nth_day to|dash last=nth_day", at_most=GUARDED, phrases=True)
def bare_ends(first: Phrase, last: Phrase) -> Range:
    return Range(first, last)


@rule("range", "from first=hour to|dash last=time|moment", phrases=True)
@rule("range", "between first=hour and|to|dash last=time|moment", phrases=True)
@rule("range", "first=hour dash last=time|moment", phrases=True)
@rule("range", "from? first=time|moment to|dash last=hour", at_most=GUARDED, phrases=True)
@rule("range", "between first=time|moment and|to|dash last=hour", at_most=GUARDED, phrases=True)
def one_bare_hour(first: Phrase, last: Phrase) -> Range | None:
    return Range(first, last) if as_moment(first).time and as_moment(last).time else None


@rule("range", "first=lone_hour to last=time|moment", phrases=True)
def bare_hour_to_time(first: Phrase, last: Phrase) -> Range | None:
    """Rising, as in "5 to 7 pm", it is a range. "20 to 7 pm" is a time."""
    if not (end := as_moment(last).time):
        return None
    seconds = end.value.seconds
    could_be_minutes = (
        first.value.seconds % (5 * HOUR) == 0 and end.children and seconds % HOUR == 0
    )
    is_rising = first.value.seconds < seconds <= 12 * HOUR
    return None if could_be_minutes and not is_rising else Range(first, last)


@rule("range", "from? the? first=day to|dash last=date", phrases=True)
@rule("range", "between the? first=day and|to|dash last=date", phrases=True)
def bare_day_first(first: Phrase, last: Phrase) -> Range | None:
    return Range(first, last) if last.value.written else None


@rule("range", "from? first=date to|dash last=day", at_most=GUARDED, phrases=True)
@rule("range", "between first=date and|to|dash last=day", at_most=GUARDED, phrases=True)
def bare_day_last(first: Phrase, last: Phrase) -> Range | None:
    return Range(first, last) if first.value.written else None


@rule("range", "the? first=nth_day and|or last=date", "first=day or last=date", phrases=True)
def two_days(first: Phrase, last: Phrase) -> Range | None:
    return Range(first, last, is_pair=True) if last.value.written and last.children else None


@rule("range", "first=date and|or the? last=nth_day", at_most=GUARDED, phrases=True)
def two_days_after_month(first: Phrase, last: Phrase) -> Range | None:
    """Longer than the pair "12th or 14th", which would leave out the month before it."""
    opens_with_month = first.children and first.children[0].symbol == "month"
    return Range(first, last, is_pair=True) if opens_with_month else None


@rule("range", "first=hour or last=time|moment", phrases=True)
@rule("range", "first=time|moment or last=hour", at_most=GUARDED, phrases=True)
def two_times(first: Phrase, last: Phrase) -> Range | None:
    one, other = as_moment(first).time, as_moment(last).time
    if other and other.start > last.start:
        return None  # "Monday at 3 or Friday at 5"
    is_next = one and other and 0 < other.value.seconds - one.value.seconds <= 2 * HOUR
    return Range(first, last, is_pair=True) if is_next else None


@rule("range", "range comma|of? year", phrases=True)
def range_in_year(range: Phrase, year: Phrase) -> Range | None:
    """As in "May 3-5, 2027", where the year is not next to the month."""
    ends: Range = range.value
    if not (ends.first and ends.last and ends.last.symbol == "day"):
        return None
    first = _placed_in(year, ends.first) if ends.first.symbol == "date" else None
    return ends._replace(first=first) if first else None


@rule("range", "outer=days comma? range", phrases=True)
def range_within(outer: Phrase, range: Phrase) -> Range | None:
    """As in "next week from Wednesday to Friday"."""
    ends: Range = range.value
    end = ends.first or ends.last
    if ends.is_pair or not (end and end.start > range.start and isinstance(end.value, Days)):
        return None
    if not (day := _placed_in(outer, end)):
        return None
    return ends._replace(first=day) if ends.first else ends._replace(last=day)


@rule("range", f"shared={DAY}|part comma? range", at_least=GUARDED, phrases=True)
@rule("range", f"range comma|of? shared={DAY}|part", phrases=True)
def range_on_day(shared: Phrase, range: Phrase) -> Range | None:
    ends: Range = range.value
    moments = [as_moment(end) for end in (ends.first, ends.last) if end]
    if ends.shared or as_moment(shared).time or shared.confidence <= WEAK or not moments:
        return None
    return (
        ends._replace(shared=shared) if all(one.time and not one.day for one in moments) else None
    )


@rule("range", f"range shared={DAY}|part", confidence=LIKELY, phrases=True)
def introduced_range_on_day(shared: Phrase, range: Phrase) -> Range | None:
    """The numbers of "from 2 to 4 tomorrow" are times, unlike those of "2-4 tomorrow"."""
    is_introduced = range.children[0].symbol in ("from", "between") and range.value.last
    return range_on_day(shared, range) if is_introduced else None


@rule(
    "range",
    "days=range comma? hours=range",
    "hours=range comma? days=range",
    surest=True,
    phrases=True,
)
def days_and_hours(days: Phrase, hours: Phrase) -> Range | None:
    """As in "Mon-Fri 9-5", which runs from Monday at 9 to Friday at 17."""
    first, last = as_moment(days.value.first), as_moment(days.value.last)
    opening, closing = as_moment(hours.value.first), as_moment(hours.value.last)
    if not (first.day and last.day and opening.time and closing.time) or days.confidence <= WEAK:
        return None
    if first.time or last.time or opening.day or closing.day or hours.value.shared:
        return None
    if days.value.is_pair or hours.value.is_pair or first.day.value.length > 1:
        return None
    opens, closes = opening.time.value, closing.time.value
    if closes.window is None:
        opens = opens if opens.window is not None else opens.placed(PARTS["morning"].start)
        closes = closes.placed(opens.after_midnight(0) // HOUR + 1)

    def joined(day: Phrase, time: Phrase, clock: Clock) -> Phrase:
        moment = Moment(day, replace(time, value=clock))
        return replace(time, symbol="moment", value=moment, children=(time,))

    return Range(joined(first.day, opening.time, opens), joined(last.day, closing.time, closes))


@rule(
    "range",
    f"starting end={POINT}",
    f"from end={POINT} onwards",
    f"from? end={POINT}|year or_later",
    phrases=True,
)
@rule("range", "starting end=year|lone_hour", confidence=GUARDED, phrases=True)
@rule("range", f"from end={POINT}", confidence=WEAK, phrases=True)
def starting(end: Phrase) -> Range:
    return Range(end, None)


@rule("range", f"since end={POINT}", at_least=GUARDED, phrases=True)
@rule("range", "since end=year|lone_hour", at_most=GUARDED, phrases=True)
def since(end: Phrase) -> Range:
    return Range(end, None, direction=PAST)


@rule("range", f"since_or_starting end={POINT}", phrases=True)
@rule("range", "since_or_starting end=year", confidence=GUARDED, phrases=True)
def since_or_starting(end: Phrase) -> Range:
    """Bare, "desde enero" looks back, and "desde las 5" ahead."""
    return Range(end, None, leans=FUTURE if as_moment(end).time else PAST)


@rule("range", "since duration")
def since_so_long(duration: Duration) -> Range:
    """As in "seit 3 Tagen"."""
    return Range(None, None, direction=PAST, length=duration)


@rule("range", "in|during? the past_word unit", "in|during the last_word unit", confidence=SURE)
def up_to_now(unit: str) -> Range | None:
    """Unlike "last month", "in the last month" ends today. "For the last night" is of a stay."""
    return None if unit in ("night", "day") else since_so_long(Duration(((1, unit),)))


@rule("range", f"after end={POINT}", at_least=GUARDED, phrases=True)
@rule("range", "after end=year|lone_hour", at_most=GUARDED, phrases=True)
def after(end: Phrase) -> Range:
    return Range(end, None, excludes_end=True)


@rule("range", f"until end={POINT}", at_least=GUARDED, phrases=True)
@rule("range", f"by end={POINT}", f"end={POINT}|year or_earlier", phrases=True)
@rule("range", "until end=year|lone_hour", at_most=GUARDED, phrases=True)
def until(end: Phrase) -> Range:
    return Range(None, end)


@rule("range", f"before end={POINT}", at_least=GUARDED, phrases=True)
@rule("range", "before end=year|lone_hour", at_most=GUARDED, phrases=True)
def before(end: Phrase) -> Range:
    return Range(None, end, excludes_end=True)


@rule("range", "which duration", "duration which=which_after")
def next_or_last(which: int, duration: Duration) -> Range | None:
    direction = FUTURE if which > 0 else PAST
    return Range(None, None, direction=direction, length=duration) if which else None


@rule("range", "number which=which_plural unit", confidence=LIKELY)
def counted_next_or_last(number: float, which: int, unit: str) -> Range | None:
    """As in "les 3 derniers jours"."""
    return next_or_last(which, Duration(((number, unit),))) if number > 1 else None


@rule("range", "which unit", confidence=LIKELY)
def next_or_last_hour(which: int, unit: str) -> Range | None:
    return next_or_last(which, Duration(((1, unit),))) if unit in ("hour", "fortnight") else None


@rule("range", "within duration")
def within_duration(duration: Duration) -> Range:
    return Range(None, None, direction=FUTURE, length=duration)


@rule("range", "duration from|starting first=date|time|moment", phrases=True)
@rule("range", "from|starting first=date|time|moment during duration", phrases=True)
def stay(first: Phrase, duration: Phrase) -> Range | None:
    fits = duration.value.in_days or as_moment(first).time
    return Range(first, None, length=duration.value) if fits else None
