"""Messages that are only a number, a code, an address or a menu's key.

An encoder sees that they are alike, and not which is which. Their form tells.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import regex

from intentd_server.arrays import Mask
from intentd_server.domain.content import Intent
from intentd_server.nlu.intents.reading import Reading
from intentd_server.text.folding import canonical

_LONGEST = 64
_KEY = regex.compile(r"(\p{L}{2,} )?[(#]?(\d{1,2}|[a-z])\)?")
_EMAIL = regex.compile(r"[^@\s]++@[^@\s.]++\.[^@\s]++")
_CODE = regex.compile(r"[\p{L}#-]*+\d[\p{L}\d#-]*+")
_NUMBER = regex.compile(r"[+(]?\d[\d ().,/-]*+")
_SMALL_NUMBER = regex.compile(r"\d{1,4}")
_HAS_VALUE = regex.compile(r"[\d@]|\b\p{L}\W*$")
_LEAST_EXAMPLES = 2
_CONFIDENCE = 0.9


class _Taught(NamedTuple):
    """The bare values among one intent's examples."""

    keys: list[tuple[tuple[str, bool], str]]
    """Each with its menu."""
    forms: dict[str, int]
    """With the count of each."""
    has_number: bool


def _taught(intent: Intent) -> _Taught | None:
    if not (texts := set(map(canonical, filter(_may_be_one, intent.texts)))):
        return None
    keys = [(_menu(key), key[2].lstrip("0")) for key in map(_KEY.fullmatch, texts) if key]
    forms = Counter(filter(None, map(_form, texts)))
    return _Taught(keys, forms, any(map(_NUMBER.fullmatch, texts)))


class BareValues:
    def __init__(self, intents: Sequence[Intent]) -> None:
        keys: dict[tuple[str, bool], dict[str, int]] = defaultdict(dict)
        forms: dict[str, dict[int, int]] = defaultdict(dict)
        self._numeric: set[int] = set()
        """The intents that were taught a bare number."""
        for label, intent in enumerate(intents):
            if taught := intent.derived(_taught):
                for menu, key in taught.keys:
                    keys[menu][key] = label
                for form, count in taught.forms.items():
                    forms[form][label] = count
                if taught.has_number:
                    self._numeric.add(label)
        # In a menu, each key has an intent of its own. Quantities share one.
        self._menus = {
            menu: own
            for menu, own in keys.items()
            if len(set(own.values())) == len(own) and (len(own) > 1 or menu == ("", True))
        }
        self._forms = {
            form: label
            for form, by_label in forms.items()
            for label, count in by_label.items()
            if len(by_label) == 1 and count >= _LEAST_EXAMPLES
        }

    def applied(self, reading: Reading, text: str, allowed: Mask | None) -> Reading:
        if not _may_be_one(text):
            return reading
        text = canonical(text)
        if (key := _KEY.fullmatch(text)) and (menu := self._menus.get(_menu(key))):
            if (label := menu.get(key[2].lstrip("0"))) is None:
                return reading.rejected()
        else:
            label = self._forms.get(_form(text))
        if label is not None and (allowed is None or allowed[label]):
            return reading.given({label: 1.0}, max(reading.in_domain, _CONFIDENCE))
        # "50" is not "send 50 to Ana", unless the caller has asked how much.
        unasked = allowed is None and int(reading.order[0]) not in self._numeric
        return reading.rejected() if unasked and _SMALL_NUMBER.fullmatch(text) else reading


def _may_be_one(text: str) -> bool:
    return len(text) <= _LONGEST and text.count(" ") <= 3 and bool(_HAS_VALUE.search(text))


def _menu(key: regex.Match[str]) -> tuple[str, bool]:
    """The word before a key, as in "option 2", and whether the key is a number."""
    return key[1] or "", key[2].isdigit()


def _form(text: str) -> str:
    """What e-mail addresses share, or numbers of one length, or codes of one pattern."""
    if _EMAIL.fullmatch(text):
        return "@"
    if _NUMBER.fullmatch(text):
        return "0" * max(2, sum(map(str.isdigit, text)))
    if _CODE.fullmatch(text):
        return "".join("0" if c.isdigit() else "a" if c.isalpha() else c for c in text)
    return ""
