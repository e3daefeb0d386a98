"""The RPCs on captured traffic."""

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert
from intentd_server.api.rules import rpc
from intentd_server.bots.inbox import Inbox, Label
from intentd_server.errors import InvalidInputError
from intentd_server.key import Key
from intentd_server.store.traffic_store import Captured

_TYPICAL = 10


class InboxCalls:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox

    @rpc("edit", heavy=True)
    async def ListMessages(
        self, request: pb.ListMessagesRequest, _key: Key
    ) -> pb.ListMessagesResponse:
        page = request.reason, request.offset, request.limit
        messages, total = await self._inbox.head(request.bot_id, *page)
        return pb.ListMessagesResponse(messages=map(_captured, messages), total=total)

    @rpc("edit", heavy=True)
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
    )


def _label(label: pb.Label) -> Label:
    if label.HasField("intent"):
        return Label(label.message_id, label.intent)
    if label.HasField("dismissed"):
        return Label(label.message_id, dismissed=label.dismissed)
    if not label.out_of_domain:
        raise InvalidInputError("labels: each needs an intent, out_of_domain or dismissed.")
    return Label(label.message_id)
