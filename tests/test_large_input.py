"""Input that is small to send and large to parse. benchmarks/drills/large_input.py has more."""

import asyncio
import json
import re
import resource
import socket
import sys
import time
import tracemalloc
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.drills.large_input import filled, zipped
from intentd import ResourceExhaustedError
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub
from intentd_server import heap
from intentd_server.api.connections import Connections
from intentd_server.api.room import Room
from intentd_server.domain.errors import InvalidInputError
from intentd_server.domain.limits import REQUEST_BYTES
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.json_size import check_json_size
from intentd_server.formats.reading import read_bot
from intentd_server.sandbox import Sandbox
from tests.conftest import http

RPC = "intentd.v1.IntentService/"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")


@pytest.mark.parametrize(
    ("name", "start", "unit", "message"),
    [
        ("a.json", b"[", b"{},", "3,000,000 objects"),
        ("a.json", b'{"a": [', b"1,", "8,000,000 JSON values"),
        ("a.csv", b"", b"a", "line 1: the row has over"),
        ("a.csv", b"a,b\n", b",", "line 2: the row has over"),
        ("a.csv", b"", b'"\n",', "line 1: the row has over"),
        ("a.csv", b"", b"," * 999 + b"\n", "8,000,000 cells"),
        ("a.yml", b"intents:", b"\n", "2,000,000 lines"),
        ("xl/workbook.xml", b"", b"<", "larger than any bot's table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused_before_it_is_held(name, start, unit, message):
    request = pb.ImportBotRequest.FromString(zipped({name: start + filled(unit, 32)}).body)
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInputError, match=message):
            read_bot([dict(request.inputs[0].files)])
        assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
    finally:
        tracemalloc.stop()


def test_the_inputs_of_one_import_share_the_limits():
    files = {f"{number}.txt": b"" for number in range(15_000)}
    with pytest.raises(InvalidInputError, match="20,000 files"):
        read_bot([files, files])


@given(st.lists(st.text('\\",[{a'), min_size=2), st.integers(1, 5))
def test_only_the_structure_of_json_counts(texts, step):
    text = json.dumps(texts)
    pieces = [text[start : start + step] for start in range(0, len(text), step)]
    check_json_size("a", pieces, len(texts) - 1, 1)
    with pytest.raises(InvalidInputError):
        check_json_size("a", pieces, len(texts) - 2, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_long_table_is_read_whole_across_its_pieces(encoding):
    rows = [(f"é😀\r\n{number}", "a") for number in range(40_000)]
    text = "text,intent\r\n" + "".join(f'"{text}",{name}\r\n' for text, name in rows)
    options = ReadOptions(encoding=encoding.removesuffix("-le"))
    assert read_bot([{"a.csv": text.encode(encoding)}], options).rows == rows


def test_a_bad_byte_far_into_a_file_is_found_by_its_line():
    with pytest.raises(InvalidInputError, match="line 100001: the encoding"):
        read_bot([{"a.csv": b"hello,a\n" * 100_000 + b"caf\xe9,a\n"}])


@linux_only
@pytest.mark.parametrize(
    ("method", "head", "unit", "message"),
    [
        ("BatchClassify", b"", b"\n\0", "messages has too many entries; the limit is 1,000"),
        ("UpsertIntents", b"", b"\x12\0", "intents has too many"),
        ("LabelMessages", b"", b"\x12\0", "labels has too many"),
        ("EvaluateBot", b"", b"\x1a\x02\x12\0", "candidate has too many"),
        ("Classify", b"\n\x80\x80\x80\x05", b"a", "bot_id has 10,485,760 bytes"),
        ("Classify", b"\n\xff\xff\xff\x05", b"a", "not a valid ClassifyRequest"),
        ("StreamClassify", b"", b"\x12\0", "message has too many"),
    ],
)
def test_a_request_is_refused_before_it_is_parsed(server, method, head, unit, message):
    body = head + filled(unit, 10)
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    before = server.memory()
    refusal = pytest.raises(grpc.RpcError, match=message)
    with grpc.insecure_channel(server.address) as channel, refusal:
        channel.stream_unary(f"/{RPC}{method}")(iter([body]))
    assert server.memory("VmHWM") - before < 100 * 2**20


@linux_only
def test_an_idle_stream_does_not_keep_the_request_that_it_refused(server):
    asked = pb.StreamClassifyRequest(message=pb.ClassifyRequest(bot_id="a"))
    asked.message.allowed_intents.values.extend(["a" * 2**20] * 30)
    before, silence, streams = server.memory(), SimpleQueue(), []
    with grpc.insecure_channel(server.address) as channel:
        try:
            for _ in range(12):
                requests = chain([asked], iter(silence.get, None))
                streams.append(IntentServiceStub(channel).StreamClassify(requests))
                assert "allowed_intents: a name" in next(streams[-1]).outcome.error.message
            assert server.memory() - before < 200 * 2**20
        finally:
            for _ in range(12):
                silence.put(None)


def test_a_request_past_the_size_limit_is_refused_for_its_size(client, bot):
    with pytest.raises(ResourceExhaustedError, match="larger than max"):
        client.import_bot(bot, {"a.csv": bytes(81 * 2**20)})


@pytest.mark.parametrize(
    ("entries", "message"), [(2_000, "limit is 1,000"), (1_000_000, "800,000 objects")]
)
def test_json_is_bounded_too(server, entries, message):
    status, body = http(server, RPC + "BatchClassify", {"messages": [{}] * entries})
    assert (status, message in body["message"]) == (400, True)


def test_a_huge_message_is_still_cut_and_answered(server, client, shop):
    long = "refund é😀 " * 200_000
    expected = client.classify(shop, long[:5_000])
    assert client.classify(shop, long) == expected
    assert client.classify_batch(shop, ["hello", long, "refund please"])[1] == expected
    _, answer = http(server, RPC + "Classify", {"botId": shop, "text": long})
    assert (answer["confidence"], answer["truncated"]) == (expected.confidence, True)


@linux_only
@pytest.mark.parametrize(
    ("parse", "given"),
    [(bytearray, 2**30), (partial(re.fullmatch, "(a+)+"), "a" * 60 + "b")],
    ids=["memory", "time"],
)
def test_the_sandbox_ends_a_parser_at_its_caps(parse, given):
    with pytest.raises(InvalidInputError, match="more than 128 MiB or 1 s"):
        asyncio.run(Sandbox(2**27, 1).run("owner", parse, given))


def test_one_owner_cannot_fill_the_sandbox_and_its_jobs_end_with_their_calls():
    async def run():
        sandbox = Sandbox()
        stuck = [asyncio.create_task(sandbox.run("loud", time.sleep, 600)) for _ in range(3)]
        await asyncio.sleep(0)
        assert await asyncio.wait_for(sandbox.run("quiet", len, "four"), 60) == 4
        for task in stuck:
            task.cancel()
        await asyncio.wait(stuck)

    asyncio.run(run())


def test_a_parsers_bug_is_logged_without_its_text(capfd):
    with pytest.raises(ChildProcessError):
        asyncio.run(Sandbox().run("owner", int, "secret"))
    log = capfd.readouterr().err
    assert ("ValueError" in log, "secret" in log) == (True, False)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_call_is_read_as_a_plain_one_up_to_the_same_limit(server, compression):
    with grpc.insecure_channel(server.address, compression=compression) as channel:
        asked = pb.ClassifyRequest(bot_id="absent", text="hello " * 500)
        for body, code in (
            (asked.SerializeToString(), grpc.StatusCode.NOT_FOUND),
            (bytes(REQUEST_BYTES + 1), grpc.StatusCode.RESOURCE_EXHAUSTED),
        ):
            with pytest.raises(grpc.RpcError) as refusal:
                channel.unary_unary(f"/{RPC}Classify")(body)
            assert refusal.value.code() == code
        messages = iter([pb.StreamClassifyRequest(id="first", message=asked)])
        assert [one.id for one in IntentServiceStub(channel).StreamClassify(messages)] == ["first"]
        with pytest.raises(grpc.RpcError) as refusal:
            HealthStub(channel).Check(HealthCheckRequest(service="a" * 500))
        assert refusal.value.code() == grpc.StatusCode.NOT_FOUND


@pytest.mark.parametrize("compression", [None, grpc.Compression.Gzip])
@pytest.mark.parametrize(
    "path",
    [
        "/grpc.health.v1.Health/Check",
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ],
)
def test_health_checks_and_reflection_refuse_a_large_request(server, path, compression):
    body = HealthCheckRequest(service="a" * 2**20).SerializeToString()
    with (
        grpc.insecure_channel(server.address, compression=compression) as channel,
        pytest.raises(grpc.RpcError, match="over 16,384 bytes"),
    ):
        channel.unary_unary(path)(body, 10)


def test_a_json_list_of_too_many_rows_is_refused_without_a_copy(monkeypatch):
    monkeypatch.setattr("intentd_server.formats.grids._MAX_FILLED_ROWS", 29_000)
    data = json.dumps([{"a": "bc"}] * 30_000).encode()
    tracemalloc.start()
    try:
        json.loads(data)
        parsed = tracemalloc.get_traced_memory()[1]
        with pytest.raises(InvalidInputError, match="larger than any bot's table"):
            read_bot([{"a.json": data}])
        assert tracemalloc.get_traced_memory()[1] < 1.3 * parsed
    finally:
        tracemalloc.stop()


@pytest.fixture
def usual_heap():
    yield
    heap.as_usual()


@pytest.fixture
def connect():
    """Gives a caller's socket, the server's end of it, and gRPC's name for the caller."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:

        def connected():
            caller = stack.enter_context(socket.create_connection(listener.getsockname()))
            end, (host, port) = listener.accept()
            return caller, stack.enter_context(end), f"ipv4:{host}:{port}"

        yield connected


async def carry(caller, end, size):
    await asyncio.gather(
        asyncio.to_thread(caller.sendall, bytes(size)),
        asyncio.to_thread(end.recv, size, socket.MSG_WAITALL),
    )
    await asyncio.sleep(0.01)


@linux_only
def test_a_large_read_is_copied_into_memory_that_has_been_touched(connect, usual_heap):
    caller, end, peer = connect()

    async def read():
        await asyncio.create_task(carry(caller, end, 2**25))
        faults = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        message = b"x" * 2**25
        return message, resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - faults

    async def run():
        return await Room().read(read(), peer)

    message, faults = asyncio.run(run())
    assert (len(message), faults < 1_000) == (2**25, True)


@linux_only
@pytest.mark.parametrize("same_connection", [False, True])
def test_small_reads_that_waited_through_a_large_one_make_no_room(
    same_connection, connect, monkeypatch, usual_heap
):
    made, (caller, end, loud) = [], connect()
    quiet = loud if same_connection else connect()[2]
    monkeypatch.setattr("intentd_server.api.room._touch", made.append)

    async def large():
        await asyncio.create_task(carry(caller, end, 2**25))
        return bytes(2**25)

    async def run():
        room, arrived = Room(), asyncio.Event()

        async def small():
            return await room.read(arrived.wait(), quiet)

        reads = asyncio.gather(*(small() for _ in range(50)))
        await asyncio.sleep(0)
        await room.read(large(), loud)
        arrived.set()
        assert await reads == [True] * 50

    asyncio.run(run())
    assert len(made) == 1


@linux_only
def test_a_connection_counts_its_own_bytes_until_it_is_closed(connect):
    connections, (first, end, peer), (second, other_end, _) = Connections(), connect(), connect()
    connection = connections.of(peer)
    asyncio.run(carry(first, end, 1_000))
    asyncio.run(carry(second, other_end, 50))
    assert (connection.unread(), connections.of(peer)) == (1_000, connection)
    end.close()
    assert connections.of(peer).unread() == 0


@linux_only
def test_a_flood_of_new_connections_shares_its_searches(connect, monkeypatch):
    searches = []
    monkeypatch.setattr("intentd_server.api.connections._REST_PER_SEARCH", 10**6)
    monkeypatch.setattr(
        "intentd_server.api.connections._descriptors", lambda: searches.append(1) or range(4_096)
    )
    connections, early = Connections(), [connect()[2] for _ in range(20)]
    assert all(connections.of(peer).descriptors for peer in early)
    assert (connections.of(connect()[2]).unread(), searches) == (0, [1])


def test_a_read_that_fails_handles_that_itself_as_grpcs_do():
    async def read():
        try:
            await asyncio.to_thread(int, "no number")
        except ValueError:
            return "ended"

    async def run():
        return await Room().read(read(), "ipv4:127.0.0.1:0")

    assert asyncio.run(run()) == "ended"
