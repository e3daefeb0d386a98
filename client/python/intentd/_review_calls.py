"""The SDK's methods on captured traffic. See `_calls`."""

from collections.abc import Iterable, Mapping
from uuid import uuid4

from intentd import _arguments
from intentd._arguments import build, texts
from intentd._calls import WRITE_SECONDS, Call, Rpc
from intentd._errors import InvalidArgumentError
from intentd._examples import Span, span_messages
from intentd._results import write_result
from intentd._values import (
    Candidate,
    CapturedMessage,
    Inbox,
    Suggestion,
    TrafficHour,
    WriteResult,
)
from intentd.v1 import intent_service_pb2 as pb


def list_messages(
    bot: str,
    *,
    limit: int | None = None,
    offset: int = 0,
    reason: str | None = None,
    query: str | None = None,
    state: str | None = None,
    page_token: str | None = None,
) -> Call[Inbox]:
    """List captured messages that await review, the most useful first: 50, or up to 200.

    With `query` (a part of the text) or `state` ("waiting", "dismissed", "taught" or "all") it
    searches all of them instead, newest first. Pass `next_page_token` back for the next page.
    """
    search = {"query": query, "state": state, "page_token": page_token}
    request = build(
        pb.ListMessagesRequest, bot_id=bot, limit=limit, offset=offset, reason=reason, **search
    )
    response = yield Rpc("ListMessages", request, bot)
    return Inbox([*map(_captured, response.messages)], response.total, response.next_page_token)


def label_messages(
    bot: str,
    intents: Mapping[str, str] | None = None,
    *,
    out_of_domain: Iterable[str] = (),
    dismiss: Iterable[str] = (),
    reopen: Iterable[str] = (),
    spans: Mapping[str, Iterable[Span]] | None = None,
    expected_revision: int | None = None,
    request_id: str | None = None,
) -> Call[WriteResult]:
    """Decide on captured messages by id, atomically. The next call sees what was taught.

    `intents` maps ids to intents, which are created if needed. `reopen` undoes `dismiss`.
    `spans` gives the entities in some of the messages in `intents`, by id.
    """
    if not isinstance(intents or {}, Mapping):
        raise InvalidArgumentError("intents must map each message's id to the name of its intent.")
    intents, spans = intents or {}, spans or {}
    if stray := [m for m in spans if m not in intents]:
        raise InvalidArgumentError(f"spans has the message {stray[0]!r}, which is not in intents.")
    labels = [
        build(pb.Label, message_id=m, intent=name, spans=span_messages(spans.get(m, ()), "spans"))
        for m, name in intents.items()
    ]
    labels += [
        pb.Label(message_id=m, out_of_domain=True) for m in texts(out_of_domain, "out_of_domain")
    ]
    labels += [pb.Label(message_id=m, dismissed=True) for m in texts(dismiss, "dismiss")]
    labels += [pb.Label(message_id=m, dismissed=False) for m in texts(reopen, "reopen")]
    request = build(
        pb.LabelMessagesRequest,
        bot_id=bot,
        labels=labels,
        expected_revision=expected_revision,
        request_id=request_id or uuid4().hex,
    )
    return write_result((yield Rpc("LabelMessages", request, bot, WRITE_SECONDS)).result)


def purge_messages(bot: str) -> Call[int]:
    """Delete the bot's captured traffic, and say how many distinct messages it had."""
    request = build(pb.PurgeMessagesRequest, bot_id=bot)
    response = yield Rpc("PurgeMessages", request, bot, WRITE_SECONDS)
    return int(response.deleted)


def erase_texts(
    bot: str,
    texts: Iterable[str],
    *,
    expected_revision: int | None = None,
    request_id: str | None = None,
) -> Call[WriteResult]:
    """Erase whole texts for good from the bot's traffic, examples and history.

    `changed` says whether any was found. An intent that is left with no example goes too.
    """
    request = build(
        pb.EraseTextsRequest,
        bot_id=bot,
        texts=_arguments.texts(texts, "texts"),
        expected_revision=expected_revision,
        request_id=request_id or uuid4().hex,
    )
    return write_result((yield Rpc("EraseTexts", request, bot, WRITE_SECONDS)).result)


def suggest_intents(bot: str, *, limit: int | None = None) -> Call[list[Suggestion]]:
    """Group the captured out-of-domain messages into candidates for new intents."""
    request = build(pb.SuggestIntentsRequest, bot_id=bot, limit=limit)
    response = yield Rpc("SuggestIntents", request, bot)
    return [
        Suggestion(s.name, [*map(_captured, s.typical_messages)], list(s.message_ids), s.count)
        for s in response.suggestions
    ]


def get_traffic(bot: str) -> Call[list[TrafficHour]]:
    """Count the captured messages of each hour, and those that were out of domain."""
    response = yield Rpc("GetTraffic", build(pb.GetTrafficRequest, bot_id=bot), bot)
    return [TrafficHour(hour.start, hour.messages, hour.out_of_domain) for hour in response.hours]


def _captured(message: pb.CapturedMessage) -> CapturedMessage:
    ranking = [Candidate(one.intent, one.confidence) for one in message.ranking]
    seen = message.count, message.last_seen
    return CapturedMessage(message.id, message.text, *seen, message.reason, ranking, message.state)
