"""How many bytes a gRPC caller's connection has received. gRPC does not say, so we ask Linux.

Sockets are asked by `getsockopt` alone. The other calls give up the interpreter's lock, and beside
a busy thread the event loop would wait to get it back, once for each socket.
"""

import re
import socket
import struct
import sys
from pathlib import Path

_SO_PEERNAME = 28
_PORT = struct.Struct("!2xH")  # Of a sockaddr_in or a sockaddr_in6.
_BYTES_RECEIVED = struct.Struct("128xQ")  # Of a tcp_info.


class Connection:
    """Known by the caller's port. If two hosts happen to use the same, both count."""

    def __init__(self, port: int) -> None:
        self._port = port
        self.sockets = {one for one in _descriptors() if _received(one, port) is not None}
        self.delivered = 0
        """The size of the messages that have been read from it."""

    def is_open(self) -> bool:
        return all(_received(one, self._port) is not None for one in self.sockets)

    def unread(self) -> int:
        """With all framing so far, so only its changes mean anything."""
        return sum(_received(one, self._port) or 0 for one in self.sockets) - self.delivered


class Connections:
    def __init__(self) -> None:
        self._known: dict[str, Connection] = {}

    def of(self, peer: str) -> Connection:
        """`peer` is gRPC's name for the caller, such as `ipv4:127.0.0.1:50000`."""
        if (known := self._known.get(peer)) and known.is_open():
            return known
        new = Connection(int(peer.rpartition(":")[2]))
        # A closed one is forgotten when its descriptor is used again.
        self._known = {p: old for p, old in self._known.items() if old.sockets - new.sockets}
        self._known[peer] = new
        return new


def _descriptors() -> range:
    if sys.platform != "linux":
        return range(0)
    (size,) = re.findall(r"FDSize:\s*(\d+)", Path("/proc/self/status").read_text())
    return range(int(size))


def _received(descriptor: int, port: int) -> int | None:
    """None unless it is a TCP connection from that port."""
    try:
        borrowed = socket.SocketType(socket.AF_INET6, socket.SOCK_STREAM, 0, descriptor)
        try:
            address = borrowed.getsockopt(socket.SOL_SOCKET, _SO_PEERNAME, _PORT.size)
            if _PORT.unpack(address) != (port,):
                return None
            info = borrowed.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _BYTES_RECEIVED.size)
        finally:
            borrowed.detach()
    except OSError:
        return None
    count: int = _BYTES_RECEIVED.unpack(info)[0]
    return count
