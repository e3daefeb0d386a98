"""Hourly work on the store: dropping what has expired, and embedding anew for a changed encoder."""

import asyncio
import logging

from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.domain.errors import NotFoundError, SetupError, StoreError
from intentd_server.domain.reference import Reference
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.serving.building import Builder
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.store import Store
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 3_600


class Maintenance:
    def __init__(
        self,
        store: Store,
        loaded: LoadedBots,
        builder: Builder,
        encoders: EncoderPool,
        scrubber: Scrubber,
        threads: Threads,
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._builder = builder
        self._encoders = encoders
        self._scrubber = scrubber
        self._threads = threads

    async def run(self) -> None:
        """At the start, and then every hour."""
        while True:
            try:
                await self.sweep()
            except (StoreError, SetupError) as error:
                logger.warning("Upkeep of the store stopped until its next turn: %s", error)
            await asyncio.sleep(_SWEEP_SECONDS)

    async def sweep(self) -> None:
        store, read, write = self._store, self._threads.read.run, self._threads.write.run
        await write(store.bots.sweep)
        for bot_id in await read(store.traffic.bots_with_traffic):
            await write(store.traffic.expire, bot_id)
        for bot_id in await read(store.retention.due):
            garbage = await read(store.retention.garbage, bot_id, texts_to_embed)
            await self._builder.discard(bot_id, garbage.vectors)
            await write(store.retention.collect, garbage)
            self._loaded.drop(*(f"{bot_id}@{revision}" for revision in garbage.revisions))
        await self._scrubber.scrub()
        in_use = {alias: one.encoder.fingerprint for alias, one in self._encoders.loaded.items()}
        await write(store.vectors.sweep, set(in_use.values()))
        for alias, fingerprint in in_use.items():
            await self._embed_anew(alias, fingerprint)

    async def _embed_anew(self, alias: str, fingerprint: str) -> None:
        """Embed the bots that an earlier file of the encoder left, before they are asked for."""
        read, after, count = self._threads.read.run, Reference(""), 0
        # One at a time, so that replicas which do the same mostly skip each other's.
        while which := await read(self._store.vectors.lacking, alias, fingerprint, after):
            after = which
            try:
                bot = await read(self._store.bots.read, which)
            except NotFoundError:
                continue
            await self._builder.keep(which.bot_id, (await self._builder.build(bot, stored=True))[1])
            count += 1
        if count:
            logger.info("Embedded %d bots anew for the encoder %s", count, alias)
