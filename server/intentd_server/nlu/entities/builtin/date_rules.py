"""The rules for a `date`, which is one day, and for `days`, which are a run of them."""

from datetime import date

from intentd_server.nlu.entities.builtin import days
from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED, Phrase, rule
from intentd_server.nlu.entities.builtin.clock import UNIT_DAYS
from intentd_server.nlu.entities.builtin.days import DAY, FUTURE, WEEK, YEAR, Days, Run

UNIT = "unit=unit|calendar_unit"
_CALENDAR_UNITS = ("day", "week", "month", "quarter", "year")


@rule("date", "found=weekday|holiday")
@rule(
    "date",
    "on the? found=weekday|dotted_date",
    "on the? found=nth_day",
    confidence=GUARDED,
)
@rule("date", "the_day found=lone_day", "found=dotted_date ordinal_dot", confidence=GUARDED)
@rule("date", "the|the_day found=nth_day", at_most=GUARDED)
@rule("date", "found=dotted_date", confidence=WEAK)
@rule("days", "found=month|season")
@rule("days", "the|in|on found=days")
@rule("days", "in found=month|season|year", at_least=GUARDED)
@rule("days", "year_word found=year", "card_expiry found=card_month")
@rule("date", "the|the_day|on? found=nth_day|lone_day monthly", confidence=SURE)
@rule("date", "on the found=nth_day monthly", confidence=SURE)
def same(found: Days) -> Days:
    return found


@rule("date", "the|on date", phrases=True)
def the_date(date: Phrase) -> Days | None:
    # "La mañana" and "am Morgen" are no day.
    return (
        None
        if date.end - date.start == 1 and not date.children and not date.value.written
        else date.value
    )


@rule("date", "name=weekday dot", confidence=WEAK, phrases=True)
@rule("days", "name=month dot", confidence=WEAK, phrases=True)
def abbreviated(name: Phrase) -> Days | None:
    """After a full name, the dot ends the sentence."""
    return name.value if name.confidence == WEAK else None


@rule("day", "day ordinal_dot")
@rule("nth_day", "day ordinal_dot")
def dotted_day(day: Days) -> Days:
    return day


@rule("date", "day of|dash|slash? month", "month dot|dash|slash|comma? the? day", at_least=GUARDED)
def day_and_month(day: Days, month: Days) -> Days:
    return days.day_of_year(month.number, day.number)


@rule("date", "day dash|slash month dash|slash year=short_year", confidence=SURE)
@rule(
    "date", "day of? month of? year=short_year", "month day comma? year=short_year", at_most=GUARDED
)
@rule("date", "year dash|slash? month dash|slash? day", confidence=SURE)
def year_month_and_day(year: Days, month: Days, day: Days) -> Days:
    return days.within(day_and_month(day, month), year)


@rule("days", "outer=year dash? inner=month", at_most=GUARDED)
def year_and_month(inner: Days, outer: Days) -> Days:
    return days.within(inner, outer)


@rule("days", "the year decade_suffix", confidence=LIKELY)
def decade(year: Days) -> Days:
    return days.narrowed(year, lambda first, last: (first, last.replace(last.year + 9)), 10 * YEAR)


@rule("year", "century number")
def spelled_year(century: int, number: float) -> Days | None:
    return days.whole_year(century + int(number)) if 10 <= number < 100 else None


@rule("date", "inner=date dot? comma|of|in|dash|slash? outer=year", surest=True)
@rule("days", "inner=days dot? comma|of|dash|slash? outer=year", surest=True)
@rule(
    "date",
    "inner=date|nth_day|lone_day comma|of? outer=days",
    "outer=days comma? inner=date",
    surest=True,
)
@rule("days", "inner=days of? outer=days", surest=True)
@rule("days", "outer=days inner=days")
def within(inner: Days, outer: Days) -> Days | None:
    return days.within(inner, outer) if inner.cycle == outer.length else None


@rule("date", "weekday dot? comma|dash? found=date", at_least=GUARDED, surest=True)
@rule("date", "weekday dot? the? found=nth_day|lone_day", at_most=GUARDED, surest=True)
def weekday_and_date(weekday: Days, found: Days) -> Days | None:
    is_plain = found.written and found.weekday is None
    return days.on_weekday(found, weekday.number) if is_plain else None


@rule("date", "found=date comma? on? weekday", phrases=True)
def date_and_weekday(found: Phrase, weekday: Phrase) -> Days | None:
    """As in "5 May, Friday" and "demain vendredi". Two weekdays in a row are a list."""
    is_list = found.value.weekday is not None or (found.children and not found.value.written)
    return None if is_list else days.on_weekday(found.value, weekday.value.number)


@rule("date", "nth_day", at_most=GUARDED, phrases=True)
def bare_nth_day(nth_day: Phrase) -> Days | None:
    """As in "for 18th". A "2nd" is more often a choice, and a German "5." a sentence's end."""
    return nth_day.value if nth_day.value.number > 3 and not nth_day.children else None


@rule("date", "number weekday from_now")
def weekdays_from_now(number: float, weekday: Days) -> Days | None:
    return days.relative(weekday, int(number)) if number in range(1, 53) else None


