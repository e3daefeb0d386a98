import grpc
import pytest

from intentd import InvalidArgumentError, NotFoundError
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1.intent_service_pb2_grpc import IntentServiceStub
from tests.conftest import SHOP

MANY = [str(n) for n in range(100_001)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"intents": {"a": []}}, r"intents\['a'\] has no examples. Give"),
        ({"intents": {" ": ["x"]}}, "intent name ' ' is blank"),
        ({"intents": {"n" * 201: ["x"]}}, "201 characters; the limit is 200"),
        ({"intents": {"a\0": ["x"]}}, "NUL"),
        ({"intents": {"a": ["x", "y\0"]}}, r"intents\['a'\]\[1\] contains a NUL"),
        ({"intents": {"a": ["x", "\t"]}}, r"intents\['a'\]\[1\] is blank"),
        ({"intents": {"😀" * 200: ["x" * 4_097]}}, "4,097 characters; the limit is 4,096"),
        ({"intents": {"a": "hello"}}, r"intents\['a'\] must be a list"),
        ({"intents": {"a": ["x", 7]}}, r"intents\['a'\]\[1\] must be a string"),
        ({"intents": {"a": ["\ud83d"]}}, "lone surrogate"),
        ({"intents": ["a"]}, "intents must map"),
        ({"intents": {n: ["x"] for n in MANY[:1_998]}}, "2,001 intents; the limit is 2,000"),
        ({"intents": {"a": MANY}}, "100,001 examples; the limit is 100,000"),
        ({"intents": {"a": [n + "😀" * 4_000 for n in MANY[:4_200]]}}, "bytes of examples"),
        ({"intents": {}, "mode": "replace_all"}, "would remove every intent"),
        ({"out_of_domain": "hello"}, "out_of_domain must be a list"),
        ({"out_of_domain": ["\0"]}, r"out_of_domain\[0\] contains a NUL"),
        ({"mode": "merge"}, "Choose from: replace, append"),
        ({"encoder": "/etc/model"}, "Choose from: english"),
        ({"method": "magic"}, "Choose from: adaptive, prototype"),
        ({"language": "English please"}, "not a language tag"),
        ({"confidence_threshold": 60}, "from 0 to 1"),
        ({"confidence_threshold": float("nan")}, "from 0 to 1"),
        ({"expected_revision": -1}, "expected_revision has the wrong type or range"),
        ({"request_id": "r" * 129}, "request_id has 129"),
        ({"rename_intents": {"refund": "track_order"}}, "two intents the name"),
        ({"rename_intents": {"refund": ""}}, "rename_intents: .* is blank"),
        ({"remove_examples": {"refund": SHOP["refund"]}}, "Use DeleteIntents"),
    ],
)
def test_a_bad_upsert_names_its_fault_and_changes_nothing(client, shop, arguments, message):
    before = client.get_bot(shop)
    with pytest.raises(InvalidArgumentError, match=message):
        client.upsert_intents(shop, **arguments)
    assert client.get_bot(shop) == before


@pytest.mark.parametrize("bad", ["", "-a", "a b", "a/b", "a\n", "bôt", "a" * 129, "😀" * 9_000])
def test_a_bad_bot_id_is_explained(client, bad):
    for call in (
        lambda: client.upsert_intents(bad, SHOP),
        lambda: client.classify(bad, "hi"),
        lambda: client.get_bot(bad),
        lambda: client.delete_bot(bad),
    ):
        with pytest.raises(InvalidArgumentError, match=r"bot_id .* Use 1 to 128"):
            call()


def test_an_unknown_bot_is_not_found(client, bot):
    for call in (
        lambda: client.classify(bot, "hi"),
        lambda: client.get_bot(bot),
        lambda: client.delete_intents(bot, ["a"]),
        lambda: client.upsert_intents(bot, rename_intents={"a": "b"}),
        lambda: client.delete_bot(bot),
    ):
        with pytest.raises(NotFoundError, match="Create it with UpsertIntents"):
            call()


def test_one_unknown_name_stops_the_whole_removal(client, shop):
    with pytest.raises(NotFoundError, match="no intent 'refnud'"):
        client.delete_intents(shop, ["track_order", "refnud"])
    with pytest.raises(NotFoundError, match="no example 'nope'"):
        client.upsert_intents(shop, {"new": ["x"]}, remove_examples={"refund": ["nope"]})
    assert client.get_bot(shop).intents == SHOP


def test_bad_questions_are_refused(client, shop):
    for call, message in (
        (lambda: client.classify(shop, "a\0b"), "text contains a NUL"),
        (lambda: client.classify(shop, None), "text must be a string"),
        (lambda: client.classify(shop, "a", allowed_intents="refund"), "must be a list"),
        (lambda: client.classify(shop, "a", allowed_intents=MANY[:2_001]), "limit is 2,000"),
        (lambda: client.classify(shop, "a", top_k=-1), "top_k"),
        (lambda: client.classify_batch(shop, "hello"), "must be a list"),
        (lambda: client.classify_batch(shop, MANY[:1_001]), "limit is 1,000"),
        (lambda: list(client.stream_classify(shop, "hello")), "not one str"),
        (lambda: client.delete_intents(shop, []), "names is empty"),
    ):
        with pytest.raises(InvalidArgumentError, match=message):
            call()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"mode": 9}, "mode 9"),
        ({"intents": [pb.Intent(name="a", examples=["x"])] * 2}, "names 'a' twice"),
    ],
)
def test_faults_that_only_a_generated_client_can_make(server, bot, fields, message):
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as caught:
        IntentServiceStub(channel).UpsertIntents(pb.UpsertIntentsRequest(bot_id=bot, **fields))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert message in caught.value.details()
