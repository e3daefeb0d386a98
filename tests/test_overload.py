"""Bounded queues, streams and bots."""

import asyncio
import itertools
import queue
import threading
import time

import grpc
import pytest

from benchmarks.drills import overload
from intentd import ResourceExhaustedError
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub
from intentd_server.domain.errors import OverloadedError
from intentd_server.serving.message_queue import MessageQueue
from tests.conftest import SHOP, eventually, http
from tests.harness.server import LocalServer, QuickServer


def with_held_queue(scenario, max_wait=60):
    """Run with a queue whose one thread is busy until the scenario lets it go. Give its work."""
    done, started, go = [], threading.Event(), threading.Event()

    def work(items, _alone):
        started.set()
        go.wait(30)
        if "poison" in items:
            raise ValueError
        done.extend(items)
        return items

    async def run():
        messages = MessageQueue(work, list, 1, max_wait)
        first = messages.submit("first", "somebody")
        await asyncio.to_thread(started.wait)
        try:
            await scenario(messages, go)
            await first
        finally:
            go.set()
            messages.close()

    asyncio.run(run())
    return done[1:]


def test_owners_take_turns_and_cancelled_work_is_dropped():
    async def scenario(messages, go):
        futures = [messages.submit(item, item[0]) for item in ("a1", "a2", "a3", "a4", "b1", "b2")]
        futures.pop(1).cancel()
        go.set()
        assert await asyncio.gather(*futures) == ["a1", "a3", "a4", "b1", "b2"]

    assert with_held_queue(scenario) == ["a1", "b1", "b2", "a3", "a4"]


def test_a_flood_is_refused_at_the_door_and_others_are_not():
    async def scenario(messages, go):
        with pytest.raises(OverloadedError, match=r"Retry in 0\.05 s"):
            _ = [messages.submit("flood", "a").cancel() for _ in range(1_000)]
        assert messages.depth < 30
        others = messages.submit("other", "b"), messages.submit("stream", "a", no_deadline=True)
        go.set()
        await asyncio.gather(*others)

    assert with_held_queue(scenario, max_wait=0.05) == ["other", "stream"]


def test_a_message_that_breaks_the_work_fails_alone():
    async def scenario(messages, go):
        futures = [messages.submit(item, "a") for item in ("one", "poison", "two")]
        go.set()
        results = await asyncio.gather(*futures, return_exceptions=True)
        assert [type(result) for result in results] == [str, ValueError, str]

    assert with_held_queue(scenario) == ["one", "two"]


def test_many_threads_give_each_caller_its_own_result():
    def score(items):
        time.sleep(0.001)
        return [1 / item for item in items]

    async def run():
        messages = MessageQueue(lambda items, _: [item - 7 for item in items], score, 5, 60)
        futures = [messages.submit(number, number % 3) for number in range(2_000)]
        try:
            return await asyncio.wait_for(asyncio.gather(*futures, return_exceptions=True), 60)
        finally:
            messages.close()

    results = asyncio.run(run())
    assert isinstance(results.pop(7), ZeroDivisionError)
    assert results == [1 / (number - 7) for number in range(2_000) if number != 7]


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
