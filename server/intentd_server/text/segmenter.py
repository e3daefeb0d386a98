"""Cutting a message into the parts that could each be a request, with their places in it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import regex

from intentd_server.text import connectives as words
from intentd_server.text import markup

# From here on a message may be a letter or a story.
LONG_MESSAGE_BYTES = 120
# Real text of the greatest length has fewer sentences. This bounds the cost of "a. a. a. a."
MAX_CLAUSES = 64


class Joint(IntEnum):
    """What stands before a clause, from the closest tie to the loosest."""

    BECAUSE = 0
    """Or nothing at all, before a request's first words. Only a long message is cut here."""
    COMMA = 1
    BUT = 2
    AND = 3
    STOP = 4


class Clause(NamedTuple):
    start: int
    end: int
    joint: Joint
    conjoined: bool
    """Whether an "and" stands before it, perhaps beside a looser joint."""
    announced: bool
    """Whether it comes as a further matter, by "also", "then" or a list's mark."""


class Outline(NamedTuple):
    own_words: str
    """The message, with all else blanked."""
    unquoted: str
    """The message, with only quotes and footers blanked."""
    decorated: bool
    """Whether more than values was blanked."""
    sentences: Sequence[Sequence[Clause]]
    long: bool


def _any_of(phrases: Iterable[str]) -> str:
    return "|".join(sorted(map(regex.escape, phrases), key=lambda phrase: (-len(phrase), phrase)))


def _word(phrases: Iterable[str]) -> str:
    return rf"(?<![\w'’-])(?:{_any_of(phrases)})(?![\w'’-])"


