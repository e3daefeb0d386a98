"""A file's bytes with its name, from disk, a request or an archive."""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import IO, Any, Self

from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.formats.json_size import check_json_size

MAX_BYTES = 256 * 2**20
MAX_FILES = 20_000
MAX_ROW_CHARACTERS = 2**20
# Python has these too. They can be very slow, or give text that is not valid Unicode.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}
_READABLE = {".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv"}
_PIECE_BYTES = 2**18
_OVERLAP = 1_000
# Starts each entry of a zip's index. A stored workbook has its own, so only half are counted.
_INDEX_ENTRY = b"PK\x01\x02"


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], IO[bytes]]
    """An archive's member is unpacked as it is read, so that it can be refused half way."""
    encoding: str | None = None
    """By default UTF-8, or UTF-16 with a byte-order mark."""
    in_archive: bool = False

    @classmethod
    def of(cls, name: str, data: bytes, encoding: str | None = None) -> Self:
        return cls(name, partial(io.BytesIO, data), encoding)

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def chunks(self) -> Iterator[bytes]:
        with _unpacking(self.name), self.open() as file:
            yield from iter(partial(file.read, _PIECE_BYTES), b"")

    def pieces(self) -> Iterator[str]:
        """Its text, a little at a time."""
        line, start = 1, True
        try:
            detected = json.detect_encoding(self._first_bytes)
            encoding = codecs.lookup(self.encoding or detected).name
            if encoding in _NOT_FOR_FILES:
                raise LookupError
            if encoding in ("utf-16", "utf-32") and encoding != detected:
                encoding += "-le"  # Without a byte-order mark, the decoder would refuse it.
            "".encode(encoding)  # Refuses codecs that are not for text, such as zlib.
            for piece in codecs.iterdecode(self.chunks(), encoding):
                yield piece.removeprefix("\ufeff") if start else piece
                line, start = line + piece.count("\n"), False
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise InvalidInputError(
                f"{self.at(line)}: the encoding is not {self.encoding or 'UTF-8'}. Save the file "
                "as UTF-8, or name its encoding: --encoding windows-1252 suits most from Excel."
            ) from None
        except (LookupError, ValueError):
            raise InvalidInputError("--encoding is unknown. Try utf-8 or windows-1252.") from None

    def head(self) -> str:
        """Enough of its text to recognise it by."""
        return next(self.pieces(), "")

    def lines(self) -> Iterator[str]:
        """With their line breaks."""
        unfinished, count = "", 0
        for piece in self.pieces():
            # Not splitlines, which also breaks at characters that a cell may hold.
            *lines, unfinished = io.StringIO(unfinished + piece, newline="").readlines() or [""]
            yield from lines
            count += len(lines)
            if len(unfinished) > MAX_ROW_CHARACTERS:
                raise row_too_long(self.at(count + 1))
        if unfinished:
            yield unfinished

    def holds(self, pattern: re.Pattern[str]) -> bool:
        """Whether a pattern matches that spans the start of one line."""
        tail = ""
        for piece in self.pieces():
            # From 1, so that `^` does not match where the tail was cut.
            if pattern.search(tail + piece, 1 if len(tail) == _OVERLAP else 0):
                return True
            tail = (tail + piece)[-_OVERLAP:]
        return False

    def text(self) -> str:
        return "".join(self.pieces())

    def json(self) -> Any:
        check_json_size(self.name, self.pieces())
        return parse_json(self, self.text())

    @cached_property
    def _first_bytes(self) -> bytes:
        with _unpacking(self.name), self.open() as file:
            return file.read(4)

    @property
    def is_zip(self) -> bool:
        """Archives within archives stay shut."""
        return not self.in_archive and self._first_bytes == b"PK\x03\x04"

    def members(self) -> dict[str, "Source"]:
        """Open it as a zip. `zipfile` never gives more than a member's stated size."""
        return {
            member.filename: Source(
                f"{self.name}/{PurePosixPath(member.filename)}",
                partial(self._archive.open, member),
                self.encoding,
                in_archive=True,
            )
            for member in self._archive.infolist()
        }

    @property
    def unpacked_size(self) -> int:
        if self.is_zip:
            return sum(member.file_size for member in self._archive.infolist())
        return sum(map(len, self.chunks()))

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        # zipfile builds its whole index before it can be asked for the count.
        _check_size(self.name, sum(c.count(_INDEX_ENTRY) for c in self.chunks()) // 2, 0)
        with _unpacking(self.name):
            archive = zipfile.ZipFile(self.open())
            members = archive.infolist()
            _check_size(self.name, len(members), sum(m.file_size for m in members))
            # Only deflate is read in bounded steps.
            if any(m.compress_type > zipfile.ZIP_DEFLATED for m in members):
                raise NotImplementedError("it is not compressed with deflate")
        return archive


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InvalidInputError(
            f"{name}: cannot unpack this archive ({error}). Export or unzip it again."
        ) from None


def row_too_long(where: str) -> InvalidInputError:
    return InvalidInputError(
        f"{where}: the row has over {MAX_ROW_CHARACTERS:,} characters, which is the limit. Give "
        "each example a row of its own."
    )


def parse_json(source: Source, text: str, first_line: int = 1) -> Any:
    """Numbers stay as they were written, since here they are labels or text."""
    try:
        value = json.loads(text, parse_int=str, parse_float=str)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except UnicodeEncodeError as error:
        near = quoted(error.object[max(0, error.start - 30) : error.end])
        raise InvalidInputError(
            f"{source.name}: {near} ends in half an emoji. Remove it."
        ) from None
    except json.JSONDecodeError as error:
        where = source.at(first_line + error.lineno - 1)
        raise InvalidInputError(f"{where}: this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise InvalidInputError(f"{source.name}: the JSON is nested too deeply.") from None


def is_workbook(source: Source) -> bool:
    return source.is_zip and "xl/workbook.xml" in source.members()


def unpacked(inputs: Iterable[Iterable[Source]]) -> Iterator[list[Source]]:
    """Put the readable members of each zip in its place. The inputs share the limits."""
    count = size = 0
    for sources in inputs:
        files: list[Source] = []
        for source in sources:
            files += _readable(source) if source.is_zip and not is_workbook(source) else [source]
            size += source.unpacked_size
            _check_size(source.name, count + len(files), size)
        count += len(files)
        yield files


def _readable(archive: Source) -> Iterator[Source]:
    for name, member in sorted(archive.members().items()):
        path = PurePosixPath(name)
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
        if path.suffix.lower() in _READABLE and not hidden:
            yield member


def _check_size(name: str, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise InvalidInputError(
            f"{name}: the input unpacks to more than {MAX_BYTES >> 20} MiB or {MAX_FILES:,} "
            "files, which is the limit. Give only the files that hold the intents."
        )
