"""A server tells nobody about itself."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.conftest import SHOP
from tests.harness.server import LocalServer


@pytest.fixture
def hub():
    """A stand-in for the model hub: its address, and the paths that it was asked for."""
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_exporting_and_serving_a_folder_leave_no_device_id_and_ask_nothing_of_the_hub(
    tiny_model, tmp_path, hub
):
    (home := tmp_path / "home").mkdir()
    address, asked = hub
    env = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "HF_ENDPOINT": address}
    # As on a machine where no process of ours has set them.
    env |= dict.fromkeys(["ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"], "")
    options = "--add-encoder", f"tiny={tiny_model}", "--cache-dir", str(tmp_path / "cache")
    with LocalServer(tmp_path, *options, env=env) as server, server.client() as client:
        client.upsert_intents("shop", SHOP, encoder="tiny")
        assert client.classify("shop", "can I get a refund").intent == "refund"
    assert [path for path in home.rglob("*") if path.is_file()] == []
    assert asked == []
