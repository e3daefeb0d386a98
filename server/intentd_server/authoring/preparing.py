"""The first step of a write: what it makes of the bot. It blocks, and stores nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from intentd_server.authoring.edits import apply, report, returning_to
from intentd_server.authoring.history_line import described
from intentd_server.authoring.write_queue import Target
from intentd_server.domain.bot import TRAINED_METHOD, Summary, WriteResult
from intentd_server.domain.diff import Diff
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import RevisionConflictError, ServiceError
from intentd_server.domain.reference import Reference, no_such_bot
from intentd_server.store import snapshots
from intentd_server.store.blocks import Block
from intentd_server.store.bot_store import BotStore, Write
from intentd_server.store.erasure import Erasure
from intentd_server.store.receipts import Receipt
from intentd_server.store.schema import DISMISSED
from intentd_server.store.snapshots import Snapshot, StoredBot


@dataclass(frozen=True)
class Plan:
    """An edit, and what goes with it."""

    edit: Edit
    labelled: tuple[str, ...] = ()
    """Ids of the captured messages that it teaches."""
    dismissed: Mapping[str, bool] = field(default_factory=dict)
    restores: int | None = None
    erasure: Erasure | None = None


Planner = Callable[[StoredBot], Plan]
"""Given the bot as it stands. It may be asked again, if another replica writes first."""


@dataclass(eq=False)
class Request:
    target: Target
    receipt: Receipt
    change: Edit | Planner
    result: WriteResult | None = None
    """Set when it is committed, which may be along with a write ahead of it."""

    @property
    def only_adds(self) -> bool:
        """Such writes cannot fail each other's build, so they can share one."""
        edit = self.change
        return isinstance(edit, Edit) and edit == Edit(edit.intents, edit.out_of_domain, "append")


class Prepared(NamedTuple):
    write: Write
    diff: Diff


def prepare(store: BotStore, before: StoredBot | None, request: Request) -> Prepared:
    target, change = request.target, request.change
    if before is None and (not isinstance(change, Edit) or change.needs_bot):
        raise no_such_bot(target.bot_id)
    check_revision(target, before.summary.revision if before else 0)
    if isinstance(change, Edit):
        plan = Plan(change)
    else:
        assert before
        plan = change(before)
    old = before.bot if before else None
    settings, content, diff = apply(plan.edit, old)
    result = report(diff, old)
    if plan.erasure and plan.erasure.found:
        # A new revision, so that a write worked out from the old history starts again.
        result = replace(result, changed=True)

    blocks: Mapping[str, Block] = {}
    if before and not result.changed:
        after = before
    else:
        number = old.revision + 1 if old else store.next_revision(target.bot_id)
        result = replace(result, revision=number)
        snapshot, blocks = snapshots.take(content, before.snapshot if before else Snapshot())
        counts = len(content.intents), content.example_count
        hashes = snapshot.content_hash, snapshot.metadata_hash
        after = StoredBot(Summary(target.bot_id, number, settings, *counts, *hashes), snapshot)
        if before and replace(diff, settings=()) and not plan.erasure:
            size = sum(len(block.data) for block in blocks.values())
            store.disk.check_write(target.bot_id, size)
    handled = {which: DISMISSED * gone for which, gone in plan.dismissed.items()}
    write = Write(
        before.summary if before else None,
        after,
        blocks,
        result,
        request.receipt,
        target.author,
        described(plan.edit, result, plan.restores, erases=plan.erasure is not None),
        target.note,
        handled | dict.fromkeys(plan.labelled, result.revision),
        plan.restores,
        retrain=plan.edit.method == TRAINED_METHOD,
        erasure=plan.erasure,
    )
    return Prepared(write, diff)


def prepare_run(
    store: BotStore, before: StoredBot | None, requests: Sequence[Request]
) -> list[Write]:
    """The first request, and on top of it those of the others that can go with it.

    The run ends before one that has anything special about it. That one gets a turn of its own.
    """
    writes = [prepare(store, before, requests[0]).write]
    for request in requests[1:]:
        last, (request_id, _) = writes[-1].after, request.receipt
        try:
            if request_id and (
                any(request_id == one.receipt.request_id for one in writes)
                or store.earlier_result(last.summary.id, request.receipt)
            ):
                break
            write = prepare(store, last, request).write
        except ServiceError:
            break
        if write.after.summary.settings != last.summary.settings:
            break
        writes.append(write)
    return writes


def restoring(store: BotStore, revision: int, bot: StoredBot) -> Plan:
    which = Reference(bot.summary.id, revision=revision)
    if not 0 < revision <= bot.summary.revision:
        raise which.missing()
    return Plan(returning_to(store.read(which, bot.snapshot).bot), restores=revision)


def check_revision(target: Target, revision: int) -> None:
    if target.expected_revision not in (None, revision):
        state = f"is at revision {revision}" if revision else "does not exist"
        raise RevisionConflictError(
            f"expected_revision is {target.expected_revision}, but the bot {target.bot_id!r} "
            f"{state}. Read it again with GetBot, then repeat the change."
        )
