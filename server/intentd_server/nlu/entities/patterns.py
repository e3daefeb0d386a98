r"""Regular expressions with Python's meaning, on RE2, whose time is linear in the text.

RE2's `\b` knows only ASCII, and it has no look-around with which to mend that. So each character of
a message is put between two ASCII markers, which say whether it belongs to a word and whether a
word starts or ends there, and each atom of a pattern is rewritten to match such a triple.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import re2

from intentd_server.domain.content import EntityType
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.nlu.entities.builtin.candidate import SURE
from intentd_server.nlu.entities.mention import Mention
from intentd_server.text.offsets import Word, words

MATCHES_PER_PATTERN = 100
_MEMORY_BYTES = 4 << 20

# A word character has 1 before it and 3 after, or 2 and 4 inside a word. Any other has < and >,
# but a line break is its own marker, so that `^` and `$` find it.
_TRIPLE = r"(?:[12<\n]{}[34>\n])"
_WHOLE_WORDS = r"(?:\A|[3>\n])(?:{})(?:[1<\n]|\z)"

_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP]\w|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_TOKEN = re.compile(
    rf"""(?P<comment>\(\?\#[^)]*\))
    |(?P<group>\((?:\?P?<\w+>|(?!\?)))
    |(?P<flags>\(\?[a-zA-Z-]*[:)])
    |(?P<unsupported>\(\?(?:<?[=!]|P=|.)|\\[1-9k])
    |(?P<repeat>\{{(?:\d+,?\d*|,\d*)\}})
    |(?P<operator>[|)*+?^$]|\\[bBAzZ])
    |(?P<set>\[\^?+\]?+(?:\[:\^?\w+:\]|{_ESCAPE}|[^\]\\])*+\])
    |(?P<escape>{_ESCAPE})
    |.""",
    re.VERBOSE | re.DOTALL,
)
_SETS = {
    "d": r"\p{Nd}",
    "D": r"\P{Nd}",
    "w": r"\pL\pN_",
    "W": r"\pM\pS\pZ\pC\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}"
    r"\x{203f}\x{2040}\x{2054}\x{fe33}\x{fe34}\x{fe4d}-\x{fe4f}\x{ff3f}",
    "s": r"\t-\r\x1c-\x1f\x85\pZ",
    "S": r"\x00-\x08\x0e-\x1b!-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
    r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}",
}


def compile_pattern(pattern: str) -> Any:
    """Raise InvalidInputError, with the reason, for a pattern that cannot keep its meaning."""
    options = re2.Options()
    options.log_errors, options.max_mem = False, _MEMORY_BYTES
    rewritten = "".join(map(_rewritten, _TOKEN.finditer(pattern)))
    try:
        re2.compile(rewritten, options)  # Alone first: the wrapping would balance "a)(b".
        return re2.compile(_WHOLE_WORDS.format(rewritten), options)
    except re2.error as error:
        # After the colon, RE2 quotes the rewritten pattern, which its author would not recognise.
        raise InvalidInputError(error.args[0].decode(errors="replace").partition(":")[0]) from None


def pattern_problem(pattern: str) -> str | None:
    try:
        compile_pattern(pattern)
    except InvalidInputError as error:
        return str(error)
    return None


def check_patterns(types: Mapping[str, EntityType]) -> None:
    Patterns(types)


class Patterns:
    def __init__(self, types: Mapping[str, EntityType]) -> None:
        self._compiled = {}
        for name, one in types.items():
            try:
                if one.pattern:
                    self._compiled[name] = compile_pattern(one.pattern)
            except InvalidInputError as error:
                raise InvalidInputError(
                    f"entities[{quoted(name)}]: the pattern {quoted(one.pattern)} cannot be used: "
                    f"{error}. Use Python's syntax, without look-around or back-references.",
                    "bad_pattern",
                    entity=name,
                    cause=error,
                ) from None
        # Each direction has a program, and a cache of states that grows with use.
        self.nbytes = sum(20_000 + 40 * one.programsize for one in self._compiled.values())

    def fits(self, name: str, text: str) -> bool:
        return any(_matches(self._compiled[name], _marked(text, words(text))))

    def find(self, text: str, own: Sequence[Word]) -> Iterator[Mention]:
        """Whole matches that neither start nor end inside a run of letters or of digits."""
        marked = _marked(text.removesuffix("\n"), own) if self._compiled else ""
        for name, pattern in self._compiled.items():
            for start, end in islice(_matches(pattern, marked), MATCHES_PER_PATTERN):
                value = text[start:end]
                start += len(value) - len(value.lstrip())
                if value := value.strip():
                    yield Mention(name, start, start + len(value), value, SURE)


def _matches(pattern: Any, marked: str) -> Iterator[tuple[int, int]]:
    at = 0
    while at < len(marked) and (match := pattern.search(marked, at)):
        start, end = (match.start() + 1) // 3, match.end() // 3
        at = max(3 * end - 1, match.start() + 1)
        if start < end:
            yield start, end


def _marked(text: str, own: Sequence[Word]) -> str:
    inside = {at for word in own for at in range(word.start + 1, word.end)}
    triples = []
    for at, character in enumerate(text):
        if character.isalnum() or character == "_":
            triples.append(f"{'12'[at in inside]}{character}{'34'[at + 1 in inside]}")
        else:
            triples.append("\n\n\n" if character == "\n" else f"<{character}>")
    return "".join(triples)


def _rewritten(token: re.Match[str]) -> str:
    text = token[0]
    match token.lastgroup:
        case "comment":
            return ""
        case "group":
            return "(?:"
        case "flags":
            if unknown := set(text[2:-1]) - set("imsu-"):
                raise InvalidInputError(f"the flag {min(unknown)} is not supported")
            return "" if text == "(?u)" else text.replace("u", "")
        case "unsupported":
            raise InvalidInputError(f"{_construct(text)} is not supported")
        case "repeat":
            return text.replace("{,", "{0,")
        case "operator":
            return text.replace("Z", "z")
        case "set":
            if "&&" in text:
                raise InvalidInputError("intersecting sets with && is not supported")
            return _TRIPLE.format(re.sub(_ESCAPE, _in_set, text, flags=re.DOTALL))
        case "escape" if text == r"\w":
            return "(?:[12].[34])"  # The markers know, in a thousandth of the instructions.
        case "escape":
            return _TRIPLE.format(f"[{_in_set(token)}]")
    if text in "[\\":
        raise InvalidInputError("missing ]" if text == "[" else "trailing \\")
    return _TRIPLE.format(text if text == "." else rf"\x{{{ord(text):x}}}")


def _in_set(escape: re.Match[str]) -> str:
    text, letter = escape[0], escape[0][1]
    if letter in _SETS:
        return _SETS[letter]
    if letter in "uU" and len(text) > 2:
        return rf"\x{{{text[2:]}}}"
    if letter.isascii() and letter.isalnum():
        if letter not in "pPxafnrtv":
            raise InvalidInputError(f"the escape {text} is not supported")
        return text
    return rf"\x{{{ord(letter):x}}}"


def _construct(opening: str) -> str:
    if opening.endswith(("P=", "k")) or opening.startswith("\\"):
        return "a back-reference"
    if opening.endswith(("=", "!")):
        return "look-behind" if "<" in opening else "look-ahead"
    return f"a group that opens with {opening}"
