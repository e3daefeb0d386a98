"""How many bytes a gRPC caller's connection has received. gRPC does not say, so we ask Linux.

Sockets are asked by `getsockopt` alone. The other calls give up the interpreter's lock, and beside
a busy thread the event loop would wait to get it back, once for each socket.
"""

import re
import socket
import struct
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_SO_PEERNAME = 28
_PORT = struct.Struct("!2xH")  # Of a sockaddr_in or a sockaddr_in6.
_BYTES_RECEIVED = struct.Struct("128xQ")  # Of a tcp_info.
# A search passes every open file. The rest after it keeps a flood of connections cheap.
_REST_PER_SEARCH = 20


class _Socket(NamedTuple):
    port: int
    """Its peer's."""
    received: int


@dataclass
class Connection:
    """Known by the caller's port. If two hosts happen to use the same, both count."""

    port: int
    descriptors: Sequence[int] = ()
    delivered: int = 0
    """The size of the messages that have been read from it."""

    def is_open(self) -> bool:
        return len(self._sockets()) == len(self.descriptors)

    def unread(self) -> int:
        """With all framing so far, so only its changes mean anything."""
        return sum(one.received for one in self._sockets()) - self.delivered

    def _sockets(self) -> list[_Socket]:
        return [one for one in map(_socket, self.descriptors) if one and one.port == self.port]


class Connections:
    def __init__(self) -> None:
        self._by_port: dict[int, Connection] = {}
        self._rests_until = 0.0

    def of(self, peer: str) -> Connection:
        """`peer` is gRPC's name, such as `ipv4:127.0.0.1:50000`. One not found counts nothing."""
        known = self._by_port.get(port := int(peer.rpartition(":")[2]))
        if not (known and known.is_open()) and time.monotonic() >= self._rests_until:
            self._search()
        return self._by_port.get(port) or Connection(port)

    def _search(self) -> None:
        began, found = time.thread_time(), defaultdict[int, list[int]](list)
        for descriptor in _descriptors():
            if one := _socket(descriptor):
                found[one.port].append(descriptor)
        self._by_port = {port: self._by_port.get(port) or Connection(port) for port in found}
        for port, descriptors in found.items():
            self._by_port[port].descriptors = descriptors
        self._rests_until = time.monotonic() + _REST_PER_SEARCH * (time.thread_time() - began)


def _descriptors() -> range:
    if sys.platform != "linux":
        return range(0)
    (size,) = re.findall(r"FDSize:\s*(\d+)", Path("/proc/self/status").read_text())
    return range(int(size))


def _socket(descriptor: int) -> _Socket | None:
    """None unless it is a TCP connection."""
    try:
        borrowed = socket.SocketType(socket.AF_INET6, socket.SOCK_STREAM, 0, descriptor)
        try:
            address = borrowed.getsockopt(socket.SOL_SOCKET, _SO_PEERNAME, _PORT.size)
            info = borrowed.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _BYTES_RECEIVED.size)
        finally:
            borrowed.detach()
        return _Socket(*_PORT.unpack(address), *_BYTES_RECEIVED.unpack(info))
    except (OSError, struct.error):
        return None
