"""What one number or one run of digits and separators can be: 7, 1,234.50, 19:30, 3/4."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from intentd_server.nlu.entities.builtin import days
from intentd_server.nlu.entities.builtin.candidate import LIKELY, STANDS_ALONE, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED
from intentd_server.nlu.entities.builtin.clock import Clock, clock

LARGEST = 10**15  # A double holds every whole number below this.
_TOKEN_CHARACTERS = 40
_SEPARATOR = re.compile(r"(\D)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,.' ])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})")


class Reading(NamedTuple):
    symbol: str
    value: Any
    confidence: float = SURE


class Conventions(NamedTuple):
    """How a language and a region write numbers, dates and times."""

    decimal_sign: str
    month_first: bool
    cardinal_days: bool
    """A day of the month is "the five", as in French, and an hour never stands bare."""
    digits_are_24_hour: bool
    first_morning_hour: int
    verb_last: bool


def whole_number(value: int, conventions: Conventions, digits: str = "") -> Iterator[Reading]:
    """The places that a whole number can take in a date or a time. `digits` is "" for a word."""
    if len(digits) <= 2:
        if value <= 24:
            hour = clock(value, literal=digits.startswith("0"))
            yield Reading("hour", hour)
            if not conventions.cardinal_days:
                yield Reading("lone_hour", hour)
        if value < 60 and (len(digits) == 2 or value >= 5) and len(digits) != 1:
            yield Reading("minute", value)
            # "Two fifty" is as often a price.
            if value % (5 if digits else 15) == 0:
                yield Reading("round_minute", value)
            if not digits:
                yield Reading("spelled_minute", value, SURE if value % 15 == 0 else WEAK)
        if value in (5, 10, 15, 20, 25):
            yield Reading("fives", value)
        if 1 <= value <= 31:
            yield Reading("day", days.day_of_month(value))
            if conventions.cardinal_days or (value > 12 and not conventions.digits_are_24_hour):
                yield Reading("lone_day", days.day_of_month(value), WEAK)
        if value in (19, 20) and not digits:
            yield Reading("century", value * 100)
        if len(digits) == 2:
            yield Reading("short_year", days.whole_year(value), SURE if value > 24 else WEAK)
    if 1900 <= value < 2100:
        yield Reading("year", days.whole_year(value))
    hours, minutes = divmod(value, 100)
    if len(digits) in (3, 4) and hours < 24 and minutes < 60:
        time = clock(hours, minutes, literal=len(digits) == 4)
        yield Reading("run_on_time", time, SURE if digits[0] == "0" and len(digits) == 4 else WEAK)


def ordinal(value: int, conventions: Conventions, is_word: bool) -> Iterator[Reading]:
    yield Reading("ordinal", value, LIKELY)
    if 1 <= value <= 31:
        # "The first" and "the second" are more often choices than days.
        confidence = WEAK if is_word and (value <= 5 or conventions.cardinal_days) else SURE
        yield Reading("day", days.day_of_month(value))
        yield Reading("nth_day", days.day_of_month(value), confidence)


def read_numeral(token: str, conventions: Conventions) -> Iterator[Reading]:
    if len(token) > _TOKEN_CHARACTERS:
        return
    if token.isdecimal():
        if int(token) < LARGEST:
            # Long or zero-led digits are more often a reference or a phone number than an amount.
            is_code = len(token) > 6 or (len(token) > 1 and int(token[0]) == 0)
            yield Reading("number", int(token), STANDS_ALONE if is_code else SURE)
            yield from whole_number(int(token), conventions, token)
        return
    if "t" in token:
        yield from _iso_instant(token)
        return
    if token[0] == "." and token[1:].isdecimal():
        yield Reading("number", float(token))
        return
    pieces = _SEPARATOR.split(token)
    fields, separators = pieces[::2], "".join(pieces[1::2])
    if all(field.isdecimal() for field in fields):
        yield from _number(token, fields, separators, conventions)
        yield from _time(fields, separators, conventions)
        yield from _date(fields, separators, conventions)


def _number(
    token: str, fields: list[str], separators: str, conventions: Conventions
) -> Iterator[Reading]:
    if separators in ("/", "⁄"):
        above, below = map(int, fields)
        if 0 < above < below <= 16:
            yield Reading("number", above / below, STANDS_ALONE if separators == "/" else SURE)
            yield Reading("written_fraction", above / below)
        return
    # Three digits after a lone sign could be either, so there the region decides.
    if _GROUPED.fullmatch(token) and separators != conventions.decimal_sign:
        value: float = int("".join(fields))
    elif separators[-1] in ".," and separators[-1] not in separators[:-1]:
        if len(fields) > 2 and not _GROUPED.fullmatch(token[: -len(fields[-1]) - 1]):
            return
        value = float(f"{''.join(fields[:-1])}.{fields[-1]}")
    else:
        return
    if value < LARGEST:
        yield Reading("number", value)


def _time(fields: list[str], separators: str, conventions: Conventions) -> Iterator[Reading]:
    if separators in (":", "::", ".") and len(fields[0]) < 3 and {*map(len, fields[1:])} == {2}:
        hour, minute, second = (*map(int, fields), 0)[:3]
        if (hour < 24 and minute < 60 and second < 60) or (hour, minute, second) == (24, 0, 0):
            literal = conventions.digits_are_24_hour or fields[0][0] == "0"
            time: Clock = clock(hour, minute, second, literal)
            yield Reading("time", time, WEAK if separators == "." else SURE)


def _date(fields: list[str], separators: str, conventions: Conventions) -> Iterator[Reading]:
    sizes, values = tuple(map(len, fields)), list(map(int, fields))
    if separators in ("//", "..", "--"):
        if sizes[0] == 4 and max(sizes[1:]) <= 2 and values[0] > 999:
            found = days.within(days.day_of_year(*values[1:]), days.whole_year(values[0]))
            yield Reading("date", found)
        elif max(sizes[:2]) <= 2 and (sizes[2] == 2 or (sizes[2] == 4 and values[2] > 999)):
            day = _day_and_month(values[0], values[1], conventions.month_first)
            yield Reading("date", days.within(day, days.whole_year(values[2])))
    elif separators in ("/", ".") and max(sizes) <= 2:
        if sizes == (2, 2) and 1 <= values[0] <= 12 and values[1] >= 20:
            expiry = days.within(days.months(values[0]), days.whole_year(values[1]))
            yield Reading("card_month", expiry)
        if 0 < min(values) <= 12 and max(values) <= 31:
            day = _day_and_month(
                values[0], values[1], conventions.month_first and separators == "/"
            )
            if separators == ".":
                yield Reading("dotted_date", day)
            else:  # "3/4" and "8/10" are fractions and scores as well.
                yield Reading("date", day, GUARDED if max(values) <= 10 else LIKELY)
    elif separators in ("/", "-") and sorted(sizes) in ([1, 4], [2, 4]):
        month, year = sorted(values)
        if 1 <= month <= 12 and 1900 <= year < 2100:
            yield Reading("days", days.within(days.months(month), days.whole_year(year)), LIKELY)


def _day_and_month(first: int, second: int, month_first: bool) -> days.Days:
    """In the region's order, unless only the other one is possible."""
    if first > 12 or (not month_first and second <= 12):
        first, second = second, first
    return days.day_of_year(first, second)


def _iso_instant(token: str) -> Iterator[Reading]:
    def instant(now: datetime) -> datetime:
        written = datetime.fromisoformat(token.upper())
        aware = written.replace(tzinfo=written.tzinfo or now.tzinfo)
        return aware.astimezone(UTC).astimezone(now.tzinfo)

    yield Reading("instant", instant)
