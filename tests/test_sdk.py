import asyncio
import inspect
import os
import queue
import socket
import subprocess
import sys
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice

import grpc
import pytest

import intentd
from intentd import AsyncClient, Client, DeadlineExceededError, NotFoundError, UnavailableError
from intentd._streams import WINDOW
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1 import intent_service_pb2_grpc as pb_grpc
from tests.conftest import ROOT, SHOP, TYPESCRIPT, eventually, need_node


def test_importing_the_sdk_loads_only_grpc_and_protobuf():
    code = "import sys, intentd; print(*{m.split('.')[0] for m in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"grpc", "google"} <= set(loaded)
    assert not {"intentd_server", "numpy", "click", "yaml"} & set(loaded)


def test_both_clients_have_the_same_methods():
    def methods(kind):
        names = (name for name in dir(kind) if not name.startswith("_"))
        return {name: list(inspect.signature(getattr(kind, name)).parameters) for name in names}

    assert methods(Client) == methods(AsyncClient)
    assert methods(Client)["classify"][:3] == ["self", "bot", "text"]


def test_every_exported_error_derives_from_the_base():
    errors = [getattr(intentd, name) for name in intentd.__all__ if name.endswith("Error")]
    assert len(errors) > 5
    assert all(issubclass(error, intentd.IntentdError) for error in errors)


def test_the_packages_have_one_version():
    server = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert intentd.__version__ == server
    assert f'"version": "{server}"' in (TYPESCRIPT / "package.json").read_text()


def test_a_result_is_built_from_an_intent_alone():
    sure, rejected = intentd.Result("refund"), intentd.Result(intent=None)
    assert (sure.out_of_domain, sure.ranking) == (False, [intentd.Candidate("refund", 1)])
    assert [request.intent for request in sure.requests] == ["refund"]
    assert (rejected.out_of_domain, rejected.confidence, rejected.requests) == (True, 0, [])
    assert intentd.Result("refund", 0.4).ranking[0].confidence == 0.4


def test_an_update_shows_on_an_open_stream(client, shop):
    outbox = queue.SimpleQueue()
    answers = client.stream_classify(shop, iter(outbox.get, None))
    outbox.put("tell me a joke")
    assert next(answers).intent is None
    client.upsert_intents(shop, {"joke": ["say something funny", "know any jokes"]})
    outbox.put("tell me a joke")
    answer = next(answers)
    assert (answer.intent, answer.revision) == ("joke", 2)
    client.delete_bot(shop)
    outbox.put("tell me a joke")
    assert isinstance(next(answers), NotFoundError)
    outbox.put(None)
    assert list(answers) == []


def failing_source():
    yield "can I get a refund"
    raise KeyError("the caller's own bug")


def test_an_error_in_the_source_of_a_stream_reaches_the_caller(client, shop):
    answers = client.stream_classify(shop, failing_source())
    assert next(answers).intent == "refund"
    with pytest.raises(KeyError, match="own bug"):
        next(answers)


def test_the_async_client_gives_the_same_results(server, client, bot):
    texts = ["where is my parcel", "what is a quasar"]

    async def source():
        for text in texts:
            yield text

    async def scenario():
        async with AsyncClient(server.address) as other:
            assert (await other.upsert_intents(bot, SHOP, language="en")).revision == 1
            expected = client.classify_batch(bot, texts)
            assert await asyncio.gather(*(other.classify(bot, t) for t in texts)) == expected
            assert await other.classify_batch(bot, texts) == expected
            assert [r async for r in other.stream_classify(bot, source())] == expected
            assert [r async for r in other.stream_classify(bot, texts)] == expected
            with pytest.raises(KeyError, match="own bug"):
                _ = [r async for r in other.stream_classify(bot, failing_source())]
            assert await other.list_bots(prefix=bot) == client.list_bots(prefix=bot)
            await other.delete_bot(bot)
            with pytest.raises(NotFoundError):
                await other.get_bot(bot)

    asyncio.run(scenario())


