"""Everything that the API calls, put together. This file chooses which pool does what."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from intentd_server.access.keyring import Keyring, check_exposure
from intentd_server.authoring.evaluator import Evaluator
from intentd_server.authoring.lookup import Catalog
from intentd_server.authoring.releases import Releases
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.write_queue import WriteQueue
from intentd_server.authoring.writer import Writer
from intentd_server.domain.errors import SetupError
from intentd_server.jobs.following import Follower
from intentd_server.jobs.maintenance import Maintenance
from intentd_server.jobs.trainer import Trainer
from intentd_server.lane import Lane
from intentd_server.review.erasing import Eraser
from intentd_server.review.inbox import Inbox
from intentd_server.review.recorder import Recorder
from intentd_server.serving.building import Builder
from intentd_server.serving.cache import BotCache
from intentd_server.serving.classifier import Classifier
from intentd_server.serving.encoder_pool import EncoderConfig, EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.serving.models import Models
from intentd_server.store.database import READERS
from intentd_server.store.opening import described, open_database
from intentd_server.store.store import Store
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)

_SHARED_WRITERS = 4
_RESTART_SECONDS = 5


@dataclass(frozen=True)
class ServiceConfig:
    encoders: EncoderConfig
    threads: int = 2
    memory_budget_bytes: int = 2**31
    max_wait_seconds: float = 0.15
    training_jobs: int = 1
    max_bots: int | None = None
    preload: Sequence[str] = ()
    host: str = "localhost"
    """Any but loopback needs a key."""
    api_key: str | None = field(default=None, repr=False)
    bot_disk_bytes: int | None = None


def _threads(cores: int, *, shared_store: bool) -> Threads:
    """Split so that a big job cannot hold up a small one, nor a full fit a load or an edit."""
    return Threads(
        cores,
        read=Lane("read", READERS, spare=True),
        write=Lane("write", _SHARED_WRITERS if shared_store else 1),
        encode=Lane("encode", cores, spare=True),
        quick=Lane("quick", max(2, cores), spare=True),
        # Its work is mostly Python's, so a second thread would only slow other tenants' calls.
        large=Lane("large", max(2, cores // 4), spare=True, long=True, one_each=True),
        # A large fit can take a gigabyte, so this also bounds memory.
        slow=Lane("slow", max(2, cores // 4), long=True),
    )


class Service:
    def __init__(self, store: Store, config: ServiceConfig) -> None:
        self.store = store
        self._config = config
        self.threads = threads = _threads(config.threads, shared_store=store.database.shared)

        self.keyring = Keyring(store, threads, config.api_key, config.host)
        self.encoders = encoders = EncoderPool(config.encoders, threads)
        cache = BotCache(config.memory_budget_bytes)
        self.builder = builder = Builder(store, encoders, threads)
        self.models = models = Models(cache, builder, threads)
        self.loaded = loaded = LoadedBots(store.bots, cache, models, threads)
        self.recorder = recorder = Recorder(store.traffic, threads)
        on_device = config.encoders.device != "cpu"
        self.classifier = Classifier(
            loaded, threads, config.max_wait_seconds, recorder.record, on_device
        )

        self.trainer = Trainer(store, loaded, encoders, threads, config.training_jobs)
        self.catalog = catalog = Catalog(store, loaded, encoders, threads)
        scrubber, queue = (
            Scrubber(store.database, encoders, threads),
            WriteQueue(store.bots, threads),
        )
        writing = loaded, models, builder, queue, threads, self.trainer.wake
        self.writer = writer = Writer(store.bots, *writing, scrubber, list(config.encoders.models))
        self.releases = Releases(store, *writing)
        self.evaluator = Evaluator(catalog, models, builder, encoders, threads)
        self.inbox = Inbox(store.traffic, catalog, loaded, writer, recorder, threads, scrubber)
        self.eraser = Eraser(store.bots, writer, recorder, scrubber)
        self.maintenance = Maintenance(store, loaded, builder, encoders, scrubber, threads)
        self.follower: Follower | None = None

    async def start(self) -> None:
        """Load the keys and the encoders that will be needed, and start the background work."""
        config = self._config
        await self.keyring.refresh()
        check_exposure(config.host, config.api_key, has_keys=len(self.keyring) > 0)
        await self.encoders.open_glove()
        await asyncio.gather(*map(self.encoders.get, {*config.preload, *config.encoders.spaces}))
        for alias in self.store.bots.encoders_in_use():
            try:
                await self.encoders.get(alias)
            except SetupError as error:  # The other bots can still be served.
                logger.warning("%s", error)
        jobs = [self.trainer.run, self.recorder.run, self.maintenance.run]
        if self.store.database.shared:
            followed = self.loaded, self.encoders, self.keyring.refresh, self.trainer.wake
            self.follower = Follower(self.store.database, self.threads, *followed)
            jobs += [self.follower.listen, self.follower.poll]
        for job in jobs:
            self.threads.detach(_kept_running(job))

    async def close(self) -> None:
        self.classifier.queue.close()
        await self.recorder.flush_all()
        await self.builder.kept()
        await self.threads.close()


@asynccontextmanager
async def running_service(location: str, config: ServiceConfig) -> AsyncIterator[Service]:
    """A started service with no ports, on the store at `location`, which may be ":memory:"."""
    with open_database(location) as database:
        logger.info("Bots are stored in %s", described(location))
        service = Service(Store(database, config.max_bots, config.bot_disk_bytes), config)
        try:
            await service.start()
            yield service
        finally:
            await service.close()


async def _kept_running(job: Callable[[], Coroutine[Any, Any, None]]) -> None:
    while True:
        try:
            await job()
        except Exception:
            logger.exception("Background work failed unexpectedly, and starts again")
            await asyncio.sleep(_RESTART_SECONDS)
