"""Moving labels. A label's model is built first, so no message waits for it or fails."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from intentd_server.authoring.write_queue import Target, WriteQueue, uninterrupted
from intentd_server.authoring.writer import log_write
from intentd_server.domain.errors import NotFoundError, RevisionConflictError, SetupError
from intentd_server.domain.reference import Reference, check_label
from intentd_server.serving.building import Builder, LoadedBot
from intentd_server.serving.loaded import LoadedBots
from intentd_server.serving.models import Models
from intentd_server.store.label_store import Label, Move, Moved
from intentd_server.store.receipts import Receipt
from intentd_server.store.store import Store
from intentd_server.store.vector_store import now_and_later
from intentd_server.threads import Threads

ROLLBACKS = 10
Destination = Reference | Literal["back"]


class Releases:
    """Each label takes its own turns, so a rollback never waits for a large upload."""

    def __init__(
        self,
        store: Store,
        loaded: LoadedBots,
        models: Models,
        builder: Builder,
        queue: WriteQueue,
        threads: Threads,
        wake_trainer: Callable[[], None],
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._models = models
        self._builder = builder
        self._queue = queue
        self._threads = threads
        self._wake_trainer = wake_trainer

    async def set_label(self, target: Target, label: str, to: Destination) -> Moved:
        which, receipt = _named(target, label), target.receipt(["label", label, to])
        attempt = partial(self._move, target, which, receipt, to)
        return await self._queue.run(str(which), target, receipt, attempt, lambda r: Moved(**r))

    async def delete_label(self, target: Target, label: str) -> None:
        which, receipt = _named(target, label), target.receipt(["label", label])
        attempt = partial(self._delete, target, which, receipt)
        await self._queue.run(str(which), target, receipt, attempt, lambda r: Moved(**r))

    async def _move(
        self, target: Target, which: Reference, receipt: Receipt, to: Destination
    ) -> Moved:
        before = await self._threads.read.run(self._store.labels.label, which)
        _check_expected(target, which, before)
        if to != "back":
            await self._threads.read.run(self._store.bots.disk.check, which.bot_id)
            await self._builder.kept(which.bot_id)
        bot = await self._loaded.read(_last_place(which, before) if to == "back" else to)
        built, fit = await self._builder.build(bot, self._models.loaded(bot))
        built = await self._models.settled(bot, built)
        if to == "back":
            earlier = before.earlier[1:]
        else:
            _check_trained(built)
            stays = before.revision in (0, bot.summary.revision)
            earlier = before.earlier if stays else (before.revision, *before.earlier)[:ROLLBACKS]
        now, later = now_and_later(fit, shared=self._store.database.shared)
        move = Move(which, before, Label(bot.summary.revision, earlier), receipt, bot.summary, now)
        moved = await uninterrupted(self._commit(target, move, built))
        if later:
            self._builder.keep_later(which.bot_id, later)
        return moved

    async def _commit(self, target: Target, move: Move, built: LoadedBot) -> Moved:
        name = str(move.which)
        with self._loaded.offering(name, built):
            moved = await self._threads.write.run(self._store.labels.save, move)
            await self._loaded.renew(committed=name)
        log_write("Pointed the label", name, moved.revision, target.author)
        if built.key.trained_for:  # A model that is loaded may have left the store.
            self._wake_trainer()
        return moved

    async def _delete(self, target: Target, which: Reference, receipt: Receipt) -> Moved:
        before = await self._threads.read.run(self._store.labels.label, which)
        if not before.revision:
            raise which.missing()

        async def commit() -> Moved:
            move = Move(which, before, Label(), receipt)
            moved = await self._threads.write.run(self._store.labels.save, move)
            self._loaded.drop(str(which))
            log_write("Deleted the label", str(which), before.revision, target.author)
            return moved

        return await uninterrupted(commit())


def _named(target: Target, label: str) -> Reference:
    check_label(label)
    return Reference(target.bot_id, label)


def _last_place(which: Reference, label: Label) -> Reference:
    if not label.revision:
        raise which.missing()
    if not label.earlier:
        raise NotFoundError(
            f"The label {str(which)!r} has no earlier move to undo. Point it at a revision.",
            "no_rollback",
            label=which.label,
        )
    return Reference(which.bot_id, revision=label.earlier[0])


def _check_expected(target: Target, which: Reference, label: Label) -> None:
    if target.expected_revision not in (None, label.revision):
        state = f"points at revision {label.revision}" if label.revision else "does not exist"
        raise RevisionConflictError(
            f"expected_revision is {target.expected_revision}, but the label {str(which)!r} "
            f"{state}. ListRevisions shows where it points."
        )


def _check_trained(bot: LoadedBot) -> None:
    if bot.awaits_training:
        raise SetupError(
            f"Revision {bot.summary.revision} has no trained capsule model. Wait until the bot is "
            "trained; for an earlier revision, restore it first.",
            "not_trained",
        )