class Flaky(pb_grpc.IntentServiceServicer):
    def __init__(self):
        self.seen = []

    def UpsertIntents(self, request, context):
        metadata = dict(context.invocation_metadata())
        self.seen.append((request.request_id, metadata["intentd-bot"]))
        if len(self.seen) < 3:
            context.abort(grpc.StatusCode.UNAVAILABLE, "restarting")
        return pb.UpsertIntentsResponse(result=pb.WriteResult(revision=5))

    def StreamClassify(self, requests, context):
        for request in islice(requests, 2):  # Then it ends with OK, whatever is unanswered.
            answer = pb.ClassifyResponse(intent=request.message.text)
            yield pb.StreamClassifyResponse(outcome=pb.Outcome(answer=answer))

    def Classify(self, request, context):
        return pb.ClassifyResponse(psi=context.time_remaining())


@contextmanager
def serving(servicer):
    mock = grpc.server(ThreadPoolExecutor(2))
    pb_grpc.add_IntentServiceServicer_to_server(servicer, mock)
    port = mock.add_insecure_port("127.0.0.1:0")
    mock.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        mock.stop(0)


def test_a_retried_write_keeps_its_request_id_and_reads_have_a_deadline():
    flaky = Flaky()
    with serving(flaky) as address, Client(address) as client:
        assert client.upsert_intents("bot", SHOP).revision == 5
        assert 50 < client.classify("bot", "hi").psi < 70
    request_id = flaky.seen[0][0]
    assert request_id
    assert flaky.seen == [(request_id, "bot")] * 3


def test_a_stream_that_ends_early_without_an_error_loses_no_message():
    with serving(Flaky()) as address, Client(address) as client:
        assert [r.intent for r in client.stream_classify("bot", list("abcde"))] == list("abcde")


