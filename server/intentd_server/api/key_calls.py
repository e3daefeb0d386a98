"""The RPCs that manage API keys."""

import math

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.access.keyring import Keyring
from intentd_server.access.quotas import Rates
from intentd_server.api.convert import given
from intentd_server.api.rules import rpc
from intentd_server.domain.key import Key


class KeyCalls:
    def __init__(self, keyring: Keyring, rates: Rates) -> None:
        self._rates = rates
        self._keyring = keyring

    @rpc("admin")
    async def CreateKey(self, request: pb.CreateKeyRequest, caller: Key) -> pb.CreateKeyResponse:
        bounds = given(request, "rate_limit", "max_bots")
        if 0 < request.rate_limit < math.inf and not caller.is_operators:
            # So that the key shows the rate that it will really get.
            bounds["rate_limit"] = min([request.rate_limit, *self._rates.limits(caller).values()])
        wanted = Key("", request.name, request.role, tuple(request.bots), **bounds)
        key, secret = await self._keyring.create(wanted, caller)
        return pb.CreateKeyResponse(key=_described(key), secret=secret)

    @rpc("admin")
    async def ListKeys(self, _request: pb.ListKeysRequest, caller: Key) -> pb.ListKeysResponse:
        keys = await self._keyring.listed(caller)
        return pb.ListKeysResponse(keys=map(_described, keys))

    @rpc("admin")
    async def RevokeKey(self, request: pb.RevokeKeyRequest, caller: Key) -> pb.RevokeKeyResponse:
        await self._keyring.revoke(request.id, caller)
        return pb.RevokeKeyResponse()


def _described(key: Key) -> pb.Key:
    return pb.Key(**{name: getattr(key, name) for name in pb.Key.DESCRIPTOR.fields_by_name})
