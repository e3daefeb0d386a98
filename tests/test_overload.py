"""Bounded load, streams and bots."""

import asyncio
import itertools
import queue
import time

import grpc
import pytest

from benchmarks.drills import overload
from intentd import ResourceExhaustedError
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub
from tests.conftest import SHOP, eventually, http
from tests.harness.server import LocalServer, QuickServer


def test_under_overload_a_second_key_and_health_checks_are_served(tmp_path):
    with LocalServer(tmp_path, "--api-key", "root", command=overload.COMMAND) as server:
        seen = asyncio.run(overload.drill(server, seconds=2))
    assert len(seen["Flood refused"]) > len(seen["Flood answered"]) > 0
    assert len(seen["Health answered"]) == 10
    assert len(seen["Second key answered"]) >= 8  # A stall of the machine may cost it one or two.


def test_streams_and_bots_are_bounded(tmp_path):
    options = "--max-streams", "1", "--max-bots", "1"
    with QuickServer(tmp_path, *options) as server, server.client(retries=0) as client:
        client.upsert_intents("one", SHOP, language="en")
        with pytest.raises(ResourceExhaustedError, match="as many bots"):
            client.upsert_intents("two", SHOP, language="en")
        client.delete_bot("one")
        client.upsert_intents("two", SHOP, language="en")

        outbox = queue.SimpleQueue()
        outbox.put("hello")
        next(first := client.stream_classify("two", iter(outbox.get, None)))
        with pytest.raises(ResourceExhaustedError, match="streams") as raised:
            next(client.stream_classify("two", ["hello"]))
        assert raised.value.retry_after == 1
        first.close()
        outbox.put(None)
        assert len(list(server.client().stream_classify("two", ["hello"]))) == 1
    assert " ERROR " not in server.log.read_text()


def test_a_stream_that_is_never_read_stops_being_read(server):
    def received():
        lines = http(server, "metrics")[1].splitlines()
        return next(line for line in lines if "msg_received_total{" in line and "Stream" in line)

    def settled():
        before = received()
        time.sleep(0.5)
        return received() == before

    # An error is the quickest answer, and a long id makes it a large one.
    request, sent = pb.StreamClassifyRequest(id="x" * 4_000), itertools.count()
    with grpc.insecure_channel(server.address) as channel:
        requests = (request for _ in itertools.takewhile(lambda n: n < 100_000, sent))
        stream = IntentServiceStub(channel).StreamClassify(requests)
        eventually(settled)
        assert 32 < next(sent) < 25_000  # What HTTP/2's windows hold.
        stream.cancel()
