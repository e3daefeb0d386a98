"""Replicas on one PostgreSQL, behind HAProxy with the routing that ships in deploy/."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.harness.postgres import free_port
from tests.harness.server import LocalServer

ROUTING = Path(__file__).parents[2] / "deploy/routing.cfg"

Start = Callable[..., LocalServer]


class Fleet:
    def __init__(self, folder: Path, store: str, size: int, start: Start, stack: ExitStack) -> None:
        self._start = start
        self._folder, self._store, self._stack = folder, store, stack
        self._ports = [(free_port(), free_port()) for _ in range(size)]
        self.replicas = [self._started(number) for number in range(size)]
        port, http_port = free_port(), free_port()
        self.address, self.url = f"127.0.0.1:{port}", f"http://127.0.0.1:{http_port}/"

        lines = ["backend grpc from intentd"]
        lines += [
            f"  server r{a} 127.0.0.1:{a} proto h2 check port {b} check-proto h1"
            for a, b in self._ports
        ]
        lines += ["backend http from intentd"]
        lines += [f"  server r{a} 127.0.0.1:{b} check" for a, b in self._ports]
        (servers := folder / "replicas.cfg").write_text("\n".join(lines) + "\n")
        binds = {"GRPC_BIND": self.address, "HTTP_BIND": f"127.0.0.1:{http_port}"}
        proxy = subprocess.Popen([haproxy(), "-q", "-f", ROUTING, "-f", servers], env=binds)
        stack.callback(proxy.wait)
        stack.callback(proxy.terminate)
        while proxy.poll() is None and not _listening(port):
            time.sleep(0.05)

    def start(self, number: int) -> None:
        self.replicas[number] = self._started(number)

    def _started(self, number: int) -> LocalServer:
        port, http_port = map(str, self._ports[number])
        options = "--port", port, "--http-port", http_port, "--grace", "1", "--preload", "english"
        return self._stack.enter_context(self._start(self._folder, *options, store=self._store))


@contextmanager
def fleet(folder: Path, store: str, size: int = 3, start: Start = LocalServer) -> Iterator[Fleet]:
    with ExitStack() as stack:
        yield Fleet(folder, store, size, start, stack)


def haproxy() -> str:
    """Empty if it is not installed. Debian keeps it off an ordinary user's PATH."""
    return shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin") or ""


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
