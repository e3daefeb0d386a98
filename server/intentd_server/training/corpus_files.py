"""The line format that the corpus's bots and grammars share: `key: item | item`."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from intentd_server.domain.errors import InvalidInputError


class Line(NamedTuple):
    place: str
    key: str
    items: list[str]

    def error(self, expected: str) -> InvalidInputError:
        return InvalidInputError(f"{self.place}: expected {expected}.")


def lines(file: Path) -> Iterator[Line]:
    try:
        content = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInputError(f"{file}: save the file as UTF-8.") from None
    for number, line in enumerate(content.splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            key, _, rest = line.partition(":")
            items = [item.strip() for item in rest.split("|")]
            yield Line(f"{file}, line {number}", key.strip(), list(filter(None, items)))


def language_of(file: Path) -> str:
    """`de.txt` and `de-shops.txt` are German."""
    return file.stem.partition("-")[0]


def is_held_out(name: str, one_in: int) -> bool:
    """By the name alone, so that neither the seed nor a larger corpus moves it across."""
    return zlib.crc32(name.encode()) % one_in == 0
