"""Writes to bots: one at a time per bot, guarded by revision, and applied once."""

import asyncio
import hashlib
import json
import logging
import random
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from intentd_server.authoring.edits import apply, report, returning_to
from intentd_server.authoring.history_line import described
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.warnings import find_warnings
from intentd_server.domain import limits
from intentd_server.domain.bot import Bot, WriteResult
from intentd_server.domain.diff import Diff
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import (
    InvalidInputError,
    NotFoundError,
    RevisionConflictError,
    SupersededError,
    quoted,
)
from intentd_server.domain.key import OPERATOR, Key
from intentd_server.serving.building import Builder, LoadedBot
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots, no_such_bot
from intentd_server.store.bot_store import Erasure, Write
from intentd_server.store.receipts import Receipt
from intentd_server.store.schema import DISMISSED
from intentd_server.store.store import Store
from intentd_server.workers import Workers

logger = logging.getLogger(__name__)

MakeReceipt = Callable[[WriteResult], Receipt]
_RETRY_SECONDS = 0.05


@dataclass(frozen=True)
class Target:
    """What every write names, and who asks for it."""

    bot_id: str
    expected_revision: int | None = None
    request_id: str = ""
    author: Key = OPERATOR


@dataclass(frozen=True)
class Plan:
    """An edit, and what goes with it."""

    edit: Edit
    labelled: tuple[str, ...] = ()
    """Ids of the captured messages that it teaches."""
    dismissed: Mapping[str, bool] = field(default_factory=dict)
    restores: int | None = None
    erasure: Erasure | None = None


Planner = Callable[[Bot | None], Awaitable[Plan]]
"""Given the bot as it stands. It may be asked again, if another replica writes first."""


