"""`/rasa/<bot>/…`: the part of Rasa's HTTP API that its dialogue engine and other callers use."""

import json
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.connect import counted, read_body
from intentd_server.api.gateway import Gateway
from intentd_server.api.metrics import Metrics
from intentd_server.api.rasa import replies
from intentd_server.api.rasa.payloads import read_payload
from intentd_server.domain.errors import InvalidInputError

# The key is in the body, so this much is read from a caller who is not yet known.
_BODY_BYTES = 2**18
_RANKED = 10  # As Rasa's own classifier.
# Callers compare these with the Rasa that they were written for.
_VERSION = {"version": "3.6.0", "minimum_compatible_version": "3.0.0"}


class RasaRoutes:
    def __init__(self, gateway: Gateway, metrics: Metrics) -> None:
        self._gateway = gateway
        self._metrics = metrics

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/rasa/{bot}/model/parse", self._counted("Classify", self._parse)),
            web.get("/rasa/{bot}/status", self._counted("GetBot", self._status)),
            web.get("/rasa/{bot}/version", _version),
        ]

    def _counted(self, rpc: str, handle: Handler) -> Handler:
        return lambda request: counted(self._metrics.of[rpc], handle(request))

    async def _parse(self, request: web.Request) -> web.Response:
        text, token = _text_and_token(await read_body(request, _BODY_BYTES))
        bot = request.match_info["bot"]
        if payload := read_payload(text):
            # No message for the bot, but the key, its limits and the bot are checked all the same.
            named = pb.TextList(values=[payload.name])
            probe = pb.ClassifyRequest(bot_id=bot, allowed_intents=named, skip_capture=True)
            unknown = (await self._call("Classify", probe, request, token)).unknown_intents
            # Rasa's domain has intents that we lack, but "/can you help" is a person's message.
            if not unknown or len(payload.name.split()) == 1:
                return web.json_response(replies.from_payload(text, payload))
        asked = pb.ClassifyRequest(bot_id=bot, text=text, top_k=_RANKED)
        answer = await self._call("Classify", asked, request, token)
        return web.json_response(replies.from_answer(text, answer))

    async def _status(self, request: web.Request) -> web.Response:
        asked = pb.GetBotRequest(bot_id=request.match_info["bot"], omit_examples=True)
        bot = (await self._call("GetBot", asked, request, None)).summary
        model = f"{bot.bot_id}@{bot.revision}"
        return web.json_response(
            {"model_file": model, "model_id": model, "num_active_training_jobs": 0}
        )

    async def _call(self, rpc: str, asked: Any, request: web.Request, token: object) -> Any:
        gateway, authorization = self._gateway, _authorization(request, token)
        await gateway.keyring.authenticate(authorization)
        method, traceparent = gateway.methods[rpc], request.headers.get("traceparent", "")
        return await gateway.call(method, asked, asked.ByteSize(), authorization, traceparent)


async def _version(_request: web.Request) -> web.Response:
    """As in Rasa, it needs no key."""
    return web.json_response(_VERSION)


def _text_and_token(body: bytearray) -> tuple[str, object]:
    """Whatever the content type, since Opsdroid sends none. Other fields are ignored."""
    try:
        fields = json.loads(body)
        fields["text"].encode()
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise InvalidInputError('Send a JSON object in UTF-8, such as {"text": "hello"}.') from None
    return fields["text"], fields.get("token")


def _authorization(request: web.Request, token: object) -> str:
    if given := token or request.query.get("token"):
        return f"Bearer {given}"
    return request.headers.get("Authorization", "")
