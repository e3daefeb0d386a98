"""Recognising files by their content, and reading them as one bot."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from intentd_server.domain.edit import Edit, Mode
from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats import bot_file, grids
from intentd_server.formats.draft import Draft, ReadOptions
from intentd_server.formats.platforms import amazon, dialogflow, microsoft, nlpjs, rasa, watson
from intentd_server.formats.source import Source, is_workbook, unpacked
from intentd_server.formats.tables import NoColumnsError, read_table, read_texts
from intentd_server.formats.yaml_tree import read_yaml

# Exports of many files: the name, what marks one of its files, their suffixes, and the reader.
_PROJECTS = (
    ("Dialogflow ES", dialogflow.is_es, {".json"}, dialogflow.read_es),
    ("Dialogflow CX", dialogflow.is_cx, {".json"}, dialogflow.read_cx),
    ("Lex V2", amazon.is_lex, {".json"}, amazon.read_lex),
    ("Rasa", rasa.is_rasa, {".yml", ".yaml"}, rasa.read_rasa),
)
_ONE_PER_BOT = {"agent.json", "Bot.json"}
# Exports of one JSON object: the name, the keys that mark it, and the reader.
_DOCUMENTS: Sequence[tuple[str, set[str], Callable[[Source, Any, Draft], None]]] = (
    ("Alexa", {"interactionModel"}, amazon.read_alexa),
    ("Alexa", {"languageModel"}, amazon.read_alexa),
    ("CLU", {"assets"}, microsoft.read_clu),
    ("LUIS", {"intents", "utterances"}, microsoft.read_luis),
    ("NLP.js", {"data"}, nlpjs.read_nlpjs),
    ("Watson", {"workspace"}, watson.read_watson),
    ("Watson", {"intents"}, watson.read_watson),
)
_YAML_KEY = re.compile(
    rf"""(?:^|\r) *["']?({"|".join(bot_file.KEYS)})["']?[ \t]*:(\s|$)""", re.MULTILINE
)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_FORMATS = "`intentd import --help` lists the formats."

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


class _UnknownFileError(InvalidInputError):
    """The file is of no format that we read, as opposed to a faulty file of one."""


def read_bot(inputs: Iterable[Input], options: ReadOptions | None = None) -> Draft:
    draft = Draft(options or ReadOptions())
    encoding = draft.options.encoding
    inputs = list(inputs)
    given = ([Source.of(name, data, encoding) for name, data in one.items()] for one in inputs)
    for files, sources in zip(inputs, unpacked(given), strict=True):
        try:
            _read_input(sources, draft)
        except (KeyError, TypeError, AttributeError, IndexError, UnicodeError) as error:
            # Platforms' JSON is taken at its word, so a part that is missing or of another type
            # ends up here. Only a key of ours is shown, never the file's content.
            part = (
                f"{error} is missing" if type(error) is KeyError else "a value has the wrong type"
            )
            kind = draft.formats[-1] if draft.formats else "known"
            raise InvalidInputError(
                f"{next(iter(files))}: this is not a whole {kind} export: {part}. Export it again."
            ) from None
    if draft.options.language:
        draft.settings["language"] = draft.options.language
    draft.formats[:] = dict.fromkeys(draft.formats)
    return draft


def read_upload(upload: Upload) -> Imported:
    """What the command line and the server both make of files. It is within a bot's limits."""
    draft = read_bot(upload.inputs, upload.options)
    edit = draft.edit(upload.mode)
    edit = replace(
        edit, encoder=upload.encoder or edit.encoder, method=upload.method or edit.method
    )
    return Imported(edit, draft.warnings(), draft.formats)


