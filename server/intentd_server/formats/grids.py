"""CSV, TSV, xlsx and JSON Lines as rows of text."""

import csv
import datetime
import io
import json
import re
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import accumulate, islice
from typing import Any, NamedTuple

from intentd_server.domain.entity_limits import SPANS_PER_EXAMPLE
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.formats.draft import MAX_ROWS
from intentd_server.formats.errors import UnknownFileError
from intentd_server.formats.source import MAX_ROW_CHARACTERS, Source, parse_json, row_too_long

OUT_OF_DOMAIN_LABEL = "out_of_domain"
_SEPARATORS = ",;\t|"
_PLAIN_HEADER = re.compile(
    r"(?i)(?=[^\r\n]*(intent|label|tag))\w+(?P<sign>[,;\t|])\w+((?P=sign)\w+)*[\r\n]"
)
_SAMPLE_ROWS = 200
_MAX_COLUMNS = 64
_MAX_CELLS = 8 * MAX_ROWS
_MAX_FILLED_ROWS = MAX_ROWS + _SAMPLE_ROWS  # With room for a title and a header.
# A row of two texts takes 14 in a workbook: 10 in its sheet, and 4 among the shared strings.
_MAX_TAGS = 20 * MAX_ROWS
# A spreadsheet runs a cell that starts like this. Apostrophes count, so that escaping undoes.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")

_Row = tuple[int, list[str]]


class Grid(NamedTuple):
    place: str
    """The start of a location, to which a row's number is added."""
    rows: list[_Row]
    """Numbers and stripped cells, without empty rows or trailing empty cells."""
    converted: list[str]
    """Cells that a spreadsheet had turned into something other than text."""
    is_keyed: bool = False
    """It is made of JSON objects, so its first row is certainly a header."""


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running a text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _from_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _too_large(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"{name} is larger than any bot's table. The limit is {MAX_ROWS:,} rows and "
        f"{_MAX_CELLS:,} cells. Split it."
    )


def _within_limits(name: str, numbered: Iterable[_Row]) -> Iterator[_Row]:
    cells = filled = 0
    for number, raw in numbered:
        cells, filled = cells + len(raw), filled + any(raw)
        if number > 2 * MAX_ROWS or cells > _MAX_CELLS or filled > _MAX_FILLED_ROWS:
            raise _too_large(name)
        yield number, raw


