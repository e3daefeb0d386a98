"""The scenarios in conformance.json, from every client, with equal results."""

import asyncio
import contextlib
import copy
import functools
import json
import math
import re
import socket
import sqlite3
import subprocess
from dataclasses import is_dataclass
from datetime import datetime
from inspect import isgenerator
from pathlib import Path
from types import SimpleNamespace
from urllib.error import URLError

import grpc
import pytest
from google.protobuf import json_format

from intentd import (
    AsyncClient,
    Client,
    EntityType,
    Example,
    IntentdError,
    LabeledText,
    Message,
    Span,
)
from intentd import Bot as BotResult
from intentd._errors import from_status
from intentd.v1 import intent_service_pb2 as pb
from intentd_server import LocalClient
from intentd_server.review.recorder import message_id
from intentd_server.store.opening import open_database
from tests.conftest import TYPESCRIPT, http, need_node
from tests.harness.postgres import free_port
from tests.harness.server import QuickServer
from tests.in_process import add_bot

SCENARIOS = json.loads(Path(__file__).with_name("conformance.json").read_bytes())
# Mostly spaces, which cost the encoder nothing.
LONG_TEXTS = [f"text {number % 10}{' ' * (3_900 + number // 10)}end" for number in range(1_100)]
TIMES = {"last_seen", "written_at"}
# Their keys are the user's own, in any language's style.
BY_NAME = {"metadata", "limits", "intents", "examples", "descriptions", "entities", "values"}


class HttpClient(Client):
    """The Python SDK's arguments and results, with JSON over HTTP in between."""

    def _send(self, rpc):
        server, path = (
            SimpleNamespace(url=f"http://{self._address}/"),
            f"intentd.v1.IntentService/{rpc.method}",
        )
        try:
            request = json_format.MessageToDict(rpc.request)
            status, body = http(
                server, path, request, self._metadata(rpc.bot), timeout=self._timeout or 120
            )
        except TimeoutError:
            raise from_status(grpc.StatusCode.DEADLINE_EXCEEDED, "") from None
        except URLError:
            raise from_status(grpc.StatusCode.UNAVAILABLE, "") from None
        if status != 200:
            raise from_status(grpc.StatusCode[body["code"].upper()], body["message"])
        return json_format.ParseDict(body, getattr(pb, f"{rpc.method}Response")())


def example(given):
    if not isinstance(given, dict):
        return given
    return Example(given["text"], [Span(**span) for span in given.get("spans", ())])


def invoke(client, step):
    """Plain JSON becomes the SDK's own values."""
    arguments, options = list(step["args"]), dict(step["options"])
    if step["call"] == "upsert_intents":
        arguments[1] = {
            name: [*map(example, own)] if isinstance(own, list) else own
            for name, own in arguments[1].items()
        }
    if step["call"] == "evaluate" and len(arguments) > 1:
        arguments[1] = [
            LabeledText(example(row), row["intent"], allowed_intents=row.get("allowed_intents"))
            if isinstance(row, dict)
            else row
            for row in arguments[1]
        ]
    if "entities" in options:
        options["entities"] = {n: EntityType(**one) for n, one in options["entities"].items()}
    if "now" in options:
        options["now"] = datetime.fromisoformat(options["now"])
    if step["call"] in ("classify_batch", "stream_classify"):
        arguments[1] = [Message(**m) if isinstance(m, dict) else m for m in arguments[1]]
    return getattr(client, step["call"])(*arguments, **options)


def blocking(kind, step):
    try:
        with kind(step["address"], **step["client"]) as client:
            result = invoke(client, step)
            return list(result) if isgenerator(result) else result
    except IntentdError as error:
        return error


async def awaited(step):
    try:
        async with AsyncClient(step["address"], **step["client"]) as client:
            result = invoke(client, step)
            return [item async for item in result] if hasattr(result, "__aiter__") else await result
    except IntentdError as error:
        return error


def in_typescript(steps):
    given = json.dumps(steps).replace('"allowed_intents"', '"allowedIntents"')
    command = "node", TYPESCRIPT / "dist/test/conformance.js"
    return json.loads(subprocess.check_output(command, input=given.encode(), timeout=300))


