"""The SDK's methods on a bot's revisions and labels. See `_calls`."""

from typing import Literal
from uuid import uuid4

from intentd._arguments import build
from intentd._calls import WRITE_SECONDS, Call, Rpc
from intentd._diffs import RevisionDiff, diff
from intentd._results import write_result
from intentd._values import Export, LabelMove, Revision, WriteResult
from intentd.v1 import intent_service_pb2 as pb

_PAGE_SIZE = 1_000


def list_revisions(bot: str, *, limit: int | None = 50) -> Call[list[Revision]]:
    """List the bot's latest revisions, newest first. With `limit=None`, all that it keeps."""
    found: list[Revision] = []
    token = ""
    while limit is None or len(found) < limit:
        size = _PAGE_SIZE if limit is None else min(limit - len(found), _PAGE_SIZE)
        request = build(pb.ListRevisionsRequest, bot_id=bot, page_size=size, page_token=token)
        page = yield Rpc("ListRevisions", request, bot)
        found += (
            Revision(r.revision, r.written_at, r.author, r.summary, r.note, list(r.labels))
            for r in page.revisions
        )
        if not (token := page.next_page_token):
            break
    return found


def restore_revision(
    bot: str, revision: int, *, expected_revision: int | None = None, request_id: str | None = None
) -> Call[WriteResult]:
    """Give the bot the examples and settings of an earlier revision, as a new one."""
    request = build(
        pb.RestoreRevisionRequest,
        bot_id=bot,
        revision=revision,
        expected_revision=expected_revision,
        request_id=request_id or uuid4().hex,
    )
    return write_result((yield Rpc("RestoreRevision", request, bot, WRITE_SECONDS)).result)


def diff_bot(
    bot: str, before: int | str | None = None, after: int | str | None = None
) -> Call[RevisionDiff]:
    """Compare two revisions, each a number or a label.

    `after` is by default the newest, and `before` the revision before `after`.
    """
    first, second = (None if one is None else str(one) for one in (before, after))
    request = build(pb.DiffBotRequest, bot_id=bot, before=first, after=second)
    response = yield Rpc("DiffBot", request, bot)
    return RevisionDiff(
        **vars(diff(response.diff)),
        before_revision=response.before_revision,
        after_revision=response.after_revision,
    )


def export_bot(bot: str, *, format: Literal["yaml", "rasa", "csv"] = "yaml") -> Call[Export]:
    """Give the bot as a file's text. Only `yaml`, our own bot file, keeps everything."""
    request = build(pb.ExportBotRequest, bot_id=bot, format=format)
    response = yield Rpc("ExportBot", request, bot, WRITE_SECONDS)
    return Export(response.text, list(response.notes), response.revision)


def list_labels(bot: str) -> Call[dict[str, int]]:
    """Give the revision that each of the bot's labels points at."""
    page = yield Rpc("ListRevisions", build(pb.ListRevisionsRequest, bot_id=bot, page_size=1), bot)
    return dict(sorted(page.labels.items()))


def set_label(
    bot: str,
    label: str,
    revision: int | str | None = None,
    *,
    expected_revision: int | None = None,
    request_id: str | None = None,
) -> Call[LabelMove]:
    """Point a label at a revision, at where another label points, or by default at the newest.

    `bot@label` then reads and asks that revision, whose model is ready before the label moves.
    `expected_revision` is where the label must point now; 0 means that it is new.
    """
    if isinstance(revision, str) and revision.isdecimal():  # No label starts with a digit.
        revision = int(revision)
    target = {"from_label" if isinstance(revision, str) else "revision": revision}
    return _move(bot, label, expected_revision, request_id, **target)


def rollback_label(
    bot: str, label: str, *, expected_revision: int | None = None, request_id: str | None = None
) -> Call[LabelMove]:
    """Undo the label's last move. Each further call undoes the move before."""
    return _move(bot, label, expected_revision, request_id, roll_back=True)


def delete_label(bot: str, label: str, *, request_id: str | None = None) -> Call[None]:
    """Remove a label. Its revision stays."""
    request = build(
        pb.DeleteLabelRequest, bot_id=bot, label=label, request_id=request_id or uuid4().hex
    )
    yield Rpc("DeleteLabel", request, bot, WRITE_SECONDS)


def _move(
    bot: str, label: str, expected_revision: int | None, request_id: str | None, **target: object
) -> Call[LabelMove]:
    request = build(
        pb.SetLabelRequest,
        bot_id=bot,
        label=label,
        expected_revision=expected_revision,
        request_id=request_id or uuid4().hex,
        **target,
    )
    response = yield Rpc("SetLabel", request, bot, WRITE_SECONDS)
    return LabelMove(response.revision, response.previous_revision)
