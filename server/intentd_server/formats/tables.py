"""Reading a grid as examples, and writing a bot as CSV."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from textwrap import shorten

from intentd_server.domain import limits
from intentd_server.domain.content import Content, Example
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.formats import cells
from intentd_server.formats.columns import Layout, cells_of, count_questions, find_layout
from intentd_server.formats.draft import BLANK_INTENTS, Draft
from intentd_server.formats.entity_types import sound
from intentd_server.formats.errors import UnknownFileError, located, option_error
from intentd_server.formats.grids import OUT_OF_DOMAIN_LABEL, Grid, as_cell
from intentd_server.formats.report import listing

_OPTIONAL = ("description", "entities", "allowedintents", "expectedentities")
_BLANK_REMEDY = "Say what that means with --blank-intent: above, skip or out-of-domain."
# Questions that share a shorter answer, such as "Yes.", need not mean the same.
_SHARED_ANSWER_CHARACTERS = 25

Rows = Iterable[tuple[str, list[str]]]
"""Each row's place, and its cells up to the table's width."""


def read_table(grid: Grid, draft: Draft, *, guess: bool = True) -> None:
    if not grid.rows:
        raise UnknownFileError(f"{grid.place} 1: there are no rows.")
    layout = find_layout(grid, draft.options, guess=guess)
    width = max(len(layout.header or grid.rows[layout.first][1]), max(layout[:2]) + 1)
    table = grid.place.rpartition(", ")[0]
    optional = {
        name: column
        for name in _OPTIONAL * (layout.holds == "examples")
        if (column := layout.column(name)) is not None and column not in layout[:2]
    }
    _report_unread(grid, layout, width, {*layout[:2], *optional.values()}, draft)
    if grid.converted:
        draft.note(
            "sheets like it",
            f"{table}: cells with a date, fraction, truth value or error may not read as typed: "
            f"{listing(grid.converted)}. Format them as text.",
        )
    rows = _data(grid, layout, width)
    if layout.holds == "descriptions":
        _read_descriptions(rows, layout, draft)
    elif layout.holds == "answers":
        _read_faq(rows, layout, _splitter(grid, layout, layout.intent, layout.text), draft)
        draft.note(
            "FAQs",
            f"{table} was read as an FAQ: each question (column {layout.intent + 1}) names an "
            f"intent, which is also taught its answer (column {layout.text + 1}).",
        )
    else:
        splitter = _splitter(grid, layout, layout.text, layout.intent)
        _read_examples(rows, layout, optional, splitter, draft)
        if splitter.manner and not (grid.is_keyed and splitter.manner == cells.AS_LISTS):
            draft.note("tables like it", f"{table}: the cells were {splitter.manner}.")


def _report_unread(grid: Grid, layout: Layout, width: int, used: set[int], draft: Draft) -> None:
    above = (row for _, row in grid.rows[: layout.first - bool(layout.header)])
    # One cell above a header is a title, and nothing is lost with it.
    lost = (", ".join(row) for row in above if len(row) > 1 or not layout.header)
    draft.leave_out("lines above the table", lost)
    filled = {i for _, row in grid.rows[layout.first :] for i, c in enumerate(row[:width]) if c}
    if grid.is_keyed:  # An object or a truth value leaves its cell empty.
        filled = set(range(width))
    names = layout.header + [""] * width
    draft.leave_out("other columns", (names[i] or f"column {i + 1}" for i in sorted(filled - used)))


def _splitter(grid: Grid, layout: Layout, texts: int, labels: int) -> cells.Splitter:
    header = layout.header[texts] if texts < len(layout.header) else ""
    header = header.rstrip("sS") if layout.holds == "answers" else header  # Every row is distinct.
    columns = (cells_of(grid, own, layout.first) for own in (texts, labels))
    return cells.splitter(header, *columns, has_lists=grid.is_keyed)


def _data(grid: Grid, layout: Layout, width: int) -> Iterator[tuple[str, list[str]]]:
    for number, row in grid.rows[layout.first :]:
        where = f"{grid.place} {number}"
        if len(row) > width:
            raise InvalidInputError(
                f"{where}: the row has {len(row)} cells, and the table {width}. Put double "
                "quotes around a text that holds the separator."
            )
        if row != layout.header:  # Two files were joined.
            yield where, row + [""] * (width - len(row))


def _read_examples(
    rows: Rows, layout: Layout, optional: dict[str, int], splitter: cells.Splitter, draft: Draft
) -> None:
    label, blank = "", draft.options.blank_intent
    described: dict[str, set[str]] = {}
    for where, row in rows:
        cell, more = row[layout.text], {name: row[column] for name, column in optional.items()}
        own, *others = cells.strings(row[layout.intent]) or [row[layout.intent]]
        if others:
            draft.leave_out("rows with several intents", [where])
            label = ""  # The rows below it do not belong to the intent above it.
            continue
        label = unicodedata.normalize("NFC", own) or label * (blank == "above")
        if label and more.get("description"):
            described.setdefault(label, set()).add(more["description"])
        if not cell:
            draft.leave_out("rows without a text", [where])
        elif label or blank == "out-of-domain":
            intent = None if label in ("", OUT_OF_DOMAIN_LABEL) else label
            texts = splitter.split(cell)
            if texts != [cell] and more.pop("entities", "") not in ("", "[]"):
                draft.leave_out("the entities of cells that were split", [where])
            for text in texts:
                draft.add_exactly(_labeled(text, intent, more, draft), where)
                if not splitter.manner and ("|" in text or cells.strings(text)):
                    sign = "'|'" if "|" in text else "a list"
                    draft.list_under(f"Cells with {sign} that were read as one example", [text])
        elif blank == "skip":
            draft.leave_out("rows without an intent", [where])
        else:
            cause = f"{where}: {quoted(cell)} has no intent."
            raise option_error("blank_intent", cause, _BLANK_REMEDY, BLANK_INTENTS)
    if any(len(own) > 1 for own in described.values()):  # They describe the rows.
        draft.leave_out("other columns", [layout.header[optional["description"]]])
    else:
        for name, (description,) in described.items():
            if name != OUT_OF_DOMAIN_LABEL:
                draft.declare(name, "a row", description)


def _labeled(text: str, intent: str | None, more: dict[str, str], draft: Draft) -> LabeledText:
    if not more:
        return LabeledText(text, intent)
    if (spans := cells.spans(more.get("entities", ""), text)) is None:
        draft.leave_out("entities that are no JSON list with offsets", [more["entities"]])
    return LabeledText(
        text,
        intent,
        sound(Example(text, tuple(spans or ())), draft).spans,
        cells.names(more.get("allowedintents", "")) or None,
        cells.names(more.get("expectedentities", "")),
    )


def _read_descriptions(rows: Rows, layout: Layout, draft: Draft) -> None:
    for where, row in rows:
        name, description = row[layout.intent], row[layout.text]
        draft.declare(name, where)
        if description:
            with located(where):
                limits.check_description(name, description)
            draft.descriptions[name] = description


def _read_faq(rows: Rows, layout: Layout, splitter: cells.Splitter, draft: Draft) -> None:
    """An intent's name counts as one of its examples, so its first question is taught too."""
    by_answer: dict[str, str] = {}
    for where, row in rows:
        questions, answer = splitter.split(row[layout.intent]), row[layout.text]
        if not any(questions) or not (answer or count_questions(questions)):  # A heading.
            draft.leave_out("rows that are no question with its answer", [where])
            continue
        name = first = next(filter(None, questions))
        if len(name) > (most := limits.INTENT_NAME_CHARACTERS):
            name = shorten(first, most, placeholder="…").strip("…") or first[:most]
        if len(answer) >= _SHARED_ANSWER_CHARACTERS:
            name = by_answer.setdefault(answer, name)
        texts = [question for question in questions if question != name]
        for text in [*texts, answer[: limits.EXAMPLE_CHARACTERS] or first]:
            draft.add(name, text, where)


def csv_lines(rows: Iterable[Sequence[str]]) -> str:
    out = io.StringIO()
    plain, all_quoted = csv.writer(out), csv.writer(out, quoting=csv.QUOTE_ALL)
    for row in rows:
        # Spreadsheets also separate at these, and what follows one could be a formula.
        writer = all_quoted if any(";" in cell or "\t" in cell for cell in row) else plain
        writer.writerow(map(as_cell, row))
    return out.getvalue()


def dump_csv(content: Content) -> str:
    if OUT_OF_DOMAIN_LABEL in content.intents:
        raise InvalidInputError(
            f"In CSV the label {OUT_OF_DOMAIN_LABEL} marks out-of-domain examples, and this bot "
            "has an intent of that name. Rename it, or export as YAML."
        )
    rows = [(text, name or OUT_OF_DOMAIN_LABEL) for text, name in content.rows()]
    texts, labels = ([row[column].strip() for row in rows] for column in (0, 1))
    header = cells.NEVER_SPLIT if cells.splitter("text", texts, labels).manner else "text"
    return "\ufeff" + csv_lines([(header, "intent"), *rows])  # The mark tells Excel it is UTF-8.
