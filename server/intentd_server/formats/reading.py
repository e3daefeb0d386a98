"""Reading files, folders and archives as one bot."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from intentd_server.domain.edit import Edit, Mode
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.formats import grids
from intentd_server.formats.columns import NoColumnsError, is_table, no_table, text_column
from intentd_server.formats.draft import Draft, ReadOptions
from intentd_server.formats.errors import UnknownFileError
from intentd_server.formats.json_size import JsonCount
from intentd_server.formats.recognising import DOCUMENTS, PROJECTS, Document, Project
from intentd_server.formats.source import (
    DELIMITED,
    JSON,
    PROSE,
    YAML,
    Source,
    is_workbook,
    unpacked,
)
from intentd_server.formats.tables import read_table

_ONE_PER_BOT = {"agent.json", "Bot.json", "bot.config.json"}
_KNOWN = (
    "The formats are tables, bot files, intents.json, and the exports of "
    f"{', '.join(sorted({one.name for one in (*PROJECTS, *DOCUMENTS) if one.name[0].isupper()}))}."
)
_OTHER_BINARIES = {
    b"\x1f\x8b": "is a gzip archive. Unpack it first.",
    b"\xd0\xcf\x11\xe0": "is an old or protected Office file. Save it as xlsx or CSV.",
    b"%PDF": f"is a PDF. {_KNOWN}",
}
# Broken JSON with none of these keys is some tool's configuration, and no loss.
_EXAMPLE_KEYS = re.compile(r'"(intents?|utterances|patterns|languageModel|text|label)"\s*:')
_TABLE_SUFFIXES = ("", ".txt", ".tab", ".psv", ".dat", *DELIMITED)

Input = Mapping[str, bytes]
"""The files of one path, by name: a file alone, or all that a folder holds."""


class Upload(NamedTuple):
    inputs: Sequence[Input]
    options: ReadOptions
    mode: Mode | None = None
    encoder: str | None = None
    method: str | None = None
    """This and the encoder take the place of the files' own."""


class Imported(NamedTuple):
    edit: Edit
    warnings: list[str]
    formats: list[str]


class Tests(NamedTuple):
    rows: list[LabeledText]
    warnings: list[str]


def read_upload(upload: Upload) -> Imported:
    """What the command line and the server both make of files. It is within a bot's limits."""
    draft = read_bot(upload.inputs, upload.options)
    edit = draft.edit(upload.mode)
    edit = replace(
        edit, encoder=upload.encoder or edit.encoder, method=upload.method or edit.method
    )
    return Imported(edit, draft.warnings(), draft.formats)


def read_tests(upload: Upload) -> Tests:
    """Labelled messages in the files' order, repeats included."""
    draft = read_bot(upload.inputs, upload.options)
    if not draft.texts:
        name = next((name for files in upload.inputs for name in files), "The input")
        raise InvalidInputError(f"{name} holds no labelled messages.")
    return Tests(draft.texts, draft.warnings(repeats=False))


def read_bot(inputs: Iterable[Input], options: ReadOptions | None = None) -> Draft:
    draft, parsed = Draft(options or ReadOptions()), JsonCount()
    given = (
        [Source.of(name, data, draft.options.encoding, parsed) for name, data in files.items()]
        for files in inputs
    )
    groups = list(unpacked(given))
    for project in PROJECTS:
        groups = _read_projects(project, groups, draft)
    _read_files(groups, draft)
    draft.formats[:] = dict.fromkeys(draft.formats)
    return draft


def _read_projects(
    project: Project, groups: list[list[Source]], draft: Draft
) -> list[list[Source]]:
    """Give back the inputs that are not its own. Its files may be given one by one."""
    marked = {source for group in groups for source in group if project.marks(source)}
    if not marked:
        return groups
    bots, loose, others = [], [], []
    for group in groups:
        if len(group) > 1 and not marked.isdisjoint(group):
            bots.append(group)
        elif all(source in marked or project.accompanies(source) for source in group):
            loose += group
        else:
            others.append(group)
    bots = [bots[0] + loose, *bots[1:]] if bots else [loose]
    for sources in bots:
        own = {
            source: None for source in sources if source in marked or project.accompanies(source)
        }
        _leave_out(f"files that are no part of the {project.name} export", sources, own, draft)
        if len(heads := [source.name for source in own if source.path.name in _ONE_PER_BOT]) > 1:
            raise InvalidInputError(f"{heads[0]} and {heads[1]} are two bots. Give one of them.")
        with _as_export(project.name, next(source for source in own if source in marked)):
            project.read(list(own), draft)
        draft.formats.append(project.name)
    return others


