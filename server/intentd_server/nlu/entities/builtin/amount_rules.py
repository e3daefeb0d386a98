"""The rules for numbers, percentages, money and durations."""

from typing import NamedTuple

from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED, Phrase, rule
from intentd_server.nlu.entities.builtin.clock import UNIT_SECONDS, Duration


class Money(NamedTuple):
    amount: float
    currency: str


@rule("number", "number scale", confidence=SURE)
@rule("number", "number=fraction of? one? scale", confidence=SURE)
def scaled(number: float, scale: float) -> float | None:
    return number * scale if abs(number) < max(scale, 1_000) * 10 else None


@rule("number", "one number=hundreds|scale", confidence=SURE)
@rule("percentage", "number percent", "number=fraction of? one percent", confidence=SURE)
def same_number(number: float) -> float:
    return number


@rule("number", "number=spaced_digits", confidence=SURE)
def spaced_thousands(number: float) -> float | None:
    """Nothing but "10 000" ends so. "2 500" may be two numbers."""
    return None if number % 1_000 else number


@rule("number", "number scale rest=number smaller=scale", confidence=SURE)
def scaled_twice(number: float, scale: float, rest: float, smaller: float) -> float | None:
    return number * scale + rest * smaller if 0 < rest * smaller < scale else None


@rule("number", "number scale and? rest=number", confidence=GUARDED)
def scaled_and_rest(number: float, scale: float, rest: float) -> float | None:
    """As in "3 thousand 500". A smaller rest is more often a number of its own."""
    return number * scale + rest if number % 1 == 0 and 100 <= rest < scale == 1_000 else None


@rule("ordinal", "the number ordinal_dot", confidence=LIKELY)
def dotted_ordinal(number: float) -> float | None:
    return number if number in range(1, 1_000) else None


@rule("number", "minus number")
def negative(number: float) -> float | None:
    return -number if number > 0 else None


@rule(
    "number", "number and one? fraction", "number and? fraction=written_fraction", confidence=SURE
)
def mixed(number: float, fraction: float) -> float | None:
    """As in "two and a half", and "two million and a half"."""
    whole = next((scale for scale in (1e9, 1e6, 1) if number % scale == 0), None)
    return number + fraction * whole if whole and number > 0 else None


@rule("number", "number dash? denominator", at_most=LIKELY)
@rule("fraction", "number dash? denominator")
def spelled_fraction(number: float, denominator: float) -> float | None:
    return number / denominator if 0 < number < denominator else None


@rule("numbers", "from|between number to number", confidence=GUARDED)
def two_numbers() -> bool:
    """No type, but it keeps "from 20 to 10" from being a time."""
    return True


@rule("fraction", "number dash? fraction")
def one_fraction(number: float, fraction: float) -> float | None:
    return fraction if number == 1 else None


CURRENCY = "currency=currency_name|currency_sign|currency_code"


@rule("money", f"number of? {CURRENCY}", "number dash currency=currency_name", confidence=LIKELY)
@rule("money", f"number comma dash {CURRENCY}", confidence=SURE)
@rule("money", f"number money_scale of? {CURRENCY}", confidence=SURE)
@rule("money", "currency=currency_sign|currency_code number money_scale?", confidence=SURE)
@rule("money", "one currency=currency_name", confidence=LIKELY)
@rule("money", "currency=currency_sign|currency_code number=spaced_digits", confidence=GUARDED)
@rule("money", f"number=spaced_digits {CURRENCY}", confidence=WEAK)
def money(number: float | None, money_scale: float | None, currency: str) -> Money:
    return Money((1 if number is None else number) * (money_scale or 1), currency)


@rule("numbers", f"spaced_digits {CURRENCY}", confidence=GUARDED)
def unclear_amount() -> bool:
    """Neither 2,500 nor 500 stands in "pay account 2 500 euros"."""
    return True


@rule("money", "minus_sign money")
def debt(money: Money) -> Money:
    return money._replace(amount=-money.amount)


@rule("money", "currency_sign number currency=currency_name|currency_code", confidence=SURE)
@rule("money", "currency=currency_code currency_sign number", confidence=SURE)
def money_named_twice(number: float, currency: str) -> Money:
    """As in "$5 CAD" and "CAD $5", where the code says which dollar."""
    return Money(number, currency)


@rule("money", "number dash? cents", confidence=LIKELY)
def small_change(number: float, cents: str) -> Money:
    return Money(number / 100, cents)


@rule("money", "money and|comma? number cents", confidence=SURE)
def money_and_change(money: Money, number: float) -> Money | None:
    is_whole = money.amount % 1 == 0 and 0 < number < 100
    return Money(money.amount + number / 100, money.currency) if is_whole else None


@rule("money", f"number {CURRENCY} plus? minute", confidence=GUARDED)
@rule("money", "one currency=currency_name minute", confidence=GUARDED)
def money_and_bare_change(number: float | None, currency: str, minute: int) -> Money | None:
    return money_and_change(money(number, None, currency), minute)


@rule("duration", "number dash|more? unit", surest=True)
@rule("duration", "one? number=fraction dash|of? one? unit", confidence=SURE)
def duration(number: float, unit: str) -> Duration | None:
    return Duration(((number, unit),)) if number >= 0 else None


@rule("duration", "one unit", at_least=GUARDED, at_most=LIKELY)
def one_unit(unit: str) -> Duration:
    return Duration(((1, unit),))


@rule("duration", "duration and one? fraction", confidence=SURE)
@rule("duration", "unit and one? fraction", confidence=SURE)
def duration_and_a_bit(duration: Duration | None, unit: str, fraction: float) -> Duration:
    *others, (amount, unit) = (duration or one_unit(unit)).terms
    return Duration((*others, (amount + fraction, unit)))


@rule("duration", "first=duration and|comma? last=duration", surest=True, phrases=True)
def longer(first: Phrase, last: Phrase) -> Duration | None:
    """Not "2 weeks, 14 days", where the second restates the first, nor "3 days for 2 hours"."""
    larger, smaller = first.value, last.value
    descends = len(smaller.terms) == 1 and smaller.seconds < UNIT_SECONDS[larger.last_unit]
    is_apart = last.children[0].symbol == "during"
    return Duration(larger.terms + smaller.terms) if descends and not is_apart else None


@rule("duration", "duration minute minute_letter?", confidence=GUARDED)
def hours_and_minutes(duration: Duration, minute: int) -> Duration | None:
    return Duration((*duration.terms, (minute, "minute"))) if duration.last_unit == "hour" else None


@rule("duration", "during about? duration", at_least=GUARDED)
def lasting(duration: Duration) -> Duration:
    return duration


@rule("numbers", "duration old", "times one unit", confidence=SURE)
def no_duration() -> bool:
    """An age or a rate: "5 years old", "twice a day"."""
    return True


@rule("numbers", "aged duration", confidence=SURE)
def age(duration: Duration) -> bool | None:
    return True if duration.last_unit == "year" else None


@rule(
    "numbers",
    "labels number|date",
    "weighs money",
    "the final unit of determiner",
    "which part",
    "currency_sign number dash number scale|money_scale",
    confidence=SURE,
)
def look_alike() -> bool:
    """As in "sort code 12-04-27" and "the last week of my stay". Nor does "$5-10k" hold $5."""
    return True
