"""Files that no format has claimed, which may still be tables: CSV, TSV, xlsx and JSON records."""

import re

from intentd_server.formats import grids
from intentd_server.formats.columns import is_table, no_table, text_column
from intentd_server.formats.draft import Draft, ReadOptions
from intentd_server.formats.errors import UnknownFileError
from intentd_server.formats.recognising import KNOWN
from intentd_server.formats.source import DELIMITED, JSON, YAML, Source, is_workbook
from intentd_server.formats.tables import read_table

_TABLE_SUFFIXES = ("", ".txt", ".tab", ".psv", ".dat", *DELIMITED)


def read_table_file(source: Source, draft: Draft, *, guess: bool, alone: bool) -> None:
    """Raise UnknownFileError if it is no table of examples."""
    unknown = UnknownFileError(f"{source.name} is not a file of examples that we know. {KNOWN}")
    if is_workbook(source):
        return _read_workbook(source, draft, guess=guess)
    if source.is_json:
        try:
            read_table(_json_grid(source), draft, guess=guess)
        except UnknownFileError as error:
            # The keys of a single object are no columns to choose from.
            raise unknown if isinstance(source.document, dict) else error from None
        return draft.formats.append("JSON Lines")
    if source.suffix in YAML:
        raise UnknownFileError(f"{source.name} has neither `intents:` nor `nlu:`. {KNOWN}")
    if source.suffix in (*JSON, ".md", ".markdown") or (source.suffix == ".txt" and not alone):
        raise unknown
    is_plain = source.suffix in _TABLE_SUFFIXES
    is_named = (
        source.suffix in DELIMITED or draft.options.text_column or draft.options.intent_column
    )
    if not is_named and not is_table(grids.sample(source)):
        raise no_table(source.name) if is_plain else unknown
    read_table(grids.delimited(source), draft, guess=guess and is_plain)
    return draft.formats.append("CSV")


def _read_workbook(source: Source, draft: Draft, *, guess: bool) -> None:
    sheets = [sheet for sheet in grids.sheets(source) if sheet.rows]
    refusals: list[UnknownFileError] = []
    for sheet in sheets:
        try:
            read_table(sheet, draft, guess=guess)
        except UnknownFileError as error:
            refusals.append(error)
            draft.leave_out("sheets with no table of examples", [sheet.place.removesuffix(", row")])
    if len(refusals) == len(sheets):
        raise refusals[-1] if refusals else UnknownFileError(f"{source.name} holds no examples.")
    draft.formats.append("xlsx")


def _json_grid(source: Source) -> grids.Grid:
    if (items := source.document) is None:
        return grids.json_lines(source)
    if isinstance(items, dict):
        # {"questions": [{…}, …]} is its list, and any other object is one row.
        lists = [own for own in items.values() if own and isinstance(own, list)]
        is_wrapper = len(lists) == 1 and isinstance(lists[0][0], dict) and "text" not in items
        items = lists[0] if is_wrapper else [items]
    return grids.json_list(source.name, items)


def unlabelled_texts(source: Source, options: ReadOptions) -> list[str]:
    if is_workbook(source):
        found = grids.sheets(source)
    elif source.is_json:
        found = [_json_grid(source)]
    elif source.suffix in DELIMITED or options.text_column:
        found = [grids.delimited(source)]
    else:
        return [line for line in re.split("\r\n?|\n", source.text()) if line.strip()]
    return [text for grid in found for text in text_column(grid, options)]
