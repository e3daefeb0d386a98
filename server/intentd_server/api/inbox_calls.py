"""The RPCs on captured traffic, and on erasing it."""

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert
from intentd_server.api.convert_entities import spans
from intentd_server.api.rules import rpc
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.key import Key
from intentd_server.review.erasing import Eraser
from intentd_server.review.inbox import Inbox, Label
from intentd_server.review.search import Search
from intentd_server.store.traffic_store import Captured

_TYPICAL = 10


class InboxCalls:
    def __init__(self, inbox: Inbox, eraser: Eraser) -> None:
        self._inbox = inbox
        self._eraser = eraser

    @rpc("edit", heavy=True)
    async def ListMessages(
        self, request: pb.ListMessagesRequest, _key: Key
    ) -> pb.ListMessagesResponse:
        search = Search(request.query, request.state, request.page_token)
        which = request.reason, request.offset, request.limit
        messages, total, token = await self._inbox.page(request.bot_id, search, *which)
        return pb.ListMessagesResponse(
            messages=map(_captured, messages), total=total, next_page_token=token
        )

    @rpc("edit", writes=True)
    async def LabelMessages(
        self, request: pb.LabelMessagesRequest, key: Key
    ) -> pb.LabelMessagesResponse:
        labels = [_label(label) for label in request.labels]
        result = await self._inbox.label(convert.target(request, key), labels)
        return pb.LabelMessagesResponse(result=convert.write_result(result))

    @rpc("edit", heavy=True)
    async def PurgeMessages(
        self, request: pb.PurgeMessagesRequest, _key: Key
    ) -> pb.PurgeMessagesResponse:
        return pb.PurgeMessagesResponse(deleted=await self._inbox.purge(request.bot_id))

    @rpc("edit", heavy=True)
    async def EraseTexts(self, request: pb.EraseTextsRequest, key: Key) -> pb.EraseTextsResponse:
        result = await self._eraser.erase(convert.target(request, key), request.texts)
        return pb.EraseTextsResponse(result=convert.write_result(result))

    @rpc("edit", heavy=True)
    async def SuggestIntents(
        self, request: pb.SuggestIntentsRequest, _key: Key
    ) -> pb.SuggestIntentsResponse:
        suggestions = (
            pb.Suggestion(
                name=name,
                typical_messages=map(_captured, messages[:_TYPICAL]),
                message_ids=(message.id for message in messages),
                count=sum(message.times for message in messages),
            )
            for name, messages in await self._inbox.suggest(request.bot_id, request.limit)
        )
        return pb.SuggestIntentsResponse(suggestions=suggestions)

    @rpc("edit")
    async def GetTraffic(self, request: pb.GetTrafficRequest, _key: Key) -> pb.GetTrafficResponse:
        hours = await self._inbox.hours(request.bot_id)
        return pb.GetTrafficResponse(hours=(pb.TrafficHour(**hour._asdict()) for hour in hours))


def _captured(message: Captured) -> pb.CapturedMessage:
    return pb.CapturedMessage(
        id=message.id,
        text=message.text,
        count=message.times,
        last_seen=message.last_seen,
        reason=message.assessment.reason,
        ranking=convert.candidates(message.assessment.ranking),
        state=message.state,
    )


def _label(label: pb.Label) -> Label:
    if label.HasField("intent"):
        return Label(label.message_id, label.intent, spans=spans(label.spans))
    if label.HasField("dismissed"):
        return Label(label.message_id, dismissed=label.dismissed)
    if not label.out_of_domain:
        raise InvalidInputError("labels: each needs an intent, out_of_domain or dismissed.")
    return Label(label.message_id)
