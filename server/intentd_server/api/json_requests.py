"""Requests in protobuf's JSON mapping. The sandbox imports this, so it stays light."""

import codecs

from google.protobuf import json_format
from google.protobuf.message import Message

from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api import wire
from intentd_server.domain import limits
from intentd_server.domain.errors import InvalidInputError
from intentd_server.formats.json_size import check_json_size

_PIECE_BYTES = 2**18


def parsed(kind: type[Message], data: bytes | bytearray) -> Message:
    try:
        text = data.decode("utf-8-sig")
        # The parser would take an empty array or string for an empty message.
        if not text.lstrip().startswith("{"):
            raise InvalidInputError("The request must be a JSON object; {} is an empty one.")
        return json_format.Parse(text, kind())
    except (json_format.ParseError, UnicodeError) as error:
        reason = ascii(str(error)[:1_000])[1:-1]
        raise InvalidInputError(f"The request is not valid: {reason}") from None


def as_wire(request: tuple[str, bytearray]) -> bytes:
    """Convert a request, given with the name of its type, if it is within bounds."""
    name, data = request
    chunks = (bytes(data[at : at + _PIECE_BYTES]) for at in range(0, len(data), _PIECE_BYTES))
    pieces = codecs.iterdecode(chunks, "utf-8", errors="replace")
    check_json_size("The request", pieces, wire.MOST_VALUES, wire.MOST_MESSAGES)
    message = parsed(getattr(pb, name), data)
    converted = message.SerializeToString()
    limits.check_count(len(converted), limits.REQUEST_BYTES, "The request", "bytes", "Send less.")
    return bytes(wire.bounded(message.DESCRIPTOR, converted))
