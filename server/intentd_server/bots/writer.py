"""Writes to bots: one at a time per bot, guarded by revision, and applied once."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakValueDictionary

from intentd_server import limits
from intentd_server.bot import Bot, Content, WriteResult
from intentd_server.bots.edits import Edit, apply
from intentd_server.bots.encoder_pool import EncoderPool
from intentd_server.bots.loaded import LoadedBots, no_such_bot
from intentd_server.bots.warnings import find_warnings
from intentd_server.bots.workers import Workers
from intentd_server.errors import InvalidInputError, RevisionConflictError, quoted
from intentd_server.store.bot_store import BotStore, Receipt

MakeReceipt = Callable[[WriteResult], Receipt]


@dataclass(frozen=True)
class Target:
    """What every write names."""

    bot_id: str
    expected_revision: int | None = None
    request_id: str = ""


class Writer:
    def __init__(
        self, store: BotStore, loaded: LoadedBots, encoders: EncoderPool, workers: Workers
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._aliases = list(encoders.config.models)
        self._workers = workers
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def edit(self, target: Target, edit: Edit, *, dry_run: bool = False) -> WriteResult:
        if dry_run:
            target = replace(target, request_id="")
        await self._workers.slow.run(edit.check, self._aliases)
        return await self._once(target, edit, partial(self._edit, target, edit, dry_run))

    async def delete_bot(self, target: Target) -> None:
        await self._once(target, None, partial(self._delete, target))

    async def _once(
        self,
        target: Target,
        edit: Edit | None,
        write: Callable[[MakeReceipt], Awaitable[WriteResult]],
    ) -> WriteResult:
        limits.check_bot_id(target.bot_id)
        if target.request_id:
            limits.check_text(target.request_id, limits.REQUEST_ID_CHARACTERS, "request_id")

        async def job() -> WriteResult:
            async with self._locks.setdefault(target.bot_id, asyncio.Lock()):
                digest = await self._workers.slow.run(_digest, edit)
                earlier = await self._workers.writes.run(
                    self._store.receipt, target.bot_id, target.request_id
                )
                if earlier is None:
                    return await write(partial(Receipt, target.request_id, digest))
                if earlier.request_digest != digest:
                    raise InvalidInputError(
                        f"request_id {quoted(target.request_id)} was used for a different write. "
                        "Give each write a new id."
                    )
                return earlier.result

        # A caller that hangs up between the commit and the swap must not leave the old model on.
        return await asyncio.shield(self._workers.detach(job()))

    async def _edit(
        self, target: Target, edit: Edit, dry_run: bool, receipt: MakeReceipt
    ) -> WriteResult:
        in_store, compute = self._workers.writes.run, self._workers.slow.run
        before = await in_store(self._store.bot, target.bot_id)
        if before is None and edit.needs_bot:
            raise no_such_bot(target.bot_id)
        _check_revision(target, before.revision if before else 0)
        settings, content, result = await compute(apply, edit, before)
        bot = Bot(target.bot_id, result.revision, settings, content)

        if dry_run:
            return replace(result, warnings=await compute(find_warnings, bot, None))
        if not result.changed:
            model = (await self._loaded.get(bot.id)).model
            result = replace(result, warnings=await compute(find_warnings, bot, model))
            await in_store(self._store.save_receipt, bot.id, receipt(result))
            return result

        bot = replace(bot, revision=await in_store(self._store.next_revision, bot.id))
        built = await self._loaded.build(bot)
        warnings = await compute(find_warnings, bot, built.bot.model)
        result = replace(result, revision=bot.revision, warnings=warnings)
        old = before.content if before else Content()
        await in_store(self._store.save, bot, old, built.embeddings, receipt(result))
        self._loaded.put(built.bot)
        return result

    async def _delete(self, target: Target, receipt: MakeReceipt) -> WriteResult:
        in_store = self._workers.writes.run
        found = await in_store(self._store.read, target.bot_id, with_examples=False)
        if found is None:
            raise no_such_bot(target.bot_id)
        _check_revision(target, found[0].revision)
        result = WriteResult(revision=0, changed=True)
        await in_store(self._store.delete, target.bot_id, receipt(result))
        self._loaded.drop(target.bot_id)
        return result


def _check_revision(target: Target, revision: int) -> None:
    if target.expected_revision not in (None, revision):
        state = f"is at revision {revision}" if revision else "does not exist"
        raise RevisionConflictError(
            f"expected_revision is {target.expected_revision}, but the bot {target.bot_id!r} "
            f"{state}. Read it again with GetBot, then repeat the change."
        )


def _digest(edit: Edit | None) -> str:
    # Sorted, since a protobuf map has no order.
    fields = json.dumps(vars(edit) if edit else None, sort_keys=True, ensure_ascii=False)
    return hashlib.sha256(fields.encode()).hexdigest()
