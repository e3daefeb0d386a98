"""Bringing a store to the current format."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from intentd_server.domain.errors import SetupError

_MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(db: sa.Connection, name: str) -> None:
    """Apply the missing migrations, in the connection's transaction."""
    tables = sa.inspect(db).get_table_names()
    if tables and "alembic_version" not in tables:
        raise SetupError(f"{name} is another program's database. Check --store.")
    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    config.attributes["connection"] = db
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise SetupError(
            f"{name} has a format that this release does not know ({error}). "
            "Upgrade intentd, or check --store."
        ) from error
