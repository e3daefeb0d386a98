"""Finding the texts and their intents in a grid, and writing them as CSV."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from intentd_server.domain.content import Content
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.formats.draft import Draft, ReadOptions, listing
from intentd_server.formats.grids import OUT_OF_DOMAIN_LABEL, Grid, as_cell
from intentd_server.text.folding import fold

_TEXT = re.compile(
    r"(user|training|sample|example)?"
    r"(text|utterance|example|phrase|sentence|message|quer(y|ie)|question|input|say|texte|texto)s?"
)
# A table may have an intent and a category column; then the first is meant.
_INTENT = (
    re.compile(r"intent(ion)?s?(name|label)?"),
    re.compile(r"(label|class|category|tag|topic)s?(name)?"),
)
_HEADER_WITHIN = 20
_CHOOSE = "Choose with --text-column and --intent-column, by header or by number from 1."
_BLANK_REMEDY = "Say what that means with --blank-intent: above, skip or out-of-domain."


class NoColumnsError(InvalidInputError):
    """Nothing marks this grid as a table of examples."""


class _Layout(NamedTuple):
    text: int
    intent: int
    first: int
    """The index of the first row of data."""
    header: list[str]


def _key(cell: str) -> str:
    return "".join(filter(str.isalnum, fold(cell)))


def _columns(cells: list[str], chosen: str | None, *patterns: re.Pattern[str]) -> list[int]:
    keys = list(map(_key, cells))
    if chosen and not chosen.isdecimal():
        return [index for index, key in enumerate(keys) if key == _key(chosen)]
    matches = ([i for i, key in enumerate(keys) if p.fullmatch(key)] for p in patterns)
    return next(filter(None, matches), [])


def _numbered(chosen: str | None) -> list[int]:
    return [max(0, int(chosen[:9]) - 1)] if chosen and chosen.isdecimal() else []


def _layout(grid: Grid, options: ReadOptions) -> _Layout:
    given = _numbered(options.text_column), _numbered(options.intent_column)
    for index, (number, cells) in enumerate(grid.rows[:_HEADER_WITHIN]):
        texts = _columns(cells, options.text_column, _TEXT)
        intents = _columns(cells, options.intent_column, *_INTENT)
        if (texts and intents) or (texts and given[1]) or (intents and given[0]):
            texts, intents = given[0] or texts, given[1] or intents
            if len(texts) > 1 or len(intents) > 1 or texts == intents:
                names = ", ".join(quoted(cell) for cell in cells[:10])
                raise InvalidInputError(
                    f"{grid.place} {number}: of {names}, several fit. {_CHOOSE}"
                )
            return _Layout(texts[0], intents[0], index + 1, cells)
    first = next((i for i, (_, cells) in enumerate(grid.rows) if len(cells) > 1), 0)
    if all(given) and given[0] != given[1]:
        return _Layout(given[0][0], given[1][0], first, [])
    if options.text_column or options.intent_column:
        raise NoColumnsError(
            f"{grid.place} 1: no header has the columns that were named. {_CHOOSE}"
        )
    return _two_columns(grid, first)


def _two_columns(grid: Grid, first: int) -> _Layout:
    """With no header that we know: intents repeat and have few spaces, and texts do not."""
    number, top = grid.rows[first]
    pairs = [cells for _, cells in grid.rows[first:] if len(cells) == 2]
    if len(top) != 2 or 2 * len(pairs) < sum(len(cells) > 1 for _, cells in grid.rows):
        raise NoColumnsError(
            f"{grid.place} {number}: expected a header such as 'text,intent', or just those two "
            f"columns, but found {quoted(', '.join(top))}. {_CHOOSE}"
        )
    left, right = (
        (len(set(column)), sum(cell.count(" ") for cell in column))
        for column in zip(*pairs, strict=True)
    )
    if left == right:
        raise InvalidInputError(f"{grid.place} {number}: which column is the intent? {_CHOOSE}")
    intent = int(left > right)
    counts = Counter(cells[intent] for cells in pairs)
    if counts[top[intent]] == 1:
        if _columns(top, None, _TEXT, *_INTENT):
            return _Layout(1 - intent, intent, first + 1, top)
        if len(counts) < len(pairs):
            raise InvalidInputError(
                f"{grid.place} {number}: {quoted(', '.join(top))} may be a header or an example. "
                f"{_CHOOSE}"
            )
    return _Layout(1 - intent, intent, first, [])


def read_table(grid: Grid, draft: Draft) -> None:
    if not grid.rows:
        raise NoColumnsError(f"{grid.place} 1: there are no rows.")
    layout, blank = _layout(grid, draft.options), draft.options.blank_intent
    used, data = (layout.text, layout.intent), grid.rows[layout.first :]
    width = max(len(layout.header or grid.rows[layout.first][1]), max(used) + 1)
    above = (cells for _, cells in grid.rows[: layout.first - bool(layout.header)])
    # One cell above a header is a title, and nothing is lost with it.
    lost = (", ".join(cells) for cells in above if len(cells) > 1 or not layout.header)
    draft.leave_out("lines above the table", lost)
    names = layout.header + [""] * width
    filled = (
        i for i in range(width) if i not in used and any(i < len(c) and c[i] for _, c in data)
    )
    draft.leave_out("other columns", (names[i] or f"column {i + 1}" for i in filled))
    if grid.converted:
        draft.note(
            f"{grid.place.removesuffix(', row')}: cells with a date, fraction, truth value or "
            f"error may not read as typed: {listing(grid.converted)}. Format them as text."
        )

    label = ""
    for number, cells in data:
        where = f"{grid.place} {number}"
        if len(cells) > width:
            raise InvalidInputError(
                f"{where}: the row has {len(cells)} cells, and the table {width}. Put double "
                "quotes around a text that holds the separator."
            )
        if cells == layout.header:  # Two files were joined.
            continue
        cells = cells + [""] * (width - len(cells))
        text = cells[layout.text]
        label = unicodedata.normalize("NFC", cells[layout.intent]) or (
            label if blank == "above" else ""
        )
        if not text:
            draft.leave_out("rows without a text", [where])
        elif label or blank == "out-of-domain":
            draft.add(None if label in ("", OUT_OF_DOMAIN_LABEL) else label, text, where)
        elif blank == "skip":
            draft.leave_out("rows without an intent", [where])
        else:
            raise InvalidInputError(f"{where}: {quoted(text)} has no intent. {_BLANK_REMEDY}")


def read_texts(grid: Grid, options: ReadOptions) -> list[str] | None:
    """The text column alone, of messages that may have no labels. None if nothing marks one."""
    given = _numbered(options.text_column)
    for index, (_, cells) in enumerate(grid.rows[:_HEADER_WITHIN]):
        if named := _columns(cells, options.text_column, _TEXT):
            return _column(grid, (given or named)[0], index + 1)
    if given or all(len(cells) == 1 for _, cells in grid.rows):
        return _column(grid, (given or [0])[0], 0)
    return None


def _column(grid: Grid, column: int, first: int) -> list[str]:
    return [cells[column] if column < len(cells) else "" for _, cells in grid.rows[first:]]


def csv_lines(rows: Iterable[Sequence[str]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(map(as_cell, row) for row in rows)
    return out.getvalue()


def dump_csv(content: Content) -> str:
    if OUT_OF_DOMAIN_LABEL in content.intents:
        raise InvalidInputError(
            f"In CSV the label {OUT_OF_DOMAIN_LABEL} marks out-of-domain examples, and this bot "
            "has an intent of that name. Rename it, or export as YAML."
        )
    groups = {**content.texts_by_intent(), OUT_OF_DOMAIN_LABEL: content.out_of_domain}
    rows = ((text, name) for name, texts in groups.items() for text in texts)
    return "\ufeff" + csv_lines([("text", "intent"), *rows])  # The mark tells Excel it is UTF-8.
