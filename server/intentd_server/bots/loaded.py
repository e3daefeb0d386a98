"""Bots that are ready to answer, built from the store on demand and kept within a budget."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass

from intentd_server.bot import Bot, Summary
from intentd_server.bots.encoder_pool import EncoderPool, LoadedEncoder
from intentd_server.bots.workers import Workers
from intentd_server.classifiers.examples import texts_to_embed
from intentd_server.classifiers.model import Model
from intentd_server.encoders.encoder import Encoder
from intentd_server.errors import NotFoundError
from intentd_server.store.bot_store import BotStore, Embeddings


@dataclass(frozen=True)
class LoadedBot:
    summary: Summary
    encoder: Encoder
    model: Model


@dataclass(frozen=True)
class Built:
    bot: LoadedBot
    embeddings: Embeddings
    newly_embedded: int


def no_such_bot(bot_id: str) -> NotFoundError:
    return NotFoundError(
        f"bot_id: there is no bot {bot_id!r}. Create it with UpsertIntents or `intentd import`; "
        "ListBots shows the existing ones."
    )


class LoadedBots:
    def __init__(
        self, store: BotStore, encoders: EncoderPool, workers: Workers, budget_bytes: int
    ) -> None:
        self._store = store
        self._encoders = encoders
        self._workers = workers
        self._room = budget_bytes
        self._bots: OrderedDict[str, LoadedBot] = OrderedDict()
        self._loading: dict[str, asyncio.Task[LoadedBot]] = {}

    async def get(self, bot_id: str) -> LoadedBot:
        if bot := self._bots.get(bot_id):
            self._bots.move_to_end(bot_id)
            return bot
        if bot_id not in self._loading:
            self._loading[bot_id] = self._workers.detach(self._load(bot_id))
        return await asyncio.shield(self._loading[bot_id])

    def put(self, bot: LoadedBot) -> None:
        self.drop(bot.summary.id)
        self._bots[bot.summary.id] = bot
        self._room -= bot.model.nbytes
        while self._room < 0 and len(self._bots) > 1:
            self.drop(next(iter(self._bots)))

    def drop(self, bot_id: str) -> None:
        self._loading.pop(bot_id, None)  # A load that is under way may hold an older revision.
        if bot := self._bots.pop(bot_id, None):
            self._room += bot.model.nbytes

    async def embed(self, bot: Bot) -> tuple[LoadedEncoder, Embeddings, int]:
        """Embed the texts that the store has no vector for, and say how many those were."""
        workers = self._workers
        loaded = await self._encoders.get(bot.settings.encoder)
        encoder = loaded.encoder
        texts = await workers.slow.run(texts_to_embed, bot.content)
        vectors = await workers.writes.run(self._store.vectors, bot.id, encoder.fingerprint, texts)
        new = [text for text in texts if text not in vectors]
        fresh = await workers.bulk.map(encoder.vectors, new, encoder.batch_size)
        vectors.update(zip(new, fresh, strict=True))
        return loaded, Embeddings(encoder.fingerprint, vectors), len(new)

    async def build(self, bot: Bot) -> Built:
        loaded, embeddings, new = await self.embed(bot)
        model = await self._workers.slow.run(
            Model, bot.content, bot.settings.method, embeddings.vectors, loaded.learned
        )
        return Built(LoadedBot(bot.summary, loaded.encoder, model), embeddings, new)

    async def _load(self, bot_id: str) -> LoadedBot:
        this = asyncio.current_task()
        try:
            bot = await self._workers.writes.run(self._store.bot, bot_id)
            if bot is None:
                raise no_such_bot(bot_id)
            built = await self.build(bot)
            if self._loading.get(bot_id) is this:
                self.put(built.bot)
            if built.newly_embedded:
                # Only a cache: the answer neither waits for this write nor fails with it.
                self._workers.detach(self._save_embeddings(bot, built.embeddings))
            return built.bot
        finally:
            if self._loading.get(bot_id) is this:
                del self._loading[bot_id]

    async def _save_embeddings(self, bot: Bot, embeddings: Embeddings) -> None:
        await self._workers.writes.run(self._store.save_embeddings, bot, embeddings)