def test_no_server_and_a_silent_server_give_errors_with_remedies():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with Client(address, retries=1) as client, pytest.raises(UnavailableError, match=address):
            client.classify("bot", "hi")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = Client(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
        with client, pytest.raises(DeadlineExceededError, match="Raise timeout="):
            client.classify("bot", "hi")


class Troubled(pb_grpc.IntentServiceServicer):
    def GetBot(self, request, context):
        context.set_trailing_metadata([("intentd-reason", "store_failed")])
        context.abort(grpc.StatusCode.UNAVAILABLE, "Any words.")

    def BatchClassify(self, request, context):
        error = pb.Error(code=grpc.StatusCode.UNAVAILABLE.value[0], reason="store_failed")
        return pb.BatchClassifyResponse(outcomes=[pb.Outcome(error=error)])


def test_a_store_failure_is_known_by_its_reason():
    with serving(Troubled()) as address, Client(address, retries=0) as client:
        with pytest.raises(UnavailableError, match=r"^Any words\.$") as raised:
            client.get_bot("bot")
        (failed,) = client.classify_batch("bot", ["hi"])
    assert raised.value.reason == failed.reason == "store_failed"


class Restored(Flaky):
    """It answers from revision 2, with the revision that was asked for as psi."""

    def UpsertIntents(self, request, context):
        return pb.UpsertIntentsResponse(result=pb.WriteResult(revision=5))

    def Classify(self, request, context):
        return pb.ClassifyResponse(revision=2, psi=request.min_revision)

    def StreamClassify(self, requests, context):
        for request in requests:
            answer = self.Classify(request.message, context)
            yield pb.StreamClassifyResponse(outcome=pb.Outcome(answer=answer))


def test_a_client_stops_asking_for_a_revision_that_a_restore_undid():
    with serving(Restored()) as address, Client(address) as client:
        client.upsert_intents("bot", SHOP)
        assert [client.classify("bot", "hi").psi for _ in range(2)] == [5, 2]
        client.upsert_intents("bot", SHOP)
        streamed = [list(client.stream_classify("bot", ["hi"])) for _ in range(2)]
        assert [answer.psi for (answer,) in streamed] == [5, 2]


class Echo(Restored):
    def __init__(self):
        self.headers = []

    def Classify(self, request, context):
        self.headers.append(dict(context.invocation_metadata()))
        return super().Classify(request, context)

    def SetLabel(self, request, context):
        return pb.SetLabelResponse(revision=2, min_revision=7)


def test_a_label_is_asked_for_its_last_move_and_routed_with_its_bot():
    with serving(echo := Echo()) as address, Client(address) as client:
        client.upsert_intents("bot", SHOP)
        assert [client.classify("bot@live", "hi").psi for _ in range(2)] == [0, 0]
        client.set_label("bot", "live", 2)
        assert [client.classify("bot@live", "hi").psi for _ in range(2)] == [7, 7]
        assert [client.classify(name, "hi").psi for name in ("bot@2", "bot")] == [0, 5]
    assert {headers["intentd-bot"] for headers in echo.headers} == {"bot"}


def test_extra_headers_go_with_calls_and_streams():
    numbers = map(str, count())
    with serving(echo := Echo()) as address:
        for headers in ({"X-Team": "a b"}, lambda: {"x-team": next(numbers)}):
            with Client(address, headers=headers) as client:
                client.classify("bot", "hi")
                list(client.stream_classify("bot", ["hi"]))
    assert [headers["x-team"] for headers in echo.headers] == ["a b", "a b", "0", "1"]
    for bad in ({"a b": "c"}, {"grpc-timeout": "1S"}, {"a": "b\nc"}, {"a": "é"}, {"a": 1}, ["a"]):
        with pytest.raises(intentd.InvalidArgumentError, match="headers"):
            Client(headers=bad)


def test_a_stream_stays_a_window_ahead_of_its_reader_and_leaves_no_thread():
    taken = []

    def endless():
        for number in count():
            taken.append(threading.current_thread())
            yield str(number)

    async def awaited(address):
        async with AsyncClient(address) as client:
            answers = client.stream_classify("bot", endless())
            for read in (1, 2):
                await anext(answers)
                await asyncio.to_thread(stops_at, WINDOW + read)
            await answers.aclose()

    def stops_at(expected):
        eventually(lambda: len(taken) >= expected)
        time.sleep(0.05)
        assert len(taken) == expected

    with serving(Restored()) as address, Client(address) as client:
        answers = client.stream_classify("bot", endless())
        for read in (1, 2):
            next(answers)
            stops_at(WINDOW + read)
        answers.close()
        eventually(lambda: not taken[0].is_alive())
        taken.clear()
        asyncio.run(awaited(address))


CALLS = {
    "python": "import sys, intentd\n"
    "for address in sys.argv[1:]:\n"
    "    intentd.Client(address, retries=0, timeout=20).classify('bot', 'hi')",
    "typescript": f"import {{ Client }} from '{TYPESCRIPT}/dist/src/index.js';"
    "for (const address of process.argv.slice(1)) {"
    "  const client = new Client(address, { retries: 0, timeoutMs: 20_000 });"
    "  await client.classify('bot', 'hi');"
    "  client.close();"
    "}",
}


@pytest.mark.parametrize("language", CALLS)
def test_only_calls_to_other_machines_go_through_the_proxy(language):
    command = [sys.executable, "-c", CALLS[language]]
    if language == "typescript":
        need_node()
        command = ["node", "--input-type=module", "-e", CALLS[language]]
    with serving(Flaky()) as address, socket.create_server(("127.0.0.1", 0)) as proxy:
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        env["https_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        named = address.replace("127.0.0.1", "localhost")
        addresses = address, named, f"dns:///{named}", f"ipv4:{address}", "intentd.invalid:1"
        proxy.settimeout(60)
        with (
            subprocess.Popen([*command, *addresses], env=env) as caller,
            proxy.accept()[0] as first,
        ):
            asked = first.recv(100)
            caller.kill()
    assert asked.startswith(b"CONNECT intentd.invalid:1 ")
