"""Collecting the files of an export from disk."""

import os
import re
from pathlib import Path

from intentd._errors import InvalidArgumentError

_MARKDOWN = {".md", ".markdown"}
_TABLES = {".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson"}
_SUFFIXES = {".json", ".yaml", ".yml", ".lu", ".txt", ".zip", *_TABLES, *_MARKDOWN}
# Rasa's Markdown. Any other is a project's own prose, which stays on this machine.
_RASA_SECTION = re.compile(rb"##\s*(intent|synonym|regex|lookup)\s*:")
_SKIPPED_FOLDERS = {"node_modules", "venv", "site-packages", "__MACOSX"}
# Rasa keeps passwords and tokens in these, and no examples.
_SECRETS = {"credentials.yml", "credentials.yaml", "endpoints.yml", "endpoints.yaml"}
_MAX_BYTES = 256 * 2**20


def read_files(path: str | os.PathLike[str]) -> dict[str, bytes]:
    """Read a file, or the data files under a folder, by name. `import_bot` takes the result."""
    root = Path(path)
    found, room = {}, _MAX_BYTES
    try:
        for file in _data_files(root) if root.is_dir() else [root]:
            with file.open("rb") as opened:
                data = opened.read(room + 1)
            if (room := room - len(data)) < 0:
                raise InvalidArgumentError(f"{root} is over the limit of {_MAX_BYTES >> 20} MiB.")
            # From the folder's own name on: readers know a platform by its folders.
            name = file if file == root else root.resolve().name / file.relative_to(root)
            found[name.as_posix()] = data
    except OSError as error:
        raise InvalidArgumentError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return found


def _data_files(root: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files = []
    for folder, folders, names in os.walk(root, onerror=fail):
        folders[:] = [n for n in folders if n not in _SKIPPED_FOLDERS and not n.startswith(".")]
        wanted = (n for n in names if n not in _SECRETS and not n.startswith((".", "~$")))
        files += [Path(folder, n) for n in wanted if Path(n).suffix.lower() in _SUFFIXES]
    return sorted(file for file in files if not _is_prose(file))


def _is_prose(file: Path) -> bool:
    if file.suffix.lower() == ".txt":  # Only Rasa's lookup tables are wanted.
        return "lookup" not in f"{file.parent.name}/{file.name}".lower()
    if file.suffix.lower() not in _MARKDOWN:
        return False
    with file.open("rb") as opened:
        # Without its NULs, UTF-16 reads as ASCII here.
        return not _RASA_SECTION.search(opened.read(_MAX_BYTES).replace(b"\0", b""))
