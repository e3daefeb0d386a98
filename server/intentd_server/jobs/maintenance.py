"""Background work on the store: following other replicas, embedding anew, and sweeping."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.domain.errors import SetupError, StoreError
from intentd_server.serving.building import Builder
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.changes import changes_since, notifications
from intentd_server.store.store import Store
from intentd_server.workers import Workers

logger = logging.getLogger(__name__)

# Notifications are lost while disconnected, and do not pass PgBouncer's transaction mode.
POLL_SECONDS = 0.5
_SWEEP_SECONDS = 3_600


class Follower:
    """Keeps one replica in step with a shared store."""

    def __init__(
        self,
        store: Store,
        loaded: LoadedBots,
        workers: Workers,
        on_keys: Callable[[], Awaitable[None]],
        on_capsule: Callable[[], None],
    ) -> None:
        self._database = store.database
        self._loaded = loaded
        self._workers = workers
        self._on_keys = on_keys
        self._on_capsule = on_capsule
        self._hint = asyncio.Event()
        self._stamp = changes_since(store.database, None).stamp
        self._keys_stamp: int | None = None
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
        now = await self._workers.reads.run(changes_since, self._database, self._stamp)
        if now.stamp < self._stamp:
            logger.warning("The database has gone back in time, so all bots are loaded afresh")
            self._loaded.clear()
        self._stamp = now.stamp
        self._loaded.catch_up(now.bots)
        if any(change.method == "capsule" for change in now.bots):
            self._on_capsule()
        if now.keys_stamp != self._keys_stamp:
            await self._on_keys()
            self._keys_stamp = now.keys_stamp


async def run_maintenance(
    store: Store, builder: Builder, encoders: EncoderPool, workers: Workers, scrubber: Scrubber
) -> None:
    """At the start, and then every hour."""
    while True:
        try:
            await workers.writes.run(store.bots.sweep)
            for bot_id in await workers.reads.run(store.traffic.bots_with_traffic):
                await workers.writes.run(store.traffic.expire, bot_id)
            await scrubber.scrub()
            in_use = {loaded.encoder.fingerprint for loaded in encoders.loaded.values()}
            await workers.writes.run(store.vectors.sweep, in_use)
            for alias in list(encoders.loaded):
                await _embed_anew(alias, store, builder, encoders, workers)
        except (StoreError, SetupError) as error:
            logger.warning("Upkeep of the store stopped until its next turn: %s", error)
        await asyncio.sleep(_SWEEP_SECONDS)


async def _embed_anew(
    alias: str, store: Store, builder: Builder, encoders: EncoderPool, workers: Workers
) -> None:
    """Embed the bots that an earlier file of the encoder left behind, before they are asked for."""
    fingerprint, after, count = encoders.loaded[alias].encoder.fingerprint, "", 0
    # One at a time, so that replicas which do the same mostly skip each other's.
    while bot_id := await workers.reads.run(store.vectors.lacking, alias, fingerprint, after):
        if bot := await workers.reads.run(store.bots.bot, bot_id):
            await builder.rebuild(bot, save=True)
        after, count = bot_id, count + 1
    if count:
        logger.info("Embedded %d bots anew for the encoder %s", count, alias)
