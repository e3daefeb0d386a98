"""Waiting until text that was deleted has left the store's files."""

import asyncio

from intentd_server.store.database import Database
from intentd_server.workers import Workers

_RETRY_SECONDS = 0.4


class Scrubber:
    def __init__(self, database: Database, workers: Workers) -> None:
        self._database = database
        self._workers = workers
        self._trying = asyncio.Lock()

    async def scrub(self) -> None:
        """It goes on if the caller hangs up."""
        await asyncio.shield(self._workers.detach(self._until_done()))

    async def _until_done(self) -> None:
        # A backup keeps the old pages for as long as it reads. Other writes go on between tries.
        async with self._trying:
            while not await self._workers.writes.run(self._database.scrub):  # noqa: ASYNC110
                await asyncio.sleep(_RETRY_SECONDS)
