"""A real PostgreSQL on a free loopback port, for tests and drills."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self
from uuid import uuid4

import psycopg


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_programs() -> Path | None:
    """The folder of `initdb`, which Debian keeps off the PATH."""
    debian = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    found = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))
    return Path(found).resolve().parent if found else None


class LocalPostgres:
    def __init__(self, parent: Path | None = None) -> None:
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="intentd-postgres-", dir=parent))
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        # A linguistic collation, as most installations have, so that tests see its order.
        locale = "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"
        self._run("initdb", "--no-sync", "--auth=trust", "-U", "postgres", "-E", "UTF8", *locale)
        self.start()

    def new_database(self) -> str:
        """Create an empty database, and give its URL."""
        server, name = f"postgresql://postgres@127.0.0.1:{self.port}", f"bots_{uuid4().hex[:8]}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)

    def restart(self) -> None:
        """Also when it has stopped by itself, as it does when it cannot write its log."""
        with suppress(subprocess.CalledProcessError):
            self.crash()
        self.start()

    def crash(self) -> None:
        """Stop with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program: str, *arguments: str) -> None:
        folder = postgres_programs()
        assert folder, "PostgreSQL's server programs are not installed."
        command = [folder / program, "-D", "data", *arguments]
        if self._user:  # Popen's own user= forks, which is unsafe in a process that uses gRPC.
            command = ["setpriv", f"--reuid={self._user}", *command]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)