def in_process(local, steps):
    """Steps for a server that is absent or silent mean nothing here."""

    def with_key(_address, api_key):
        twin = copy.copy(local)
        twin._api_key = None if api_key == "root" else api_key
        return contextlib.nullcontext(twin)

    return [None if "server" in step else blocking(with_key, step) for step in steps]


RUNNERS = {
    "sync": lambda steps: [blocking(Client, step) for step in steps],
    "async": lambda steps: [asyncio.run(awaited(step)) for step in steps],
    "http": lambda steps: [blocking(HttpClient, step) for step in steps],
    "typescript": in_typescript,
}


def plain(value, bot):
    if isinstance(value, IntentdError):
        value = {"error": type(value).__name__, "id": value.id, "bot": value.bot}
    if isinstance(value, BotResult):
        texts = {name: [*map(str, own)] for name, own in value.intents.items()}
        value = vars(value) | {"intents": texts, "examples": value.examples}
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Example):
        value = {"text": value.text, "spans": value.spans}
    if isinstance(value, dict):
        snake = {
            re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", name): own for name, own in value.items()
        }
        return {
            name: by_name(own, bot)
            if name in BY_NAME and isinstance(own, dict)
            else plain(own, bot)
            for name, own in snake.items()
            if name not in TIMES and not (name == "next_page_token" and own)  # It holds a time.
        }
    if isinstance(value, list):
        return [plain(item, bot) for item in value]
    return (
        value.replace(bot, "$BOT")
        if isinstance(value, str)
        else "inf"
        if value == math.inf
        else value
    )


def by_name(values, bot):
    return {name: plain(own, bot) for name, own in values.items()}


def part(value, shape):
    """What `shape` says anything about."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return {name: part(value.get(name, "absent"), own) for name, own in shape.items()}
    if isinstance(shape, list) and isinstance(value, list) and len(shape) == len(value):
        return list(map(part, value, shape))
    return value


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    # A bot whose encoder this server is not given.
    with open_database(str(folder / "bots.db")) as database:
        add_bot(database, "orphan", encoder="gone")
    with (
        QuickServer(folder, "--api-key", "root", real_encoders=True) as server,
        server.client(api_key="root") as root,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        words = {
            "$READER": root.create_key("reader", role="classify", bots=["*"])[1],
            "$NO_ROOM": root.create_key("full", role="edit", bots=["*"], max_bots=0)[1],
            "$ID": message_id("password reset"),
        }
        others = {"absent": free_port(), "silent": silent.getsockname()[1]}
        with contextlib.closing(sqlite3.connect(server.store)) as database:
            database.execute("VACUUM INTO ?", [str(folder / "local.db")])
        local = LocalClient(folder / "local.db")
        runners = RUNNERS | {"local": functools.partial(in_process, local)}

        @functools.cache
        def results(runner, scenario):
            bot = f"{runner}-{list(SCENARIOS).index(scenario)}"
            text = json.dumps(SCENARIOS[scenario]).replace('"$LONG_TEXTS"', json.dumps(LONG_TEXTS))
            for word, value in (words | {"$BOT": bot}).items():
                text = text.replace(word, value)
            steps = json.loads(text)
            for step in steps:
                own = server.url[7:-1] if runner == "http" else server.address
                address = f"127.0.0.1:{others[step['server']]}" if "server" in step else own
                step["address"] = address
                step["client"] = {"api_key": "root"} | step.get("client", {})
                step.setdefault("options", {})
            found = plain(runners[runner](steps), bot)
            for number, (step, result) in enumerate(zip(steps, found, strict=True)):
                if runner == "local" and "server" in step:
                    result = found[number] = results("sync", scenario)[number]
                assert part(result, step["expect"]) == step["expect"], step["call"]
            return found

        with local:
            yield results


@pytest.mark.parametrize(
    ("runner", "scenario"),
    [(r, s) for r in [*RUNNERS, "local"][1:] for s in SCENARIOS if (r, s) != ("http", "stream")],
)
def test_each_client_gives_what_is_expected_and_what_blocking_python_gives(run, runner, scenario):
    if runner == "typescript":
        need_node()
    assert run(runner, scenario) == run("sync", scenario)