_ABBREVIATION = r"\b(?:\p{L}\.\p{L}|(?-i:\p{Lu}(?<!I))|mrs?|ms|dr|prof|st|nr|sra?|ca|bzw|vs|approx)"
_GERMAN_DATE = r"(?<=\b\d\d?)\.\s(?:jan|feb|mär|apr|mai|jun|jul|aug|sep|okt|nov|dez)"
_JOINT = regex.compile(
    rf"""
    (?!(?<=[a-z])[a-z])  # None starts inside a word, and saying so first saves a third of the time.
    (?:
      (?P<item>(?<!\S)(?:\(?[1-9a-d]\)|(?<=(?:^|[\n:;,.?!])\s{{0,3}})[1-9]\.|(?<=^|\n\s{{0,8}})[-*•])
        (?=\s))
    | (?P<stop>[\n;；؟।。！？]|\?(?!\w*=)|!|(?<!{_ABBREVIATION})(?!{_GERMAN_DATE})[.…](?!\S))
    | (?P<comma>(?<!\d),|,(?!\d)|[，،、—…]|\.\.+|:(?=\s)|(?<=\s)[-–/](?=\s))
    | (?P<adverb>{_word(words.ALSO)})
    | (?P<then>{_word(words.THEN)}|{_any_of(words.UNSPACED_THEN)}|(?<=[,.?!;]\s|and\s)plus\b
        |(?<=\w)\x20(?=(?:(?:can|could|do)\s(?:i|you|we)|i|i'd|we)\salso\b)
        |\bplus(?=\s(?:i|my|the|can|what|how)\b))
    | (?P<and_>(?!(?<=\bil\s)y){_word([*words.AND, *words.AND_BESIDE])}|(?<=\s)[+&](?=\s))
    | (?P<but>{_word(words.BUT)})
    | (?P<because>{_word(words.BECAUSE)})
    | (?P<run_on>(?<=\w)\x20(?={_word(words.ASKING)}))
    )
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_JOINTS = {
    "item": Joint.STOP,
    "stop": Joint.STOP,
    "comma": Joint.COMMA,
    "adverb": Joint.AND,
    "then": Joint.AND,
    "and_": Joint.AND,
    "but": Joint.BUT,
    "because": Joint.BECAUSE,
    "run_on": Joint.BECAUSE,
}
_FURTHER = {"item", "adverb", "then"}
_SENTENCE_ENDS = regex.compile(r"\s*+(?:[.!?]|\Z)")
_ANNOUNCING = regex.compile(_word(words.ALSO | words.THEN | words.TOO), regex.IGNORECASE)
_SUBORDINATE = regex.compile(_word(words.SUBORDINATING), regex.IGNORECASE)
_ASKING = regex.compile(rf"[?؟]|{_word(words.ASKING)}|{_any_of(words.UNSPACED_ASKING)}")
_CORRECTING = regex.compile(
    _word(words.CORRECTING).replace("\\ ", r"[\s,.…]{1,5}"), regex.IGNORECASE
)
_REFERRING_BACK = regex.compile(_word(words.REFERRING_BACK))
# Two characters of a script without spaces count as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}|[^\W{_UNSPACED}]++(?:['’-]\w++)*+")

# What a joint or any markup needs at the least, so that most messages pass in microseconds.
_CLOSING = " .!?。！？؟"
_SIGN = re.compile(r"[\n,.;:!?<>@&+)\"”“»\[/•—–…，、；。！？،؟।]| -|\d(?:\D{0,12}\d){4}")
_UNSPACED_SIGN = re.compile(_any_of(words.UNSPACED_THEN))
_JOINING = words.AND | words.BUT | words.ALSO | words.THEN | {"plus"}
_JOINING_PHRASES = {phrase for phrase in _JOINING if " " in phrase}
_CUES = {max(reversed(phrase.split()), key=len) for phrase in _JOINING} | set(words.AND_BESIDE)


def outline(text: str) -> Outline | None:
    """None for a plain message: short, of one clause, and with no markup."""
    long = len(text.encode()) >= LONG_MESSAGE_BYTES
    if not long and not _may_have_parts(text):
        return None
    # A message that is only a quote, a mention or a link is read as it is.
    unquoted = _unless_blank(markup.without_quotes(text), text)
    undecorated = _unless_blank(markup.without_decoration(unquoted), unquoted)
    if long:
        undecorated = _unless_blank(markup.without_courtesies(undecorated), undecorated)
    own = markup.without_values(undecorated)
    own = own if _WORD.search(own) else undecorated
    long = len(" ".join(own.split()).encode()) >= LONG_MESSAGE_BYTES
    clauses = _at_most(MAX_CLAUSES, _whole_clauses(own, _pieces(own, long)))
    if len(clauses) <= 1:
        if own == text:
            return None
        clauses = [Clause(*extent(own), Joint.STOP, conjoined=False, announced=False)]
    sentences: list[list[Clause]] = []
    for clause in clauses:
        if clause.joint is Joint.STOP:
            sentences.append([])
        sentences[-1].append(clause)
    return Outline(own, unquoted, undecorated != text, sentences, long)


def extent(text: str) -> tuple[int, int]:
    """The span of all but the spaces around it."""
    return len(text) - len(text.lstrip()), len(text.rstrip())


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def asks(text: str) -> bool:
    """Whether it has the words or the mark of a request or a question."""
    return _ASKING.search(text) is not None


def refers_back(text: str) -> bool:
    return _REFERRING_BACK.search(text) is not None


def correction(text: str, start: int) -> str | None:
    """Give what follows a "no wait" that stands at `start`, if one does."""
    match = _CORRECTING.match(text, start)
    return text[match.end() :] if match else None


def _may_have_parts(text: str) -> bool:
    if _SIGN.search(text.rstrip(_CLOSING)) or (not text.isascii() and _UNSPACED_SIGN.search(text)):
        return True
    own = (lowered := text.lower()).split()
    for cue in _CUES.intersection(own):
        if cue in words.AND_BESIDE:
            if not words.AND_BESIDE[cue].isdisjoint(own):
                return True
        elif cue in _JOINING or any(phrase in lowered for phrase in _JOINING_PHRASES):
            return True
    return False


def _unless_blank(blanked: str, text: str) -> str:
    return text if blanked.isspace() else blanked


def _pieces(text: str, long: bool) -> Iterator[tuple[Clause, set[str]]]:
    """Cut at every possible joint, and give each piece with the kinds of mark before it."""
    present = set(text.lower().split())
    idle = {word for word, signs in words.AND_BESIDE.items() if signs.isdisjoint(present)}
    at, kinds = 0, {"stop"}
    for match in (*_JOINT.finditer(text), None):
        kind = match.lastgroup or "" if match else "stop"
        if match and (match[0].lower() in idle or (_JOINTS[kind] is Joint.BECAUSE and not long)):
            continue
        if (
            match
            and kind in ("adverb", "then", "because")
            and _SENTENCE_ENDS.match(text, match.end())
        ):
            continue  # "before then."
        # The closing mark stays, since a question mark says what kind of sentence it is.
        end = len(text) if not match else match.end() if kind == "stop" else match.start()
        if _WORD.search(piece := text[at:end]):
            start = end - len(piece.lstrip())
            joint = max(_JOINTS[one] for one in kinds)
            announced = bool(kinds & _FURTHER or _ANNOUNCING.search(piece))
            yield Clause(start, at + len(piece.rstrip()), joint, "and_" in kinds, announced), kinds
            kinds = set()
        kinds.add(kind)
        at = match.end() if match else end


def _whole_clauses(text: str, pieces: Iterable[tuple[Clause, set[str]]]) -> list[Clause]:
    """Join again what cannot stand alone."""
    clauses: list[Clause] = []
    left, waiting = 0, False
    for piece, kinds in pieces:
        right = count_words(text[piece.start : piece.end])
        subordinate = _SUBORDINATE.match(text, piece.start) is not None
        if piece.joint is Joint.STOP:
            joins = False
        elif "comma" in kinds:
            joins = piece.joint is Joint.COMMA and (waiting or subordinate)
        elif kinds == {"run_on"}:  # "Could you please send it"
            joins = left < 5 or right < 3
        elif kinds == {"adverb"}:  # "Could you also send it"
            joins = left < 3 or right < 2
        else:  # "fish and chips"
            joins = left < 2 or (right < 2 and not kinds & _FURTHER)
        if joins:
            announced = clauses[-1].announced or piece.announced
            clauses[-1] = clauses[-1]._replace(end=piece.end, announced=announced)
            left, waiting = left + right, False
        else:
            clauses.append(piece)
            left, waiting = right, subordinate
    return clauses


def _at_most(count: int, clauses: list[Clause]) -> list[Clause]:
    """Join neighbours evenly, so that every word is still read."""
    if len(clauses) <= count:
        return clauses
    shares = groupby(enumerate(clauses), lambda item: item[0] * count // len(clauses))
    groups = ([clause for _, clause in share] for _, share in shares)
    return [group[0]._replace(end=group[-1].end) for group in groups]
