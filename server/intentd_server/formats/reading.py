"""Reading files, folders and archives as one bot."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from intentd_server.domain.edit import Edit, Mode
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.labeled_text import LabeledText
from intentd_server.formats.columns import NoColumnsError
from intentd_server.formats.draft import Draft, ReadOptions
from intentd_server.formats.errors import UnknownFileError
from intentd_server.formats.json_size import JsonCount
from intentd_server.formats.recognising import DOCUMENTS, KNOWN, PROJECTS, Document, Project
from intentd_server.formats.source import (
    DELIMITED,
    JSON,
    PROSE,
    YAML,
    Source,
    unpacked,
)
from intentd_server.formats.table_files import read_table_file, unlabelled_texts

_ONE_PER_BOT = {"agent.json", "Bot.json", "bot.config.json"}
_OTHER_BINARIES = {
    b"\x1f\x8b": "is a gzip archive. Unpack it first.",
    b"\xd0\xcf\x11\xe0": "is an old or protected Office file. Save it as xlsx or CSV.",
    b"%PDF": f"is a PDF. {KNOWN}",
}
# Broken JSON with none of these keys is some tool's configuration, and no loss.
_EXAMPLE_KEYS = re.compile(r'"(intents?|utterances|patterns|languageModel|text|label)"\s*:')
_MANIFEST = re.compile(r"(package(-lock)?|ask-resources|skill|conf)\.json")

Input = Mapping[str, bytes]
"""The files of one path, by name: a file alone, or all that a folder holds."""
Found = Document | UnknownFileError | None
"""What a file was recognised as. None if it may still be a table."""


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


def read_messages(name: str, data: bytes, options: ReadOptions) -> list[str]:
    """Unlabelled messages: a table's text column, or else one per line."""
    return unlabelled_texts(Source.of(name, data, options.encoding, JsonCount()), options)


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
        own = dict.fromkeys(s for s in sources if s in marked or project.accompanies(s))
        rest = _worth_naming(source for source in sources if source not in own)
        draft.leave_out(f"files that are no part of the {project.name} export", rest)
        if len(heads := [source.name for source in own if source.path.name in _ONE_PER_BOT]) > 1:
            raise InvalidInputError(f"{heads[0]} and {heads[1]} are two bots. Give one of them.")
        with _as_export(project.name, _common_path(own)):
            project.read(list(own), draft)
        draft.formats.append(project.name)
    return others


def _common_path(sources: Iterable[Source]) -> str:
    levels = zip(*(source.name.split("/") for source in sources), strict=False)
    shared = takewhile(lambda names: len(set(names)) == 1, levels)
    return "/".join(names[0] for names in shared) or "The files"


def _worth_naming(sources: Iterable[Source]) -> Iterator[str]:
    """Nobody expects a folder's notes to be read."""
    return (source.name for source in sources if source.suffix not in PROSE)


@contextmanager
def _as_export(name: str, where: str) -> Iterator[None]:
    """Platforms' JSON is taken at its word, so a part that is missing or odd ends up here."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        # Only a key of ours is shown, never the file's content.
        part = f"{error} is missing" if type(error) is KeyError else "a value has the wrong type"
        raise InvalidInputError(
            f"{where}: this is not a whole {name} export: {part}. Export it again."
        ) from None


def _read_files(groups: list[list[Source]], draft: Draft) -> None:
    found = {source: _format(source, len(group) == 1) for group in groups for source in group}
    documents = {source: one for source, one in found.items() if isinstance(one, Document)}
    exports = {source for source, one in documents.items() if one.is_export}
    has_export, refusals = bool(draft.formats or exports), []
    in_other_languages = documents.keys() - _in_one_language(documents, draft)
    for group in groups:
        alone, beside_export = len(group) == 1, not exports.isdisjoint(group)
        for source in (source for source in group if source not in in_other_languages):
            # A shell's `project/*` also names its code and its notes.
            is_stray = has_export and not _may_be_data(source)
            try:
                _read_file(source, found[source], draft, not (is_stray or beside_export), alone)
            except UnknownFileError as error:
                if alone and not is_stray:
                    raise
                refusals.append(error)
                names = [source.name] if alone else _worth_naming([source])
                draft.leave_out("files that hold no examples we can read", names)
    if refusals and not draft.formats:
        tables = [error for error in refusals if isinstance(error, NoColumnsError)]
        if tables or len(refusals) == 1:
            raise (tables or refusals)[0]
        raise UnknownFileError(f"None of the {len(refusals):,} files holds examples. {KNOWN}")


def _read_file(source: Source, found: Found, draft: Draft, guess: bool, alone: bool) -> None:
    """Without `guess` it is more likely a bot's data than its examples, unless it says so."""
    if isinstance(found, UnknownFileError):
        raise found
    if found is None or (found.is_loose and not guess):
        read_table_file(source, draft, guess=guess, alone=alone)
        return
    with _as_export(found.name, source.name):
        found.read(source, draft)
    draft.formats.append(found.name)


def _in_one_language(documents: Mapping[Source, Document], draft: Draft) -> set[Source]:
    tags = {}
    for source, document in documents.items():
        with _as_export(document.name, source.name):
            tags[source] = (document.language(source) or "").strip()
    first = next((source.name for source, tag in tags.items() if tag), "")
    chosen = draft.choose_language("", tags.values(), first)
    return {source for source, tag in tags.items() if tag in chosen}


def _may_be_data(source: Source) -> bool:
    is_data = source.suffix in (*DELIMITED, *JSON, *YAML) or source.is_zip
    return is_data and not _MANIFEST.fullmatch(source.path.name)


def _format(source: Source, alone: bool) -> Found:
    if source.is_zip:
        return None
    for start, problem in _OTHER_BINARIES.items():
        if source.first_bytes.startswith(start):
            return UnknownFileError(f"{source.name} {problem}")
    if "\0" in source.head[:1_000]:
        return UnknownFileError(f"{source.name} holds NUL bytes, so it is not text. {KNOWN}")
    try:
        if source.suffix in JSON and not source.is_json:
            source.json()  # To say where it is broken, if it is.
        return next((document for document in DOCUMENTS if document.marks(source)), None)
    except InvalidInputError as error:
        if alone or source.holds(_EXAMPLE_KEYS):
            raise
        return UnknownFileError(str(error))
