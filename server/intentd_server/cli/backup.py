"""`intentd backup` and `intentd restore`."""

import os
import tempfile
from pathlib import Path

import click

from intentd_server.cli.options import FILE, store_option
from intentd_server.cli.output import counted, say


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@store_option
def backup(file: Path, store: str) -> None:
    """Copy the store into a new SQLite FILE, while servers go on using it."""
    from intentd_server.store.copying import copy_store
    from intentd_server.store.opening import open_database

    if file.exists():
        raise click.UsageError(f"{file} exists. Give the backup a new name.")
    try:
        # Under another name until it is whole, so that no half backup passes for one.
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".partial-") as scratch:
            draft = Path(scratch) / "backup.db"
            with (
                open_database(store, read_only=True) as source,
                open_database(str(draft)) as target,
            ):
                count = copy_store(source, target)
            os.replace(draft, file)
    except OSError as error:
        raise click.FileError(str(file), error.strerror) from error
    say(f"Wrote {counted(count, 'bot')} to {file}.")


@click.command()
@click.argument("file", type=FILE)
@store_option
def restore(file: Path, store: str) -> None:
    """Copy a backup FILE into an empty store, which may be PostgreSQL."""
    from intentd_server.store.copying import copy_store, upgraded_copy
    from intentd_server.store.opening import described, open_database

    with upgraded_copy(file) as source, open_database(store) as target:
        count = copy_store(source, target)
    say(f"Restored {counted(count, 'bot')} into {described(store)}.")
