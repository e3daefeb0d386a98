"""Writes to bots, each in three steps: prepare the revision, build its model, and commit."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile

from intentd_server.authoring.preparing import (
    Planner,
    Request,
    check_revision,
    prepare,
    prepare_run,
    restoring,
)
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.warnings import find_warnings
from intentd_server.authoring.write_queue import Target, WriteQueue, uninterrupted
from intentd_server.domain.bot import TRAINED_METHOD, WriteResult
from intentd_server.domain.diff import Comparison
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import NotFoundError, StoreError
from intentd_server.domain.key import Key
from intentd_server.domain.reference import Reference
from intentd_server.nlu.entities.patterns import check_patterns
from intentd_server.nlu.intents.regression import MAX_LANDMARKS
from intentd_server.serving.building import Builder, LoadedBot, ModelKey
from intentd_server.serving.loaded import LoadedBots
from intentd_server.serving.models import Models
from intentd_server.store.bot_store import BotStore, Write
from intentd_server.store.receipts import Receipt
from intentd_server.store.snapshots import StoredBot
from intentd_server.store.vector_store import SLICE, Fit, now_and_later
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)

# Appends that wait for one bot share a build and a commit. Each still makes its own revision.
_MOST_TOGETHER = 64
_SMALL_APPEND = 100


class Writer:
    def __init__(
        self,
        store: BotStore,
        loaded: LoadedBots,
        models: Models,
        builder: Builder,
        queue: WriteQueue,
        threads: Threads,
        wake_trainer: Callable[[], None],
        scrubber: Scrubber,
        encoder_aliases: Collection[str],
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._models = models
        self._builder = builder
        self._queue = queue
        self._scrubber = scrubber
        self._threads = threads
        self._aliases = encoder_aliases
        self._wake_trainer = wake_trainer
        self._waiting: dict[str, list[Request]] = {}

    async def edit(self, target: Target, edit: Edit) -> WriteResult:
        return await self._write(await self._request(target, edit))

    async def preview(self, target: Target, edit: Edit) -> tuple[WriteResult, Comparison]:
        """A dry run."""
        request = await self._request(target, edit)
        before = await self._head(target.bot_id)
        compute = self._threads.compute(_size(before, [request]))
        write, diff = await compute.run(prepare, self._store, before, request)
        warnings = await compute.run(find_warnings, write.after.bot, None)
        revision = before.summary.revision if before else 0
        result = replace(write.result, revision=revision, warnings=warnings)
        return result, Comparison(diff, write.after.snapshot.content)

    async def planned(self, target: Target, request: object, planner: Planner) -> WriteResult:
        """See `Target.receipt` for `request`."""
        return await self._write(Request(target, target.receipt(request), planner))

    async def restore(self, target: Target, revision: int) -> WriteResult:
        planner = partial(restoring, self._store, revision)
        return await self.planned(target, ["restore", revision], planner)

    async def delete_bot(self, target: Target) -> int:
        """Give the revision at which a new bot of this id would start."""
        receipt = target.receipt(None)
        attempt = partial(self._delete, target, receipt)
        result = await self._queue.run(
            target.bot_id, target, receipt, attempt, WriteResult.from_dict
        )
        await self._scrubber.scrub()
        return result.revision

    async def _request(self, target: Target, edit: Edit) -> Request:
        def checked() -> Request:
            edit.check(self._aliases)
            check_patterns(edit.entities or {})
            target.check()
            return Request(target, target.receipt(edit), edit)

        return await self._threads.compute(edit.size).run(checked)

    async def _write(self, request: Request) -> WriteResult:
        target, attempt = request.target, partial(self._attempt, request)
        waiting = self._waiting.setdefault(target.bot_id, [])
        waiting.append(request)
        try:
            return await self._queue.run(
                target.bot_id, target, request.receipt, attempt, WriteResult.from_dict
            )
        finally:
            waiting.remove(request)
            if not waiting:
                del self._waiting[target.bot_id]

    async def _attempt(self, request: Request) -> WriteResult:
        if request.result is None:
            before, requests = await self._head(request.target.bot_id), self._run_from(request)
            size = _size(before, requests)
            lane = self._threads.compute(size)
            writes = await lane.run(prepare_run, self._store, before, requests)
            built, fit = await self._build(before, writes)
            warnings = await lane.run(find_warnings, writes[-1].after.bot, built)
            writes = [replace(w, result=replace(w.result, warnings=warnings)) for w in writes]
            await uninterrupted(self._commit(requests, writes, built, fit))
        assert request.result
        return request.result

    def _run_from(self, first: Request) -> list[Request]:
        def joins(one: Request) -> bool:
            return one.only_adds and _size(None, [one]) <= _SMALL_APPEND

        waiting = self._waiting[first.target.bot_id]
        run = takewhile(joins, waiting[waiting.index(first) :])
        return list(islice(run, _MOST_TOGETHER)) or [first]

    async def _head(self, bot_id: str) -> StoredBot | None:
        try:
            return await self._loaded.read(Reference(bot_id))
        except NotFoundError:
            return None

    async def _build(
        self, before: StoredBot | None, writes: Sequence[Write]
    ) -> tuple[LoadedBot, Fit | None]:
        after = writes[-1].after
        # An update could keep traces of the examples that it drops.
        held = None if writes[0].erasure else self._loaded.peek(after.summary.id)
        if before and ModelKey.of(before.summary) == ModelKey.of(after.summary):
            return await self._models.quick(after, held), None
        previous = self._models.loaded(after) or held
        if not previous and _is_small_step(writes):
            with suppress(NotFoundError):  # Then the commit fails too, and it all starts again.
                previous = await self._loaded.get(after.summary.id)
        # Once the head has moved, the store takes no more of the last one's vectors.
        await self._builder.kept(after.summary.id)
        return await self._builder.build(after, previous)

    async def _commit(
        self,
        requests: Sequence[Request],
        writes: Sequence[Write],
        built: LoadedBot,
        fit: Fit | None,
    ) -> None:
        before, after = writes[0].before, built.summary
        now, later = now_and_later(fit, shared=self._store.shared)
        with self._loaded.offering(after.id, built):
            await self._threads.write.run(self._store.save, writes, now)
            for request, write in zip(requests, writes, strict=False):
                request.result = write.result
                if write.result.changed:
                    log_write("Wrote the bot", after.id, write.result.revision, write.author)
            # Only these reach the bot's other revisions.
            whole = writes[0].erasure or (
                before and before.settings.capture != after.settings.capture
            )
            others = self._loaded.names(after.id) if whole else ()
            await self._loaded.renew(*others, committed=after.id)
        if later:
            self._builder.keep_later(after.id, later)
        if after.settings.method == TRAINED_METHOD or writes[0].erasure:
            self._wake_trainer()

    async def _delete(self, target: Target, receipt: Receipt) -> WriteResult:
        bot = await self._threads.read.run(self._store.summary, Reference(target.bot_id))
        check_revision(target, bot.revision)
        result = WriteResult(revision=bot.revision + 1, changed=True)
        if bot.example_count > SLICE and not self._store.shared:
            with suppress(StoreError):  # The deletion itself also works on a full disk.
                await self._builder.discard(bot.id)

        async def commit() -> WriteResult:
            await self._threads.write.run(self._store.delete, bot, receipt, result)
            self._loaded.drop(*self._loaded.names(bot.id))
            log_write("Deleted the bot", bot.id, bot.revision, target.author)
            return result

        return await uninterrupted(commit())


def _is_small_step(writes: Sequence[Write]) -> bool:
    """Whether loading the bot from its stored fit, and updating that, beats fitting it anew."""
    before, after = writes[0].before, writes[-1].after.summary
    if not before or writes[0].erasure or before.settings != after.settings:
        return False
    changed = sum(one.result.examples_added + one.result.examples_removed for one in writes)
    return before.example_count > max(MAX_LANDMARKS, 10 * changed)


def _size(before: StoredBot | None, requests: Sequence[Request]) -> int:
    edits = (one.change for one in requests if isinstance(one.change, Edit))
    return sum(edit.size for edit in edits) + (before.snapshot.content.size if before else 0)


def log_write(action: str, name: str, revision: int, author: Key) -> None:
    fields = {"bot": name, "revision": revision, "key_id": author.id}
    logger.info("%s %s at revision %d", action, name, revision, extra={"fields": fields})
