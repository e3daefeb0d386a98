"""Loaded bots by name, within a budget of memory. Names with the same content share one model."""

from collections import OrderedDict
from contextlib import suppress
from dataclasses import replace

from intentd_server.serving.building import LoadedBot, ModelKey


class BotCache:
    """A model leaves with its last name, so none outlives the texts that it was made from.

    Any thread may `get`. All else belongs to the event loop.
    """

    def __init__(self, budget_bytes: int) -> None:
        self._budget = budget_bytes
        self._bots: OrderedDict[str, LoadedBot] = OrderedDict()
        self._by_bot: dict[str, set[str]] = {}
        self._by_key: dict[ModelKey, set[str]] = {}
        self.nbytes = 0

    def __len__(self) -> int:
        return len(self._bots)

    def get(self, name: str) -> LoadedBot | None:
        try:
            self._bots.move_to_end(name)
            return self._bots[name]
        except KeyError:
            return None

    def peek(self, name: str) -> LoadedBot | None:
        """As `get`, but it does not count as a use."""
        return self._bots.get(name)

    def with_key(self, key: ModelKey) -> LoadedBot | None:
        names = self._by_key.get(key)
        return self._bots[next(iter(names))] if names else None

    def names(self, bot_id: str) -> set[str]:
        return set(self._by_bot.get(bot_id, ()))

    def bot_ids(self) -> list[str]:
        return list(self._by_bot)

    def put(self, name: str, bot: LoadedBot) -> None:
        self.improve(bot)
        if twin := self.with_key(bot.key):  # The budget counts their content only once.
            bot = replace(bot, model=twin.model, snapshot=bot.snapshot.sharing(twin.snapshot))
        self._unlist(name)
        self._bots[name] = bot
        self._by_bot.setdefault(bot.summary.id, set()).add(name)
        if bot.key not in self._by_key:
            self.nbytes += bot.nbytes
        self._by_key.setdefault(bot.key, set()).add(name)
        self._bots.move_to_end(name)
        while self.nbytes > self._budget and len(self._by_key) > 1:
            with suppress(RuntimeError):  # Another thread's `get` has changed the order.
                self.drop(next(iter(self._bots)))

    def improve(self, bot: LoadedBot) -> None:
        """Give this model to all names with its key, if it is further along than theirs."""
        twin = self.with_key(bot.key)
        if twin and _progress(bot) > _progress(twin):
            self.nbytes += bot.nbytes - twin.nbytes
            for name in self._by_key[bot.key]:
                self._bots[name] = replace(self._bots[name], model=bot.model)

    def drop(self, name: str) -> None:
        self._unlist(name)
        self._bots.pop(name, None)

    def _unlist(self, name: str) -> None:
        if bot := self._bots.get(name):
            self._by_bot[bot.summary.id].remove(name)
            if not self._by_bot[bot.summary.id]:
                del self._by_bot[bot.summary.id]
            self._by_key[bot.key].remove(name)
            if not self._by_key[bot.key]:
                del self._by_key[bot.key]
                self.nbytes -= bot.nbytes


def _progress(bot: LoadedBot) -> tuple[bool, bool]:
    return not bot.awaits_training, bot.settled
