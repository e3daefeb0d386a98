"""What the store says about bots: their content, training, history and differences."""

from dataclasses import replace
from typing import NamedTuple

from intentd_server.authoring.warnings import find_warnings
from intentd_server.domain import limits
from intentd_server.domain.bot import TRAINED_METHOD, BotWarning, Summary
from intentd_server.domain.content import Content
from intentd_server.domain.diff import Comparison, Diff, likely_renames
from intentd_server.domain.errors import InvalidInputError, SetupError, quoted
from intentd_server.domain.key import Key
from intentd_server.domain.reference import Reference
from intentd_server.serving import capsules
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.history import Revision
from intentd_server.store.snapshots import StoredBot
from intentd_server.store.store import Store
from intentd_server.store.training_store import Training
from intentd_server.threads import Threads

DEFAULT_BOTS, DEFAULT_REVISIONS, MAX_PAGE_SIZE = 100, 50, 1_000
_PAST_ALL_REVISIONS = 10**18


class Description(NamedTuple):
    summary: Summary
    content: Content
    training: Training | None
    warnings: tuple[BotWarning, ...]


class History(NamedTuple):
    revisions: list[Revision]
    next_token: str
    labels: dict[str, int]


class Catalog:
    def __init__(
        self,
        store: Store,
        loaded: LoadedBots,
        encoders: EncoderPool,
        threads: Threads,
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._encoders = encoders
        self._threads = threads

    async def summary(self, bot_id: str) -> Summary:
        limits.check_bot_id(bot_id)
        return await self._threads.read.run(self._store.bots.summary, Reference(bot_id))

    async def read(self, name: str, *, outline: bool = False) -> StoredBot:
        return await self._loaded.read(Reference.parse(name), outline=outline)

    async def describe(self, name: str, *, examples: bool, warnings: bool) -> Description:
        stored = await self.read(name, outline=not (examples or warnings))
        summary, content = stored.summary, stored.snapshot.content
        trouble: tuple[BotWarning, ...] = ()
        if warnings:
            loaded = await self._loaded.get(name, summary.change_sequence)
            bot = StoredBot(loaded.summary, loaded.snapshot).bot
            trouble = await self._threads.compute(content.size).run(find_warnings, bot, loaded)
        trained = summary.settings.method == TRAINED_METHOD
        training = await self._training(name, summary) if trained else None
        return Description(summary, content if examples else _outline(content), training, trouble)

    async def page(self, prefix: str, size: int, token: str, key: Key) -> tuple[list[Summary], str]:
        """Give one page, and the token of the next: the last id, or empty at the end."""
        limits.check_no_nul(prefix, "prefix")
        limits.check_no_nul(token, "page_token")
        size = min(size or DEFAULT_BOTS, MAX_PAGE_SIZE)
        found = await self._threads.read.run(
            self._store.bots.summaries, prefix, token, size + 1, key
        )
        return found[:size], found[size - 1].id if len(found) > size else ""

    async def history(self, name: str, size: int, token: str) -> History:
        """Of a label or a revision, it starts there."""
        which = Reference.parse(name)
        if token and not (token.isascii() and token.isdigit() and len(token) <= 18):
            raise InvalidInputError(
                f"page_token {quoted(token)} is not valid. Pass a page's next_page_token."
            )
        below = int(token or _PAST_ALL_REVISIONS)
        if name != which.bot_id and not token:
            below = (await self._threads.read.run(self._store.bots.summary, which)).revision + 1
        size = min(size or DEFAULT_REVISIONS, MAX_PAGE_SIZE)
        found, labels = await self._threads.read.run(
            self._store.bots.revisions, which.bot_id, below, size + 1
        )
        more = len(found) > size
        return History(found[:size], str(found[size - 1].revision) if more else "", labels)

    async def compare(self, bot_id: str, before: str, after: str) -> tuple[Comparison, int, int]:
        """Also give the two revisions. Each side is a label or a number, or else empty."""
        limits.check_bot_id(bot_id)
        new, read = (
            await self.read(f"{bot_id}@{after}" if after else bot_id),
            self._threads.read.run,
        )
        if not before:
            earlier, _ = await read(self._store.bots.revisions, bot_id, new.summary.revision, 1)
            before = str(earlier[0].revision) if earlier else ""
        old = None
        if before:
            which = Reference.parse(f"{bot_id}@{before}")
            old = await read(self._store.bots.read, which, new.snapshot)
        size = new.snapshot.content.size + (old.snapshot.content.size if old else 0)
        comparison = await self._threads.compute(size).run(_compared, old, new)
        return comparison, old.summary.revision if old else 0, new.summary.revision

    async def _training(self, name: str, bot: Summary) -> Training:
        try:
            encoder = (await self._encoders.get(bot.settings.encoder)).encoder
        except SetupError as error:
            return Training("failed", 0, str(error))
        recipe = capsules.recipe(encoder, self._encoders.glove)
        training = await self._threads.read.run(self._store.trainings.state, bot, recipe)
        if training.state == "ready" and name in self._loaded.names(bot.id):
            # Whoever hears "ready" must get their next answer from the trained model.
            await self._loaded.get(name, (await self.summary(bot.id)).change_sequence)
        return training


def _outline(content: Content) -> Content:
    intents = {name: replace(one, examples=()) for name, one in content.intents.items()}
    return Content(intents, (), {n: replace(one, values={}) for n, one in content.entities.items()})


def _compared(old: StoredBot | None, new: StoredBot) -> Comparison:
    before, after = old.snapshot.content if old else Content(), new.snapshot.content
    diff = Diff.between(before, after, likely_renames(before, after))
    settings = old.summary.settings.changes_to(new.summary.settings) if old else ()
    return Comparison(replace(diff, settings=settings), after)