def _leave_out(what: str, sources: Iterable[Source], read: Iterable[Source], draft: Draft) -> None:
    names = {source.name for source in read}
    draft.leave_out(
        what, (s.name for s in sources if s.name not in names and s.suffix not in PROSE)
    )


@contextmanager
def _as_export(name: str, source: Source) -> Iterator[None]:
    """Platforms' JSON is taken at its word, so a part that is missing or odd ends up here."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        # Only a key of ours is shown, never the file's content.
        part = f"{error} is missing" if type(error) is KeyError else "a value has the wrong type"
        raise InvalidInputError(
            f"{source.name}: this is not a whole {name} export: {part}. Export it again."
        ) from None


def _read_files(groups: list[list[Source]], draft: Draft) -> None:
    found = {source: _format(source, len(group) == 1) for group in groups for source in group}
    documents = {source: one for source, one in found.items() if isinstance(one, Document)}
    exports = {source for source, one in documents.items() if one.name != "intentd"}
    of_platform = bool(draft.formats or exports)
    wanted, refusals = _in_one_language(documents, draft), []
    for group in groups:
        for source in group:
            # A shell's `project/*` also names its code and its notes.
            is_stray = of_platform and not _may_be_data(source)
            # Beside an export, a table is more likely the bot's data than its examples.
            guess = not is_stray and exports.isdisjoint(group)
            try:
                if isinstance(one := found[source], UnknownFileError):
                    raise one
                if one is None:
                    _read_table(source, draft, guess=guess, alone=len(group) == 1)
                elif source in wanted:
                    with _as_export(one.name, source):
                        one.read(source, draft)
                    draft.formats.append(one.name)
            except UnknownFileError as error:
                if len(group) == 1 and not is_stray:
                    raise
                refusals.append(error)
                _leave_out("files that hold no examples we can read", [source], (), draft)
    if refusals and not draft.formats:
        tables = [one for one in refusals if isinstance(one, NoColumnsError)]
        raise (
            (tables or refusals)[0]
            if tables or len(refusals) == 1
            else UnknownFileError(
                f"None of the {len(refusals):,} files holds examples that we can read. {_KNOWN}"
            )
        )


def _in_one_language(documents: Mapping[Source, Document], draft: Draft) -> set[Source]:
    tags = {}
    for source, document in documents.items():
        with _as_export(document.name, source):
            tags[source] = (document.language(source) or "").strip()
    first = next((source.name for source, tag in tags.items() if tag), "")
    chosen = draft.choose_language("", tags.values(), first)
    return {source for source, tag in tags.items() if tag in chosen}


def _may_be_data(source: Source) -> bool:
    is_manifest = re.fullmatch(
        r"(package(-lock)?|ask-resources|skill|conf)\.json", source.path.name
    )
    return not is_manifest and (source.suffix in (*DELIMITED, *JSON, *YAML) or source.is_zip)


def _format(source: Source, alone: bool) -> Document | UnknownFileError | None:
    """None if it may still be a table."""
    if source.is_zip:
        return None
    for start, problem in _OTHER_BINARIES.items():
        if source.first_bytes.startswith(start):
            return UnknownFileError(f"{source.name} {problem}")
    if "\0" in source.head[:1_000]:
        return UnknownFileError(f"{source.name} holds NUL bytes, so it is not text. {_KNOWN}")
    try:
        if source.suffix in JSON and not source.is_json:
            source.json()  # To say where it is broken, if it is.
        return next((document for document in DOCUMENTS if document.marks(source)), None)
    except InvalidInputError as error:
        if alone or source.holds(_EXAMPLE_KEYS):
            raise
        return UnknownFileError(str(error))


def _read_table(source: Source, draft: Draft, *, guess: bool, alone: bool) -> None:
    unknown = UnknownFileError(f"{source.name} is not a file of examples that we know. {_KNOWN}")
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
        raise UnknownFileError(f"{source.name} has neither `intents:` nor `nlu:`. {_KNOWN}")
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
    return grids.records(f"{source.name}, entry", enumerate(items, 1))


def read_messages(name: str, data: bytes, options: ReadOptions) -> list[str]:
    """Unlabelled messages: a table's text column, or else one per line."""
    source = Source.of(name, data, options.encoding, JsonCount())
    if is_workbook(source):
        found = grids.sheets(source)
    elif source.is_json:
        found = [_json_grid(source)]
    elif source.suffix in DELIMITED or options.text_column:
        found = [grids.delimited(source)]
    else:
        return [line for line in re.split("\r\n?|\n", source.text()) if line.strip()]
    return [text for grid in found for text in text_column(grid, options)]
