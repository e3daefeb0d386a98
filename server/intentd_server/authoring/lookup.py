"""What the store says about bots: their content, training and history."""

from dataclasses import replace
from typing import NamedTuple

from intentd_server.authoring.warnings import find_warnings
from intentd_server.domain import limits
from intentd_server.domain.bot import Bot, BotWarning, Summary
from intentd_server.domain.content import Content
from intentd_server.domain.errors import SetupError
from intentd_server.domain.key import Key
from intentd_server.serving import capsules
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots, no_such_bot
from intentd_server.store.history import Revision
from intentd_server.store.store import Store
from intentd_server.store.training_store import Training
from intentd_server.workers import Workers

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1_000


class Description(NamedTuple):
    summary: Summary
    content: Content
    training: Training | None
    warnings: tuple[BotWarning, ...]


class Catalog:
    def __init__(
        self, store: Store, loaded: LoadedBots, encoders: EncoderPool, workers: Workers
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._encoders = encoders
        self._workers = workers

    async def summary(self, bot_id: str) -> Summary:
        limits.check_bot_id(bot_id)
        if not (found := await self._workers.reads.run(self._store.bots.summary, bot_id)):
            raise no_such_bot(bot_id)
        return found

    async def describe(self, bot_id: str, *, examples: bool, warnings: bool) -> Description:
        limits.check_bot_id(bot_id)
        read = self._store.bots.read
        if not (
            found := await self._workers.reads.run(read, bot_id, with_examples=examples or warnings)
        ):
            raise no_such_bot(bot_id)
        summary, content = found
        trouble: tuple[BotWarning, ...] = ()
        if warnings:
            loaded = await self._loaded.get(bot_id, summary.revision)
            bot = Bot(bot_id, summary.revision, summary.settings, content)
            trouble = await self._workers.sized(summary.example_count).run(
                find_warnings, bot, loaded
            )
        if not examples:
            content = Content({n: replace(one, examples=()) for n, one in content.intents.items()})
        training = await self._training(summary) if summary.settings.method == "capsule" else None
        return Description(summary, content, training, trouble)

    async def page(self, prefix: str, size: int, token: str, key: Key) -> tuple[list[Summary], str]:
        """Give one page, and the token of the next: the last id, or empty at the end."""
        limits.check_no_nul(prefix, "prefix")
        limits.check_no_nul(token, "page_token")
        size = min(size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        found = await self._workers.reads.run(
            self._store.bots.summaries, prefix, token, size + 1, key
        )
        return found[:size], found[size - 1].id if len(found) > size else ""

    async def revisions(self, bot_id: str) -> list[Revision]:
        await self.summary(bot_id)
        return await self._workers.reads.run(self._store.bots.revisions, bot_id)

    async def _training(self, bot: Summary) -> Training:
        try:
            encoder = (await self._encoders.get(bot.settings.encoder)).encoder
        except SetupError as error:
            return Training("failed", 0, str(error))
        recipe = capsules.recipe(encoder, self._encoders.glove)
        training = await self._workers.reads.run(self._store.trainings.state, bot.id, recipe)
        if training.state == "ready" and bot.id in self._loaded:
            # Whoever hears "ready" must get their next answer from the trained model.
            await self._loaded.get(bot.id, stamp=(await self.summary(bot.id)).stamp)
        return training
