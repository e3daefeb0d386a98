"""Requests from their bytes, in such a way that a large one holds up no other call for long."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import bodies, json_requests, wire
from intentd_server.api.room import LARGE_BYTES, Room
from intentd_server.domain import limits
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.key import Key
from intentd_server.threads import Threads

Context = grpc.aio.ServicerContext[Any, Any]

# Up to these sizes, even a request of nothing but empty entries is decoded in a moment.
_ON_THE_LOOP_BYTES = 2**12
_UNCHECKED_BYTES = 2**14
_JSON_IN_A_THREAD_BYTES = 2**18
_WITH_FILES = pb.ImportBotRequest, pb.EvaluateBotRequest


class Decoder:
    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._room = Room()

    async def from_grpc(
        self, kind: type[Message], context: Context, most: int = limits.REQUEST_BYTES
    ) -> tuple[Message, int] | None:
        """The call's next request and its size, if it has one."""
        data = await self._room.read(context.read(), context.peer())
        if not isinstance(data, bytes):
            return None
        plain = await bodies.plain(data, most)
        return await self.from_wire(kind, plain), len(plain)

    async def from_wire(self, kind: type[Message], data: bytes | bytearray) -> Message:
        try:
            if len(data) <= _UNCHECKED_BYTES:
                return kind.FromString(bytes(data))
            lane = self._threads.for_request(len(data))
            bounded = await lane.run(wire.bounded, kind.DESCRIPTOR, data)
            return await self._parsed(kind, bounded)
        except DecodeError:
            name = kind.__name__
            raise InvalidInputError(f"The request is not a valid {name}, or not UTF-8.") from None

    async def from_json(self, kind: type[Message], data: bytearray, key: Key) -> Message:
        """This may empty `data`."""
        if len(data) <= _ON_THE_LOOP_BYTES:
            return json_requests.parsed(kind, data)
        job = kind.__name__, data
        if len(data) <= _JSON_IN_A_THREAD_BYTES:
            converted = await self._threads.quick.run(json_requests.as_wire, job)
        else:
            converted = await self._threads.sandbox.run(key.root.id, json_requests.as_wire, job)
        data.clear()
        return await self._parsed(kind, converted)

    async def _parsed(self, kind: type[Message], data: wire.Data) -> Message:
        # The parser copies any buffer but bytes and a memoryview.
        parse = partial(kind.FromString, memoryview(data))  # type: ignore[arg-type]
        if len(data) <= LARGE_BYTES:
            return await self._threads.quick.run(parse)
        # It keeps the interpreter's lock, so on another thread it would stall as much.
        await self._room.make(len(data), in_one_piece=kind in _WITH_FILES)
        return parse()

    async def make_room_for_files(self, request: Message, size: int) -> None:
        """For `files_of`. Call it last before the handler, when the request's bytes are freed."""
        if size > LARGE_BYTES and isinstance(request, _WITH_FILES):
            await self._room.make(size)


async def files_of(inputs: Iterable[pb.ImportInput]) -> list[dict[str, bytes]]:
    """On the event loop, where the decoder has made room for this copy."""
    copies: list[dict[str, bytes]] = []
    for one in inputs:
        copies.append({})
        for name in sorted(one.files):  # A protobuf map has no order.
            copies[-1][name] = one.files[name]
            await asyncio.sleep(0)
        await asyncio.sleep(0)
    return copies
