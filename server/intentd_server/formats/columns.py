"""Finding out which column of a table holds what."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.domain.limits import INTENT_NAME_CHARACTERS
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.errors import UnknownFileError, option_error
from intentd_server.formats.grids import Grid, agreement
from intentd_server.text.folding import fold

# Where a table has a header of each kind, the earlier kind is meant.
_TEXT = (
    re.compile(
        r"(user|training|sample|example)?"
        r"(text|utterance|example|phrase|sentence|message|quer(y|ie)|question|input|say|texte"
        r"|texto)s?"
    ),
    re.compile(r"patterns?|instructions?"),
)
_INTENT = (
    re.compile(r"intent(ion)?s?(name|label)?"),
    re.compile(r"(label|class|category|tag|topic)s?(name)?"),
    re.compile(r"(intent|label|class|category)(text|str)"),
)
_ANSWER = re.compile(r"(bot)?(answer|response|repl(y|ie))s?")
_ROUTE = re.compile(r"(tool|route|intent)?(name)?")
_ROW_NUMBER = re.compile(r"id|idx|index|key|no|nr|number|row")
_HEADER_WITHIN = 20
_CHOOSE = "Choose with --text-column and --intent-column, by header or by number from 1."


class NoColumnsError(UnknownFileError):
    """It is a table, but nothing marks it as one of examples."""


class Layout(NamedTuple):
    text: int
    intent: int
    first: int
    """The index of the first row of data."""
    header: list[str]
    holds: str = "examples"
    """Or `text` has the "descriptions" of intents, or "answers" to the questions in `intent`."""

    def column(self, name: str) -> int | None:
        keys = list(map(key, self.header))
        return keys.index(name) if name in keys else None


def key(cell: str) -> str:
    return "".join(filter(str.isalnum, fold(cell[:100])))


def _columns(cells: list[str], chosen: str | None, *patterns: re.Pattern[str]) -> list[int]:
    keys = list(map(key, cells))
    if chosen and not chosen.isdecimal():
        return [index for index, own in enumerate(keys) if own == key(chosen)]
    matches = ([i for i, own in enumerate(keys) if own and p.fullmatch(own)] for p in patterns)
    return next(filter(None, matches), [])


def _numbered(chosen: str | None) -> list[int]:
    return [max(0, int(chosen[:9]) - 1)] if chosen and chosen.isdecimal() else []


def cells_of(grid: Grid, column: int, first: int) -> list[str]:
    return [cells[column] if column < len(cells) else "" for _, cells in grid.rows[first:]]


def _choose(
    option: str, cause: str, cells: list[str], error: type[InvalidInputError] = InvalidInputError
) -> InvalidInputError:
    return option_error(option, cause, _CHOOSE, (cell[:40] for cell in cells[:20]), error)


def find_layout(grid: Grid, options: ReadOptions, *, guess: bool) -> Layout:
    """Without `guess`, the columns must be named by the header or the options."""
    layout = _named(grid, options)
    if not guess and (layout is None or layout.holds != "examples"):
        raise UnknownFileError(f"{grid.place} 1: no header names a text and an intent column.")
    if layout is None:
        return _guessed(grid, options)
    texts, labels = (cells_of(grid, column, layout.first) for column in layout[:2])
    too_long = max(map(len, labels), default=0) > INTENT_NAME_CHARACTERS
    if layout.holds == "examples" and too_long and _is_faq(texts, labels):
        return layout._replace(text=layout.intent, intent=layout.text, holds="answers")
    return layout


def _named(grid: Grid, options: ReadOptions) -> Layout | None:
    given = _numbered(options.text_column), _numbered(options.intent_column)
    by_header_alone = not options.text_column and not options.intent_column
    for index, (number, cells) in enumerate(grid.rows[:_HEADER_WITHIN]):
        texts = _columns(cells, options.text_column, *_TEXT)
        intents = _columns(cells, options.intent_column, *_INTENT)
        if (texts and intents) or (texts and given[1]) or (intents and given[0]):
            if not options.intent_column:
                intents = sorted({_spelled_out(grid, index, column) for column in intents})
            texts, intents = given[0] or texts, given[1] or intents
            if len(texts) > 1 or len(intents) > 1 or texts == intents:
                names = ", ".join(quoted(cell) for cell in cells[:10])
                option = "text_column" if len(texts) > 1 else "intent_column"
                raise _choose(option, f"{grid.place} {number}: of {names}, several fit.", cells)
            return Layout(texts[0], intents[0], index + 1, cells)
        if by_header_alone and (layout := _without_intents(grid, index, texts)):
            return layout
    if all(given) and given[0] != given[1]:
        return Layout(given[0][0], given[1][0], _first_wide_row(grid), [])
    if by_header_alone:
        return None
    cause = f"{grid.place} 1: no header has the columns that were named."
    raise _choose("text_column", cause, grid.rows[_first_wide_row(grid)][1], NoColumnsError)


def _spelled_out(grid: Grid, header: int, column: int) -> int:
    """Data sets keep a number in `label`, and its name in `label_text`."""
    cells = grid.rows[header][1]
    twins = _columns(cells, None, re.compile(re.escape(key(cells[column])) + "(text|name|str)"))
    labels = cells_of(grid, column, header + 1) if twins else []
    numbers = sum(bool(re.fullmatch(r"[-+]?\d[-+\d.,eE]*", cell)) for cell in labels)
    return twins[0] if twins and 2 * numbers >= sum(map(bool, labels)) else column


def _without_intents(grid: Grid, header: int, texts: list[int]) -> Layout | None:
    """An FAQ, or a list of routes."""
    cells = grid.rows[header][1]
    answers = _columns(cells, None, _ANSWER)
    if len(texts) == len(answers) == 1:
        own = cells_of(grid, answers[0], header + 1)
        # A few short answers that repeat, such as yes and no, are labels.
        if 2 * len(set(own)) > len(own) or _has_sentences(own):
            return Layout(answers[0], texts[0], header + 1, cells, "answers")
    names = _columns(cells, None, _ROUTE)
    descriptions = _columns(cells, None, re.compile("description"))
    if not texts and len(names) == len(descriptions) == 1 and len(cells) == 2:
        labels = cells_of(grid, names[0], header + 1)
        if len(set(labels)) == len(labels):
            return Layout(descriptions[0], names[0], header + 1, cells, "descriptions")
    return None


def is_table(sample: list[list[str]]) -> bool:
    """Whether a file that is not named as a table is one. Prose and code have commas too."""
    headers = (row for row in sample[:_HEADER_WITHIN] if len(row) > 1)
    has_header = any(
        _columns(row, None, *_TEXT) and _columns(row, None, *_INTENT) for row in headers
    )
    return has_header or agreement(sample) >= max(0.7 * len(sample), 2 * bool(sample))


def no_table(place: str) -> UnknownFileError:
    return UnknownFileError(
        f"{place}: expected a header such as 'text,intent', or just those two columns, but this "
        "is no table of examples with their intents."
    )


def _first_wide_row(grid: Grid) -> int:
    return next((i for i, (_, cells) in enumerate(grid.rows) if len(cells) > 1), 0)


def _guessed(grid: Grid, options: ReadOptions) -> Layout:
    """With no header that we know: intents repeat and have few spaces, and texts do not."""
    first = _first_wide_row(grid)
    (number, top), widths = grid.rows[first], [len(cells) for _, cells in grid.rows[first:]]
    place, shown = f"{grid.place} {number}", quoted(", ".join(top))
    wide = sum(width > 1 for width in widths)
    if not wide or (2 * wide < len(grid.rows) - 2 and not options.blank_intent):
        raise no_table(place)
    has_header = bool(_columns(top, None, *_TEXT, *_INTENT))
    pairs = [cells for _, cells in grid.rows[first:] if len(cells) == 2]
    if len(top) != 2 or 2 * len(pairs) < wide or (grid.is_keyed and not has_header):
        cause = (
            f"{place}: expected a header such as 'text,intent', or just those two columns, but "
            f"found {shown}."
        )
        raise _choose("text_column", cause, top, NoColumnsError)
    columns = list(zip(*pairs, strict=True))
    if _is_faq(*columns):
        asks = [(-count_questions(column), sum(map(len, column))) for column in columns]
        question = int(asks[1] < asks[0])
        if 4 * count_questions(columns[question]) < len(pairs):
            raise UnknownFileError(
                f"{place}: both columns hold sentences, so neither names intents. If this is an "
                "FAQ, give it the header 'question,answer'."
            )
        header = top if all(len(cell.split()) == 1 and "?" not in cell for cell in top) else []
        return Layout(1 - question, question, first + bool(header), header, "answers")
    left, right = ((len(set(own)), sum(cell.count(" ") for cell in own)) for own in columns)
    if left == right:
        raise _choose("intent_column", f"{place}: which column is the intent?", top)
    intent = int(left > right)
    counts = Counter(columns[intent])
    if len(counts) == len(pairs) and _numbers_rows(columns[intent]):
        raise UnknownFileError(f"{place}: the rows are numbered, but no column has their intents.")
    if counts[top[intent]] == 1 or grid.is_keyed:
        if has_header:
            return Layout(1 - intent, intent, first + 1, top)
        if len(counts) < len(pairs):
            raise _choose("text_column", f"{place}: {shown} may be a header or an example.", top)
    return Layout(1 - intent, intent, first, [])


def _numbers_rows(column: Sequence[str]) -> bool:
    counted = len(column) > 3 and all(cell.isdecimal() for cell in column[1:])
    return counted or bool(_ROW_NUMBER.fullmatch(key(column[0])) and column[0].lower() != "no")


def count_questions(column: Sequence[str]) -> int:
    return sum(cell.endswith(("?", "？", "؟")) for cell in column)


def _has_sentences(column: Sequence[str]) -> bool:
    sentences = (cell.count(" ") >= 3 or cell.endswith(tuple(".!?。！？؟")) for cell in column)
    return sum(sentences) > len(column) / 2


def _is_faq(*columns: Sequence[str]) -> bool:
    """Both columns have sentences, and neither repeats as intents do."""
    return all(len(set(own)) >= 0.8 * len(own) and _has_sentences(own) for own in columns)


def text_column(grid: Grid, options: ReadOptions) -> list[str]:
    """The texts alone, of messages that may have no labels."""
    given = _numbered(options.text_column)
    by_name, widest = bool(options.text_column) and not given, 0
    for index, (_, cells) in enumerate(grid.rows[:_HEADER_WITHIN]):
        # Only a title stands above a header. Below other rows, "question" is somebody's message.
        may_be_header, widest = by_name or len(cells) > widest, max(widest, len(cells))
        if may_be_header and (named := _columns(cells, options.text_column, *_TEXT)):
            return cells_of(grid, (given or named)[0], index + 1)
    if given or all(len(cells) == 1 for _, cells in grid.rows):
        return cells_of(grid, (given or [0])[0], 0)
    cause = f"{grid.place} 1: which column holds the messages?"
    advice = "Choose with --text-column, by header or by number from 1."
    raise option_error("text_column", cause, advice, grid.rows[0][1][:20])
