"""The RPCs on a bot's revisions and labels."""

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.rules import rpc
from intentd_server.domain.errors import SetupError
from intentd_server.domain.key import Key
from intentd_server.formats.exporting import export
from intentd_server.service import Service


class ReleaseCalls:
    def __init__(self, service: Service) -> None:
        self._catalog = service.catalog
        self._workers = service.workers

    @rpc("edit", heavy=True)
    async def SetLabel(self, _request: pb.SetLabelRequest, _key: Key) -> pb.SetLabelResponse:
        raise SetupError("The store does not keep labels yet.")

    @rpc("edit")
    async def DeleteLabel(
        self, _request: pb.DeleteLabelRequest, _key: Key
    ) -> pb.DeleteLabelResponse:
        raise SetupError("The store does not keep labels yet.")

    @rpc("edit", heavy=True)
    async def DiffBot(self, _request: pb.DiffBotRequest, _key: Key) -> pb.DiffBotResponse:
        raise SetupError("The store does not keep snapshots yet.")

    @rpc("edit", heavy=True)
    async def ExportBot(self, request: pb.ExportBotRequest, _key: Key) -> pb.ExportBotResponse:
        summary, content, *_ = await self._catalog.describe(
            request.bot_id, examples=True, warnings=False
        )
        lane = self._workers.sized(summary.example_count)
        text, notes = await lane.run(export, summary.settings, content, request.format)
        return pb.ExportBotResponse(text=text, notes=notes, revision=summary.revision)
