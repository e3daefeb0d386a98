"""A language's words and a region's conventions, from `languages/*.toml` and CLDR."""

import functools
import itertools
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError, numbers
from babel.core import get_global
from text_to_num import alpha2digit

from intentd_server.nlu.entities.builtin import days
from intentd_server.nlu.entities.builtin.candidate import SURE, WEAK
from intentd_server.nlu.entities.builtin.clock import PARTS, clock
from intentd_server.nlu.entities.builtin.numerals import Conventions, Reading, read_numeral
from intentd_server.nlu.entities.builtin.tokens import tokenize

LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")
_SOUTHERN = {"AO", "AR", "AU", "BO", "BR", "CL", "MZ", "NA", "NZ", "PE", "PY", "UY", "ZA"}
_CHOICE = re.compile(r"\(([^)]*)\)")
_WORDS_THAT_ARE_CODES = {"ALL", "BOB", "CUP", "DOP", "MOP", "SOS", "TOP"}
# Every phrase with a value has a number or a word of one of these classes.
_CUE_SYMBOLS = {
    *("number", "ordinal", "fraction", "scale", "currency_name", "unit", "calendar_unit", "now"),
    *("date", "weekday", "weekend", "month", "month_end", "season", "holiday"),
    *("part", "day_part", "noon", "meridiem"),
}

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Language:
    code: str
    region: str
    conventions: Conventions
    lexicon: Mapping[str, Mapping[Words, tuple[Reading, ...]]]
    """By a phrase's first word, then by its other words."""
    cues: frozenset[str]
    """A text with no number holds a value only if it has one of these words."""
    currency_codes: frozenset[str]
    number_spellings: Mapping[str, str]
    unless_accented: Mapping[str, str]
    verb_endings: tuple[str, ...]

    def may_hold_value(self, letters: Sequence[str]) -> bool:
        """A quick test of a text without digits, from its folded runs of letters."""
        return not self.cues.isdisjoint(letters) or self.has_number_word(letters)

    def has_number_word(self, words: Sequence[str]) -> bool:
        if self.code not in LANGUAGES:
            return False
        text = self.with_accents(" ".join(words))
        return bool(alpha2digit(text, self.code, 0) != text)

    def with_accents(self, text: str) -> str:
        """Number words as text2num knows them."""
        for plain, accented in self.number_spellings.items():
            text = text.replace(plain, accented)
        return text


def language(tag: str) -> Language:
    """For a tag such as "en-GB". A language without a file has CLDR's names and the common file."""
    code, *subtags = re.split("[-_]", tag)
    regions = [one.upper() for one in subtags if len(one) == 2 or one.isdigit()]
    return _language(code.lower(), regions[0] if regions else "")


@functools.lru_cache(maxsize=64)
def _language(code: str, region: str) -> Language:
    region = region or get_global("likely_subtags").get(code, "").rpartition("_")[2]
    locale = _locale(code, region)
    files = [_file("common"), *([_file(code)] if code in LANGUAGES else [])]
    settings = {key: value for file in files for key, value in file["settings"].items()}
    # Where CLDR lacks the pair, as for English in Spain, the region's own language gives the order.
    own = get_global("likely_subtags").get(f"und_{region}", code).partition("_")[0]
    pattern = (locale if locale.territory else _locale(own, region)).date_formats["short"].pattern
    conventions = Conventions(
        decimal_sign="," if numbers.get_decimal_symbol(locale) == "," else ".",
        month_first=pattern.find("M") < pattern.find("d"),
        cardinal_days=settings["cardinal_days"],
        digits_are_24_hour=settings["digits_are_24_hour"],
        first_morning_hour=settings["first_morning_hour"],
        verb_last=settings["verb_last"],
    )
    entries = itertools.chain(
        _cldr_entries(locale, settings["compounds"]),
        *(_file_entries(file, region, settings) for file in files),
    )
    lexicon = _lexicon(entries, conventions)
    return Language(
        code,
        region,
        conventions,
        lexicon,
        _cues(lexicon),
        _currencies() - _WORDS_THAT_ARE_CODES,
        settings["number_spellings"],
        settings["unless_accented"],
        tuple(settings["verb_endings"]),
    )


def _locale(code: str, region: str) -> Locale:
    for territory in (region or None, None):
        try:
            return Locale(code, territory)
        except (UnknownLocaleError, ValueError):
            continue
    return Locale("root")


@functools.cache
def _file(name: str) -> dict[str, Any]:
    return tomllib.loads(
        (resources.files(__package__) / f"languages/{name}.toml").read_text("utf-8")
    )


@functools.cache
def _currencies() -> frozenset[str]:
    territories = get_global("territory_currencies")
    return frozenset(
        code for one in territories.values() for code, _, end, tender in one if tender and not end
    )


