import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from intentd import InvalidArgumentError, NotFoundError
from tests.conftest import http, run_cli
from tests.harness.server import QuickServer

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
HEADERS = {"traceparent": f"00-{TRACE}-{PARENT}-01"}
PRIVATE = "my private words"


@pytest.fixture
def collector():
    """Its URL, and the bodies that were sent to it."""
    bodies = []

    class Recorder(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/traces"
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def test_calls_and_streamed_messages_join_the_callers_trace(tmp_path, collector, monkeypatch):
    url, bodies = collector
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with QuickServer(tmp_path, "--otlp-endpoint", url) as server:
        server.client(headers={"traceparent": "nonsense"}).upsert_intents("shop", {"a": [PRIVATE]})
        unsampled = {"traceparent": f"00-{TRACE}-{PARENT}-00"}
        server.client(headers=unsampled).list_bots()
        client = server.client(headers=HEADERS)
        client.classify("shop", PRIVATE)
        list(client.stream_classify("shop", [PRIVATE, "\0"]))
        with pytest.raises(InvalidArgumentError):
            client.classify(PRIVATE, PRIVATE)
        body = {"botId": "shop", "text": PRIVATE}
        assert http(server, "intentd.v1.IntentService/Classify", body, HEADERS)[0] == 200
    assert not any(b"private" in body for body in bodies)
    write, *spans = (
        span
        for body in bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    )
    assert (write.name, write.parent_span_id) == ("intentd.v1.IntentService/UpsertIntents", b"")
    assert {(span.trace_id.hex(), span.parent_span_id.hex()) for span in spans} == {(TRACE, PARENT)}
    assert all(span.start_time_unix_nano < span.end_time_unix_nano for span in spans)

    def summary(span):
        texts = {one.key: one.value.string_value for one in span.attributes}
        return texts["rpc.method"], texts.get("intentd.intent"), "intentd.error" in texts

    assert [*map(summary, spans)] == [
        ("Classify", "a", False),
        ("StreamClassify", "a", False),
        ("StreamClassify", None, True),
        ("Classify", None, True),
        ("Classify", "a", False),
    ]


def test_slow_calls_are_logged_sparingly_and_without_their_text(tmp_path):
    with QuickServer(tmp_path, "--slow-call", "1e-9", "--log-format", "json") as server:
        client = server.client(headers=HEADERS)
        for _ in range(20):
            with pytest.raises(NotFoundError):
                client.classify("shop", PRIVATE)
    log = server.log.read_text()
    slow = [entry for entry in map(json.loads, log.splitlines()) if "seconds" in entry]
    assert 1 <= len(slow) < 20
    expected = {"method": "Classify", "bot": "shop", "characters": 16, "trace_id": TRACE}
    assert expected.items() <= slow[0].items()
    assert "private" not in log


def test_without_an_endpoint_opentelemetry_is_not_even_loaded():
    code = "import sys, intentd_server.api.server; sys.exit('opentelemetry' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_endpoint_must_be_a_url(tmp_path):
    options = "--port", 0, "--http-port", 0, "--store", tmp_path / "bots.db", "--preload", "none"
    ran = run_cli("serve", *options, "--otlp-endpoint", "collector:4318")
    assert (ran.returncode, "as a URL" in ran.stderr) == (1, True)
