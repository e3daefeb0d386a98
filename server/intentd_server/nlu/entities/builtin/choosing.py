"""Chooses among the phrases of a parsed message, and gives their kinds and values."""

from collections.abc import Collection, Iterator, Sequence, Set
from datetime import datetime

from intentd_server.nlu.entities.builtin.candidate import INSIDE, STANDS_ALONE, WEAK
from intentd_server.nlu.entities.builtin.chart import Phrase
from intentd_server.nlu.entities.builtin.context import CLUES, Context
from intentd_server.nlu.entities.builtin.day_lists import share_frames
from intentd_server.nlu.entities.builtin.moment_values import Found, MomentReader
from intentd_server.nlu.entities.builtin.numerals import LARGEST, Conventions
from intentd_server.nlu.entities.builtin.range_values import RangeReader

_ABOUT_TIME = {"moment", "date", "day_part", "instant", "range", "time", "days", "part"}
_CALENDAR_KINDS = {"date", "time", "datetime", "period"}
# The symbols that can stand alone. Of two with the same tokens and confidence the earlier wins.
_ORDER = (
    *("money", "percentage", "moment", "date", "day_part", "instant", "range", "time", "days"),
    *("duration", "part", "ordinal", "number", "numbers"),
)
_RANK = {symbol: len(_ORDER) - place for place, symbol in enumerate(_ORDER)}
# What a plain number is if the bot has asked for a time, a date or a period.
_BARE = {"hour": "time", "run_on_time": "time", "day": "date", "year": "period"}
# Words that lead into a phrase, and are left out of its span.
_LEADING = {
    *("at", "at_hour", "near_hour", "near_one_oclock", "roughly_at", "about", "in_part"),
    *("on", "in", "the", "the_day", "during", "card_expiry"),
}
_NAMES_AFTER = {"introduces": ("month",), "names": ("month", "weekday", "holiday")}
_CLUES = {*CLUES, *_NAMES_AFTER}
_WANTED = {*_RANK, *_BARE, *_CLUES}


def first_token(phrase: Phrase) -> int:
    """Where its span starts. Every rule has a child that does not merely lead."""
    while phrase.children:
        for child in phrase.children:
            if child.symbol not in _LEADING:
                phrase = child
                break
    return phrase.start


def readings(
    chart: Sequence[Sequence[Phrase]],
    kinds: Collection[str],
    weak: Collection[str],
    now: datetime,
    conventions: Conventions,
) -> Iterator[Found]:
    """The phrases that stand alone with what they hold, and then others, for the `weak` kinds."""
    phrases = [one for row in chart for one in row if one.symbol in _WANTED]
    clues = [one for one in phrases if one.symbol in _CLUES]
    if len(clues) == len(phrases):
        return
    chosen = _best_cover([one for one in phrases if one.symbol in _RANK])
    chosen = _without_names(_without_rates(chosen), clues)
    owners: list[Phrase | None] = [None] * len(chart)
    cuts: set[int] = set()
    for phrase in chosen:
        owners[phrase.start : phrase.end] = [phrase] * (phrase.end - phrase.start)
        if phrase.symbol != "numbers":
            cuts.update(range(first_token(phrase) + 1, phrase.end))
    about_time = [one for one in chosen if one.symbol in _ABOUT_TIME]
    share_frames(about_time, chart)
    has_use = about_time or not _CALENDAR_KINDS.isdisjoint(weak)
    # The dots of "5. Mai" and "p.m." end no sentence.
    clues = [one for one in clues if one.start not in cuts] if has_use else []
    context = Context(now, kinds, conventions, clues, about_time)
    for phrase in chosen:
        yield from _values(phrase, phrase.confidence, context)
        yield from _held(phrase, phrase.confidence, context)
    yield from _others(phrases, owners, cuts, context, weak)


def _others(
    phrases: Sequence[Phrase],
    owners: Sequence[Phrase | None],
    cuts: Set[int],
    context: Context,
    weak: Collection[str],
) -> Iterator[Found]:
    """The longest other phrases of each symbol that cut through no chosen one.

    `owners` has each token's chosen phrase, and `cuts` the places inside those.
    """
    wanted = {"number", "ordinal", *weak}
    if not _CALENDAR_KINDS.isdisjoint(weak):
        wanted.update(_ABOUT_TIME, _BARE)
    phrases = [one for one in phrases if one.symbol in wanted]
    reached: dict[str, int] = {}
    for phrase in sorted(phrases, key=lambda one: (one.start, -one.end, -one.confidence)):
        symbol, owner = phrase.symbol, owners[phrase.end - 1]
        if phrase.end <= reached.get(symbol, 0):
            continue
        if phrase.end in cuts or first_token(phrase) in cuts:
            if symbol in ("number", "ordinal") and symbol in weak:
                yield from _values(phrase, INSIDE, context)
            continue
        reached[symbol] = phrase.end
        is_free = owner is None or owner.symbol in ("number", "ordinal", "numbers")
        if symbol in _BARE:
            if is_free and _BARE[symbol] in weak:
                yield from (
                    one for one in _values(phrase, WEAK, context) if one[0] == _BARE[symbol]
                )
        elif phrase is not owner:
            # "The 2nd" is still an ordinal, and "3/4" a number, for a bot that has no dates.
            stands = (symbol == "ordinal" and phrase.confidence > WEAK) or (
                symbol == "number" and phrase.confidence == STANDS_ALONE and phrase.value < 1
            )
            yield from _values(phrase, STANDS_ALONE if stands else WEAK, context)
        if symbol == "number" and is_free:
            yield from _as_amounts(phrase, weak)