def _rows(name: str, numbered: Iterable[_Row]) -> list[_Row]:
    rows = []
    for number, raw in _within_limits(name, numbered):
        cells = list(map(_from_cell, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def delimited(source: Source) -> Grid:
    head = source.head
    # Excel's own way to name the separator.
    hint = re.match(r"sep=(.)\r?$", head, re.MULTILINE)
    separator = hint[1] if hint and hint[1] in _SEPARATORS else _separator(head)
    # Once without keeping anything, so that a table past the limits takes no memory.
    deque(_within_limits(source.name, _numbered(source, separator)), maxlen=0)
    rows = _rows(source.name, _numbered(source, separator))
    return Grid(f"{source.name}, line", rows[bool(hint) :], [])


def _numbered(source: Source, separator: str) -> Iterator[_Row]:
    number, characters = 1, 0

    def lines() -> Iterator[str]:
        nonlocal characters
        for line in source.lines():
            characters += len(line)  # With quotes, a row may span any number of lines.
            if characters > MAX_ROW_CHARACTERS:
                raise row_too_long(source.at(number))
            yield line

    reader = _reader(lines(), separator, strict=True)
    try:
        for cells in reader:
            yield number, cells
            number, characters = reader.line_num + 1, 0
    except csv.Error as error:
        raise InvalidInputError(
            f"{source.at(number)}: cannot read this row ({error}). A cell that holds a double "
            'quote must be in double quotes, with its own written as "".'
        ) from None


def _reader(lines: Iterable[str], separator: str, *, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def sample(source: Source) -> list[list[str]]:
    """The first rows, however badly the file is formed."""
    return _sample(source.head, _separator(source.head))


def _sample(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        lines = io.StringIO(text, newline="")
        rows.extend(filter(None, islice(_reader(lines, separator, strict=False), _SAMPLE_ROWS)))
    return rows


def agreement(rows: list[list[str]]) -> int:
    """How many rows have the commonest number of cells, above one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _separator(text: str) -> str:
    if header := _PLAIN_HEADER.match(text):  # The cells below it may be full of other signs.
        return header["sign"]
    # In a tie the rarer sign wins: a comma may well be in every sentence.
    scores = {sign: agreement(_sample(text, sign)) for sign in reversed(_SEPARATORS)}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def sheets(source: Source) -> list[Grid]:
    import openpyxl  # Slow to import, and most commands never need it.

    chunks = (chunk for part in source.members().values() for chunk in part.chunks())
    if any(tags > _MAX_TAGS for tags in accumulate(chunk.count(b"<") for chunk in chunks)):
        raise _too_large(source.name)
    grids = []
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
            book = openpyxl.load_workbook(source.open(), read_only=True, data_only=True)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Writers often state a wrong size.
                converted: list[str] = []
                cells = ([_text(c, converted) for c in r[:_MAX_COLUMNS]] for r in sheet.iter_rows())
                rows = _rows(source.name, enumerate(cells, 1))
                grids.append(Grid(f"{source.name}, sheet {sheet.title}, row", rows, converted))
    except (InvalidInputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise.
        raise InvalidInputError(
            f"{source.name}: cannot read this workbook ({type(error).__name__}). Save it again."
        ) from None
    return grids


def _text(cell: Any, converted: list[str]) -> str:
    value = cell.value
    if value is None or (isinstance(value, str) and cell.data_type != "e"):
        return value or ""
    if type(value) is int and re.fullmatch("General|0+|@", cell.number_format):
        return str(value).zfill(cell.number_format.count("0"))
    converted.append(cell.coordinate)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool) else str(value)


def json_lines(source: Source) -> Grid:
    # Counted first, so that a file past the limits takes no memory.
    deque(_within_limits(source.name, enumerate(([s.strip()] for s in source.lines()), 1)), 0)
    lines = enumerate((line.rstrip("\r\n") for line in source.lines()), 1)
    objects = ((n, parse_json(source, line, n)) for n, line in lines if line.strip())
    return _records(f"{source.name}, line", objects)


def json_list(name: str, items: list[Any]) -> Grid:
    if len(items) > _MAX_FILLED_ROWS:  # Before its rows take as much memory again.
        raise _too_large(name)
    return _records(f"{name}, entry", enumerate(items, 1))


def _records(place: str, objects: Iterable[tuple[int, Any]]) -> Grid:
    """JSON objects as rows under a header of their keys. A null intent is out of domain."""
    columns: dict[str, None] = {}

    def numbered() -> Iterator[_Row]:
        for number, item in objects:
            if not isinstance(item, dict) or len(columns) > _MAX_COLUMNS:
                error = InvalidInputError if 0 < len(columns) <= _MAX_COLUMNS else UnknownFileError
                raise error(f'{place} {number}: expected {{"text": …, "intent": …}}.')
            columns.update(dict.fromkeys(item))
            values = (
                OUT_OF_DOMAIN_LABEL
                if key in ("intent", "label") and item.get(key, "") is None
                else item.get(key)
                for key in columns
            )
            _quote_entities(item)
            yield number, list(map(_json_cell, columns, values))

    rows = _rows(place, numbered())
    return Grid(place, _rows(place, [(1, list(columns))]) + rows, [], is_keyed=True)


def _json_cell(key: str, value: object) -> str:
    holds_texts = isinstance(value, list) and value and isinstance(value[0], str)
    if holds_texts or (value and isinstance(value, list | dict) and key.lower() == "entities"):
        return json.dumps(value, ensure_ascii=False)
    return as_cell(value) if isinstance(value, str) else ""


def _quote_entities(item: dict[str, Any]) -> None:
    """Cells are trimmed, which moves the offsets in a text that starts with a space."""
    text = item.get("text")
    if isinstance(text, str) and text[:1].isspace() and len(text) <= EXAMPLE_CHARACTERS:
        with suppress(KeyError, TypeError, ValueError):
            for entity in islice(item["entities"], SPANS_PER_EXAMPLE):
                entity["text"] = text[int(entity["start"]) : int(entity["end"])]
