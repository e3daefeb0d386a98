"""Everything that the API calls, put together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from intentd_server.authoring.evaluator import Evaluator
from intentd_server.authoring.lookup import Catalog
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.writer import Writer
from intentd_server.domain.errors import SetupError
from intentd_server.jobs.maintenance import Follower, run_maintenance
from intentd_server.jobs.trainer import Trainer
from intentd_server.review.erasing import Eraser
from intentd_server.review.inbox import Inbox
from intentd_server.review.recorder import Recorder
from intentd_server.serving.building import Builder
from intentd_server.serving.classifier import Classifier
from intentd_server.serving.encoder_pool import EncoderConfig, EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.store import Store
from intentd_server.workers import Workers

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


class Service:
    def __init__(self, store: Store, config: ServiceConfig) -> None:
        self.store = store
        self.workers = Workers(config.threads, _SHARED_WRITERS if store.database.shared else 1)
        self.encoders = EncoderPool(config.encoders, self.workers)
        self.builder = Builder(store, self.encoders, self.workers)
        self.loaded = LoadedBots(store, self.builder, self.workers, config.memory_budget_bytes)
        parts = store, self.loaded, self.encoders, self.workers
        self.trainer = Trainer(*parts, config.training_jobs)
        self.catalog = Catalog(*parts)
        with_builder = store, self.loaded, self.builder, self.encoders, self.workers
        self.scrubber = Scrubber(store.database, self.workers)
        self.writer = Writer(*with_builder, self.scrubber, self.trainer.wake)
        self.evaluator = Evaluator(*with_builder)
        self.recorder = Recorder(store.traffic, self.workers)
        self.classifier = Classifier(
            self.loaded,
            self.workers,
            config.max_wait_seconds,
            self.recorder.record,
            config.encoders.device != "cpu",
        )
        self.inbox = Inbox(
            store.traffic,
            self.catalog,
            self.loaded,
            self.writer,
            self.recorder,
            self.workers,
            self.scrubber,
        )
        self.eraser = Eraser(store, self.writer, self.recorder, self.workers, self.scrubber)
        self.follower: Follower | None = None

    async def start(self, preload: Sequence[str], on_keys: Callable[[], Awaitable[None]]) -> None:
        """Load the encoders that will be needed, and start the background work."""
        await self.encoders.open_glove()
        await asyncio.gather(*map(self.encoders.get, {*preload, *self.encoders.config.spaces}))
        for alias in self.store.bots.encoders_in_use():
            try:
                await self.encoders.get(alias)
            except SetupError as error:  # The other bots can still be served.
                logger.warning("%s", error)
        jobs = [self.trainer.run, self.recorder.run]
        jobs.append(
            lambda: run_maintenance(
                self.store, self.builder, self.encoders, self.workers, self.scrubber
            )
        )
        if self.store.database.shared:
            self.follower = Follower(
                self.store, self.loaded, self.workers, on_keys, self.trainer.wake
            )
            jobs += [self.follower.listen, self.follower.poll]
        for job in jobs:
            self.workers.detach(_kept_running(job))


@asynccontextmanager
async def running_service(store: Store, config: ServiceConfig) -> AsyncIterator[Service]:
    service = Service(store, config)
    try:
        yield service
    finally:
        service.classifier.queue.close()
        await service.recorder.flush_all()
        await service.workers.close()


async def _kept_running(job: Callable[[], Coroutine[Any, Any, None]]) -> None:
    while True:
        try:
            await job()
        except Exception:
            logger.exception("Background work failed unexpectedly, and starts again")
            await asyncio.sleep(_RESTART_SECONDS)