def _best_cover(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Phrases that stand alone and do not overlap. Long ones count for more than their tokens."""
    best: dict[int, tuple[float, Phrase | None]] = {}
    standing = [one for one in phrases if one.confidence >= STANDS_ALONE]
    if not standing:
        return []
    # By start from the right: the best score of the text from there, and its first phrase.
    position = max(one.end for one in standing)
    best[position] = 0, None
    for phrase in reversed(standing):
        while position > phrase.start:
            best[position - 1] = best[position]
            position -= 1
        worth = (
            (phrase.end - phrase.start) ** 2 + phrase.confidence / 8 + _RANK[phrase.symbol] / 1e3
        )
        score = worth + best[phrase.end][0]
        if score > best[position][0]:
            best[position] = score, phrase
    chosen = []
    while first := best[position][1]:
        chosen.append(first)
        position = first.end
    return chosen


def _without_rates(chosen: Sequence[Phrase]) -> list[Phrase]:
    """Nothing lasts a month in "$20 a month", or a day in "8 hours a day"."""
    amounts = {one.end for one in chosen if one.symbol in ("money", "percentage", "duration")}
    return [
        one
        for one in chosen
        if one.start not in amounts or [part.symbol for part in one.children] != ["one", "unit"]
    ]


def _without_names(chosen: Sequence[Phrase], clues: Sequence[Phrase]) -> list[Phrase]:
    """There is no month in "I am April", and no day in "Herr Freitag" or "happy Friday"."""
    named = {(one.end, symbol) for one in clues for symbol in _NAMES_AFTER.get(one.symbol, ())}
    return [
        one
        for one in chosen
        if len(one.children) != 1 or (one.start, one.children[0].symbol) not in named
    ]


def _values(phrase: Phrase, confidence: float, context: Context) -> list[Found]:
    symbol, value = phrase.symbol, phrase.value
    if symbol in _ABOUT_TIME or symbol in _BARE:
        if _CALENDAR_KINDS.isdisjoint(context.kinds):
            return []
        try:
            reader = RangeReader if symbol == "range" else MomentReader
            return reader(phrase, confidence, context).read()
        except (ValueError, OverflowError):
            return []  # "30 February" is no date, and holds no month or number either.
    if symbol not in context.kinds:
        return []
    amount = value.amount if symbol == "money" else value.seconds if symbol == "duration" else value
    if abs(amount) >= LARGEST:
        return []
    amount = _tidy(amount)
    value = {"amount": amount, "currency": value.currency} if symbol == "money" else amount
    return [(symbol, phrase, value, confidence)]


def _held(phrase: Phrase, confidence: float, context: Context) -> Iterator[Found]:
    """The duration of "in 3 days", and the numbers of "3 nights" and "$50"."""
    has_numbers = phrase.symbol in ("money", "percentage", "duration", "numbers")
    for child in phrase.children:
        if child.symbol == "number":
            if has_numbers and child.confidence >= STANDS_ALONE:
                yield from _values(child, STANDS_ALONE, context)
        elif child.children and phrase.symbol != "number":
            if child.symbol == "duration" and phrase.symbol in ("date", "instant", "range"):
                yield from _values(child, confidence, context)
            if has_numbers or child.symbol != "duration":
                yield from _held(child, confidence, context)


def _as_amounts(number: Phrase, kinds: Collection[str]) -> Iterator[Found]:
    if abs(number.value) >= LARGEST:
        return
    amount = _tidy(number.value)
    if "money" in kinds:
        yield "money", number, {"amount": amount, "currency": None}, WEAK
    if "percentage" in kinds:
        yield "percentage", number, amount, WEAK
    if "ordinal" in kinds and isinstance(amount, int) and amount > 0:
        yield "ordinal", number, amount, WEAK


def _tidy(amount: float) -> float:
    """An int if it is whole, and without the noise of 1.1 * 1000."""
    amount = amount if isinstance(amount, int) else float(f"{amount:.15g}")
    return int(amount) if amount % 1 == 0 else amount
