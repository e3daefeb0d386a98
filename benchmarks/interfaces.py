"""Each client and RPC: `python -m benchmarks.interfaces DATA`, after `make typescript`."""

import asyncio
import http.client
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import grpc

from benchmarks import entities_data
from benchmarks.datasets import full
from benchmarks.running import table
from benchmarks.timing import seconds
from intentd import AsyncClient, Client, EntityType
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub
from intentd_server import LocalClient
from intentd_server.formats.tables import csv_lines
from tests.harness.server import LocalServer

TURNS, TEXT = 1_000, "how much do i have left in checking"
NODE_SCRIPT = Path(__file__).parents[1] / "client/typescript/dist/test/overhead.js"
SIZES = {
    "50 examples, 10 messages": (10, 5, 10),
    "5,000 examples, 1,000 messages": (100, 50, 1_000),
}


def overheads(server: LocalServer, bot: str) -> str:
    """One `Classify` by each in turn, so that all meet the same noise."""
    request, loop = pb.ClassifyRequest(bot_id=bot, text=TEXT), asyncio.Runner()

    async def connect() -> tuple[IntentServiceStub, AsyncClient]:
        return IntentServiceStub(grpc.aio.insecure_channel(server.address)), AsyncClient(
            server.address
        )

    async def bare_async() -> None:
        await async_stub.Classify(request)

    def over_http(path: str = "/intentd.v1.IntentService/Classify") -> None:
        body = json.dumps({"botId": bot, "text": TEXT}).encode()
        web.request("POST", path, body, {"Content-Type": "application/json"})
        assert "code" not in json.load(web.getresponse())

    stub, client = IntentServiceStub(grpc.insecure_channel(server.address)), server.client()
    web, (async_stub, async_client) = (
        http.client.HTTPConnection(server.url[7:-1]),
        loop.run(connect()),
    )
    calls: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "Python SDK": (lambda: stub.Classify(request), lambda: client.classify(bot, TEXT)),
        "Python SDK, asyncio": (
            lambda: loop.run(bare_async()),
            lambda: loop.run(async_client.classify(bot, TEXT)),
        ),
        "HTTP and JSON, from Python": (lambda: stub.Classify(request), over_http),
        "Rasa's route, against HTTP and JSON": (
            over_http,
            lambda: over_http(f"/rasa/{bot}/model/parse"),
        ),
        "A label, against its bot": (
            lambda: client.classify(bot, TEXT),
            lambda: client.classify(f"{bot}@production", TEXT),
        ),
    }
    client.set_label(bot, "production", 1)
    medians = {}
    for name, pair in calls.items():
        times = zip(*([seconds(call) for call in pair] for _ in range(TURNS)), strict=True)
        medians[name] = [1000 * median(own) for own in times]
    printed = subprocess.check_output(
        ["node", NODE_SCRIPT, server.address, bot, TEXT, str(3 * TURNS)]
    )
    medians["TypeScript SDK"] = [*map(float, printed.split())]
    rows = (
        [name, f"{bare:.2f}", f"{own:.2f}", f"{own - bare:+.2f}"]
        for name, (bare, own) in medians.items()
    )
    return table(("Client", "Baseline, ms", "Client, ms", "Difference"), rows)


def kinds_of_message(data: Path, server: LocalServer, local: Client) -> str:
    """Each kind through each interface, on messages that are new to it."""
    snips = entities_data.snips(data, 70, "valid")
    short = random.Random(0).sample([row.text for row in snips.messages], len(snips.messages))
    plain = {name: list(map(str, own)) for name, own in snips.intents().items()}
    builtins = {name: EntityType(builtin=name) for name in ("date", "time", "number", "money")}
    bots = {
        "plain": {"intents": plain, "language": "en"},
        "entities": {"intents": snips.intents(), "entities": builtins, "language": "en"},
        "multilingual": {"intents": plain, "encoder": "multilingual"},
    }
    kinds = {
        "Short": ("plain", short[:100]),
        "Short, with entities": ("entities", short[:100]),
        "Short, `multilingual`": ("multilingual", short[:100]),
        "Two requests": ("plain", [" and also ".join(short[n : n + 2]) for n in range(0, 120, 2)]),
        "Ten sentences": ("plain", [". ".join(short[n : n + 10]) for n in range(0, 300, 10)]),
        "4,096 characters": ("plain", [". ".join(short[n:])[:4096] for n in range(0, 500, 50)]),
    }
    client, web = server.client(), http.client.HTTPConnection(server.url[7:-1])
    for bot, taught in bots.items():
        client.upsert_intents(bot, **taught)
        local.upsert_intents(bot, **taught)

    def rasa(bot: str, text: str) -> None:
        web.request("POST", f"/rasa/{bot}/model/parse", json.dumps({"text": text}).encode())
        assert "code" not in json.load(web.getresponse())

    rows = []
    for name, (bot, texts) in kinds.items():
        calls = local.classify, client.classify, rasa
        times = [median(seconds(call, bot, text) for text in texts) for call in calls]
        times.append(seconds(list, client.stream_classify(bot, texts)) / len(texts))
        times.append(seconds(client.classify_batch, bot, texts) / len(texts))
        rows.append([name, *(f"{1000 * taken:.3g}" for taken in times)])
    header = "A message, ms", "`LocalClient`", "SDK", "Rasa's route", "In a stream", "In a batch"
    return table(header, rows)


