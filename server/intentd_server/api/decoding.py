"""Requests from their bytes. The larger one is, the further from the event loop it is decoded."""

from google.protobuf.message import DecodeError, Message

from intentd_server.api import json_requests, wire
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.key import Key
from intentd_server.threads import Threads

# Up to these sizes, even a request of nothing but empty entries is decoded in a moment.
_ON_THE_LOOP_BYTES = 2**12
_UNCHECKED_BYTES = 2**14
_JSON_IN_A_THREAD_BYTES = 2**18


class Decoder:
    def __init__(self, threads: Threads) -> None:
        self._threads = threads

    async def from_wire(self, kind: type[Message], data: bytes | bytearray) -> Message:
        try:
            if len(data) <= _UNCHECKED_BYTES:
                return kind.FromString(bytes(data))
            return await self._threads.quick.run(_checked, kind, data)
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
        return await self._threads.quick.run(kind.FromString, converted)


def _checked(kind: type[Message], data: bytes | bytearray) -> Message:
    # The parser copies any buffer but bytes and a memoryview.
    return kind.FromString(memoryview(wire.bounded(kind.DESCRIPTOR, data)))  # type: ignore[arg-type]
