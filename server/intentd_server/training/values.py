"""Titles, names and places to fill the corpus's frames with: `play {title} by {person}`."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from intentd_server.training.corpus_files import Line, lines

_SLOT = re.compile(r"\{(\w+)\}")
_FILLINGS = 5


@dataclass(frozen=True)
class Values:
    by_kind: Mapping[str, Sequence[str]]
    """A value may have slots of its own."""

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls({line.key: line.items for line in lines(file)} if file.exists() else {})

    def texts(self, line: Line) -> list[str]:
        """The line's items, each frame several times over, and the same at every reading."""

        def filled(text: str, rng: random.Random) -> str:
            if unknown := set(_SLOT.findall(text)) - self.by_kind.keys():
                raise line.error(f"values for {{{min(unknown)}}} in the corpus's values folder")
            return _SLOT.sub(lambda slot: filled(rng.choice(self.by_kind[slot[1]]), rng), text)

        texts: list[str] = []
        for item in line.items:
            rng = random.Random(item) if _SLOT.search(item) else None
            texts += dict.fromkeys(filled(item, rng) for _ in range(_FILLINGS)) if rng else [item]
        return texts


def has_slots(line: Line) -> bool:
    return any(map(_SLOT.search, line.items))
