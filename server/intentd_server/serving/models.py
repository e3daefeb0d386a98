"""The model for some content: one that is loaded already, or else one build for all who ask."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from weakref import WeakSet, WeakValueDictionary

from intentd_server.domain.errors import StoreError
from intentd_server.lane import owner
from intentd_server.serving.building import Builder, LoadedBot, ModelKey
from intentd_server.serving.cache import BotCache
from intentd_server.store.snapshots import StoredBot
from intentd_server.threads import Threads

# Each holds a bot's examples and vectors, so this bounds memory when many bots wake together.
# One tenant may have half of them, since each can take minutes.
_BUILDS_AT_ONCE = 16
# A refit waits for this long a pause in a bot's edits, which it would slow and which outdate it.
# The larger the bot, the longer both an edit and a refit take.
QUIET_SECONDS, _QUIET_DOUBLES_AT = 0.2, 10_000
_RETRY_SECONDS = 5


class Models:
    def __init__(self, cache: BotCache, builder: Builder, threads: Threads) -> None:
        self._cache = cache
        self._builder = builder
        self._threads = threads
        self._jobs: dict[tuple[str, ModelKey], asyncio.Task[LoadedBot]] = {}
        self._builds = asyncio.Semaphore(_BUILDS_AT_ONCE)
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._background = asyncio.Lock()
        self._settling: set[str] = set()
        self._awaited: WeakSet[asyncio.Task[LoadedBot]] = WeakSet()
        """The refits that a caller has asked for."""

    def loaded(self, bot: StoredBot, like: LoadedBot | None = None) -> LoadedBot | None:
        key = ModelKey.of(bot.summary)
        twin = self._cache.with_key(key) or (like if like and like.key == key else None)
        return twin and twin.serving(bot)

    async def quick(self, bot: StoredBot, like: LoadedBot | None) -> LoadedBot:
        """For a bot's newest revision, whose model may be an update of the one it is `like`."""
        return await self._builder.with_capsule(
            self.loaded(bot, like) or await self._built(bot, like)
        )

    async def settled(self, bot: StoredBot, like: LoadedBot | None = None) -> LoadedBot:
        """A model that depends on the content alone, and not on the edits that led there."""
        if like and like.settled and like.key == ModelKey.of(bot.summary):
            self._cache.improve(like)
            built = (self.loaded(bot) or like).serving(bot)
        else:
            built = self.loaded(bot, like) or await self._built(bot, None)
        if not built.settled:
            self._awaited.add(refit := self._refit(built))
            built = (await asyncio.shield(refit)).serving(bot)
        return await self._builder.with_capsule(built)

    def settle_later(self, name: str) -> None:
        """Call it when the name has got a revision. It stops any refit that has lost its use."""
        for (step, key), job in list(self._jobs.items()):
            if step == "refit" and job not in self._awaited and not self._cache.with_key(key):
                self._jobs.pop((step, key)).cancel()
        bot = self._cache.peek(name)
        if bot and not bot.settled and name not in self._settling:
            self._settling.add(name)
            self._threads.detach(self._settle(name))

    async def _settle(self, name: str) -> None:
        """However many edits there were, only the last one's content is fitted."""
        try:
            while (bot := self._cache.peek(name)) and not bot.settled:
                size = bot.summary.example_count
                await asyncio.sleep(QUIET_SECONDS * (1 + size / _QUIET_DOUBLES_AT))
                async with self._background:  # One at a time, to leave threads for those who wait.
                    if self._cache.peek(name) is not bot:
                        continue
                    await asyncio.wait([refit := self._refit(bot)])
                    if refit.cancelled() or not (error := refit.exception()):
                        continue
                    if not isinstance(error, StoreError):
                        return
                    await asyncio.sleep(_RETRY_SECONDS)  # The others here need the store too.
        finally:
            self._settling.discard(name)

    async def _built(self, bot: StoredBot, previous: LoadedBot | None) -> LoadedBot:
        async def build() -> LoadedBot:
            share = self._shares.setdefault(owner.get(), asyncio.Semaphore(_BUILDS_AT_ONCE // 2))
            async with share, self._builds:
                return await self._builder.load(bot, previous)

        job = self._once("build", ModelKey.of(bot.summary), build)
        return (await asyncio.shield(job)).serving(bot)

    def _refit(self, bot: LoadedBot) -> asyncio.Task[LoadedBot]:
        async def refit() -> LoadedBot:
            self._cache.improve(settled := await self._builder.refit(bot))
            return settled

        return self._once("refit", bot.key, refit)

    def _once(
        self, step: str, key: ModelKey, job: Callable[[], Awaitable[LoadedBot]]
    ) -> asyncio.Task[LoadedBot]:
        async def run() -> LoadedBot:
            try:
                return await job()
            finally:
                if self._jobs.get((step, key)) is asyncio.current_task():
                    del self._jobs[step, key]

        if (step, key) not in self._jobs:
            self._jobs[step, key] = self._threads.detach(run())
        return self._jobs[step, key]
