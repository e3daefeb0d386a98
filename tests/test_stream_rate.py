import time

from tests.harness.server import QuickServer


def test_a_stream_over_its_rate_is_slowed_and_leaves_room_for_single_calls(tmp_path):
    with QuickServer(tmp_path, "--api-key", "root") as server:
        root = server.client(api_key="root")
        root.upsert_intents("shop", {"greet": ["hello"]})
        _, secret = root.create_key("slow", role="classify", bots=["shop"], rate_limit=100)
        client, began = server.client(api_key=secret, retries=0), time.monotonic()
        intents = []
        for answer in client.stream_classify("shop", ["hello"] * 200):
            intents.append(answer.intent)
            if len(intents) % 40 == 0:
                assert client.classify("shop", "hello").intent == "greet"
        assert intents == ["greet"] * 200
        assert time.monotonic() - began > 1  # A second's worth may come at once.
