"""Bots that are ready to answer, built from the store on demand and kept within a budget."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from intentd_server.domain.errors import NotFoundError, StoreError
from intentd_server.serving.building import Builder, LoadedBot
from intentd_server.store.changes import Changed
from intentd_server.store.store import Store
from intentd_server.workers import Workers

# Each holds a bot's examples and vectors, so this bounds memory when many bots wake together.
_LOADS_AT_ONCE = 16


def no_such_bot(bot_id: str) -> NotFoundError:
    return NotFoundError(
        f"bot_id: there is no bot {bot_id!r}. Create it with UpsertIntents or `intentd import`; "
        "ListBots shows the existing ones.",
        "no_such_bot",
        bot=bot_id,
    )


class LoadedBots:
    def __init__(self, store: Store, builder: Builder, workers: Workers, budget_bytes: int) -> None:
        self._store = store
        self._builder = builder
        self._workers = workers
        self._budget = budget_bytes
        self._bots: OrderedDict[str, LoadedBot] = OrderedDict()
        self._loading: dict[str, asyncio.Task[LoadedBot]] = {}
        self._load_slots = asyncio.Semaphore(_LOADS_AT_ONCE)
        self._writing: set[str] = set()
        self._behind: dict[str, Changed] = {}
        self._never_written: set[tuple[str, int]] = set()
        self.nbytes = 0

    def __len__(self) -> int:
        return len(self._bots)

    def __contains__(self, bot_id: str) -> bool:
        return bot_id in self._bots or bot_id in self._loading

    async def get(self, bot_id: str, revision: int = 0, stamp: int = 0) -> LoadedBot:
        """Give the bot at this `revision` and `stamp` or later, or else as the store has it now."""

        def will_do(bot: LoadedBot) -> bool:
            return bot.summary.revision >= revision and bot.summary.stamp >= stamp

        if (bot := self._bots.get(bot_id)) and will_do(bot):
            self._bots.move_to_end(bot_id)
            return bot
        if earlier := self._loading.get(bot_id):  # It may have read the store before the change.
            with suppress(NotFoundError):
                if will_do(bot := await asyncio.shield(earlier)):
                    return bot
        return await asyncio.shield(self._loading.get(bot_id) or self._start(bot_id))

    async def answering(self, bot_id: str, min_revision: int) -> LoadedBot:
        """Give the bot for a message, whose caller may have seen revisions that a restore undid."""
        changing = bot_id in self._writing or bot_id in self._loading or bot_id in self._behind
        # Nobody else writes to a store that is not shared, so what we hold is the latest.
        looked = not self._store.database.shared or (bot_id, min_revision) in self._never_written
        bot = await self.get(bot_id, 0 if looked and not changing else min_revision)
        if bot.summary.revision < min_revision and not looked:
            self._never_written.add((bot_id, min_revision))
        return bot

    async def renew(self, bot_id: str) -> None:
        """After a write of our own, bring a loaded bot up to date, or else unload it."""
        if bot_id in self:
            try:
                await asyncio.shield(self._start(bot_id))
            except Exception:
                self.drop(bot_id)

    def put(self, bot: LoadedBot) -> None:
        self.drop(bot.summary.id)
        self._bots[bot.summary.id] = bot
        self.nbytes += bot.model.nbytes
        while self.nbytes > self._budget and len(self._bots) > 1:
            self.drop(next(iter(self._bots)))

    def drop(self, bot_id: str) -> None:
        self._loading.pop(bot_id, None)  # A load that is under way may hold an older revision.
        if bot := self._bots.pop(bot_id, None):
            self.nbytes -= bot.model.nbytes

    def clear(self) -> None:
        for bot_id in [*self._bots, *self._loading]:
            self.drop(bot_id)
        self._behind.clear()

    @contextmanager
    def writing(self, bot_id: str) -> Iterator[None]:
        """Hold back news of a bot, since the write may yet put an older revision in place."""
        self._writing.add(bot_id)
        try:
            yield
        finally:
            self._writing.discard(bot_id)

    def catch_up(self, changes: Iterable[Changed]) -> None:
        """Follow other replicas' writes. A bot answers as it was until its new model is built.

        What cannot be settled now is looked at again on the next call.
        """
        self._never_written.clear()
        self._behind.update((change.bot_id, change) for change in changes)
        for bot_id, change in list(self._behind.items()):
            if bot_id in self._writing or bot_id in self._loading:
                continue
            if not (bot := self._bots.get(bot_id)) or bot.summary.stamp >= change.stamp:
                del self._behind[bot_id]
            elif change.deleted:
                self.drop(bot_id)
            else:
                self._start(bot_id)

    def _start(self, bot_id: str) -> asyncio.Task[LoadedBot]:
        task = self._loading[bot_id] = self._workers.detach(self._load(bot_id))
        return task

    async def _load(self, bot_id: str) -> LoadedBot:
        this = asyncio.current_task()
        try:
            async with self._load_slots:
                bot = await self._builder.with_capsule(await self._current(bot_id))
            if self._loading.get(bot_id) is this:
                self.put(bot)
            return bot
        except StoreError:  # The bot answers as it was, and the next poll tries again.
            raise
        except Exception:  # What we hold is out of date, so its callers get the error instead.
            if self._loading.get(bot_id) is this:
                self.drop(bot_id)
            raise
        finally:
            if self._loading.get(bot_id) is this:
                del self._loading[bot_id]

    async def _current(self, bot_id: str) -> LoadedBot:
        read = self._workers.reads.run
        if old := self._bots.get(bot_id):
            summary = await read(self._store.bots.summary, bot_id)
            if summary and summary.basis == old.summary.basis:
                return replace(old, summary=summary)
        if (bot := await read(self._store.bots.bot, bot_id)) is None:
            raise no_such_bot(bot_id)
        return await self._builder.rebuild(bot)
