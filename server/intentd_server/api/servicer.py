"""The RPCs of `intentd.v1.IntentService`."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePath

from intentd.v1 import intent_service_pb2 as pb
from intentd_server import limits
from intentd_server.api import convert
from intentd_server.api.convert_evaluation import evaluation
from intentd_server.api.status import Context, unary
from intentd_server.bots.edits import Edit
from intentd_server.bots.encoder_pool import EncoderPool
from intentd_server.bots.evaluator import DEFAULT_PRECISION, Evaluator
from intentd_server.bots.reader import Reader
from intentd_server.bots.workers import Workers
from intentd_server.bots.writer import Writer
from intentd_server.classifiers.model import DEFAULT_METHOD, METHODS
from intentd_server.errors import InvalidInputError

# Messages of one stream that are answered side by side. Past it we stop reading, so a caller
# that never reads its answers cannot grow our memory.
STREAM_WINDOW = 32


class Servicer:
    def __init__(
        self,
        reader: Reader,
        writer: Writer,
        evaluator: Evaluator,
        encoders: EncoderPool,
        workers: Workers,
    ) -> None:
        self._evaluator = evaluator
        self._workers = workers
        self._reader = reader
        self._writer = writer
        self._encoders = encoders

    @unary
    async def UpsertIntents(self, request: pb.UpsertIntentsRequest) -> pb.UpsertIntentsResponse:
        result = await self._writer.edit(
            convert.target(request), convert.edit(request), dry_run=request.dry_run
        )
        return pb.UpsertIntentsResponse(result=convert.write_result(result))

    @unary
    async def Classify(self, request: pb.ClassifyRequest) -> pb.ClassifyResponse:
        return convert.response(await self._reader.classify(convert.message(request), "calls"))

    @unary
    async def BatchClassify(self, request: pb.BatchClassifyRequest) -> pb.BatchClassifyResponse:
        count, remedy = len(request.messages), "Send several batches, or use StreamClassify."
        limits.check_count(count, limits.MESSAGES_PER_BATCH, "messages", "entries", remedy)
        results = await self._reader.classify_batch([convert.message(m) for m in request.messages])
        return pb.BatchClassifyResponse(outcomes=[convert.outcome(result) for result in results])

    async def StreamClassify(
        self, requests: AsyncIterator[pb.StreamClassifyRequest], _context: Context
    ) -> AsyncIterator[pb.StreamClassifyResponse]:
        window = asyncio.Semaphore(STREAM_WINDOW)
        pending: asyncio.Queue[asyncio.Task[pb.StreamClassifyResponse] | None] = asyncio.Queue()

        async def read() -> None:
            try:
                async for request in requests:
                    await window.acquire()
                    pending.put_nowait(asyncio.create_task(self._stream_response(request)))
            finally:
                pending.put_nowait(None)

        reading = asyncio.create_task(read())
        try:
            while task := await pending.get():
                yield await task
                window.release()
            await reading
        finally:
            reading.cancel()
            while not pending.empty():
                if task := pending.get_nowait():
                    task.cancel()

    async def _stream_response(
        self, request: pb.StreamClassifyRequest
    ) -> pb.StreamClassifyResponse:
        try:
            outcome = convert.outcome(
                await self._reader.classify(
                    convert.message(request.message), "streams", patient=True
                )
            )
        except Exception as error:
            outcome = convert.outcome(error)
        bot_id = request.message.bot_id
        return pb.StreamClassifyResponse(id=request.id, bot_id=bot_id, outcome=outcome)

    @unary
    async def GetBot(self, request: pb.GetBotRequest) -> pb.GetBotResponse:
        summary, content = await self._reader.get_bot(
            request.bot_id, with_examples=not request.omit_examples
        )
        return pb.GetBotResponse(
            summary=convert.summary(summary),
            intents=[pb.Intent(name=n, examples=texts) for n, texts in content.intents.items()],
            out_of_domain=content.out_of_domain,
            metadata={name: pb.Metadata(entries=own) for name, own in content.metadata.items()},
        )

    @unary
    async def ListBots(self, request: pb.ListBotsRequest) -> pb.ListBotsResponse:
        bots, token = await self._reader.list_bots(
            request.prefix, request.page_size, request.page_token
        )
        return pb.ListBotsResponse(bots=map(convert.summary, bots), next_page_token=token)

    @unary
    async def DeleteIntents(self, request: pb.DeleteIntentsRequest) -> pb.DeleteIntentsResponse:
        if not request.names:
            raise InvalidInputError("names is empty. Name at least one intent to delete.")
        edit = Edit(delete_intents=tuple(request.names))
        result = await self._writer.edit(convert.target(request), edit)
        return pb.DeleteIntentsResponse(result=convert.write_result(result))

    @unary
    async def DeleteBot(self, request: pb.DeleteBotRequest) -> pb.DeleteBotResponse:
        await self._writer.delete_bot(convert.target(request))
        return pb.DeleteBotResponse()

    @unary
    async def ImportBot(self, request: pb.ImportBotRequest) -> pb.ImportBotResponse:
        edit, left_out = await self._workers.slow.run(convert.imported, request)
        result = await self._writer.edit(convert.target(request), edit, dry_run=request.dry_run)
        result = replace(result, warnings=left_out + result.warnings)
        return pb.ImportBotResponse(result=convert.write_result(result))

    @unary
    async def EvaluateBot(self, request: pb.EvaluateBotRequest) -> pb.EvaluateBotResponse:
        result = await self._evaluator.evaluate(
            request.bot_id,
            [(test.text, test.intent or None) for test in request.tests],
            convert.edit(request.candidate) if request.HasField("candidate") else None,
            request.precision if request.HasField("precision") else DEFAULT_PRECISION,
        )
        return await self._workers.slow.run(evaluation, result, cross_validated=not request.tests)

    @unary
    async def GetServerInfo(self, _request: pb.GetServerInfoRequest) -> pb.GetServerInfoResponse:
        return pb.GetServerInfoResponse(
            version=version("intentd"),
            encoders=map(self._encoder_info, self._encoders.config.models),
            methods=METHODS,
            default_method=DEFAULT_METHOD,
            limits=limits.PUBLISHED,
        )

    def _encoder_info(self, alias: str) -> pb.EncoderInfo:
        info = pb.EncoderInfo(alias=alias, model=PurePath(self._encoders.config.models[alias]).name)
        if loaded := self._encoders.loaded.get(alias):
            info.loaded = True
            info.precision = loaded.encoder.manifest.precision
            info.fingerprint = loaded.encoder.fingerprint
            info.trained = loaded.learned.trained
        return info
