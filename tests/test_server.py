"""Starting, stopping, crashing and guarding a real server process."""

import queue
import socket
import sqlite3
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from benchmarks.local_server import LocalServer
from intentd import AuthenticationError, IntentdError, ServerError, Tls, UnavailableError
from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.status import status_of
from tests.conftest import SHOP, run_cli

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


def test_kill_9_loses_no_acknowledged_write_and_changes_no_answer(tmp_path):
    acknowledged, enough = [], threading.Event()

    def write(client):
        with suppress(IntentdError):
            for n in range(2_000):
                client.upsert_intents("busy", {f"a{n}": ["x"], f"b{n}": ["y"]}, language="en")
                acknowledged.append(n)
                if n == 15:
                    enough.set()

    with LocalServer(tmp_path) as first, first.client(retries=0) as client:
        for method in ("adaptive", "prototype"):
            client.upsert_intents(method, SHOP, language="en", method=method)
        before = {bot: client.classify_batch(bot, MESSAGES) for bot in ("adaptive", "prototype")}
        writer = threading.Thread(target=write, args=(client,))
        writer.start()
        assert enough.wait(120)
        first.process.kill()
        writer.join()

    # With the hub switched off, since a later start must not need it.
    with LocalServer(tmp_path, env={"HF_HUB_OFFLINE": "1"}) as second, second.client() as client:
        assert {bot: client.classify_batch(bot, MESSAGES) for bot in before} == before
        busy = client.get_bot("busy")
    assert busy.revision - len(acknowledged) in (0, 1)
    assert set(busy.intents) == {f"{side}{n}" for side in "ab" for n in range(busy.revision)}


def test_stopping_turns_health_off_and_lets_a_stream_finish(tmp_path):
    with LocalServer(tmp_path) as server, server.client() as client:
        client.upsert_intents("shop", SHOP, language="en")
        outbox = queue.SimpleQueue()
        answers = client.stream_classify("shop", iter(outbox.get, None))
        outbox.put("refund please")
        next(answers)
        with grpc.insecure_channel(server.address) as channel:
            watch = health(channel).Watch(health_pb2.HealthCheckRequest(), timeout=60)
            assert next(watch).status == SERVING
            server.process.terminate()
            assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
        outbox.put("refund please")
        assert next(answers).intent == "refund"
        outbox.put(None)
        assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()


def test_bots_beyond_the_memory_budget_come_back_with_the_same_answers(tmp_path):
    with LocalServer(tmp_path, "--bot-memory", "0") as server, server.client() as client:
        client.upsert_intents("one", SHOP, language="en")
        before = client.classify_batch("one", MESSAGES)
        client.upsert_intents("two", {"a": ["b"]}, language="en")
        assert client.classify_batch("one", MESSAGES) == before


def test_it_refuses_a_public_address_without_a_key(tmp_path):
    ran = run_cli("serve", "--host", "0.0.0.0", "--store", tmp_path / "bots.db", "--api-key", "")
    assert (ran.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "INTENTD_API_KEY" in ran.stderr


def test_with_a_key_every_rpc_but_health_needs_it(tmp_path):
    with LocalServer(tmp_path, env={"INTENTD_API_KEY": "sesame"}) as server:
        with grpc.insecure_channel(server.address) as channel:
            assert health(channel).Check(health_pb2.HealthCheckRequest()).status == SERVING
            for method in SERVICE.methods:
                call = channel.stream_stream(f"/{SERVICE.full_name}/{method.name}")
                assert call(iter([b""]), timeout=30).code() == grpc.StatusCode.UNAUTHENTICATED
        with server.client(api_key="sesam") as wrong, pytest.raises(AuthenticationError):
            wrong.list_bots()
        with server.client(api_key="sesame") as right:
            assert right.list_bots() == []
    assert "sesam" not in server.log.read_text()


def test_tls(tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    issued.cert_chain_pems[0].write_to_path(cert := tmp_path / "cert.pem")
    with LocalServer(tmp_path, "--tls-key", str(key), "--tls-cert", str(cert)) as server:
        with server.client(tls=Tls(root_certificates=authority.cert_pem.bytes())) as client:
            assert client.list_bots() == []
        with server.client(retries=0) as plain, pytest.raises(UnavailableError, match="TLS"):
            plain.list_bots()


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
    with LocalServer(tmp_path, *tiny_options) as server, server.client() as client:
        result = client.upsert_intents("shop", SHOP, encoder="tiny")
        assert "untrained_encoder" in [warning.kind for warning in result.warnings]
        before = client.classify("shop", "can I get a refund now")
        assert before.ranking[0].intent == "refund"

    # As after an upgrade that changes the encoder's fingerprint: no stored vector is of use.
    with closing(sqlite3.connect(server.store)) as db, db:
        db.execute("UPDATE embeddings SET key = randomblob(32), vector = zeroblob(2)")
    with LocalServer(tmp_path, *tiny_options) as server, server.client() as client:
        assert client.classify("shop", "can I get a refund now") == before

    with LocalServer(tmp_path) as server, server.client() as client:
        assert client.get_bot("shop").intents == SHOP
        with pytest.raises(ServerError, match="--add-encoder tiny=MODEL"):
            client.classify("shop", "hello")


def test_a_bugs_text_does_not_reach_the_caller():
    code, text = status_of(KeyError("a user's secret"))
    assert (code, "secret" in text) == (grpc.StatusCode.INTERNAL, False)
