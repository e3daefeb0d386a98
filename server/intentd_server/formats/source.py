"""A file's bytes with its name, from disk, a request or an archive."""

import codecs
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from intentd_server.errors import InvalidInputError, quoted

MAX_BYTES = 256 * 2**20
MAX_FILES = 20_000
# Python has these too. They can be very slow, or give text that is not valid Unicode.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}
_READABLE = {".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".xlsx"}


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    encoding: str | None = None
    """By default UTF-8, or UTF-16 with a byte-order mark."""

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def text(self) -> str:
        try:
            encoding = self.encoding or json.detect_encoding(self.data)
            if codecs.lookup(encoding).name in _NOT_FOR_FILES:
                raise LookupError
            return self.data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise InvalidInputError(
                f"{self.at(line)}: the encoding is not {self.encoding or 'UTF-8'}. Save the file "
                "as UTF-8, or name its encoding: --encoding windows-1252 suits most from Excel."
            ) from None
        except (LookupError, ValueError):
            raise InvalidInputError("--encoding is unknown. Try utf-8 or windows-1252.") from None

    def json(self) -> Any:
        return parse_json(self, self.text())

    @property
    def is_zip(self) -> bool:
        return self.data.startswith(b"PK\x03\x04")

    @contextmanager
    def archive(self) -> Iterator[zipfile.ZipFile]:
        """Open it as a zip. `zipfile` never gives more than a member's stated size."""
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                members = archive.infolist()
                _check_size(self.name, len(members), sum(m.file_size for m in members))
                # Only deflate is read in bounded steps.
                if any(m.compress_type > zipfile.ZIP_DEFLATED for m in members):
                    raise NotImplementedError("it is not compressed with deflate")
                yield archive
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InvalidInputError(
                f"{self.name}: cannot unpack this archive ({error}). Export or unzip it again."
            ) from None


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
    if not source.is_zip:
        return False
    with source.archive() as archive:
        return "xl/workbook.xml" in archive.namelist()


def unpacked(sources: Iterable[Source]) -> list[Source]:
    """Put the readable members of each zip in its place. Archives within archives stay shut."""
    files, size = [], 0
    for source in sources:
        if not source.is_zip:
            files.append(source)
            size += len(source.data)
        else:
            with source.archive() as archive:
                size += sum(member.file_size for member in archive.infolist())
                _check_size(source.name, len(files), size)
                files += [source] if is_workbook(source) else _members(source, archive)
        _check_size(source.name, len(files), size)
    return files


def _members(source: Source, archive: zipfile.ZipFile) -> Iterator[Source]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = PurePosixPath(member.filename)
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
        if path.suffix.lower() in _READABLE - {".xlsx"} and not hidden:
            yield Source(f"{source.name}/{path}", archive.read(member), source.encoding)


def _check_size(name: str, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise InvalidInputError(
            f"{name}: the input unpacks to more than {MAX_BYTES >> 20} MiB or {MAX_FILES:,} "
            "files, which is the limit. Give only the files that hold the intents."
        )
