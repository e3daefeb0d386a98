"""Gives each token its readings: the bottom row of the chart."""

import re
from collections.abc import Iterable, Iterator, Sequence

from text_to_num import find_numbers

from intentd_server.nlu.entities.builtin import days
from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.builtin.chart import GUARDED, PHRASE_TOKENS, Phrase
from intentd_server.nlu.entities.builtin.language import Language
from intentd_server.nlu.entities.builtin.numerals import (
    LARGEST,
    Reading,
    ordinal,
    read_numeral,
    whole_number,
)
from intentd_server.nlu.entities.builtin.tokens import Tokens

# A number before one of these counts it, and is no day, hour or year.
_COUNTED = {
    "people",
    "counted",
    "unit",
    "currency_name",
    "currency_sign",
    "currency_code",
    "cents",
    "percent",
}
_COUNTS = {"number", "ordinal", "written_fraction", "hundreds"}
_UNMISTAKABLE = {"date", "time", "instant"}
_CONTINUES_A_DATE = {"h", "part", "month", "meridiem"}
_FOLLOWS_A_PHRASE = {
    *("function", "at", "on", "in", "the", "and", "to", "from", "until", "before", "after"),
    *("part", "day_part", "date", "weekday", "which", "meridiem", "oclock", "zone", "in_part"),
}
_JOINS_DIGITS = {
    *("currency_code", "currency_sign", "month", "h", "at", "quarter_sign"),
    *("week_word", "weekday", "oclock", "unit", "to", "times"),
}
_SPACED_DIGITS = re.compile(
    r"(?<!\d )[1-9]\d{0,2}(?P<groups>(?: \d{3}){1,3})(?:\.\d\d)?(?![ .,:/-]?\d)"
)
_ELIDED_CENTURY = re.compile(r"(?<=['’‘])\d\d\b(?![.,:/'’]\d)")


