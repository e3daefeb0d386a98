"""The little that we read and write of SQLite's files ourselves: https://sqlite.org/fileformat.html."""

import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_LOG_HEADER = struct.Struct(">8xI4x8s8x")  # The page size, and the salt of the frames that count.
_FRAME_HEADER = struct.Struct(">II8s8x")  # The page, 0 unless it ends a commit, and the salt.
_LEAF_HEADER = struct.Struct(">B2xHHx")  # Its kind, its count of rows, and where their bytes begin.
_LEAF_KINDS = 0x0A, 0x0D
_FRAMES_PER_READ = 64  # Each read gives up the interpreter's lock, while other writes wait.
# An overflow page begins with a page's number, which up to here cannot pass for a leaf's kind.
MOST_PAGES = (min(_LEAF_KINDS) << 24) - 1


def beside(file: Path, suffix: str) -> Path:
    return file.with_name(file.name + suffix)


class Log:
    """A database's write-ahead log."""

    def __init__(self, database: Path) -> None:
        self.path = beside(database, "-wal")
        self._salt, self._read_to = b"", 0

    def new_pages(self) -> set[int]:
        """The numbers of the pages that it has gained since the last call."""
        committed: set[int] = set()
        pending = []
        if not self.path.exists():
            return committed
        with self.path.open("rb", buffering=0) as file:
            if len(header := file.read(_LOG_HEADER.size)) < _LOG_HEADER.size:
                return committed
            page_size, salt = _LOG_HEADER.unpack(header)
            if salt != self._salt:  # It has started over.
                self._salt, self._read_to = salt, _LOG_HEADER.size
            step = _FRAME_HEADER.size + page_size
            for start, (page, commits, own) in _frames(file.fileno(), self._read_to, step):
                if own != salt:
                    break
                pending.append(page)
                if commits:
                    committed.update(pending)
                    pending, self._read_to = [], start + step
        return committed


def _frames(descriptor: int, start: int, step: int) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Each whole frame's place and header. A server may empty the log while a backup reads it."""
    while len(data := os.pread(descriptor, _FRAMES_PER_READ * step, start)) >= step:
        for at in range(0, len(data) - step + 1, step):
            yield start, _FRAME_HEADER.unpack_from(data, at)
            start += step


def zero_unused_space(descriptor: int, page_size: int, pages: Iterable[int]) -> None:
    """Zero the gap between each leaf's list of rows and their bytes, which SQLite never reads.

    When it moves rows between pages it can leave copies there, which `secure_delete` misses. Its
    own remedy, VACUUM, rewrites the whole store. The log must be empty, and nobody writing.
    """
    zeros = bytes(page_size)
    for number in pages:
        offset = (number - 1) * page_size
        page = os.pread(descriptor, page_size, offset)
        if len(page) == page_size and page[0] in _LEAF_KINDS:
            _, rows, end = _LEAF_HEADER.unpack_from(page)
            start = _LEAF_HEADER.size + 2 * rows
            if not zeros.startswith(gap := page[start : end or page_size]):
                os.pwrite(descriptor, zeros[: len(gap)], offset + start)
    os.fsync(descriptor)