class Writer:
    def __init__(
        self,
        store: Store,
        loaded: LoadedBots,
        builder: Builder,
        encoders: EncoderPool,
        workers: Workers,
        scrubber: Scrubber,
        wake_trainer: Callable[[], None] = lambda: None,
    ) -> None:
        self._store = store.bots
        self._loaded = loaded
        self._builder = builder
        self._aliases = list(encoders.config.models)
        self._workers = workers
        self._scrubber = scrubber
        self._wake_trainer = wake_trainer
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def edit(self, target: Target, edit: Edit, *, dry_run: bool = False) -> WriteResult:
        async def plan(_before: Bot | None) -> Plan:
            return Plan(edit)

        lane = self._workers.sized(edit.example_count)
        await lane.run(edit.check, self._aliases)
        if dry_run:
            target = replace(target, request_id="")
        digest = await lane.run(_digest, vars(edit))
        return await self._once(target, digest, partial(self._apply, target, plan, dry_run))

    async def planned(self, target: Target, request: object, planner: Planner) -> WriteResult:
        """`request` is JSON that tells this write from others with the same request id."""
        write = partial(self._apply, target, planner, False)
        return await self._once(target, _digest(request), write)

    async def restore(self, target: Target, revision: int) -> WriteResult:
        async def plan(before: Bot | None) -> Plan:
            if before is None:
                raise no_such_bot(target.bot_id)
            if not (old := await self._workers.reads.run(self._store.as_of, before, revision)):
                raise NotFoundError(
                    f"revision: {revision} is not among the bot's recent ones. ListRevisions "
                    "shows those."
                )
            return Plan(returning_to(old), restores=revision)

        return await self.planned(target, ["restore", revision], plan)

    async def delete_bot(self, target: Target) -> int:
        """Give the revision at which a new bot of this id would start."""
        result = await self._once(target, _digest(None), partial(self._delete, target))
        await self._scrubber.scrub()
        return result.revision

    async def _once(
        self, target: Target, digest: str, write: Callable[[MakeReceipt], Awaitable[WriteResult]]
    ) -> WriteResult:
        limits.check_bot_id(target.bot_id)
        if target.request_id:
            limits.check_text(target.request_id, limits.REQUEST_ID_CHARACTERS, "request_id")
        earlier = partial(self._earlier_result, target, digest)
        async with self._locks.setdefault(target.bot_id, asyncio.Lock()):
            while not (result := await earlier()):
                try:
                    return await write(partial(Receipt, target.request_id, digest))
                except SupersededError:
                    await asyncio.sleep(random.uniform(0, _RETRY_SECONDS))
                except (RevisionConflictError, NotFoundError):
                    # The obstacle may be this very write, as another replica has just applied it.
                    if not await earlier():
                        raise
            return result

    async def _earlier_result(self, target: Target, digest: str) -> WriteResult | None:
        if not target.request_id:
            return None
        found = await self._workers.reads.run(self._store.receipt, target.bot_id, target.request_id)
        if found and found.request_digest != digest:
            raise InvalidInputError(
                f"request_id {quoted(target.request_id)} was used for a different write. "
                "Give each write a new id."
            )
        return found.result if found else None

    async def _apply(
        self, target: Target, planner: Planner, dry_run: bool, receipt: MakeReceipt
    ) -> WriteResult:
        read = self._workers.reads.run
        before = await read(self._store.bot, target.bot_id)
        if before:
            _check_revision(target, before.revision)
        edit = (plan := await planner(before)).edit
        if before is None:
            if edit.needs_bot:
                raise no_such_bot(target.bot_id)
            _check_revision(target, 0)
        size = edit.example_count + (before.content.example_count if before else 0)
        compute = self._workers.sized(size).run
        settings, content, diff = await compute(apply, edit, before)
        result = report(diff, before)
        if plan.erasure and plan.erasure.found:
            # A new revision, so that a write worked out from the old history starts again.
            result = replace(result, changed=True)
        bot = Bot(target.bot_id, result.revision, settings, content, before.basis if before else 0)
        if dry_run:
            return replace(result, warnings=await compute(find_warnings, bot, None))

        if result.changed:
            number = (
                before.revision + 1 if before else await read(self._store.next_revision, bot.id)
            )
            bot = replace(bot, revision=number)
        built, fit = None, None
        if before and not _needs_new_model(before, bot, diff):
            serving = await self._loaded.get(bot.id, before.revision)
        else:
            bot = replace(bot, basis=bot.revision)
            built, fit = await self._builder.build(bot)
            serving = built
        warnings = await compute(find_warnings, bot, serving)
        result = replace(result, revision=bot.revision, warnings=warnings)
        handled = {which: DISMISSED * gone for which, gone in plan.dismissed.items()}
        write = Write(
            before,
            bot,
            receipt(result),
            target.author,
            described(edit, result, plan.restores, erases=plan.erasure is not None),
            fit,
            handled | dict.fromkeys(plan.labelled, bot.revision),
            plan.restores,
            retrain=edit.method == "capsule",
            erasure=plan.erasure,
        )
        await _uninterrupted(self._commit(write, built))
        return result

    async def _commit(self, write: Write, built: LoadedBot | None) -> None:
        with self._loaded.writing(write.after.id):
            stamp = await self._workers.writes.run(self._store.save, write)
            if built:
                self._loaded.put(replace(built, summary=replace(built.summary, stamp=stamp)))
            elif write.receipt.result.changed:
                await self._loaded.renew(write.after.id)
        if write.receipt.result.changed:
            _log("Wrote", write.after.id, write.after.revision, write.author)
        if write.after.settings.method == "capsule":
            self._wake_trainer()

    async def _delete(self, target: Target, receipt: MakeReceipt) -> WriteResult:
        if not (bot := await self._workers.reads.run(self._store.summary, target.bot_id)):
            raise no_such_bot(target.bot_id)
        _check_revision(target, bot.revision)
        result = WriteResult(revision=bot.revision + 1, changed=True)

        async def commit() -> None:
            await self._workers.writes.run(self._store.delete, bot, receipt(result))
            self._loaded.drop(bot.id)
            _log("Deleted", bot.id, bot.revision, target.author)

        await _uninterrupted(commit())
        return result


async def _uninterrupted(job: Coroutine[Any, Any, None]) -> None:
    """A caller that hangs up between the commit and the swap must not leave the old model on."""
    task = asyncio.create_task(job)
    try:
        await asyncio.shield(task)
    finally:
        await asyncio.wait([task])


def _log(verb: str, bot_id: str, revision: int, author: Key) -> None:
    fields = {"bot": bot_id, "revision": revision, "key_id": author.id}
    logger.info("%s the bot %s at revision %d", verb, bot_id, revision, extra={"fields": fields})


def _needs_new_model(before: Bot, after: Bot, diff: Diff) -> bool:
    old, new = before.settings, after.settings
    return diff.changes_model or (old.encoder, old.method) != (new.encoder, new.method)


def _check_revision(target: Target, revision: int) -> None:
    if target.expected_revision not in (None, revision):
        state = f"is at revision {revision}" if revision else "does not exist"
        raise RevisionConflictError(
            f"expected_revision is {target.expected_revision}, but the bot {target.bot_id!r} "
            f"{state}. Read it again with GetBot, then repeat the change."
        )


def _digest(request: object) -> str:
    # Sorted, since a protobuf map has no order.
    return hashlib.sha256(
        json.dumps(request, sort_keys=True, ensure_ascii=False).encode()
    ).hexdigest()
