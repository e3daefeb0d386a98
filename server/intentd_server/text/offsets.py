"""Folding that keeps offsets: a text's words, and their places in a rewritten form of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from intentd_server.text.folding import fold

# Scripts that put no space between words, and Korean, which puts none before a particle.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ"
_LETTER = rf"[\p{{L}}--[{UNSPACED}]]"
_WORD = regex.compile(
    rf"{_LETTER}(?:{_LETTER}|\p{{M}}|[\u00ad\u200c\u200d]+(?={_LETTER}))*|\d+|(?![\s\p{{Cf}}])\X",
    regex.V1,
)
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+|\S")


class Word(NamedTuple):
    start: int
    end: int
    """In code points of the text as it was given."""
    folded: str


def words(text: str) -> list[Word]:
    """Runs of letters, runs of digits, and each other character that is seen as one."""
    if text.isascii():
        plain = text.lower().replace("`", "'")
        return [Word(*match.span(), match[0]) for match in _ASCII_WORD.finditer(plain)]
    found = (Word(*match.span(), fold(match[0])) for match in _WORD.finditer(text))
    return [word for word in found if word.folded]


def folded_words(text: str) -> list[str]:
    """The same words without their places, which is quicker."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower().replace("`", "'"))
    return [word.folded for word in words(text)]


def places(own: Sequence[Word], rewritten: str) -> list[tuple[int, int]]:
    """Where each word went when its text was folded, corrected or cut. Empty if it is gone."""
    parts, spans, length = [], [], 0
    for number, word in enumerate(own):
        if number and word.start > own[number - 1].end:
            parts.append(" ")
            length += 1
        parts.append(word.folded)
        spans.append((length, length := length + len(word.folded)))
    joined = "".join(parts)
    if joined.startswith(rewritten):  # Nearly always: only closing marks are gone.
        size = len(rewritten)
        return [span if span[1] <= size else (min(span[0], size), size) for span in spans]
    moved: list[int] = []
    for block in Levenshtein.opcodes(joined, rewritten):
        size, new = block.src_end - block.src_start, range(block.dest_start, block.dest_end)
        moved += new if len(new) == size else [new.start] * size
    moved.append(len(rewritten))
    return [(moved[start], moved[end]) for start, end in spans]
