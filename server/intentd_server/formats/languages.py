"""Choosing a bot's one language from an export that has several."""

import re
from collections.abc import Iterable

from intentd_server.formats.errors import option_error
from intentd_server.formats.source import Source


def _key(tag: str) -> str:
    return tag.lower().replace("_", "-")


def _root(tag: str) -> str:
    return _key(tag).partition("-")[0]


def by_file_name(source: Source) -> str:
    """For formats that state none, and whose tools write `en-GB.json`."""
    found = re.search(r"(?<![A-Za-z])[a-z]{2}[-_][A-Z]{2}$", source.path.stem)
    return found[0] if found else ""


def choose(wanted: str, available: Iterable[str], where: object) -> tuple[str, set[str]]:
    """Give the language, and the tags to read: a locale such as en-GB adds to its root, en."""
    tags = sorted(set(available))
    keys = {_key(tag): tag for tag in tags}
    if wanted:
        found = [key for key in (_key(wanted), _root(wanted)) if key in keys][:1]
        found = found or [key for key in keys if _root(key) == _root(wanted)]
    else:
        roots = {_root(key) for key in keys if "-" in key}
        found = [key for key in keys if key not in roots]
    if len(keys) > 1 and len(found) != 1:
        shown = [tag[:40] for tag in keys.values()][:50]
        raise option_error(
            "language",
            f"{where}: the export has the languages {', '.join(shown)}, and a bot has one.",
            "Choose with --language.",
            shown,
        )
    (chosen,) = found or keys
    read = {tag for tag in tags if _key(tag) in (chosen, _root(chosen))}
    return keys[chosen].replace("_", "-"), read
