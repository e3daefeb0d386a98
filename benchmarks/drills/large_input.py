"""Send what must be refused, beside another tenant: `python -m benchmarks.drills.large_input`.

Linux only. Arguments choose inputs by a part of their name.
"""

import asyncio
import gzip
import io
import multiprocessing
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import grpc
import psutil

from benchmarks.drills.replicas import INTENTS
from benchmarks.running import table
from benchmarks.timing import open_loop, p99
from intentd import AsyncClient
from intentd.v1 import intent_service_pb2 as pb
from tests.harness.server import LocalServer

MIB = 2**20
BOT = "loud"
RATE = 50
MOST_MB, MOST_P99_SECONDS = 300, 0.1
_LEAST_SECONDS = 3
_SERVICE = "/intentd.v1.IntentService/"


class Request(NamedTuple):
    method: str
    """Ours, or another service's path."""
    body: bytes
    transport: str = "gRPC"
    """Or "JSON"; either may be followed by ", gzip"."""
    beside_a_job: bool = False
    """Whether its sender is having a large bot taught meanwhile."""


def upload(name: str, data: bytes) -> Request:
    request = pb.ImportBotRequest(bot_id=BOT, inputs=[pb.ImportInput(files={name: data})])
    return Request("ImportBot", request.SerializeToString())


def zipped(files: dict[str, bytes]) -> Request:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return upload("export.zip", out.getvalue())


