"""A request's bytes, gathered and inflated in pieces between which other calls go on."""

import asyncio
import zlib
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress

from intentd_server.domain.errors import OverloadedError

PIECE_BYTES = 2**17
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_COMPRESSED = b"\x1f\x8b", b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"


def too_large(most: int) -> OverloadedError:
    return OverloadedError(f"The request is over {most:,} bytes. Send less.", None)


async def gathered(pieces: AsyncIterable[bytes], most: int) -> bytearray:
    body = bytearray()
    async for piece in pieces:
        if len(body) + len(piece) > most:
            body.clear()  # The error's traceback holds it until the next garbage collection.
            raise too_large(most)
        body += piece
    return body


async def inflating(pieces: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    async for piece in pieces:
        while inflated := inflater.decompress(piece, PIECE_BYTES):
            yield inflated
            piece = inflater.unconsumed_tail
            await asyncio.sleep(0)  # A piece can grow a thousandfold, and other calls are waiting.
        if inflater.unused_data:
            raise zlib.error
    if not inflater.eof:
        raise zlib.error


async def plain(message: bytes, most: int) -> bytes | bytearray:
    """A gRPC message, inflated if it is compressed. gRPC does not tell us, so we try."""

    async def pieces() -> AsyncIterator[bytes]:
        for start in range(0, len(message), PIECE_BYTES):
            yield message[start : start + PIECE_BYTES]
            await asyncio.sleep(0)

    if len(message) > most:
        raise too_large(most)
    if message.startswith(_COMPRESSED):
        with suppress(zlib.error):
            return await gathered(inflating(pieces()), most)
    return message
