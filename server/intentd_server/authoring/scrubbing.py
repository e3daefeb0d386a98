"""Waiting until text that was deleted has left the store's files and the encoders' memory."""

import asyncio

from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.store.database import Database
from intentd_server.threads import Threads

_RETRY_SECONDS = 0.4


class Scrubber:
    def __init__(self, database: Database, encoders: EncoderPool, threads: Threads) -> None:
        self._database = database
        self._encoders = encoders
        self._threads = threads
        self._trying = asyncio.Lock()

    async def scrub(self) -> None:
        """It goes on if the caller hangs up."""
        self._encoders.forget_texts()
        await asyncio.shield(self._threads.detach(self._until_done()))

    async def _until_done(self) -> None:
        # A backup keeps the old pages for as long as it reads. Other writes go on between tries.
        async with self._trying:
            while not await self._threads.write.run(self._database.scrub):  # noqa: ASYNC110
                await asyncio.sleep(_RETRY_SECONDS)
