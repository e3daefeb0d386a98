"""Finding a list's values and synonyms in a message, whatever their case, and with small typos."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from intentd_server.domain.content import EntityType
from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK
from intentd_server.nlu.entities.everyday import FUNCTION_WORDS
from intentd_server.nlu.entities.mention import Mention
from intentd_server.nlu.entities.plurals import Plurals
from intentd_server.text.offsets import Word, folded_words

MENTIONS_PER_MESSAGE = 1_000

# One edit turns a short word into many others, so a typo in it needs the context's support.
_TYPO_LETTERS_ALONE, _TYPO_LETTERS = 5, 4
_SPELLINGS_PER_WORD = 8
# Where more words than this share a half, a typo in the other half could be any of several.
_WORDS_PER_HALF = 500
# People write these or leave them out: "St. John's", "wi-fi", "Paris, Texas".
_SEPARATORS = frozenset("-.,'")
_ALPHABETIC = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}]{4,40}")
# The sizes M and L are not in "I'm", "p.m." and "l'hôtel", nor is the river Don in "don't".
_CONTRACTED = regex.compile(
    r"(?<=\p{Latin}['’])\p{Latin}{1,2}\b|(?<=\b\p{Latin}\.)\p{Latin}\b|\p{Latin}['’]\p{Latin}{2}"
    r"|\p{Latin}+['’][tT]\b"
)
_NUMBER_GOES_ON = regex.compile(r"(?<=\d)[.:]\d|(?<=\d[.:])\d")


class _Entry(NamedTuple):
    key: str
    type: str
    value: str
    written: str
    """The value, or one of its synonyms."""


class Lists:
    """All of a bot's entries, sorted by their folded words without the spaces between.

    A search extends a key word by word for as long as some entry starts with it.
    """

    def __init__(self, types: Mapping[str, EntityType], language: str) -> None:
        entries, vocabulary = [], set[str]()
        for name, one in types.items():
            # What several values share belongs to the first, but a value is always itself.
            values = {value: value for value in one.values}
            for value, synonyms in one.values.items():
                for synonym in synonyms:
                    values.setdefault(synonym, value)
            for written, value in values.items():
                vocabulary.update(parts := folded_words(written))
                entries.append(_Entry(_key(parts), name, value, written))
        entries.sort(key=itemgetter(0))
        self._entries = entries
        self._keys = [entry.key for entry in entries]
        primary = language.partition("-")[0] or "en"
        self._singulars = Plurals(primary).singulars
        self._plural_of: dict[str, str] = {}
        self._by_half: dict[str, list[str]] = defaultdict(list)
        for word in sorted(filter(_ALPHABETIC.fullmatch, vocabulary)):
            for half in _halves(word, len(word)):
                self._by_half[half].append(word)
            self._plural_of.update(dict.fromkeys(self._singulars(word), word))
        self._function_words = FUNCTION_WORDS.get(primary, frozenset())
        text_bytes = sum(map(len, self._keys))
        self.nbytes = 260 * len(entries) + 2 * text_bytes + 150 * len(self._by_half)
        self.nbytes += 100 * len(self._plural_of)

    def find(
        self, text: str, own: Sequence[Word], is_word: Callable[[str], bool]
    ) -> Iterator[Mention]:
        """Every entry in the text. They may overlap. `is_word` tells real words from typos."""
        return islice(self._mentions(text, own, is_word), MENTIONS_PER_MESSAGE)

    def _mentions(
        self, text: str, own: Sequence[Word], is_word: Callable[[str], bool]
    ) -> Iterator[Mention]:
        if not self._entries:
            return
        parts = [word.folded for word in own]
        pieces = _pieces(parts)
        near = {part: self._near(part, is_word) for part in set(parts)}
        for first in range(len(own)):
            readings: dict[int, list[tuple[_Entry, str]]] = defaultdict(list)
            for last, key, typo in self._keys_from(first, parts, pieces, near):
                written = text[own[first].start : own[last].end]
                readings[last] += ((entry, typo) for entry in self._best_entries(key, written))
            for last, some in readings.items():
                found = own[first : last + 1]
                for entry, typo in _unambiguous(some):
                    if confidence := self._confidence(entry, text, found, typo, is_word):
                        span = _with_own_marks(text, found[0].start, found[-1].end, entry.written)
                        yield Mention(entry.type, *span, entry.value, confidence)

    def _keys_from(
        self, first: int, parts: list[str], pieces: list[str], near: Mapping[str, Sequence[str]]
    ) -> Iterator[tuple[int, str, str]]:
        """The last word and key of each entry that starts here, and the word corrected, if any."""
        keys, paths = self._keys, [("", "")]
        if not pieces[first]:
            return
        for last in range(first, len(parts)):
            if not (piece := pieces[last]):
                continue
            tried = [(key + piece, typo) for key, typo in paths]
            if not paths[0][1]:  # An entry may have one typo.
                tried += [(paths[0][0] + spelling, piece) for spelling in near[piece]]
            paths = []
            for key, typo in tried:
                if (at := bisect_left(keys, key)) < len(keys) and keys[at].startswith(key):
                    paths.append((key, typo))
                    if keys[at] == key:
                        yield last, key, typo
            if not paths:
                return

    def _near(self, word: str, is_word: Callable[[str], bool]) -> Sequence[str]:
        """Its other number, and the lists' words at one edit. "New work" is no typo for York."""
        if len(word) < _TYPO_LETTERS or not word.isalpha():
            return ()
        forms = self._singulars(word)
        if word in self._plural_of:
            forms.append(self._plural_of[word])
        lengths = range(len(word) - 1, len(word) + 2)
        groups = [self._by_half.get(half, ()) for size in lengths for half in _halves(word, size)]
        if not any(groups) or is_word(word):
            return forms
        choices = [other for group in groups if len(group) <= _WORDS_PER_HALF for other in group]
        close = process.extract(
            word, choices, scorer=OSA.distance, score_cutoff=1, limit=2 * _SPELLINGS_PER_WORD
        )
        return list(dict.fromkeys(forms + [other for other, edits, _ in close if edits]))

    def _best_entries(self, key: str, written: str) -> list[_Entry]:
        """One for each type: that which is written just so, or else a value before a synonym."""
        best: dict[str, _Entry] = {}
        at = bisect_left(self._keys, key)
        for entry in self._entries[at : bisect_left(self._keys, key + "\0", at)]:
            if entry.type not in best or entry.written == written != best[entry.type].written:
                best[entry.type] = entry
        return list(best.values())

    def _confidence(
        self,
        entry: _Entry,
        text: str,
        found: Sequence[Word],
        typo: str,
        is_word: Callable[[str], bool],
    ) -> float:
        """0 if the words are more likely something else than a typo for the entry."""
        written, parts = text[found[0].start : found[-1].end], [word.folded for word in found]
        if _in_a_number(text, found[0].start, found[-1].end):
            return 0
        if not typo:
            if len(found) == 1 and _CONTRACTED.match(text, found[0].start):
                return 0
            if " " in written and _breaks(parts) - _breaks(folded_words(entry.written)):
                return WEAK if all(map(is_word, parts)) else LIKELY  # "to go" is not Togo.
            by_accident = entry.key in self._function_words and written != entry.written
            return WEAK if by_accident else SURE
        if len(written.split()) > len(entry.written.split()):
            return 0
        if len(found) == 1 and typo[0] != entry.key[0]:
            return 0  # Gambia is not Zambia: the first letter is rarely the typo.
        if entry.key in self._singulars(typo):
            return LIKELY
        if typo in self._singulars(entry.key) and is_word(typo):
            return WEAK  # A mushroom is one of the mushrooms, but a tour is not Tours.
        return LIKELY if len(entry.key) >= _TYPO_LETTERS_ALONE else WEAK


