"""What Rasa's dialogue engine, and others that call its API, need of an NLU server."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd import EntityType
from intentd.v1 import intent_service_pb2 as pb
from intentd_server.api.rasa.payloads import read_payload
from intentd_server.api.rasa.replies import from_answer
from tests.conftest import ROOT, SHOP, http
from tests.harness.server import QuickServer


@pytest.fixture(scope="module")
def parse(server, client):
    client.import_bot("trains", ROOT / "examples/rasa")

    def call(text, bot="trains"):
        body = {"text": text, "token": None, "message_id": "someone"}
        status, reply = http(server, f"rasa/{bot}/model/parse", body)
        assert status == 200, reply
        assert reply["text"] == text
        assert reply["intent_ranking"][0] == reply["intent"]
        return reply

    return call


def values(reply):
    return [(one["entity"], one["value"], one.get("role")) for one in reply["entities"]]


@pytest.mark.parametrize(
    ("text", "intent", "entities"),
    [
        ("book a trip", "book_trip", []),
        ("to Paris", "inform", [("city", "Paris", "destination")]),
        ("3 people", "inform", [("passengers", "3", None)]),
        (
            "a ticket from Rome to Berlin",
            "book_trip",
            [("city", "Rome", "origin"), ("city", "Berlin", "destination")],
        ),
    ],
)
def test_a_form_gets_its_entities_with_their_roles(parse, text, intent, entities):
    reply = parse(text)
    assert (reply["intent"]["name"], values(reply)) == (intent, entities)
    assert [text[one["start"] : one["end"]] for one in reply["entities"]] == [
        value for _, value, _ in entities
    ]


def test_a_label_answers_as_it_was_and_a_synonym_gives_its_value(parse, client, shop):
    cities = {"city": EntityType(values={"New York": ["nyc"]})}
    labelled = client.upsert_intents(shop, entities=cities).revision
    client.set_label(shop, "production", labelled)
    client.delete_intents(shop, ["refund"])
    assert parse("I want my money back", f"{shop}@production")["intent"]["name"] == "refund"
    assert parse("I want my money back", shop)["intent"]["name"] != "refund"
    fallback = parse("NYC", f"{shop}%40production")
    assert fallback["intent"]["name"] == "nlu_fallback"
    assert values(fallback) == [("city", "New York", None)]


def test_a_faq_is_its_retrieval_intent_with_a_response(parse):
    reply = parse("can i bring my dog")
    selector = reply["response_selector"]
    assert reply["intent"]["name"] == "faq"
    assert selector["all_retrieval_intents"] == ["faq"]
    assert selector["faq"]["response"]["utter_action"] == "utter_faq/pets"
    assert selector["faq"]["response"]["intent_response_key"] == "faq/pets"
    assert [one["name"] for one in reply["intent_ranking"]].count("faq") == 1


def test_a_bot_without_faqs_has_no_response_selector(parse, shop):
    assert "response_selector" not in parse("where is my parcel", shop)


@pytest.mark.parametrize("text", ["who wrote Hamlet", "", "/", "/ is this a slash"])
def test_out_of_domain_is_the_fallback_with_a_runner_up(parse, text):
    first, second, *_ = parse(text)["intent_ranking"]
    assert first["name"] == "nlu_fallback"
    assert first["confidence"] >= second["confidence"]


def test_the_two_stage_fallback_is_not_offered_what_was_declined():
    ranking = [{"intent": "cancel", "confidence": 0.2}, {"intent": "move", "confidence": 0.1}]
    answer = pb.ClassifyResponse(out_of_domain=True, refused_intent="cancel", ranking=ranking)
    names = [one["name"] for one in from_answer("", answer)["intent_ranking"]]
    assert names == ["nlu_fallback", "move"]


def test_an_entity_has_a_role_only_if_it_has_one_and_whole_numbers_are_integers():
    entities = [
        {"type": "city", "value": {"string_value": "Rome"}, "role": "origin"},
        {"type": "passengers", "value": {"number_value": 2}},
    ]
    reply = from_answer("", pb.ClassifyResponse(out_of_domain=True, entities=entities))
    assert json.dumps(values(reply)) == '[["city", "Rome", "origin"], ["passengers", 2, null]]'
    assert not {"role", "group"} & reply["entities"][1].keys()
    assert {"confidence", "confidence_entity", "extractor"} <= reply["entities"][1].keys()


@pytest.mark.parametrize(
    ("text", "name", "confidence", "entities"),
    [
        ("/restart", "restart", 1, []),
        (" /session_start\n", "session_start", 1, []),
        ("/greet@0.4", "greet", 0.4, []),
        ("/greet@7", "greet", 1, []),
        ("/greet@1.2.3", "greet", 0, []),
        (
            '/inform{"n": 2, "city": ["A", "B"]}',
            "inform",
            1,
            [("n", 2), ("city", "A"), ("city", "B")],
        ),
        ('/inform@0.5{"ok": true} and more', "inform", 0.5, [("ok", True)]),
        ('/inform{"city": Paris}', "inform", 1, []),
        ('/inform{"n": NaN}', "inform", 1, []),
        ("/faq/pets", "faq", 1, []),
    ],
)
def test_payloads(parse, text, name, confidence, entities):
    reply = parse(text)
    assert reply["intent"] == {"name": name, "confidence": confidence}
    assert [(entity, value) for entity, value, _ in values(reply)] == entities


def test_a_payload_with_spaces_needs_an_intent_of_that_name(parse, client, bot):
    client.upsert_intents(bot, {"Opening hours": SHOP["opening_hours"]} | SHOP, language="en")
    assert parse("/Opening hours", bot)["intent"] == {"name": "Opening hours", "confidence": 1}
    assert parse("/I want my money back", bot)["intent"]["name"] == "refund"


@given(st.text('/@{}[]":,.0 1a\n', max_size=30))
def test_any_text_is_a_payload_that_is_json_or_else_none(text):
    if payload := read_payload("/" + text):
        assert payload.name in text
        assert 0 <= payload.confidence <= 1
        assert json.loads(json.dumps(payload.entities)) == payload.entities


@pytest.mark.parametrize(
    ("bot", "body", "status"),
    [
        ("nobody", {"text": "hi"}, 404),
        ("nobody", {"text": "/restart"}, 404),
        ("trains", {"text": 5}, 400),
        ("trains", {}, 400),
        ("trains", [], 400),
        ("trains", b'{"text": "\\ud800"}', 400),
        ("trains", b"\xff", 400),
        ("trains", b"[" * 100_000, 400),
        ("trains", {"text": "a" * 300_000}, 429),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.usefixtures("parse")
def test_bad_requests(server, bot, body, status):
    assert http(server, f"rasa/{bot}/model/parse", body)[0] == status


@pytest.mark.usefixtures("parse")
def test_without_keys_any_content_type_will_do_but_no_web_page(server):
    path, body, plain = "rasa/trains/model/parse", {"text": "hi"}, {"Content-Type": "text/plain"}
    assert http(server, path, body, plain)[1]["intent"]["name"] == "greet"
    for header in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}):
        assert http(server, path, body, plain | header)[0] == 403


def test_keys_limits_capture_and_metrics_are_those_of_every_call(tmp_path):
    with QuickServer(tmp_path, "--api-key", "root") as server:
        client, header = server.client(api_key="root"), {"Authorization": "Bearer root"}
        client.upsert_intents("shop", SHOP, language="en", capture=True)
        _, secret = client.create_key("rasa", role="classify", bots=["shop"])
        _, slow = client.create_key("slow", role="classify", bots=["shop"], rate_limit=0.01)

        def status(path="shop/model/parse", headers=(), text="is it open", **fields):
            return http(server, f"rasa/{path}", {"text": text, **fields}, headers)[0]

        assert [status(token=secret), status(f"shop/model/parse?token={secret}")] == [200, 200]
        assert [status(headers=header), status(token=secret, text="/restart")] == [200, 200]
        assert [status(), status(token="wrong"), status(text="/restart")] == [401] * 3
        assert status("other/model/parse", token=secret) == 403
        assert [status(token=slow, text="/greet") for _ in range(2)] == [200, 429]

        assert http(server, "rasa/shop/version")[1]["minimum_compatible_version"] >= "2"
        assert http(server, "rasa/shop/status")[0] == 401
        assert http(server, f"rasa/shop/status?token={secret}")[1]["model_id"] == "shop@1"
        (captured,) = client.list_messages("shop").messages
        assert (captured.text, captured.count) == ("is it open", 3)
        counts = http(server, "metrics", headers=header)[1]
        assert 'grpc_code="OK",grpc_method="Classify",grpc_service' in counts
    assert secret not in server.log.read_text()