def _lexicon(
    entries: Iterator[tuple[str, Reading]], conventions: Conventions
) -> dict[str, dict[Words, tuple[Reading, ...]]]:
    """A later entry replaces an earlier one with the same words and symbol."""
    found: dict[Words, dict[str, Reading]] = {
        # These two have a meaning in the files' lists.
        (",",): {"comma": Reading("comma", True)},
        ("?",): {"full_stop": Reading("full_stop", True)},
    }
    for phrase, reading in entries:
        words = tokenize(phrase).words
        if words[0] == "~" and len(words) > 1:
            del words[0]
            words[0] = f"~{words[0]}"
        for variant in (words, [word for word in words if word != "-"]):
            if variant:
                found.setdefault(tuple(variant), {})[reading.symbol] = reading
    lexicon: dict[str, dict[Words, tuple[Reading, ...]]] = {}
    for (first, *rest), readings in found.items():
        lexicon.setdefault(first, {})[tuple(rest)] = tuple(readings.values())
    for digits in map(str, range(60)):  # The commonest numerals are read once.
        lexicon.setdefault(digits, {})[()] = tuple(read_numeral(digits, conventions))
    return lexicon


def _cues(lexicon: Mapping[str, Mapping[Words, tuple[Reading, ...]]]) -> frozenset[str]:
    """The longest word of each such phrase, which is seldom a common one; of equals, the last."""
    return frozenset(
        max(filter(str.isalpha, reversed((first, *rest))), key=len, default="")
        for first, entries in lexicon.items()
        for rest, readings in entries.items()
        if any(one.symbol in _CUE_SYMBOLS for one in readings)
    )


def _cldr_entries(locale: Locale, compounds: Mapping[str, str]) -> Iterator[tuple[str, Reading]]:
    if locale.language == "root":
        return
    tables = (("month", locale.months, days.months), ("weekday", locale.days, days.weekdays))
    for symbol, names, make in tables:
        # Many abbreviations are words too: sat, mar, so.
        for width, confidence in (("abbreviated", WEAK), ("wide", SURE)):
            for context in ("format", "stand-alone"):
                for number, name in names[context][width].items():
                    if not any(map(str.isdigit, name)):
                        yield name.rstrip("."), Reading(symbol, make(number), confidence)
    for number, name in locale.days["format"]["wide"].items():
        for word, part in compounds.items():
            yield name + word, Reading("day_part", (days.weekdays(number), PARTS[part]))
    for code in sorted(_currencies()):
        for count in (1, 2):
            name = numbers.get_currency_name(code, count, locale)
            if " " in name:  # A single word, such as "real", needs the judgement of a file.
                yield name, Reading("currency_name", code)


def _file_entries(
    file: Mapping[str, Any], region: str, settings: Mapping[str, Any]
) -> Iterator[tuple[str, Reading]]:
    values = _values(region)
    lists: list[tuple[str, object, str]] = [
        (key, True, text) for key, text in file["words"].items()
    ]
    for symbol in sorted(file.keys() - {"settings", "words"}):
        lists += [(symbol, values[symbol](key), text) for key, text in file[symbol].items()]
    other_spelling = str.maketrans(settings["also_spelled"])
    for symbol, value, text in lists:
        for entry in text.split(","):
            reading = Reading(symbol, value, WEAK if entry.endswith("?") else SURE)
            pieces = _CHOICE.split(entry.strip().removesuffix("?"))
            for choice in itertools.product(*(piece.split("|") for piece in pieces)):
                phrase = "".join(choice)
                for spelling in {phrase, phrase.translate(other_spelling)}:
                    yield spelling, reading


def _values(region: str) -> dict[str, Callable[[str], object]]:
    """For each table of a file, what turns a key into its words' value."""
    local = numbers.get_territory_currencies(region)

    def currency(codes: str) -> str:
        """The region's own if it is listed, or else the first."""
        listed = codes.split()
        return next((code for code in local if code in listed), listed[0])

    def day_part(key: str) -> object:
        offset, part = key.split()
        return days.from_today(int(offset)), PARTS[part]

    def season(month: str) -> object:
        return days.months((int(month) + 6 * (region in _SOUTHERN) - 1) % 12 + 1, 3)

    return {
        **dict.fromkeys(("number", "fraction", "denominator", "scale", "money_scale"), float),
        **dict.fromkeys(
            ("which", "which_after", "which_plural", "third", "edge", "clock_fraction", "towards"),
            int,
        ),
        **dict.fromkeys(("meridiem", "suggests", "tense", "ordinal", "final", "sign"), int),
        **dict.fromkeys(("shift", "weekday_shift", "shift_after"), int),
        **dict.fromkeys(("unit", "calendar_unit"), str),
        **dict.fromkeys(("currency_name", "currency_sign", "currency_code", "cents"), currency),
        "date": lambda key: days.from_today(int(key)),
        "weekday": lambda key: days.weekdays(int(key)),
        "month": lambda key: days.months(int(key)),
        "holiday": days.holiday,
        "season": season,
        "part": PARTS.__getitem__,
        "day_part": day_part,
        "noon": lambda key: clock(int(key))._replace(window=max(int(key) - 6, 0), stated=True),
        "zone": ZoneInfo,
    }
