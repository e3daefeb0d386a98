"""`intentd` in a process of its own, forked from one that has done the importing.

Imports are most of the cost of starting a server or running a command.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired

_FORKS = multiprocessing.get_context("forkserver")
# multiprocessing runs the main script again in each child, and that imports pytest.
_FORKS.set_forkserver_preload(
    ["intentd_server.cli.main", "intentd_server.api.server", "alembic.command", "pytest"]
)


class Forked:
    """As much of a `Popen` as the tests use."""

    def __init__(self, arguments, env, stderr, stdin=os.devnull, *, fake_encoders=False):
        reader, writer = _FORKS.Pipe(duplex=False)
        self.args = [*map(str, arguments)]
        given = self.args, env, stdin, writer, stderr, fake_encoders
        self._process = _FORKS.Process(target=_run, args=given, daemon=True)
        with reader, writer:
            self._process.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()), encoding="utf-8")
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise TimeoutExpired(self.args, timeout)
        return self._process.exitcode


def run_forked(arguments, env, stdin):
    with tempfile.TemporaryDirectory() as folder:
        given, errors = Path(folder, "stdin"), Path(folder, "stderr")
        given.write_text(stdin, encoding="utf-8")
        process = Forked(arguments, env, errors, given)
        with process.stdout as output:
            printed = output.read()
        return CompletedProcess(process.args, process.wait(), printed, errors.read_text("utf-8"))


def _run(arguments, env, stdin, stdout, stderr, fake_encoders):
    from intentd_server.cli.main import main
    from intentd_server.serving import encoder_pool

    for name in [name for name in os.environ if name.startswith("INTENTD_")]:
        del os.environ[name]
    os.environ.update(env)
    with open(stdin) as given, stdout, open(stderr, "a") as errors:
        os.dup2(given.fileno(), 0)
        os.dup2(stdout.fileno(), 1)
        os.dup2(errors.fileno(), 2)
    sys.stdin = os.fdopen(0, encoding="utf-8")  # multiprocessing has closed the first.
    sys.stdin.buffer.raw.name = "<stdin>"
    if fake_encoders:
        from tests.harness.fake_encoder import open_fake_encoder

        encoder_pool.open_encoder = open_fake_encoder
    main(arguments, prog_name="intentd")
