"""Real Rasa, with only a core model, talks through us: `python -m benchmarks.rasa.play RASA`.

RASA is the folder of Rasa's environment. The assistant is `examples/rasa`.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from tests.harness.server import LocalServer

ASSISTANT = Path(__file__).parents[2] / "examples/rasa"
CONVERSATIONS = Path(__file__).with_name("conversation.json")
ENVIRONMENT = os.environ | {"RASA_TELEMETRY_ENABLED": "false", "PYTHONPATH": ""}
_START_SECONDS = 300


def call(url: str, body: object = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    with build_opener(ProxyHandler({})).open(url, data, timeout=60) as response:
        return response.read()


@contextmanager
def running_rasa(rasa: Path, project: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (project / "rasa.log").open("w") as log:
        options: Any = {"cwd": project, "env": ENVIRONMENT, "stdout": log, "stderr": log}
        subprocess.run([rasa, "train", "core"], check=True, **options)
        process = subprocess.Popen([rasa, "run", "-i", "127.0.0.1", "-p", str(port)], **options)
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                call(url)
                break
            time.sleep(0.5)
        yield f"{url}/webhooks/rest/webhook"
    finally:
        process.kill()
        process.wait()


def mistakes(webhook: str) -> int:
    count = 0
    for name, turns in json.loads(CONVERSATIONS.read_bytes()).items():
        print(name)
        for message, expected in turns:
            replies = json.loads(call(webhook, {"sender": name, "message": message}))
            said = " ".join(reply["text"] for reply in replies)
            print(f"  {message} → {said}", "" if said == expected else f"  WRONG, not {expected!r}")
            count += said != expected
    return count


def main(environment: Path) -> int:
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--api-key", "root") as server,
        server.client(api_key="root") as client,
    ):
        project = Path(shutil.copytree(ASSISTANT, Path(scratch) / "assistant"))
        client.import_bot("trains", project)
        client.set_label("trains", "production", 1)
        _, key = client.create_key("rasa", role="classify", bots=["trains"])
        endpoints = {"nlu": {"url": f"{server.url}rasa/trains@production", "token": key}}
        (project / "endpoints.yml").write_text(json.dumps(endpoints))
        with running_rasa(environment.absolute() / "bin/rasa", project) as webhook:
            wrong = mistakes(webhook)
    print(f"{wrong} wrong replies")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
