"""A real `intentd serve` on free loopback ports, for tests and benchmarks."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from intentd import Client
from tests.harness.forked import Forked

COMMAND = (sys.executable, "-m", "intentd_server")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our own environment, without the settings of whoever runs us but for their cache."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("INTENTD_") or "CACHE" in k}
    return kept | dict(extra or {})


class LocalServer:
    """Started as an operator starts one."""

    def __init__(
        self,
        folder: Path,
        *options: str,
        env: Mapping[str, str] | None = None,
        store: str | None = None,
        command: Sequence[str] = COMMAND,
    ) -> None:
        arguments = self._arguments(folder, store, options)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, *arguments],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=environment(env),
            )
        self._wait_until_serving()

    def _arguments(self, folder: Path, store: str | None, options: Sequence[str]) -> list[str]:
        self.store, self.log = store or folder / "bots.db", folder / "server.log"
        fixed = ["serve", "--port", "0", "--http-port", "0", "--preload", "none"]
        return [*fixed, "--store", str(self.store), *options]

    def _wait_until_serving(self) -> None:
        with self.process.stdout as output:
            lines = output.readline(), output.readline()
        if not all(lines):
            self.process.wait()
            raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")
        self.address, self.url = (line.split()[-1] for line in lines)

    def client(self, **options: Any) -> Client:
        return Client(self.address, **options)

    def memory(self, field: str = "VmRSS") -> int:
        """In bytes; `VmHWM` is the peak. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition(f"{field}:")[2].split()[0])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class QuickServer(LocalServer):
    """Forked, and by default with the fake encoder under every alias. It is for plumbing."""

    def __init__(
        self, folder: Path, *options: str, store: str | None = None, real_encoders: bool = False
    ) -> None:
        arguments = self._arguments(folder, store, options)
        self.process = Forked(arguments, environment(), self.log, fake_encoders=not real_encoders)
        self._wait_until_serving()