def filled(unit: bytes, mib: int) -> bytes:
    return unit * (mib * MIB // len(unit))


def upsert(examples: list[str]) -> Request:
    request = pb.UpsertIntentsRequest(bot_id=BOT, intents=[pb.Intent(name="a", examples=examples)])
    return Request("UpsertIntents", request.SerializeToString())


def classify(**fields: str) -> Request:
    return Request("Classify", pb.ClassifyRequest(**fields).SerializeToString())


def streamed(**fields: str) -> Request:
    request = pb.StreamClassifyRequest(message=pb.ClassifyRequest(**fields))
    return Request("StreamClassify", request.SerializeToString())


INPUTS: dict[str, Callable[[], Request]] = {
    "For comparison, a bad bot id": lambda: classify(bot_id=f"{BOT}.?"),
    "Zip, 120 MiB of `[{},{},…]`": lambda: zipped({"a.json": b"[" + filled(b"{},", 120) + b"{}]"}),
    "Zip, a CSV line of 100 MiB": lambda: zipped({"a.csv": filled(b"a", 100)}),
    "Zip, 100 MiB of commas": lambda: zipped({"a.csv": filled(b",", 100)}),
    "Zip, 250 MiB of short CSV rows": lambda: zipped({"a.csv": filled(b"ab,cd\n", 250)}),
    "Zip, 250 MiB of JSON Lines": lambda: zipped({"a.jsonl": filled(b'{"a":"bc"}\n', 250)}),
    "Zip, 250 MiB of YAML": lambda: zipped({"a.yml": b"intents:\n" + filled(b" ab:\n", 250)}),
    "Workbook, 250 MiB of tags": lambda: zipped(
        {"xl/workbook.xml": b"", "xl/sharedStrings.xml": filled(b"<si/>", 250)}
    ),
    "Zip, JSON just within the limits": lambda: zipped(
        {"a.json": b"[" + b'{"a":"bc"},' * 2_900_000 + b"{}]"}
    ),
    "File, 79 MiB of commas": lambda: upload("a.csv", filled(b",", 79)),
    "File, 81 MiB": lambda: upload("a.csv", filled(b",", 81)),
    "Batch, 10 MiB of empty entries": lambda: Request("BatchClassify", filled(b"\n\0", 10)),
    "Upsert, 79 MiB of empty intents": lambda: Request("UpsertIntents", filled(b"\x12\0", 79)),
    "Upsert, 79 MiB of examples with emoji": lambda: upsert(["a" * 4_000 + "😀"] * 20_500),
    "Upsert, 63 MiB of examples, the last blank": lambda: upsert(["a" * 4_000] * 16_500 + [""]),
    "A bot id of 79 MiB": lambda: classify(bot_id="a" * 79 * MIB + "😀"),
    "A text of 79 MiB, to no bot": lambda: classify(bot_id=f"{BOT}.no", text="a" * 79 * MIB + "😀"),
    "A bot id of 79 MiB, in a stream": lambda: streamed(bot_id="a" * 79 * MIB),
    "A bot id of 79 MiB, while a large bot is taught": lambda: classify(
        bot_id="a" * 79 * MIB
    )._replace(beside_a_job=True),
    "A health check of 79 MiB": lambda: classify(bot_id="a" * 79 * MIB)._replace(
        method="/grpc.health.v1.Health/Check"
    ),
    "gRPC, 79 MiB in gzip": lambda: classify(bot_id="a" * 79 * MIB)._replace(
        transport="gRPC, gzip"
    ),
    "gRPC, 400 MiB in gzip": lambda: Request("Classify", bytes(400 * MIB), "gRPC, gzip"),
    "JSON batch, 100 MiB of empty entries": lambda: Request(
        "BatchClassify", b'{"messages":[' + filled(b"{},", 100) + b"{}]}", "JSON"
    ),
    "JSON, 400 MiB in gzip": lambda: Request(
        "Classify", gzip.compress(bytes(400 * MIB)), "JSON, gzip"
    ),
}

_prepared: list[Request] = []


def _prepare(name: str) -> bool:
    _prepared[:] = [INPUTS[name]()]
    return _prepared[0].beside_a_job


def _send(address: str, url: str, key: str) -> tuple[bool, float]:
    """Give whether the prepared request was refused, and the seconds that it took."""
    (method, body, transport, _), start = _prepared[0], time.perf_counter()
    headers, packed = {"authorization": f"Bearer {key}"}, transport.endswith("gzip")
    if transport.startswith("JSON"):
        headers["Content-Type"] = "application/json"
        headers["Content-Encoding"] = "gzip" if packed else "identity"
        connection = HTTPConnection(urlsplit(url).netloc, timeout=600)
        connection.request("POST", _SERVICE + method, body, headers)
        return 400 <= connection.getresponse().status < 500, time.perf_counter() - start
    compression = grpc.Compression.Gzip if packed else None
    with grpc.insecure_channel(address, compression=compression) as channel:
        try:
            channel.unary_unary(urljoin(_SERVICE, method))(body, 600, tuple(headers.items()))
        except grpc.RpcError as error:
            refusals = "INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "NOT_FOUND"
            return error.code().name in refusals, time.perf_counter() - start
    return False, time.perf_counter() - start


class Outcome(NamedTuple):
    refused: bool
    seconds: float
    server_bytes: int | None
    """How far the serving process's peak rose, unless a job raised it too."""
    sandbox_bytes: int
    latencies: list[float]


async def measure(server: LocalServer, sender: Executor, loud: str, quiet: str) -> Outcome:
    process, latencies, children = psutil.Process(server.process.pid), [], [0]
    async with AsyncClient(server.address, api_key=quiet) as client:

        async def ask(_number: int) -> None:
            start = time.perf_counter()
            await client.classify("quiet", "where is it")
            latencies.append(time.perf_counter() - start)

        async def watch(_number: int) -> None:
            with suppress(psutil.Error):
                # Until it has its own command line, a child shows its parent's memory.
                own = (c for c in process.children() if "intentd_server.sandbox" in c.cmdline())
                children.append(sum(child.memory_info().rss for child in own))

        def over() -> bool:
            return sent.done() and len(latencies) >= RATE * _LEAST_SECONDS

        await client.classify("quiet", "hello")
        before = server.memory()
        await asyncio.to_thread(
            Path(f"/proc/{process.pid}/clear_refs").write_text, "5"
        )  # The peak.
        sent = sender.submit(_send, server.address, server.url, loud)
        await asyncio.gather(open_loop(RATE, 600, ask, over), open_loop(20, 600, watch, over))
    return Outcome(*sent.result(), server.memory("VmHWM") - before, max(children), latencies)


async def measure_beside_a_job(
    server: LocalServer, sender: Executor, loud: str, quiet: str
) -> Outcome:
    intents = {f"n{a}": [f"move item {b} to shelf {a}" for b in range(100)] for a in range(200)}
    async with AsyncClient(server.address, api_key=loud) as client:
        teaching = asyncio.create_task(client.upsert_intents(BOT, intents, language="en"))
        await asyncio.sleep(1)
        outcome = await measure(server, sender, loud, quiet)
        assert teaching.cancel(), "The job ended too soon."
    return outcome._replace(server_bytes=None)


def drill(name: str, sender: Executor) -> Outcome:
    """On a new server, so that no memory left over from another input hides this one's."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--api-key", "root") as server,
        server.client(api_key="root") as admin,
    ):
        admin.upsert_intents("quiet", INTENTS, language="en")
        loud = admin.create_key("loud", role="edit", bots=[BOT, f"{BOT}."])[1]
        quiet = admin.create_key("quiet", role="classify", bots=["quiet"])[1]
        if not sender.submit(_prepare, name).result():
            return asyncio.run(measure(server, sender, loud, quiet))
        return asyncio.run(measure_beside_a_job(server, sender, loud, quiet))


def main(wanted: list[str]) -> None:
    names = [name for name in INPUTS if any(part in name for part in wanted or [""])]
    # From another process, so that sending does not delay the calls that are timed.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as sender:
        outcomes = {name: drill(name, sender) for name in names}
    header = "Input", "Refused in, s", "Server, MB", "Sandbox, MB", "Other tenant's p99, ms"
    rows = (
        [
            name,
            f"{one.seconds:.1f}" if one.refused else "not refused",
            "–" if one.server_bytes is None else f"{one.server_bytes / 1e6:.0f}",
            f"{one.sandbox_bytes / 1e6:.0f}",
            f"{1000 * p99(one.latencies):.0f}",
        ]
        for name, one in outcomes.items()
    )
    print(table(header, rows))
    sys.exit(
        not all(
            one.refused
            and (one.server_bytes or 0) < MOST_MB * 1e6
            and p99(one.latencies) <= MOST_P99_SECONDS
            for one in outcomes.values()
        )
    )


if __name__ == "__main__":
    main(sys.argv[1:])
