"""A file's bytes with its name, from disk, a request or an archive."""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, islice
from pathlib import PurePosixPath
from typing import IO, Any, Self

from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.formats.errors import option_error
from intentd_server.formats.json_size import JsonCount, check_json_size

MAX_BYTES = 256 * 2**20
MAX_FILES = 20_000
MAX_ROW_CHARACTERS = 2**20
# Python has these too. They can be very slow, or give text that is not valid Unicode.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}
JSON = (".json", ".jsonl", ".ndjson")
YAML = (".yaml", ".yml")
DELIMITED = (".csv", ".tsv")
PROSE = (".md", ".markdown", ".txt")
_READABLE = {*JSON, *YAML, *DELIMITED, *PROSE, ".lu"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_PIECE_BYTES = 2**18
# A larger file is decoded anew for each pass, so that one past a limit is never held whole.
_HELD_BYTES = 2**22
_MAX_LINES = 2_000_000
_OVERLAP = 1_000
# Starts each entry of a zip's index. A stored workbook has its own, so only half are counted.
_INDEX_ENTRY = b"PK\x01\x02"


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    """An archive's member is unpacked as it is read, so that it can be refused half way."""
    encoding: str | None = None
    """By default UTF-8, or UTF-16 with a byte-order mark."""
    parsed: JsonCount = field(default_factory=JsonCount)
    """The files of one import share it."""
    in_archive: bool = False

    @classmethod
    def of(cls, name: str, data: bytes, encoding: str | None, parsed: JsonCount) -> Self:
        return cls(name, len(data), partial(io.BytesIO, data), encoding, parsed)

    @cached_property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def chunks(self) -> Iterator[bytes]:
        with _unpacking(self.name), self.open() as file:
            yield from iter(partial(file.read, _PIECE_BYTES), b"")

    def pieces(self) -> Iterator[str]:
        """Its text, a little at a time."""
        checked = False
        for piece in self._lenient_pieces():
            if not checked and "\ufffd" in piece:
                checked = all(True for _ in self._decoded("strict"))
            yield piece

    def _lenient_pieces(self) -> Iterator[str]:
        """Bad bytes are replaced: they are a fault only in a file that turns out to matter."""
        return iter(self._held) if self.size <= _HELD_BYTES else self._decoded("replace")

    @cached_property
    def _held(self) -> list[str]:
        return list(self._decoded("replace"))

    def _decoded(self, errors: str) -> Iterator[str]:
        line, start = 1, True
        try:
            detected = json.detect_encoding(self.first_bytes)
            encoding = codecs.lookup(self.encoding or detected).name
            if encoding in _NOT_FOR_FILES:
                raise LookupError
            if encoding in ("utf-16", "utf-32") and encoding != detected:
                encoding += "-le"  # Without a byte-order mark, the decoder would refuse it.
            "".encode(encoding)  # Refuses codecs that are not for text, such as zlib.
            for piece in codecs.iterdecode(self.chunks(), encoding, errors):
                yield piece.removeprefix("\ufeff") if start else piece
                line, start = line + piece.count("\n"), False
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise option_error(
                "encoding",
                f"{self.at(line)}: the encoding is not {self.encoding or 'UTF-8'}.",
                "Save the file as UTF-8, or name its encoding: --encoding windows-1252 suits most "
                "from Excel.",
            ) from None
        except (LookupError, ValueError):
            cause = f"The encoding {quoted(self.encoding or '')} is unknown."
            raise option_error("encoding", cause, "Try --encoding windows-1252.") from None

    @cached_property
    def head(self) -> str:
        """Enough of its text to recognise it by."""
        return "" if self.is_zip else next(self._lenient_pieces(), "")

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

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """From 1. A file of too many is refused before the first."""
        self.check_line_count()
        return enumerate(self.lines(), 1)

    def check_line_count(self) -> None:
        if any(count > _MAX_LINES for count in accumulate(map(_line_breaks, self.pieces()))):
            raise InvalidInputError(
                f"{self.name} has over {_MAX_LINES:,} lines, which is the limit. Split it."
            )

    def holds(self, pattern: re.Pattern[str]) -> bool:
        """Whether a pattern matches that spans the start of one line."""
        tail = ""
        for piece in () if self.is_zip else self._lenient_pieces():
            # From 1, so that `^` does not match where the tail was cut.
            if pattern.search(tail + piece, 1 if len(tail) == _OVERLAP else 0):
                return True
            tail = (tail + piece)[-_OVERLAP:]
        return False

    def text(self) -> str:
        return "".join(self.pieces())

    def json(self) -> Any:
        check_json_size(self.name, self.pieces(), before=self.parsed)
        return parse_json(self, self.text())

    @property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.head))

    @cached_property
    def document(self) -> Any:
        """Its one JSON value. None if it is something else, or has one on each line."""
        if not self.is_json:
            return None
        with suppress(InvalidInputError, ValueError, RecursionError):  # As one value it may do.
            first, *rest = islice(filter(str.strip, self.lines()), 2)
            if rest and json.loads(first) is not None:
                return None
        return self.json()

    @cached_property
    def first_bytes(self) -> bytes:
        with _unpacking(self.name), self.open() as file:
            return file.read(4)

    @property
    def is_zip(self) -> bool:
        """Archives within archives stay shut."""
        return not self.in_archive and self.first_bytes == b"PK\x03\x04"

    def members(self) -> dict[str, "Source"]:
        """Open it as a zip. `zipfile` never gives more than a member's stated size."""
        return {
            member.filename: replace(
                self,
                name=f"{self.name}/{PurePosixPath(member.filename)}",
                size=member.file_size,
                open=partial(self._archive.open, member),
                in_archive=True,
            )
            for member in self._archive.infolist()
        }

    @property
    def unpacked_size(self) -> int:
        if self.is_zip:
            return sum(member.file_size for member in self._archive.infolist())
        return self.size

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


def _line_breaks(text: str) -> int:
    return sum(map(text.count, "\r\n\x85\u2028\u2029")) - text.count("\r\n")


def row_too_long(where: str) -> InvalidInputError:
    return InvalidInputError(
        f"{where}: the row has over {MAX_ROW_CHARACTERS:,} characters, which is the limit. Give "
        "each example a row of its own."
    )


def parse_json(source: Source, text: str, first_line: int = 1) -> Any:
    """Numbers stay as they were written, since here they are labels or text."""
    try:
        value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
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


def as_list(value: Any) -> list[Any]:
    """People leave out the brackets around a single text, which must not be read as its letters."""
    return [value] if value and isinstance(value, str) else list(value or ())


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
