"""Filling the placeholders in a platform's sample sentences."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from intentd_server.domain.content import Example
from intentd_server.formats.annotations import Part, in_role, substituted
from intentd_server.formats.draft import Draft
from intentd_server.formats.entity_types import builtin_for
from intentd_server.text.folding import name_phrase

# An export has no values for a system type. These let its slot be annotated, and so keep its role.
_ANY_LANGUAGE = {
    "number": ("3", "12", "5", "40"),
    "percentage": ("20%", "5%"),
    "money": ("€20", "$150"),
    "duration": ("30 min", "2 h"),
    "date": ("2030-03-14", "2030-11-02"),
    "time": ("19:30", "08:15"),
    "datetime": ("2030-03-14 19:30", "2030-11-02 08:15"),
    "email": ("kim@example.com",),
    "url": ("https://example.com",),
    "phone": ("+1 202 555 0143",),
}
_ENGLISH = _ANY_LANGUAGE | {
    "number": ("3", "two", "12", "five"),
    "ordinal": ("second", "5th"),
    "duration": ("30 minutes", "two hours"),
    "date": ("tomorrow", "March 14", "next Friday"),
    "time": ("7 pm", "10:30", "noon"),
    "datetime": ("tomorrow at 7 pm", "Friday at 10:30"),
    "period": ("next week", "this weekend"),
}


class Slot(NamedTuple):
    type: str
    values: Sequence[str] = ()


class Filler:
    """Makes one example of each sample, the values taking turns, so that no intent balloons."""

    def __init__(self, pattern: str, draft: Draft, *, only_known: bool = False) -> None:
        """The pattern's group `slot` is the name; a group `value` gives a value in place.

        With `only_known`, a match that names no slot is ordinary text.
        """
        self._pattern = re.compile(pattern)
        self._draft = draft
        self._only_known = only_known
        self._turns: Counter[str] = Counter()

    def fill(self, sample: str, slots: Mapping[str, Slot]) -> Example:
        used: set[str] = set()

        def filled(match: re.Match[str]) -> Part:
            name, value = match["slot"], match.groupdict().get("value")
            slot = slots.get(name)
            if not value and slot and (values := slot.values or self._made_up(slot.type)):
                value = values[self._turns[name] % len(values)]
                if value in used:  # Not "from Rome to Rome".
                    self._turns[name] += 1
                    value = values[self._turns[name] % len(values)]
                self._turns[name] += 1
                used.add(value)
                source = "the export's" if slot.values else "made-up"
                self._draft.list_under(f"Placeholders filled with {source} values", [name])
            elif value:
                value = value.strip("()")
            elif self._only_known and not slot:
                return match[0], None
            else:
                self._draft.list_under("Placeholders with no values, read as words", [name])
                return name_phrase(name), None
            return value, in_role(slot.type, name) if slot else None

        return substituted(sample, self._pattern, filled)

    def _made_up(self, entity_type: str) -> Sequence[str]:
        if not self._draft.entities.is_system(entity_type):
            return ()
        is_english = self._draft.settings.get("language", "en").lower().startswith("en")
        return (_ENGLISH if is_english else _ANY_LANGUAGE).get(builtin_for(entity_type), ())
