"""Finds the built-in types in a message, and gives their values."""

import re
from collections.abc import Collection
from datetime import datetime

from intentd_server.nlu.entities.builtin.candidate import SURE, Candidate, Value


class Recognizer:
    def __init__(self, language: str, kinds: Collection[str]) -> None:
        self._language = language
        self._kinds = frozenset(kinds)

    def candidates(self, text: str, now: datetime) -> list[Candidate]:
        """Every reading of the wanted kinds, by start and then longest first. They may overlap."""
        if "number" not in self._kinds:
            return []
        digits = re.finditer(r"\b\d{1,15}\b", text)
        return [Candidate("number", *found.span(), int(found[0]), SURE) for found in digits]

    def resolve(self, text: str, start: int, end: int, kind: str, now: datetime) -> Value | None:
        """The value of a span that is known to be of this kind, if it can be read as one."""
        for one in self.candidates(text, now):
            if one.kind == kind and one.start < end and start < one.end:
                return one.value
        return None
