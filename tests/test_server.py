"""Starting, stopping, crashing and guarding a real server process."""

import asyncio
import json
import logging
import queue
import socket
import sqlite3
import sys
import time
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import click
import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_reflection.v1alpha.reflection_pb2_grpc import ServerReflectionStub

from benchmarks.drills import crashes, overload
from intentd import ServerError
from intentd._errors import from_rpc
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub
from intentd_server.api.status import status_of
from intentd_server.cli import serve
from intentd_server.cli.logs import start_logging
from scripts import check_platform
from tests.conftest import SHOP, run_cli
from tests.harness.server import LocalServer, QuickServer

SERVICE = pb.DESCRIPTOR.services_by_name["IntentService"]
MESSAGES = ["my package has not arrived", "refund please", "what is a quasar"]
SERVING = health_pb2.HealthCheckResponse.SERVING


def health(channel):
    return health_pb2_grpc.HealthStub(channel)


def test_health_reflection_and_info(server, client, shop):
    with grpc.insecure_channel(server.address) as channel:
        for name in ("", SERVICE.full_name):
            request = health_pb2.HealthCheckRequest(service=name)
            assert health(channel).Check(request).status == SERVING
        assert SERVICE.full_name in ProtoReflectionDescriptorDatabase(channel).get_services()
    info = client.get_server_info()
    assert (info.default_method, info.limits["messages_per_batch"]) == ("adaptive", 1_000)
    english = info.encoders[0]
    assert (english.alias, english.precision, english.trained) == ("english", "int8", True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_serving_process_has_not_loaded_torch(server, shop):
    libraries = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "onnxruntime" in libraries
    assert "libtorch" not in libraries


def test_kill_9_loses_no_acknowledged_write_and_leaves_no_partial_one(tmp_path, location):
    outcome = crashes.drill(tmp_path, location, kills=2)
    assert outcome.acknowledged > 0
    assert (outcome.lost, outcome.partial) == (0, 0)


def test_a_restart_changes_no_answer_and_needs_no_hub(tmp_path):
    with QuickServer(tmp_path, real_encoders=True) as first, first.client() as client:
        for method in ("adaptive", "prototype"):
            client.upsert_intents(method, SHOP, language="en", method=method)
        before = {bot: client.classify_batch(bot, MESSAGES) for bot in ("adaptive", "prototype")}
        first.kill()
    with LocalServer(tmp_path, env={"HF_HUB_OFFLINE": "1"}) as second, second.client() as client:
        assert {bot: client.classify_batch(bot, MESSAGES) for bot in before} == before


def test_stopping_ends_idle_streams_and_lets_a_running_call_finish(tmp_path):
    silence = queue.SimpleQueue()
    with (
        LocalServer(tmp_path, "--grace", "600", command=overload.COMMAND) as server,
        server.client(retries=0) as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        client.upsert_intents("shop", SHOP, language="en")
        stub, message = IntentServiceStub(channel), pb.ClassifyRequest(bot_id="shop", text="hi")
        request = pb.StreamClassifyRequest(message=message)
        idle = stub.StreamClassify(chain([request], iter(silence.get, None)))
        trickle = stub.StreamClassify(time.sleep(0.1) or request for _ in range(10_000))
        busy = stub.StreamClassify(iter([request] * 30))
        listing = [reflection_pb2.ServerReflectionRequest(list_services="")]
        reflecting = ServerReflectionStub(channel).ServerReflectionInfo(
            chain(listing, iter(silence.get, None))
        )
        watch = health(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == SERVING
        for stream in (idle, trickle, reflecting, busy):
            next(stream)

        server.process.terminate()
        assert server.process.wait(60) == 0
        assert [news.status for news in watch] == [health_pb2.HealthCheckResponse.NOT_SERVING]
        assert len(list(busy)) == 29
        assert "stopping" in idle.details()
        assert idle.code() == grpc.StatusCode.UNAVAILABLE
    for _ in (idle, reflecting):
        silence.put(None)
    assert "Traceback" not in server.log.read_text()


def test_an_async_write_to_a_stream_that_has_just_ended_is_no_fault_of_the_server(server):
    async def write_too_late():
        async with grpc.aio.insecure_channel(server.address) as channel:
            call = channel.stream_stream(f"/{SERVICE.full_name}/StreamClassify")()
            await call.write(b"")
            await call.read()
            await call.write(b"\xff")  # The server ends the stream for this.
            time.sleep(0.1)  # noqa: ASYNC251 (so that we write before we hear of it)
            with suppress(grpc.RpcError, asyncio.InvalidStateError):
                await call.write(b"")
            return grpc.aio.AioRpcError(await call.code(), (), (), await call.details())

    for _ in range(8):  # gRPC does not always lose this race.
        assert not isinstance(from_rpc(asyncio.run(write_too_late()), server.address), ServerError)


def test_on_windows_serve_says_what_is_supported(monkeypatch):
    monkeypatch.setattr(serve, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(click.ClickException, match="WSL or in Docker"):
        serve.serve.callback()


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("CPython 3.11.2 glibc 2.36 x86_64", True),
        ("CPython 3.14.0 macOS 26.1 arm64", True),
        ("CPython 3.9.18 glibc 2.36 x86_64", False),
        ("CPython 3.15.0a1 glibc 2.36 x86_64", False),
        ("PyPy 3.11.2 glibc 2.36 x86_64", False),
        ("CPython 3.11.2 glibc 2.17 x86_64", False),
        ("CPython 3.11.2 musl 1.2.5 x86_64", False),
        ("CPython 3.11.2 macOS 15.1 x86_64", False),
    ],
)
def test_make_knows_where_the_install_would_fail(found, expected):
    assert check_platform.supported(*found.split()) == expected


def test_bots_beyond_the_memory_budget_come_back_with_the_same_answers(tmp_path):
    with (
        QuickServer(tmp_path, "--bot-memory", "0", real_encoders=True) as server,
        server.client() as client,
    ):
        client.upsert_intents("one", SHOP, language="en")
        before = client.classify_batch("one", MESSAGES)
        client.upsert_intents("two", {"a": ["b"]}, language="en")
        assert client.classify_batch("one", MESSAGES) == before


def test_it_refuses_a_public_address_without_a_key(tmp_path):
    ran = run_cli("serve", "--host", "0.0.0.0", "--store", tmp_path / "bots.db", "--api-key", "")
    assert (ran.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "INTENTD_API_KEY" in ran.stderr


def test_a_second_server_can_share_neither_port_nor_store(server, tmp_path):
    port = server.address.rpartition(":")[2]
    ran = run_cli("serve", "--port", port, "--store", tmp_path / "bots.db", "--preload", "none")
    assert (ran.returncode, "--port" in ran.stderr) == (1, True)
    ran = run_cli("serve", "--port", "0", "--store", server.store)
    assert (ran.returncode, "Another server" in ran.stderr) == (1, True)


def test_an_unreachable_hub_is_explained_and_leaves_no_half_export(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": "1",  # Spares the test the client's own retries.
        }
        options = "--port", "0", "--store", tmp_path / "bots.db", "--cache-dir", tmp_path
        ran = run_cli("serve", *options, env=env)
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)
    assert "[1/3] Downloading" in ran.stderr
    assert "intentd prepare" in ran.stderr
    assert list((tmp_path / "encoders").iterdir()) == []


def test_an_operators_model_serves_with_a_warning_and_its_bots_outlive_it(tmp_path, tiny_options):
    with (
        QuickServer(tmp_path, *tiny_options, real_encoders=True) as server,
        server.client() as client,
    ):
        result = client.upsert_intents("shop", SHOP, encoder="tiny")
        assert "untrained_encoder" in [warning.kind for warning in result.warnings]
        before = client.classify("shop", "can I get a refund now")
        assert before.ranking[0].intent == "refund"

    # As after an upgrade that changes the encoder's fingerprint: no stored vector is of use.
    with closing(sqlite3.connect(server.store)) as db, db:
        db.execute("UPDATE embeddings SET fingerprint = 'old', vector = zeroblob(2)")
    with (
        QuickServer(tmp_path, *tiny_options, real_encoders=True) as server,
        server.client() as client,
    ):
        assert client.classify("shop", "can I get a refund now") == before

    with QuickServer(tmp_path, real_encoders=True) as server, server.client() as client:
        assert client.get_bot("shop").intents == SHOP
        with pytest.raises(ServerError, match="--add-encoder tiny=MODEL"):
            client.classify("shop", "hello")


@pytest.mark.parametrize("kind", ["text", "json"])
def test_a_bugs_text_reaches_neither_the_caller_nor_the_log(kind, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging(kind)
    with pytest.raises(KeyError) as raised:
        {}["terces"[::-1]]
    code, text = status_of(raised.value)
    log = capsys.readouterr().err
    assert (code, "secret" in text + log) == (grpc.StatusCode.INTERNAL, False)
    assert "KeyError" in (json.loads(log)["exception"] if kind == "json" else log)
