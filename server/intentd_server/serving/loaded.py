"""Bots that are ready to answer: built from the store on demand, and kept in step with it.

A name gets a revision in one way only. A load reads from the store what the name stands for, and
then finds or builds that content's model. Of two loads of a name, the one that began later wins.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from intentd_server.domain.errors import NotFoundError, StoreError
from intentd_server.domain.reference import Reference, bot_id_of
from intentd_server.serving.building import LoadedBot
from intentd_server.serving.cache import BotCache
from intentd_server.serving.models import Models
from intentd_server.store.bot_store import BotStore
from intentd_server.store.snapshots import Snapshot, StoredBot
from intentd_server.threads import Threads

_MOST_NEVER_WRITTEN = 10_000


class LoadedBots:
    def __init__(self, store: BotStore, cache: BotCache, models: Models, threads: Threads) -> None:
        self._store = store
        self._cache = cache
        self._models = models
        self._threads = threads
        self._loads: dict[str, list[asyncio.Task[LoadedBot]]] = {}
        self._offered: dict[str, LoadedBot] = {}
        self._behind: dict[str, int] = {}
        self._never_written: set[tuple[str, int]] = set()
        self.peek = cache.peek

    def __len__(self) -> int:
        return len(self._cache)

    @property
    def nbytes(self) -> int:
        return self._cache.nbytes

    def ready(self, name: str, min_revision: int = 0) -> LoadedBot | None:
        """What `answering` would give, if that needs no wait. Any thread may call it."""
        bot = self._cache.get(name)
        if bot and (
            _reaches(bot, name, min_revision) or (name, min_revision) in self._never_written
        ):
            return bot
        return None

    async def answering(self, name: str, min_revision: int) -> LoadedBot:
        """Give the bot for a message, whose caller may have seen revisions that a restore undid."""
        if bot := self.ready(name, min_revision):
            return bot
        bot = await self._awaited(name, min_revision, 0)
        # A load that is under way may be bringing that very revision.
        if not (_reaches(bot, name, min_revision) or name in self._loads):
            if len(self._never_written) > _MOST_NEVER_WRITTEN:
                self._never_written.clear()
            self._never_written.add((name, min_revision))
        return bot

    async def get(self, name: str, change_sequence: int = 0) -> LoadedBot:
        """Give the bot as of this change or a later one, or else as the store has it now."""
        bot = self._cache.get(name)
        if bot and bot.summary.change_sequence >= change_sequence:
            return bot
        return await self._awaited(name, 0, change_sequence)

    async def read(self, which: Reference, *, outline: bool = False) -> StoredBot:
        """Read from the store, but not the parts that a loaded revision has too."""
        like = _snapshot(self._cache.peek(str(which)) or self._cache.peek(which.bot_id))
        return await self._threads.read.run(self._store.read, which, like, outline=outline)

    @contextmanager
    def offering(self, name: str, bot: LoadedBot) -> Iterator[None]:
        """Let loads use the model of a write that is being committed, and not build it again."""
        self._offered[name] = bot
        try:
            yield
        finally:
            del self._offered[name]

    async def renew(self, *names: str, committed: str = "") -> None:
        """After a write of our own, bring these up to date, or else unload them.

        The name whose offer is `committed` can do without the store, which may fail just then.
        """
        self._never_written.clear()
        loads = [self._start(name, strict=True) for name in set(names) - {committed}]
        if committed:
            loads.append(self._start(committed, fallback=self._offered[committed]))
        await asyncio.gather(*map(asyncio.shield, loads), return_exceptions=True)

    def names(self, bot_id: str) -> set[str]:
        """Those of a bot that are loaded, or on their way."""
        return self._cache.names(bot_id) | {n for n in self._loads if bot_id_of(n) == bot_id}

    def drop(self, *names: str) -> None:
        for name in names:
            self._loads.pop(name, None)
            self._cache.drop(name)

    def clear(self) -> None:
        for bot_id in self._cache.bot_ids():
            self.drop(*self._cache.names(bot_id))
        self._loads.clear()
        self._behind.clear()

    def catch_up(self, changes: Mapping[str, int]) -> None:
        """Follow other replicas' writes. A name answers as it did until its new model is built.

        What cannot be settled now is looked at again on the next call.
        """
        self._never_written.clear()
        self._behind.update(changes)
        for bot_id, sequence in list(self._behind.items()):
            held = {name: self._cache.peek(name) for name in self.names(bot_id)}
            stale = [n for n, b in held.items() if not b or b.summary.change_sequence < sequence]
            if not stale:
                del self._behind[bot_id]
            for name in stale:
                if name not in self._loads:
                    self._start(name)

    async def _awaited(self, name: str, min_revision: int, change_sequence: int) -> LoadedBot:
        earlier = self._loads.get(name, [])[-1:]
        if earlier:  # It may have read the store before the change.
            with suppress(NotFoundError):
                bot = await asyncio.shield(earlier[0])
                fresh = bot.summary.change_sequence >= change_sequence
                if fresh and _reaches(bot, name, min_revision):
                    return bot
        later = self._loads.get(name)
        return await asyncio.shield(later[-1] if later else self._start(name))

    def _start(
        self, name: str, *, strict: bool = False, fallback: LoadedBot | None = None
    ) -> asyncio.Task[LoadedBot]:
        task = self._threads.detach(self._load(name, strict, fallback))
        self._loads.setdefault(name, []).append(task)
        return task

    async def _load(self, name: str, strict: bool, fallback: LoadedBot | None) -> LoadedBot:
        """With `strict`, what the name holds is known to be out of date."""
        try:
            bot = await self._current(name, fallback)
        except StoreError:  # Unless strict, it answers as it did, and the next poll tries again.
            if strict and self._end_load(name, supersede=True):
                self._cache.drop(name)
            raise
        except Exception:  # Its callers get the error, and not an old revision's answers.
            if self._end_load(name, supersede=True):
                self._cache.drop(name)
            raise
        else:
            if self._end_load(name, supersede=True):
                self._cache.put(name, bot)
                self._models.settle_later(name)
            return bot
        finally:
            self._end_load(name, supersede=False)

    def _end_load(self, name: str, *, supersede: bool) -> bool:
        """Give False if this load has been superseded itself."""
        loads, this = self._loads.get(name, []), asyncio.current_task()
        if this is None or this not in loads:
            return False
        end = loads.index(this)
        del loads[0 if supersede else end : end + 1]
        if not loads:
            del self._loads[name]
        return True

    async def _current(self, name: str, fallback: LoadedBot | None) -> LoadedBot:
        which = Reference.parse(name)
        like = self._offered.get(name) or self._cache.peek(name) or self._cache.peek(which.bot_id)
        try:
            stored = await self._threads.read.run(self._store.read, which, _snapshot(like))
        except StoreError:
            if not fallback:
                raise
            # Another replica may have written since, so the next poll looks again.
            unseen = fallback.summary.change_sequence + 1
            self._behind[which.bot_id] = max(unseen, self._behind.get(which.bot_id, 0))
            return fallback
        # The write may have been offered while we read.
        like = self._offered.get(name) or like
        if name == which.bot_id:
            return await self._models.quick(stored, like)
        return await self._models.settled(stored, like)


def _snapshot(bot: LoadedBot | None) -> Snapshot | None:
    return bot.snapshot if bot else None


def _reaches(bot: LoadedBot, name: str, min_revision: int) -> bool:
    """A label's revision can fall, so its callers name the change that moved it instead."""
    own = bot.summary
    if name == own.id:
        return own.revision >= min_revision
    return own.change_sequence >= min_revision or name[len(own.id) + 1].isdigit()
