"""Bounding a request in protobuf's wire format before it is parsed.

The parser has no limit on entries, makes eighty bytes of an empty one's two, and holds the
interpreter's lock throughout. The bounds here are loose; the calls check the exact limits.
"""

from collections import Counter
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError

from intentd_server.domain import entity_limits, limits
from intentd_server.domain.errors import InvalidInputError

Data = bytes | bytearray | memoryview

# How often a field may occur in one request, by its path. An upsert may both remove and add a bot.
_MOST_ENTRIES = 2 * limits.EXAMPLES_PER_BOT
_MOST_BY_PATH = {
    "labels": limits.MESSAGES_PER_BATCH,
    "messages": limits.MESSAGES_PER_BATCH,
    "messages.allowed_intents.values": limits.MESSAGES_PER_BATCH * limits.INTENTS_PER_BOT,
    "tests.allowed_intents.values": limits.MESSAGES_PER_BATCH * limits.INTENTS_PER_BOT,
    "intents.annotations.spans": entity_limits.SPANS_PER_BOT,
    "entities.types.value.values.synonyms": entity_limits.SYNONYMS_PER_BOT,
}
MOST_VALUES = _MOST_BY_PATH["messages.allowed_intents.values"] + _MOST_ENTRIES
# An annotation and a list's value each hold a list of their own.
MOST_MESSAGES = 2 * _MOST_ENTRIES + entity_limits.SPANS_PER_BOT
_STRING_BYTES = 2**20
_EXAMPLE_BYTES = "(bytes of examples)"
# A message is cut to fit, and never refused for its length.
_CUT = {"intentd.v1.ClassifyRequest.text", "intentd.v1.LabeledText.text"}

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 3: 0, 4: 0, 5: 4}


def bounded(descriptor: Any, data: Data) -> Data:
    """Refuse a request with too many entries or too long a string, and cut its long messages."""
    view, counts = memoryview(data), Counter[str]()
    try:
        cut = _scan(descriptor, view, "", counts)
    except (IndexError, KeyError):
        raise DecodeError from None
    size, most = counts[_EXAMPLE_BYTES], limits.TEXT_BYTES_PER_BOT
    limits.check_count(size, most, "intents: the bot", "bytes of examples", "Split the bot.")
    return data if cut is None else cut


def _scan(descriptor: Any, data: memoryview, path: str, counts: Counter[str]) -> bytes | None:
    """Give the message anew if a text in it was cut."""
    pieces: list[Data] = []
    position = copied = 0
    while position < len(data):
        tag, position = _read_varint(data, position)
        field = descriptor.fields_by_number.get(tag >> 3)
        name = path + (field.name if field else "(unknown)")
        counts[name] += 1
        if counts[name] > (
            most := _MOST_BY_PATH.get(name.removeprefix("candidate."), _MOST_ENTRIES)
        ):
            raise InvalidInputError(
                f"{name} has too many entries; the limit is {most:,}. Send less in one call."
            )
        if tag & 7 == _VARINT:
            position = _read_varint(data, position)[1]
        elif tag & 7 != _LENGTH_DELIMITED:
            position += _FIXED_BYTES[tag & 7]
        else:
            after_tag = position
            length, start = _read_varint(data, position)
            if (position := start + length) > len(data):
                raise DecodeError
            if field and (cut := _value(field, data[start:position], name, counts)) is not None:
                pieces += data[copied:after_tag], _varint(len(cut)), cut
                copied = position
    return b"".join([*pieces, data[copied:]]) if pieces else None


def _value(field: Any, data: memoryview, name: str, counts: Counter[str]) -> Data | None:
    if field.type == FieldDescriptor.TYPE_MESSAGE:
        return _scan(field.message_type, data, f"{name}.", counts)
    if name.endswith(("intents.examples", "out_of_domain.values")):
        counts[_EXAMPLE_BYTES] += len(data)  # As Python's strings they may take four times that.
    if field.type != FieldDescriptor.TYPE_STRING or len(data) <= _STRING_BYTES:
        return None
    if field.full_name not in _CUT:
        raise InvalidInputError(f"{name} has {len(data):,} bytes, past any limit. Shorten it.")
    return str(data[:_STRING_BYTES], errors="ignore").encode()


def _read_varint(data: memoryview, position: int) -> tuple[int, int]:
    if (value := data[position]) < 0x80:
        return value, position + 1
    value = 0
    for index in range(10):
        byte = data[position + index]
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise DecodeError


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
