"""Refusing a file that is cut short or corrupt, before anything writes to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from intentd_server.domain.errors import SetupError
from intentd_server.store.sqlite.engines import connect
from intentd_server.store.sqlite.pages import Log, beside

_SMALLEST_PAGE = 512


def check_whole(path: Path, *, indexes: bool) -> None:
    """Read every page. With `indexes`, also compare those with their tables, which is slower."""
    try:
        fault = _fault(path, "integrity_check" if indexes else "quick_check")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        fault = str(error)
    if fault:
        raise SetupError(
            f"{path} is damaged ({fault}). Move it away, with any -wal file beside it. Then "
            "`intentd restore` a sound backup, or start without one for an empty store."
        )


def _fault(path: Path, check: str) -> str | None:
    # SQLite would take this for a new database, and delete its log.
    if (size := path.stat().st_size) < _SMALLEST_PAGE:
        return f"it has {size} bytes"
    log = Log(path)
    # A connection that may write would copy the log into the file, and so fill up a cut.
    options = "mode=ro" if log.path.exists() else "immutable=1"
    if beside(path, "-journal").exists():
        options = "mode=rw"  # It has a crash to roll back.
    with closing(connect(path, options)) as db:
        db.execute("BEGIN")
        count, page_size = db.execute(
            "SELECT * FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        # SQLite reads what is missing as zeros. The log comes first, as pages move on to the file.
        logged = log.new_pages()
        if not logged.issuperset(range(path.stat().st_size // page_size + 1, count + 1)):
            return "it is cut short"
        (verdict,) = db.execute(f"PRAGMA {check}(1)").fetchone()
        return None if verdict == "ok" else str(verdict).splitlines()[-1]
