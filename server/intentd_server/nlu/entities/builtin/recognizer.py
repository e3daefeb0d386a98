"""Finds the built-in types in a message, and gives their values."""

from collections.abc import Collection, Iterator, Sequence, Set
from datetime import datetime

# Importing the rules adds them to the grammar.
from intentd_server.nlu.entities.builtin import (  # noqa: F401
    amount_rules,
    date_rules,
    offset_rules,
    time_rules,
)
from intentd_server.nlu.entities.builtin.candidate import INSIDE, STANDS_ALONE, Candidate, Value
from intentd_server.nlu.entities.builtin.chart import GRAMMAR
from intentd_server.nlu.entities.builtin.choosing import first_token, readings
from intentd_server.nlu.entities.builtin.contacts import contacts
from intentd_server.nlu.entities.builtin.language import LANGUAGES, Language, language
from intentd_server.nlu.entities.builtin.lexer import Lexer
from intentd_server.nlu.entities.builtin.tokens import Tokens, letter_runs, tokenize

_CONTACT_KINDS = frozenset(("email", "url", "phone"))


class Recognizer:
    def __init__(self, language_tag: str, kinds: Collection[str]) -> None:
        """With no tag, a message is English unless its words are clearly another language's."""
        self._languages = [language(tag) for tag in ([language_tag] if language_tag else LANGUAGES)]
        self._kinds = frozenset(kinds)

    def candidates(self, text: str, now: datetime, weak: Set[str] | None = None) -> list[Candidate]:
        """Every reading of the wanted kinds, by start and then longest first. They may overlap.

        `now` is aware, and in the zone that times are meant in. Readings that cannot stand alone
        are worked out only for the `weak` kinds, if those are given.
        """
        return self._candidates(text, now, self._kinds, self._kinds if weak is None else weak)

    def resolve(self, text: str, start: int, end: int, kind: str, now: datetime) -> Value | None:
        """The value of a span that is known to be of this kind, if it can be read as one."""

        def overlap(one: Candidate) -> tuple[bool, float]:
            common = min(one.end, end) - max(one.start, start)
            return one.confidence > INSIDE, common / (max(one.end, end) - min(one.start, start))

        def of_kind(text: str) -> list[Candidate]:
            found = self._candidates(text, now, self._kinds | {kind}, {kind})
            return [one for one in found if one.kind == kind]

        if near := [one for one in of_kind(text) if overlap(one)[1] > 0]:
            return max(near, key=overlap).value
        alone = of_kind(text[start:end])
        return max(alone, key=lambda one: one.end - one.start).value if alone else None

    def _candidates(
        self, text: str, now: datetime, kinds: Set[str], weak: Set[str]
    ) -> list[Candidate]:
        def is_wanted(kind: str, confidence: float) -> bool:
            return kind in (kinds if confidence >= STANDS_ALONE else weak)

        letters = letter_runs(text)
        if letters is not None and not any(one.may_hold_value(letters) for one in self._languages):
            found = sorted(contacts(text, ""), key=lambda one: one.start)
            return [one for one in found if is_wanted(one.kind, one.confidence)]
        spoken, tokens = self._tokenize(text)
        found = contacts(text, spoken.region)
        surest = {
            (one.start, -one.end, one.kind): one
            for one in found
            if is_wanted(one.kind, one.confidence)
        }
        if not kinds <= _CONTACT_KINDS:
            lexer = Lexer(tokens, spoken, _hidden(tokens, found) if found else ())
            GRAMMAR.parse(lexer.chart, lexer.can_end)
            read = readings(lexer.chart, kinds, weak, now, spoken.conventions)
            for kind, phrase, value, confidence in read:
                if is_wanted(kind, confidence):
                    start, end = (
                        tokens.spans[first_token(phrase)][0],
                        tokens.spans[phrase.end - 1][1],
                    )
                    other = surest.get((start, -end, kind))
                    if other is None or confidence > other.confidence:
                        surest[start, -end, kind] = Candidate(kind, start, end, value, confidence)
        return [surest[key] for key in sorted(surest)]

    def _tokenize(self, text: str) -> tuple[Language, Tokens]:
        spoken = self._languages[0]
        tokens = tokenize(text, spoken.conventions.decimal_sign == ",")
        if len(self._languages) > 1 and (other := _guess(tokens, self._languages)) is not spoken:
            return other, tokenize(text, other.conventions.decimal_sign == ",")
        return spoken, tokens


def _guess(tokens: Tokens, languages: Sequence[Language]) -> Language:
    """The first, unless another knows two more of the words, or alone knows them all."""
    words = {word for word in tokens.words if word.isalpha()}
    default = len(languages[0].lexicon.keys() & words)
    if default >= len(words) - (len(words) > 2):
        return languages[0]
    counts = [len(one.lexicon.keys() & words) for one in languages]
    most = max(counts)
    is_clear = most >= default + 2 or most == len(words)
    return languages[counts.index(most)] if is_clear else languages[0]


def _hidden(tokens: Tokens, found: Sequence[Candidate]) -> Iterator[int]:
    """The tokens inside contact details. Plain digits are left, as they may be a number."""
    taken: set[int] = set()
    for one in found:
        if one.confidence >= STANDS_ALONE and not tokens.text[one.start : one.end].isdecimal():
            taken.update(range(one.start, one.end))
    return (index for index, (start, _) in enumerate(tokens.spans) if start in taken)
