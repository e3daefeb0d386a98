"""The RPCs on a bot's revisions and labels."""

from dataclasses import asdict

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import convert
from intentd_server.api.convert_diff import diff_message
from intentd_server.api.rules import rpc
from intentd_server.app import Service
from intentd_server.authoring.releases import Destination
from intentd_server.authoring.write_queue import Target
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.key import Key
from intentd_server.domain.reference import Reference, check_label
from intentd_server.formats.exporting import export


class ReleaseCalls:
    def __init__(self, service: Service) -> None:
        self._catalog = service.catalog
        self._writer = service.writer
        self._releases = service.releases
        self._threads = service.threads

    @rpc("edit")
    async def ListRevisions(
        self, request: pb.ListRevisionsRequest, _key: Key
    ) -> pb.ListRevisionsResponse:
        found, token, labels = await self._catalog.history(
            request.bot_id, request.page_size, request.page_token
        )
        revisions = (
            pb.Revision(labels=(n for n in labels if labels[n] == one.revision), **one._asdict())
            for one in found
        )
        return pb.ListRevisionsResponse(revisions=revisions, next_page_token=token, labels=labels)

    @rpc("edit", writes=True)
    async def RestoreRevision(
        self, request: pb.RestoreRevisionRequest, key: Key
    ) -> pb.RestoreRevisionResponse:
        result = await self._writer.restore(convert.target(request, key), request.revision)
        return pb.RestoreRevisionResponse(result=convert.write_result(result))

    @rpc("edit", writes=True)
    async def SetLabel(self, request: pb.SetLabelRequest, key: Key) -> pb.SetLabelResponse:
        target = convert.target(request, key)
        moved = await self._releases.set_label(target, request.label, _destination(request))
        return pb.SetLabelResponse(**asdict(moved))

    @rpc("edit", writes=True)
    async def DeleteLabel(self, request: pb.DeleteLabelRequest, key: Key) -> pb.DeleteLabelResponse:
        target = Target(request.bot_id, None, request.request_id, key)
        await self._releases.delete_label(target, request.label)
        return pb.DeleteLabelResponse()

    @rpc("edit", heavy=True)
    async def DiffBot(self, request: pb.DiffBotRequest, _key: Key) -> pb.DiffBotResponse:
        comparison, before, after = await self._catalog.compare(
            request.bot_id, request.before, request.after
        )
        diff = await self._threads.compute(comparison.size).run(diff_message, comparison)
        return pb.DiffBotResponse(diff=diff, before_revision=before, after_revision=after)

    @rpc("edit", heavy=True)
    async def ExportBot(self, request: pb.ExportBotRequest, _key: Key) -> pb.ExportBotResponse:
        bot = (await self._catalog.read(request.bot_id)).bot
        lane = self._threads.compute(bot.content.size)
        text, notes = await lane.run(export, bot.settings, bot.content, request.format)
        return pb.ExportBotResponse(text=text, notes=notes, revision=bot.revision)


def _destination(request: pb.SetLabelRequest) -> Destination:
    if request.roll_back:
        return "back"
    if request.HasField("from_label"):
        check_label(request.from_label)
    if request.HasField("revision") and not 0 < request.revision < 2**63:
        raise InvalidInputError(f"revision is {request.revision}. Give one from ListRevisions.")
    return Reference(request.bot_id, request.from_label, request.revision)
