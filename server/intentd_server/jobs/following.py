"""Keeping one replica in step with a shared store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from intentd_server.domain.errors import StoreError
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.changes import changes_since, notifications
from intentd_server.store.database import Database
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)

# Notifications are lost while disconnected, and do not pass PgBouncer's transaction mode.
POLL_SECONDS = 0.5


class Follower:
    def __init__(
        self,
        database: Database,
        threads: Threads,
        loaded: LoadedBots,
        encoders: EncoderPool,
        refresh_keys: Callable[[], Awaitable[None]],
        wake_trainer: Callable[[], None],
    ) -> None:
        self._database = database
        self._threads = threads
        self._loaded = loaded
        self._encoders = encoders
        self._refresh_keys = refresh_keys
        self._wake_trainer = wake_trainer
        self._hint = asyncio.Event()
        self._change_sequence = changes_since(database, None).change_sequence
        self._keys_sequence: int | None = None
        self.connected = True

    async def listen(self) -> None:
        while True:
            with suppress(StoreError):
                async for _ in notifications(self._database):
                    self._hint.set()
            await asyncio.sleep(POLL_SECONDS)

    async def poll(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._hint.wait()
            self._hint.clear()
            was_connected = self.connected
            try:
                await self._step()
                self.connected = True
            except StoreError:
                self.connected = False
            if self.connected != was_connected:
                logger.warning("The database is %s", "back" if self.connected else "unreachable")

    async def _step(self) -> None:
        now = await self._threads.read.run(changes_since, self._database, self._change_sequence)
        if now.change_sequence < self._change_sequence:
            logger.warning("The database has gone back in time, so all bots are loaded afresh")
            self._loaded.clear()
        self._change_sequence = now.change_sequence
        self._loaded.catch_up(now.bots)
        if now.erased:
            self._encoders.forget_texts()
        if now.to_train:
            self._wake_trainer()
        if now.keys_sequence != self._keys_sequence:
            await self._refresh_keys()
            self._keys_sequence = now.keys_sequence
