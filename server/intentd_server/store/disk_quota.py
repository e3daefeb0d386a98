"""A bound on what one bot keeps in the store. Methods block."""

import random

import sqlalchemy as sa

from intentd_server.domain.errors import OverloadedError
from intentd_server.store.database import Database
from intentd_server.store.schema import blocks, embeddings, fits, taggers, trainings

# Captured traffic has a limit of its own.
_COUNTED = blocks.c.data, embeddings.c.vector, fits.c.solution, taggers.c.tagger, trainings.c.model
# Measuring reads all of a bot, so it is done about once for so many bytes of new blocks.
_MEASURED_PER_BYTES = 2**18


class DiskQuota:
    def __init__(self, database: Database, most_bytes: int | None) -> None:
        self._database = database
        self._most = most_bytes
        self._full: set[str] = set()

    def check(self, bot_id: str) -> None:
        """Refuse if the bot has reached its limit already."""
        if self._most is not None and self._is_full(bot_id, self._most):
            raise OverloadedError(
                f"The bot {bot_id!r} takes over {self._most >> 20:,} MiB of the store, which is "
                "the limit. Delete the labels that you can spare, and try again in an hour, when "
                "what nothing needs has been dropped. The operator can also raise --bot-disk.",
                None,
                "disk_quota",
            )

    def check_write(self, bot_id: str, size: int) -> None:
        """For a write that changes the content, and makes blocks of `size` bytes."""
        if random.random() < size / _MEASURED_PER_BYTES or bot_id in self._full:
            self.check(bot_id)

    def _is_full(self, bot_id: str, most: int) -> bool:
        sizes = (
            sa.select(sa.func.sum(sa.func.length(column))).where(column.table.c.bot_id == bot_id)
            for column in _COUNTED
        )
        with self._database.read() as db:
            is_full = sum(db.scalar(size) or 0 for size in sizes) > most
        (self._full.add if is_full else self._full.discard)(bot_id)
        return is_full
