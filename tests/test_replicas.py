"""Several servers on one PostgreSQL."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg
import pytest

from benchmarks.drills import replicas
from benchmarks.drills.fleet import fleet, haproxy
from intentd import AuthenticationError, Client, NotFoundError, UnavailableError
from tests.conftest import SHOP, eventually, http, need
from tests.harness.server import QuickServer


@pytest.fixture(scope="module")
def pair(postgres, tmp_path_factory):
    """They start together, so they also migrate together."""
    folder, store = tmp_path_factory.mktemp("pair"), postgres.new_database()
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(
            lambda _: QuickServer(folder, "--api-key", "root", store=store, real_encoders=True),
            "ab",
        )
    with one, other:
        yield one, other


@pytest.fixture
def clients(pair):
    return [server.client(api_key="root") for server in pair]


def test_changes_and_deletions_spread(clients, bot):
    writer, reader = clients
    writer.upsert_intents(bot, SHOP, language="en")
    assert reader.classify(bot, "refund please") == writer.classify(bot, "refund please")
    writer.upsert_intents(bot, {"joke": ["tell me a joke"]})
    eventually(lambda: reader.classify(bot, "tell me a joke").intent == "joke")
    writer.delete_bot(bot)
    eventually(lambda: isinstance(reader.classify_batch(bot, ["hi"])[0], NotFoundError))


def test_a_caller_reads_its_own_writes_on_any_replica(pair, bot):
    ports = ",".join(server.address for server in pair)
    with Client(f"ipv4:{ports}", api_key="root") as client:  # It takes them in turns.
        for number in range(12):
            written = client.upsert_intents(bot, {f"n{number}": [f"text {number}"]}, language="en")
            for result in (
                client.classify(bot, "hi"),
                *client.classify_batch(bot, ["hi"]),
                *client.stream_classify(bot, ["hi"]),
                client.classify(bot, "hi"),
            ):
                assert result.revision == written.revision
        client.delete_bot(bot)
        for _ in pair:
            with pytest.raises(NotFoundError):
                client.classify(bot, "hi")


def test_concurrent_upserts_lose_no_update_and_a_retry_counts_once(clients, bot):
    def write(turn):
        number = turn // 2  # Each goes to both replicas at once, as a hasty retry would.
        intents = {"all": [f"text {number}"]}
        options = {"mode": "append", "language": "en", "request_id": str(number)}
        return clients[turn % 2].upsert_intents(bot, intents, **options)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(write, range(40)))
    assert results[::2] == results[1::2]
    assert sorted(result.revision for result in results[::2]) == list(range(1, 21))
    assert len(clients[0].get_bot(bot).intents["all"]) == 20


def test_a_key_works_everywhere_at_once_and_ends_everywhere(pair, clients):
    key, secret = clients[0].create_key("new", role="classify", bots=["none"])
    with pair[1].client(api_key=secret) as holder:
        assert holder.list_bots() == []
        clients[0].revoke_key(key.id)
        with pytest.raises(AuthenticationError):
            eventually(holder.list_bots)


def test_one_replica_trains_a_capsule_model_and_both_serve_it(pair, clients, bot):
    claims = set()

    def note(_training):
        with psycopg.connect(pair[0].store) as db:
            claims.update(db.execute("SELECT claim FROM trainings WHERE bot_id = %s", (bot,)))

    clients[0].upsert_intents(bot, SHOP, language="en", method="capsule")
    clients[1].classify(bot, "hello")
    clients[0].wait_until_trained(bot, timeout=300, on_progress=note)
    eventually(lambda: clients[1].classify(bot, "refund please").method == "capsule")
    assert clients[0].classify(bot, "refund please") == clients[1].classify(bot, "refund please")
    assert len(claims) == 1


def test_while_the_database_is_down_loaded_bots_answer_known_keys(postgres, pair, clients, bot):
    clients[0].upsert_intents(bot, SHOP, language="en")
    secret = clients[0].create_key("known", role="edit", bots=[bot])[1]
    postgres.crash()
    try:
        with pair[0].client(api_key=secret, retries=0) as client:
            assert client.classify(bot, "can I get a refund").intent == "refund"
            with pytest.raises(UnavailableError, match=r"^The store failed .the data") as raised:
                client.upsert_intents(bot, {"a": ["b"]})
            assert raised.value.reason == "store_failed"
        bearer = {"authorization": "Bearer root"}
        eventually(lambda: "intentd_store_up 0" in http(pair[0], "metrics", None, bearer)[1])
    finally:
        postgres.start()
    assert clients[1].upsert_intents(bot, {"a": ["b"]}).revision == 2
    eventually(lambda: clients[0].classify(bot, "b").revision == 2)


def test_behind_the_proxy_each_replica_holds_its_share_and_none_is_missed(postgres, tmp_path):
    need(haproxy(), "HAProxy")
    start = partial(QuickServer, real_encoders=True)
    with fleet(tmp_path, postgres.new_database(), 2, start) as running:
        with Client(running.address) as client:
            for bot in replicas.BOTS * 2:
                client.upsert_intents(bot, replicas.INTENTS, language="en")
                client.classify(bot, "hello")
        metrics = (http(replica, "metrics")[1] for replica in running.replicas)
        loaded = [float(text.split("\nintentd_loaded_bots ")[1].split()[0]) for text in metrics]
        assert sum(loaded) == len(replicas.BOTS)
        assert http(running, "intentd.v1.IntentService/ListBots", {})[0] == 200

        assert asyncio.run(replicas.hold_streams(running.address, 150)) == 150

        counts = replicas.lose_replicas(running, settle=1)
        assert min(counts["calls"], counts["streamed"]) > 0
        assert (counts["failed_calls"], counts["lost_messages"]) == (0, 0)
        counts = replicas.lose_database(running, postgres)
        assert (counts["replicas_answering_in_the_outage"], counts["lost_writes"]) == (2, 0)