def _unambiguous(readings: list[tuple[_Entry, str]]) -> list[tuple[_Entry, str]]:
    """Of the entries for the same words: those without a typo, or else all if they agree."""
    if exact := [reading for reading in readings if not reading[1]]:
        return exact
    values = {(entry.type, entry.value) for entry, _ in readings}
    return readings if len(values) == len({kind for kind, _ in values}) else []


def _in_a_number(text: str, start: int, end: int) -> bool:
    return any(_NUMBER_GOES_ON.match(text, edge) for edge in (start, end))


def _pieces(parts: Sequence[str]) -> list[str]:
    """What each word adds to a key. A separator counts only between digits: 1.5 is not 15."""
    return [
        ""
        if part in _SEPARATORS
        and not (0 < at < len(parts) - 1 and parts[at - 1].isdigit() and parts[at + 1].isdigit())
        else part
        for at, part in enumerate(parts)
    ]


def _key(parts: Sequence[str]) -> str:
    return "".join(parts if _SEPARATORS.isdisjoint(parts) else _pieces(parts))


def _breaks(parts: Sequence[str]) -> set[int]:
    """Where in their key the words have a gap between two letters, or between two digits."""
    breaks, length, before = set(), 0, ""
    for piece in filter(None, _pieces(parts)):
        if (before.isalpha() and piece.isalpha()) or (before.isdigit() and piece.isdigit()):
            breaks.add(length)
        length, before = length + len(piece), piece
    return breaks


def _halves(word: str, length: int) -> tuple[str, str]:
    """One edit spares the start of a word of this length, or its end. The middle is in neither."""
    head = length // 2
    return f"{word[:head]}<{length}", f"{length}>{word[head + 1 - length :]}"


def _with_own_marks(text: str, start: int, end: int, entry: str) -> tuple[int, int]:
    """Take in the dots of ".NET" and "Acme Inc.", which their keys leave out."""
    if entry[0] in _SEPARATORS and text.endswith(entry[0], 0, start):
        start -= 1
    return start, end + (entry[-1] in _SEPARATORS and text.startswith(entry[-1], end))