@rule("date", "number weekday weekdays_ago", "ago_before number weekday")
def weekdays_ago(number: float, weekday: Days) -> Days | None:
    return days.relative(weekday, -int(number)) if number in range(1, 53) else None


@rule(
    "date",
    "which found=weekday|holiday",
    "found=weekday|holiday which=which_after",
    confidence=LIKELY,
)
@rule("days", "which found=month|season", "found=month|season which=which_after", at_least=GUARDED)
def relative(which: int, found: Days) -> Days:
    return days.relative(found, which)


@rule("date", "which found=date")
def relative_date(which: int, found: Days) -> Days | None:
    return days.relative(found, which) if found.cycle and found.written else None


@rule("date", "next_week_s weekday", confidence=SURE)
def in_next_week(weekday: Days) -> Days:
    return days.within(weekday, days.calendar_unit(WEEK, 1))


@rule("days", "weekend", confidence=LIKELY)
def weekend() -> Days:
    return days.weekdays(5, 2)


@rule("days", "which weekend", "weekend which=which_after")
def relative_weekend(which: int) -> Days:
    return days.relative(weekend(), which)


@rule("days", "next_week_s weekend", confidence=SURE)
def weekend_of_next_week() -> Days:
    return days.within(weekend(), days.calendar_unit(WEEK, 1))


@rule("days", f"which {UNIT}", f"{UNIT} which=which_after", confidence=SURE)
def calendar_unit(which: int, unit: str) -> Days | None:
    # "The next day" and "the last day" count from something other than today.
    return days.calendar_unit(UNIT_DAYS[unit], which) if unit in _CALENDAR_UNITS[1:] else None


@rule("current", f"the? {UNIT}", confidence=SURE)
def current(unit: str) -> Days | None:
    """As in "the end of the month". It is nothing by itself."""
    return calendar_unit(0, unit)


OUTER = "outer=days|month|year|current"


@rule("date", "inner=nth_day|lone_day of outer=current")
def within_current(inner: Days, outer: Days) -> Days | None:
    return inner if inner.cycle == outer.length else None


@rule("date", f"place=ordinal|final inner=weekday of|in? {OUTER}", confidence=SURE)
def nth_weekday(place: int, inner: Days, outer: Days) -> Days | None:
    return days.nth(place, inner, outer) if outer.length > WEEK else None


@rule("days", f"place=ordinal|final weekend of|in? {OUTER}", confidence=SURE)
def nth_weekend(place: int, outer: Days) -> Days | None:
    return nth_weekday(place, weekend(), outer)


@rule("date", f"place=ordinal|final unit of|in {OUTER}", confidence=SURE)
def nth_day(place: int, unit: str, outer: Days) -> Days | None:
    return days.nth(place, 1, outer) if unit == "day" else None


@rule("days", f"place=ordinal|final unit of|in? {OUTER}", confidence=SURE)
def nth_week(place: int, unit: str, outer: Days) -> Days | None:
    return days.nth(place, WEEK, outer) if unit == "week" and outer.length > WEEK else None


@rule("days", "quarter_sign place=number", "place=ordinal quarter_word", confidence=LIKELY)
def quarter(place: float) -> Days | None:
    return days.months(int(place) * 3 - 2, 3) if place in (1, 2, 3, 4) else None


@rule("days", "week_word number", confidence=GUARDED)
def numbered_week(number: float) -> Days | None:
    if number not in range(1, 54):
        return None
    monday = days.yearly(lambda year: date.fromisocalendar(year, int(number), 1))

    def find(day: date, direction: int) -> Run:
        first, _ = monday.find(day - 6 * DAY if direction == FUTURE else day, direction)
        return first, first + 6 * DAY

    return Days(find, YEAR, WEEK, written=True)


@rule("days", "week_of found=date")
@rule("days", "week_of found=lone_day", confidence=GUARDED)
def week_of(found: Days) -> Days:
    return days.narrowed(found, lambda day, _: days.calendar_unit(WEEK, 0).find(day, FUTURE), WEEK)


@rule("days", "found=holiday unit")
def holiday_week(found: Days, unit: str) -> Days | None:
    return week_of(found) if unit == "week" else None


@rule("days", "weekend of|on|the_day found=date", "found=holiday weekend")
@rule("days", "weekend the_day found=lone_day", confidence=GUARDED)
def weekend_of(found: Days) -> Days:
    """The nearest: that of a Monday or a Tuesday is the one before."""
    return days.narrowed(found, lambda day, _: weekend().find(day - 2 * DAY, FUTURE), 2)


@rule("date", f"edge of? {OUTER}", confidence=LIKELY)
def edge(edge: int, outer: Days) -> Days:
    """The first (0), middle (1) or last (2) day."""
    return days.narrowed(outer, lambda start, end: days.single(start + (end - start) * edge // 2))


@rule("date", "month_end")
def month_end() -> Days:
    return edge(2, days.calendar_unit(days.MONTH, 0))


@rule("days", f"third dash|of|in? {OUTER}", confidence=LIKELY)
def third(third: int, outer: Days) -> Days:
    def pick(start: date, end: date) -> Run:
        count = (end - start).days + 1
        return start + count * third // 3 * DAY, start + (count * (third + 1) // 3 - 1) * DAY

    return days.narrowed(outer, pick, outer.length // 3)