class _Word:
    """A token as text2num takes it."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def text(self) -> str:
        return self._text

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return False


class Lexer:
    def __init__(self, tokens: Tokens, language: Language, hidden: Iterable[int]) -> None:
        """The `hidden` tokens get no reading."""
        self._tokens, self._language = tokens, language
        self._conventions = language.conventions
        self._words = words = [*tokens.words, ""]
        self.chart: list[list[Phrase]] = [[] for _ in words]
        """Phrases by their start, and an empty list for the end of the text."""
        self._symbols: list[set[str]] = [set() for _ in words]
        self._unsure: list[Phrase] = []
        if language.unless_accented and not tokens.text.isascii():
            for index, word in enumerate(words):
                if word in language.unless_accented and not tokens.typed(index).isascii():
                    words[index] = language.unless_accented[word]
        for index in hidden:
            words[index] = ""
        self._weights: list[Phrase] = []
        numerals = self._add_words()
        for phrase in self._weights:
            self._settle_weight(phrase)
        for index, readings in numerals:
            self._add_numeral(index, readings)
        if language.has_number_word(words):
            self._add_number_words()
        for phrase in self._unsure:
            if phrase.confidence == GUARDED:
                phrase.confidence = LIKELY if self.can_end(phrase.symbol, phrase.end) else WEAK
            elif phrase.symbol == "number" and "people" in self._symbols[phrase.end]:
                phrase.confidence = LIKELY  # "une personne"

    def can_end(self, symbol: str, index: int) -> bool:
        """Whether a phrase that stops before this token is complete."""
        word, symbols = self._words[index], self._symbols[index]
        if word == "-":
            return not (self._tokens.is_joined(index) and self._is_unknown_word(index + 1))
        if not word.isalpha():
            return not self._counts_something(index)
        if symbol == "half_day" and "subject" in symbols:
            return False  # "Tomorrow am I free?"
        return (
            not _FOLLOWS_A_PHRASE.isdisjoint(symbols)
            or (symbol == "time" and "event" in symbols)  # "the 7 30 train", not "the 5th train"
            or ("number" in symbols and symbols.isdisjoint(("pronoun", "one")))
            or (word.endswith(self._language.verb_endings) and self._tokens.typed(index).islower())
        )

    def _is_unknown_word(self, index: int) -> bool:
        return self._words[index].isalpha() and not self._symbols[index]

    def _add(self, start: int, end: int, readings: Iterable[Reading]) -> None:
        phrases, symbols = self.chart[start], self._symbols[start]
        for symbol, value, confidence in readings:
            phrases.append(Phrase(symbol, start, end, value, confidence))
            symbols.add(symbol)
            if confidence <= GUARDED:
                self._unsure.append(phrases[-1])
            elif symbol == "weight":
                self._weights.append(phrases[-1])

    def _settle_weight(self, unit: Phrase) -> None:
        """The pounds of "2 pounds of flour" and "2 Pfund Mehl" are no currency."""
        start, end = unit.start, unit.end
        if self._is_unknown_word(end) and (end - start > 1 or self._tokens.typed(end).istitle()):
            self.chart[start].clear()
            self._symbols[start] = {"counted"}

    def _add_words(self) -> list[tuple[int, Iterable[Reading]]]:
        """Add what the lexicon knows, and return the numerals, which depend on their neighbours."""
        tokens, words, lexicon = self._tokens, self._words, self._language.lexicon
        numerals: list[tuple[int, Iterable[Reading]]] = []
        codes = () if tokens.text.isupper() else self._language.currency_codes
        idiom_end = 0
        for index, word in enumerate(words):
            entries = lexicon.get(word)
            for rest, readings in entries.items() if entries and index >= idiom_end else ():
                end = index + 1 + len(rest)
                if rest and (words[index + 1] != rest[0] or tuple(words[index + 1 : end]) != rest):
                    continue
                if readings[0].symbol == "idiom":
                    idiom_end = max(idiom_end, end)
                elif rest or not word.isdecimal():
                    self._add(index, end, readings)
            is_dashed_sign = words[index - 1] == "-" and "currency_sign" in self._symbols[index]
            if is_dashed_sign and self._negates_currency(index - 1):
                self._add(index - 1, index, [Reading("minus_sign", True)])
            if "holiday" in self._symbols[index]:
                self._keep_longest(index, "holiday")  # Christmas Eve is not Christmas's evening.
            if index < idiom_end:
                self.chart[index].clear()
                words[index] = ""
            elif word[-1:].isdecimal() or word[:1].isdecimal():
                known = entries and entries.get(())
                numerals.append((index, known or read_numeral(word, self._conventions)))
                if tokens.is_joined(index + 1) and (suffix := lexicon.get(f"~{words[index + 1]}")):
                    self._add(index + 1, index + 2, suffix[()])
            elif len(word) == 3 and tokens.typed(index) in codes:
                self._add(index, index + 1, [Reading("currency_code", word.upper())])
        return numerals

    def _keep_longest(self, index: int, symbol: str) -> None:
        phrases = self.chart[index]
        end = max(one.end for one in phrases if one.symbol == symbol)
        phrases[:] = [one for one in phrases if one.symbol != symbol or one.end == end]

    def _add_numeral(self, index: int, readings: Iterable[Reading]) -> None:
        tokens, words, symbols = self._tokens, self._words, self._symbols
        if self._is_in_code(index):
            return
        if tokens.is_joined(index) and words[index - 1] == "-" and self._negates_digits(index - 1):
            self._add(index - 1, index, [Reading("minus", True)])
        start = tokens.spans[index][0]
        if "month" in symbols[index - 1]:
            if year := _ELIDED_CENTURY.match(tokens.text, start):  # "Jan '28"
                readings = [Reading("year", days.whole_year(int(year[0])))]
        elif words[index].isdecimal() and (spaced := _SPACED_DIGITS.match(tokens.text, start)):
            amount = Reading("spaced_digits", float(spaced[0].replace(" ", "")))
            self._add(index, index + 1 + spaced["groups"].count(" "), [amount])
        if "ordinal_suffix" in symbols[index + 1] and words[index].isdecimal():
            if len(words[index]) < 10:
                self._add_number(
                    index, index + 2, ordinal(int(words[index]), self._conventions, False)
                )
        else:
            self._add_number(index, index + 1, readings)

    def _negates_digits(self, dash: int) -> bool:
        """As in "-5" and "£-5". That of "3€-5€" joins two amounts."""
        if not self._tokens.is_joined(dash):
            return True
        return "currency_sign" in self._symbols[dash - 1] and not self._follows_digits(dash - 1)

    def _negates_currency(self, dash: int) -> bool:
        """As in "-£5". Not in "£3 -£5" and "pizza-£5"."""
        tokens = self._tokens
        is_hyphen = tokens.is_joined(dash) and self._words[dash - 1].isalpha()
        return tokens.is_joined(dash + 1) and not (is_hyphen or self._follows_digits(dash))

    def _follows_digits(self, index: int) -> bool:
        return self._words[index - 1][-1:].isdecimal()

    def _is_in_code(self, index: int) -> bool:
        """Whether the numeral is part of a name such as AB123, covid-19 or 1Z999."""
        tokens, words = self._tokens, self._words
        if tokens.is_joined(index):
            is_dashed = words[index - 1] == "-" and tokens.is_joined(index - 1)
            before = index - 1 - is_dashed
            if words[before].isalpha() and words[before].isascii():
                known = self._symbols[before]
                return not known if is_dashed else _JOINS_DIGITS.isdisjoint(known)
        return (
            tokens.is_joined(index + 1)
            and tokens.is_joined(index + 2)
            and words[index + 1].isascii()
            and self._is_unknown_word(index + 1)
            and words[index + 2][:1].isdecimal()
        )

    def _add_number(self, start: int, end: int, readings: Iterable[Reading]) -> None:
        is_price = (
            self._tokens.is_joined(start)
            and not self._tokens.is_joined(start - 1)
            and "currency_sign" in self._symbols[start - 1]
        )
        if is_price or self._counts_something(end):
            readings = [
                one
                for one in readings
                if one.symbol in _COUNTS
                or (one.symbol in _UNMISTAKABLE and one.confidence == SURE)
                or (one.symbol == "run_on_time" and "clock_hours" in self._symbols[end])
            ]
        self._add(start, end, readings)

    def _counts_something(self, end: int) -> bool:
        """Whether the number that stops here is that of "4 people" or "10 Downing Street"."""
        if not self._words[end]:
            return False
        if self._words[end] == "-" and self._tokens.is_joined(end):
            end += 1
        following = self._symbols[end]
        if not _CONTINUES_A_DATE.isdisjoint(following):
            return False
        if following & {"currency_sign", "currency_code"} and self._tokens.is_joined(end + 1):
            return not self._words[end + 1][:1].isdecimal()
        if self._is_unknown_word(end):
            is_suffix = self._tokens.is_joined(end) and self._words[end].isascii()  # "12B"
            return is_suffix or "street" in self._symbols[end + 1]
        return not _COUNTED.isdisjoint(following)

    def _add_number_words(self) -> None:
        numbers = find_numbers(list(map(_Word, self._spellings())), self._language.code, 0)
        for found in numbers:  # The "thirty" of "seven-thirty" is no unknown suffix.
            if not found.is_ordinal:
                self._symbols[found.start].add("number_word")
        for found in numbers:
            start, end, value = found.start, found.end, found.value
            if value >= LARGEST or end - start > PHRASE_TOKENS:
                continue
            if end - start == 1 and "vague_number" in self._symbols[start]:
                continue  # "thousands of pounds"
            if found.is_ordinal:
                self._add_number(start, end, ordinal(int(value), self._conventions, True))
                if end - start > 1 and "unit" in self._symbols[end - 1]:  # "a thirty second call"
                    stop = end - 1 - (self._words[end - 2] == "-")
                    self._add(start, stop, [Reading("number", int(value) - 2)])
            else:
                self._add_number(start, end, self._cardinal(start, end, value))

    def _spellings(self) -> Sequence[str]:
        """The words as text2num knows them: with accents, and with nothing that it misreads."""
        words = self._words[:-1]
        for index, word in enumerate(words):
            if not word or "not_number" in self._symbols[index]:
                words[index] = ","
        return self._language.with_accents("\n".join(words)).split("\n")

    def _cardinal(self, start: int, end: int, value: float) -> Iterator[Reading]:
        is_doubtful = end - start == 1 and self._is_doubtful(start)
        yield Reading("number", value, WEAK if is_doubtful else SURE)
        if value >= 100:
            yield Reading("hundreds", value)
        if value.is_integer():
            # "At one" is a time, and "at one table" is not.
            at_most = WEAK if is_doubtful else GUARDED if value == 1 else SURE
            for symbol, meaning, confidence in whole_number(int(value), self._conventions):
                yield Reading(symbol, meaning, min(confidence, at_most))

    def _is_doubtful(self, index: int) -> bool:
        """Whether a number word is more often another word: an article, or "the red one"."""
        symbols = self._symbols
        if "pronoun" in symbols[index]:
            for before in reversed(symbols[max(index - 3, 0) : index]):
                if "determiner" in before or not _FOLLOWS_A_PHRASE.isdisjoint(before):
                    return "determiner" in before
        return "one" in symbols[index] or "doubtful_number" in symbols[index]
