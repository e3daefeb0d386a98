"""Splits a text into words, numerals and signs, keeping their offsets."""

import re
from typing import NamedTuple

from intentd_server.text.folding import fold

FRACTION_SIGNS = "¼-¾⅐-⅞"
_INVISIBLE = r"\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0f\ufeff"
_LETTER = rf"[^\W\d_{FRACTION_SIGNS}]"
_ISO = r"\d{4}-\d\d-\d\d(?:[Tt]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:[Zz]|[+-]\d\d:?\d\d)?)?(?!\d)"
_DASHED = r"\d+(?:-\d+){2,}|(?:19|20)\d\d-(?:0\d|1[012])(?!\d)"
# The comma of "May 5,2027" joins nothing.
_DIGITS = r"\d+(?:(?:[.:/'’．：／٫٬]|,(?!(?:19|20)\d\d\b))\d+)*"
_DECIMALS = r"(?<![\w.)])\.\d++(?![.,:/]\d)"
_WORD = rf"{_LETTER}+(?:[\u0300-\u036f{_INVISIBLE}]+{_LETTER}*)*"
# Apostrophes and quotes part words as spaces do: "o'clock" is "o clock".
_SIGN = rf"[^\s'’‘`´\"“”„«»*_{_INVISIBLE}]"
_TO_ASCII = str.maketrans("٫٬−", ".,-")


def _pattern(group_separators: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group_separators}]\d{{3}})+(?:[.,]\d+)?(?!\d)"
    return re.compile(
        rf"{_WORD}|(?=\d)(?:{_ISO}|{_DASHED}|{grouped}|{_DIGITS})|{_DECIMALS}|{_SIGN}"
    )


_DIGIT, _LETTERS = re.compile(r"\d"), re.compile(r"[^\W\d_]+")
_TOKEN = _pattern(r"\u00a0\u202f\u2009")
_TOKEN_WITH_SPACED_DIGITS = _pattern(r"\u00a0\u202f\u2009 ")


class Tokens(NamedTuple):
    text: str
    words: list[str]
    """Folded."""
    spans: list[tuple[int, int]]

    def typed(self, index: int) -> str:
        start, end = self.spans[index]
        return self.text[start:end]

    def is_joined(self, index: int) -> bool:
        """Whether the token follows the one before it with no space."""
        return 0 < index < len(self.spans) and self.spans[index - 1][1] == self.spans[index][0]


def tokenize(text: str, spaced_digits: bool = False) -> Tokens:
    """With `spaced_digits`, a plain space can group thousands, as in "40 000"."""
    pattern = _TOKEN_WITH_SPACED_DIGITS if spaced_digits else _TOKEN
    spans = [found.span() for found in pattern.finditer(text)]
    if text.isascii():
        lower = text.lower()
        return Tokens(text, [lower[start:end] for start, end in spans], spans)
    return Tokens(text, [_folded(text[start:end]) for start, end in spans], spans)


def letter_runs(text: str) -> list[str] | None:
    """Its folded words, which are quicker to find than its tokens. None if it has a digit."""
    folded = fold(text)
    return None if _DIGIT.search(folded) else _LETTERS.findall(folded)


def _folded(token: str) -> str:
    return token.lower() if token.isascii() else fold(token).translate(_TO_ASCII) or token
