"""CSV, TSV, xlsx and JSON Lines as rows of text."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any, NamedTuple

from intentd_server.errors import InvalidInputError
from intentd_server.formats.draft import MAX_ROWS
from intentd_server.formats.source import Source, parse_json

OUT_OF_DOMAIN_LABEL = "out_of_domain"
_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
_MAX_COLUMNS = 64
_MAX_CELLS = 8 * MAX_ROWS
# A spreadsheet runs a cell that starts like this. Apostrophes count, so that escaping undoes.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


class Grid(NamedTuple):
    place: str
    """The start of a location, to which a row's number is added."""
    rows: list[tuple[int, list[str]]]
    """Numbers and stripped cells, without empty rows or trailing empty cells."""
    converted: list[str]
    """Cells that a spreadsheet had turned into something other than text."""


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running a text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _from_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _rows(name: str, numbered: Iterable[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    rows, count = [], 0
    for number, raw in numbered:
        count += len(raw)
        if number > 2 * MAX_ROWS or count > _MAX_CELLS:
            raise InvalidInputError(f"{name} is larger than any bot's table. Split it.")
        cells = list(map(_from_cell, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def delimited(source: Source) -> Grid:
    text = source.text()
    # Excel's own way to name the separator.
    hint = re.match(r"sep=(.)\r?$", text, re.MULTILINE)
    separator = hint[1] if hint and hint[1] in _SEPARATORS else _separator(text)
    reader = _reader(text, separator, strict=True)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InvalidInputError(
                f"{source.at(line)}: cannot read this row ({error}). A cell that holds a double "
                'quote must be in double quotes, with its own written as "".'
            ) from None

    return Grid(f"{source.name}, line", _rows(source.name, numbered())[bool(hint) :], [])


def _reader(text: str, separator: str, *, strict: bool) -> Any:
    file = io.StringIO(text, newline="")
    return csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str) -> str:
    """The one that splits the most rows into the same number of cells."""

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in islice(_reader(text[:200_000], separator, strict=False), _SAMPLE_ROWS):
                widths[len(cells)] += len(cells) > 1
        return max(widths.values(), default=0)

    # In a tie the rarer sign wins: a comma may well be in every sentence.
    best = max(reversed(_SEPARATORS), key=agreement)
    return best if agreement(best) else ","


def sheets(source: Source) -> list[Grid]:
    import openpyxl  # Slow to import, and most commands never need it.

    grids = []
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
            book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Writers often state a wrong size.
                converted: list[str] = []
                cells = ([_text(c, converted) for c in r[:_MAX_COLUMNS]] for r in sheet.iter_rows())
                rows = _rows(source.name, enumerate(cells, 1))
                grids.append(Grid(f"{source.name}, sheet {sheet.title}, row", rows, converted))
    except InvalidInputError:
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
    # Not splitlines: JSON allows some Unicode line breaks inside a string.
    lines = enumerate(re.split("\r\n?|\n", source.text()), 1)
    objects = ((n, parse_json(source, line, n)) for n, line in lines if line.strip())
    return records(f"{source.name}, line", objects)


def records(place: str, objects: Iterable[tuple[int, Any]]) -> Grid:
    """JSON objects as rows under a header of their keys. A null intent is out of domain."""
    columns: dict[str, None] = {}
    numbered = []
    for number, item in islice(objects, 2 * MAX_ROWS + 1):
        if not isinstance(item, dict) or len(columns) > _MAX_COLUMNS:
            raise InvalidInputError(f'{place} {number}: expected {{"text": …, "intent": …}}.')
        columns |= dict.fromkeys(item)
        values = (
            OUT_OF_DOMAIN_LABEL
            if key in ("intent", "label") and item.get(key, "") is None
            else item.get(key)
            for key in columns
        )
        numbered.append((number, [as_cell(v) if isinstance(v, str) else "" for v in values]))
    return Grid(place, _rows(place, [(1, list(columns)), *numbered]), [])
