"""The RPCs that read and change bots."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePath

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert
from intentd_server.api.convert_diff import diff_message
from intentd_server.api.decoding import files_of
from intentd_server.api.rules import require_role, rpc
from intentd_server.app import Service
from intentd_server.domain import limits
from intentd_server.domain.bot import DEFAULT_METHOD, METHODS, BotWarning
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.key import Key
from intentd_server.formats.reading import Upload, read_upload


class BotCalls:
    def __init__(self, service: Service) -> None:
        self._catalog = service.catalog
        self._threads = service.threads
        self._writer = service.writer
        self._encoders = service.encoders
        self._sandbox = service.threads.sandbox
        self._version = version("intentd")

    @rpc("edit", writes=True)
    async def UpsertIntents(
        self, request: pb.UpsertIntentsRequest, key: Key
    ) -> pb.UpsertIntentsResponse:
        examples = sum(len(one.examples) for one in request.intents[: limits.INTENTS_PER_BOT])
        edit = await self._threads.compute(examples).run(convert.edit, request)
        return pb.UpsertIntentsResponse(result=await self._write(request, key, edit))

    @rpc("classify", heavy=True)
    async def GetBot(self, request: pb.GetBotRequest, key: Key) -> pb.GetBotResponse:
        if request.with_warnings or not request.omit_examples:
            require_role(key, "edit", "Reading examples or warnings")
        found = await self._catalog.describe(
            request.bot_id, examples=not request.omit_examples, warnings=request.with_warnings
        )
        return await self._threads.compute(found.content.size).run(convert.description, found)

    @rpc("classify")
    async def ListBots(self, request: pb.ListBotsRequest, key: Key) -> pb.ListBotsResponse:
        page = request.prefix, request.page_size, request.page_token
        bots, token = await self._catalog.page(*page, key)
        return pb.ListBotsResponse(bots=map(convert.summary, bots), next_page_token=token)

    @rpc("edit", writes=True)
    async def DeleteIntents(
        self, request: pb.DeleteIntentsRequest, key: Key
    ) -> pb.DeleteIntentsResponse:
        if not request.names:
            raise InvalidInputError("names is empty. Name at least one intent to delete.")
        edit = Edit(delete_intents=tuple(request.names))
        result = await self._writer.edit(convert.target(request, key), edit)
        return pb.DeleteIntentsResponse(result=convert.write_result(result))

    @rpc("edit", heavy=True)
    async def DeleteBot(self, request: pb.DeleteBotRequest, key: Key) -> pb.DeleteBotResponse:
        revision = await self._writer.delete_bot(convert.target(request, key))
        return pb.DeleteBotResponse(next_revision=revision)

    @rpc("edit", heavy=True)
    async def ImportBot(self, request: pb.ImportBotRequest, key: Key) -> pb.ImportBotResponse:
        upload = await self._threads.quick.run(_upload, request, await files_of(request.inputs))
        edit, warnings, _ = await self._sandbox.run(key.root.id, read_upload, upload)
        left_out = tuple(BotWarning("import", text) for text in warnings)
        return pb.ImportBotResponse(result=await self._write(request, key, edit, left_out))

    @rpc("classify")
    async def GetServerInfo(self, _: pb.GetServerInfoRequest, key: Key) -> pb.GetServerInfoResponse:
        return pb.GetServerInfoResponse(
            version=self._version,
            encoders=map(self._encoder_info, self._encoders.config.models),
            methods=METHODS,
            default_method=DEFAULT_METHOD,
            limits=limits.PUBLISHED,
            role=key.role,
        )

    async def _write(
        self,
        request: pb.UpsertIntentsRequest | pb.ImportBotRequest,
        key: Key,
        edit: Edit,
        first_warnings: tuple[BotWarning, ...] = (),
    ) -> pb.WriteResult:
        target, diff = replace(convert.target(request, key), note=request.note), None
        if request.dry_run:
            result, comparison = await self._writer.preview(target, edit)
            diff = await self._threads.compute(comparison.size).run(diff_message, comparison)
        else:
            result = await self._writer.edit(target, edit)
        return convert.write_result(
            replace(result, warnings=first_warnings + result.warnings), diff
        )

    def _encoder_info(self, alias: str) -> pb.EncoderInfo:
        info = pb.EncoderInfo(alias=alias, model=PurePath(self._encoders.config.models[alias]).name)
        if loaded := self._encoders.loaded.get(alias):
            info.loaded = True
            info.precision = loaded.encoder.manifest.precision
            info.fingerprint = loaded.encoder.fingerprint
            info.trained = loaded.learned.trained
        return info


def _upload(request: pb.ImportBotRequest, inputs: list[dict[str, bytes]]) -> Upload:
    return Upload(
        inputs,
        convert.read_options(request, request.out_of_domain_labels),
        convert.upsert_mode(request.mode),
        **convert.given(request, "encoder", "method"),
    )
