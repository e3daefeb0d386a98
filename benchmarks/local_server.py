"""A real `intentd serve` on a free loopback port, for tests and benchmarks."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from intentd import Client

COMMAND = (sys.executable, "-m", "intentd_server")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our own environment, without the settings of whoever runs us but for their cache."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("INTENTD_") or "CACHE" in k}
    return kept | dict(extra or {})


class LocalServer:
    def __init__(self, folder: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self.store, self.log = folder / "bots.db", folder / "server.log"
        fixed = ["serve", "--port", "0", "--preload", "none", "--store", str(self.store)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *fixed, *options],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=environment(env),
            )
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline()
        if not line:
            self.process.wait()
            raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")
        self.address = line.split()[-1]

    def client(self, **options: Any) -> Client:
        return Client(self.address, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