def _read_input(sources: Sequence[Source], draft: Draft) -> None:
    for name, marks, suffixes, read in _PROJECTS:
        if any(map(marks, sources)):
            draft.formats.append(name)
            own = [s for s in sources if s.path.suffix.lower() in suffixes or marks(s)]
            others = sorted({s.name for s in sources} - {s.name for s in own})
            draft.leave_out(f"files that are no part of the {name} export", others)
            if len(heads := [s.name for s in own if s.path.name in _ONE_PER_BOT]) > 1:
                raise InvalidInputError(
                    f"{heads[0]} and {heads[1]} are two bots. Give one of them."
                )
            return read(own, draft)
    for source in sources:
        try:
            _read_file(source, draft)
        except (_UnknownFileError, NoColumnsError) as error:
            if len(sources) == 1:
                raise InvalidInputError(str(error)) from None
            draft.leave_out("files that hold no examples we can read", [source.name])
    return None


def _read_file(source: Source, draft: Draft) -> None:
    if is_workbook(source):
        return _read_workbook(source, draft)
    text = source.head()
    if "\0" in text[:1_000]:
        raise _UnknownFileError(f"{source.name} holds NUL bytes, so it is not text. {_FORMATS}")
    if _JSON_START.match(text):
        return _read_json(source, draft)
    suffix = source.path.suffix.lower()
    if suffix in {".json", ".jsonl", ".ndjson"}:
        source.json()  # To say where it is broken, if it is.
        raise _UnknownFileError(f"{source.name} is not an export that we know. {_FORMATS}")
    if suffix not in {".csv", ".tsv"} and source.holds(_YAML_KEY):
        draft.formats.append("intentd")
        return bot_file.read_bot_file(read_yaml(source), draft)
    if suffix in {".yaml", ".yml"}:
        raise _UnknownFileError(f"{source.name} has neither `intents:` nor `nlu:`. {_FORMATS}")
    read_table(grids.delimited(source), draft)
    return draft.formats.append("CSV")


def _read_workbook(source: Source, draft: Draft) -> None:
    sheets = [sheet for sheet in grids.sheets(source) if sheet.rows]
    before, problem = len(draft.rows), f"{source.name} holds no examples."
    for sheet in sheets:
        try:
            read_table(sheet, draft)
        except NoColumnsError as error:
            problem = str(error)
            draft.leave_out("sheets with no table of examples", [sheet.place.removesuffix(", row")])
    if len(draft.rows) == before:
        raise _UnknownFileError(problem)
    draft.formats.append("xlsx")


def _read_json(source: Source, draft: Draft) -> None:
    document = _json_document(source)
    if isinstance(document, dict):
        if isinstance(document.get("intents"), dict):
            draft.formats.append("intentd")
            # Through the YAML reader, for its line numbers and its eye for repeated keys.
            return bot_file.read_bot_file(read_yaml(source), draft)
        for name, keys, read in _DOCUMENTS:
            if keys <= document.keys():
                draft.formats.append(name)
                return read(source, document, draft)
    read_table(_json_grid(source, document), draft)
    return draft.formats.append("JSON Lines")


def _json_document(source: Source) -> Any:
    """The file's one JSON value, or None if it has one on each line."""
    with suppress(InvalidInputError, ValueError, RecursionError):  # As one value it may do.
        first, *rest = islice(filter(str.strip, source.lines()), 2)
        if rest and json.loads(first) is not None:
            return None
    return source.json()


def _json_grid(source: Source, document: Any) -> grids.Grid:
    if document is None:
        return grids.json_lines(source)
    items = document if isinstance(document, list) else [document]
    return grids.records(f"{source.name}, entry", enumerate(items, 1))


def read_messages(name: str, data: bytes, options: ReadOptions) -> list[str]:
    """Unlabelled messages: a table's text column, or else one per line."""
    source = Source.of(name, data, options.encoding)
    if is_workbook(source):
        found = grids.sheets(source)
    elif _JSON_START.match(source.head()):
        found = [_json_grid(source, _json_document(source))]
    elif source.path.suffix.lower() in {".csv", ".tsv"} or options.text_column:
        found = [grids.delimited(source)]
    else:
        return [line for line in re.split("\r\n?|\n", source.text()) if line.strip()]
    messages = []
    for grid in found:
        if (texts := read_texts(grid, options)) is None:
            raise InvalidInputError(
                f"{grid.place} 1: which column holds the messages? Choose with --text-column, by "
                "header or by number from 1."
            )
        messages += texts
    return messages
