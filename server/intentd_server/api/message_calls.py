"""The RPCs that answer messages."""

import asyncio
import time

from intentd.v1 import intent_service_pb2 as pb
from intentd_server import lane
from intentd_server.access.quotas import Rates
from intentd_server.api import convert
from intentd_server.api.rules import Receive, Send, require_bot, require_role, rpc
from intentd_server.domain import limits
from intentd_server.domain.entity_limits import EXPECTED_ENTITIES
from intentd_server.domain.errors import ServiceError
from intentd_server.domain.key import Key
from intentd_server.serving.classifier import Classifier, Message, Reply

# Messages of one stream that are answered side by side. Past it we stop reading, so a caller
# that never reads its answers cannot grow our memory.
STREAM_WINDOW = 32
_TURN_SECONDS = 0.002


class MessageCalls:
    def __init__(self, classifier: Classifier, rates: Rates) -> None:
        self._classifier = classifier
        self._rates = rates

    @rpc("classify")
    async def Classify(self, request: pb.ClassifyRequest, key: Key) -> pb.ClassifyResponse:
        message = checked_message(request, key)
        return convert.response(await self._classifier.classify(message, lane.owner.get()))

    @rpc("classify", heavy=True)
    async def BatchClassify(
        self, request: pb.BatchClassifyRequest, key: Key
    ) -> pb.BatchClassifyResponse:
        count, remedy = len(request.messages), "Send several batches, or use StreamClassify."
        limits.check_count(count, limits.MESSAGES_PER_BATCH, "messages", "entries", remedy)
        self._rates.charge(key, max(0, count - 1))  # The call itself has paid for one.
        messages: list[Message | ServiceError] = []
        turn_ends = time.monotonic() + _TURN_SECONDS
        for one in request.messages:
            try:
                messages.append(checked_message(one, key))
            except ServiceError as error:
                messages.append(error.with_traceback(None))
            if time.monotonic() > turn_ends:  # Long texts or lists must not hold up other calls.
                await asyncio.sleep(0)
                turn_ends = time.monotonic() + _TURN_SECONDS
        results = await self._classifier.classify_batch(messages)
        return pb.BatchClassifyResponse(outcomes=map(convert.outcome, results))

    @rpc("classify")
    async def StreamClassify(
        self,
        receive: Receive[pb.StreamClassifyRequest],
        key: Key,
        send: Send[pb.StreamClassifyResponse],
    ) -> None:
        window = asyncio.Semaphore(STREAM_WINDOW)
        pending: asyncio.Queue[tuple[pb.StreamClassifyResponse, asyncio.Task[pb.Outcome]] | None]
        pending = asyncio.Queue()

        async def read() -> None:
            try:
                while (request := await receive()) is not None:
                    most = limits.STREAM_ID_CHARACTERS
                    head = pb.StreamClassifyResponse(
                        id=request.id[:most], bot_id=request.message.bot_id[:most]
                    )
                    message = self._streamed(request, key)
                    del request  # Only what was checked and cut to size is kept while it waits.
                    await self._rates.wait_to_spend(key)
                    await window.acquire()
                    pending.put_nowait((head, asyncio.create_task(self._outcome(message, key))))
            finally:
                pending.put_nowait(None)

        reading = asyncio.create_task(read())
        try:
            while entry := await pending.get():
                response, task = entry
                response.outcome.CopyFrom(await task)
                await send(response)
                window.release()
            await reading
        finally:
            reading.cancel()
            while not pending.empty():
                if entry := pending.get_nowait():
                    entry[1].cancel()

    def _streamed(self, request: pb.StreamClassifyRequest, key: Key) -> Message | ServiceError:
        try:
            most = limits.STREAM_ID_CHARACTERS
            limits.check_count(len(request.id), most, "id", "characters", "Shorten it.")
            return checked_message(request.message, key)
        except ServiceError as error:
            return error.with_traceback(None)

    async def _outcome(self, message: Message | ServiceError, key: Key) -> pb.Outcome:
        if isinstance(message, ServiceError):
            return convert.outcome(message)
        result: Reply | Exception
        try:
            # A stream is slowed, not refused. It queues apart from its key's single calls.
            result = await self._classifier.classify(
                message, (lane.owner.get(), "streams"), no_deadline=True
            )
        except Exception as error:
            result = error
        return convert.outcome(result)


def checked_message(request: pb.ClassifyRequest, key: Key) -> Message:
    require_bot(key, request.bot_id)
    if request.explain:
        require_role(key, "edit", "explain shows examples, so it")
    count, remedy = len(request.allowed_intents.values), "Name only the bot's intents."
    limits.check_count(count, limits.INTENTS_PER_BOT, "allowed_intents", "names", remedy)
    count, remedy = len(request.expected_entities), "Name only those just asked for."
    limits.check_count(count, EXPECTED_ENTITIES, "expected_entities", "names", remedy)
    return convert.message(request).checked()