def every_call(
    client: Client, intents: dict[str, list[str]], texts: list[str]
) -> Iterator[tuple[str, float]]:
    """Time each RPC once, in an order in which each has something to work on."""
    rows = [("text", "intent"), *((text, name) for name, own in intents.items() for text in own)]
    file, first = {"bot.csv": csv_lines(rows).encode()}, next(iter(intents))
    yield (
        "UpsertIntents, new bot",
        seconds(client.upsert_intents, "bot", intents, language="en", capture=True),
    )
    yield "ImportBot, unchanged", seconds(client.import_bot, "bot", file)
    yield "Classify", median(seconds(client.classify, "bot", text) for text in texts[:50])
    yield "BatchClassify", seconds(client.classify_batch, "bot", texts)
    yield "StreamClassify", seconds(list, client.stream_classify("bot", texts))
    yield "GetBot", seconds(client.get_bot, "bot")
    yield (
        "EvaluateBot, on the messages",
        seconds(client.evaluate, "bot", [(t, first) for t in texts]),
    )
    yield "GetTraffic", seconds(client.get_traffic, "bot")
    yield "ListMessages", seconds(client.list_messages, "bot")
    yield "SuggestIntents", seconds(client.suggest_intents, "bot")
    labels = {message.id: first for message in client.list_messages("bot").messages}
    yield "LabelMessages, up to 50", seconds(client.label_messages, "bot", labels)
    yield "DeleteIntents", seconds(client.delete_intents, "bot", [first])
    yield "ListRevisions", seconds(client.list_revisions, "bot")
    yield (
        "RestoreRevision",
        seconds(client.restore_revision, "bot", client.get_bot("bot").revision - 1),
    )
    oldest = client.list_revisions("bot")[-1].revision
    yield "DiffBot", seconds(client.diff_bot, "bot", oldest, oldest + 1)
    yield "SetLabel, to the first revision", seconds(client.set_label, "bot", "production", oldest)
    yield "ExportBot", seconds(client.export_bot, "bot")
    yield "EraseTexts, one", seconds(client.erase_texts, "bot", intents[first][:1])
    yield "PurgeMessages", seconds(client.purge_messages, "bot")
    yield "ListBots", seconds(client.list_bots)
    yield "DeleteBot", seconds(client.delete_bot, "bot")
    yield "GetServerInfo", seconds(client.get_server_info)
    yield "CreateKey", seconds(client.create_key, "key", role="edit", bots=["bot"])
    yield "ListKeys", seconds(client.list_keys)
    yield "RevokeKey", seconds(client.revoke_key, client.list_keys()[-1].id)


def messages(data: Path) -> None:
    task = full(data, "CLINC150", "valid")
    with tempfile.TemporaryDirectory() as scratch, LocalServer(Path(scratch)) as server:
        server.client().upsert_intents(
            "bot", {n: own[:5] for n, own in task.intents.items()}, language="en"
        )
        print(overheads(server, "bot"), end="\n\n")
        with LocalClient() as local:
            print(kinds_of_message(data, server, local), end="\n\n")


def calls(data: Path) -> None:
    task, rows = full(data, "CLINC150", "valid"), defaultdict(list)
    options = "--api-key", "root", "--preload", "english"
    with tempfile.TemporaryDirectory() as scratch, LocalServer(Path(scratch), *options) as server:
        for count, each, asked in SIZES.values():
            intents = {name: own[:each] for name, own in list(task.intents.items())[:count]}
            texts = [text for text, _ in task.messages[::3][:asked]]
            for name, taken in every_call(server.client(api_key="root"), intents, texts):
                rows[name].append(f"{1000 * taken:,.0f}")
    print(table(("Milliseconds", *SIZES), ([name, *own] for name, own in rows.items())))


if __name__ == "__main__":
    messages(Path(sys.argv[1]))
    calls(Path(sys.argv[1]))
