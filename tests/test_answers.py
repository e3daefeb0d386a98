"""The contract of an answer, for every method."""

import random
from dataclasses import replace

import pytest

from intentd import InvalidArgumentError, Message, NotFoundError
from intentd_server.nlu.intents.spaces import ALPHA
from tests.conftest import SHOP

MESSAGES = ["my package has not arrived", "refund please", "open today?", "what is a quasar", ""]


@pytest.fixture(params=["adaptive", "prototype"])
def shop(request, client, bot):
    client.upsert_intents(bot, SHOP, language="en", method=request.param)
    return bot


def test_an_answer_names_the_intent_and_ranks_the_rest(client, shop):
    result = client.classify(shop, "where is my parcel now")
    assert (result.intent, result.out_of_domain, result.revision) == ("track_order", False, 1)
    assert (result.close_call, result.truncated, result.nearest_examples) == (False, False, [])
    confidences = [candidate.confidence for candidate in result.ranking]
    assert confidences == sorted(confidences, reverse=True)
    assert 0.8 < result.confidence == confidences[0] <= sum(confidences) <= 1.0001
    assert (len(confidences), result.method) == (3, client.get_bot(shop).method)
    assert client.classify(shop, "where is my parcel now", top_k=1).ranking == result.ranking[:1]


@pytest.mark.parametrize("text", ["which planet has the most moons", "", " \n", "…!"])
def test_out_of_domain_is_an_answer_with_a_ranking(client, shop, text):
    result = client.classify(shop, text)
    assert (result.intent, result.out_of_domain, len(result.ranking)) == (None, True, 3)
    assert result.confidence < 0.4


def test_prototype_rejects_exactly_at_alpha(client, bot):
    client.upsert_intents(bot, SHOP, language="en", method="prototype")
    texts = [*MESSAGES[:4], "is the shop big", "money", "my cat ate the parcel", "sunday roast"]
    results = client.classify_batch(bot, texts)
    assert [r.out_of_domain for r in results] == [r.psi >= ALPHA for r in results]
    assert {r.out_of_domain for r in results} == {True, False}


@pytest.mark.parametrize("words", [300, 200_000])
def test_a_long_message_is_cut_and_flagged(client, shop, words):
    result = client.classify(shop, "my order " * words)
    assert (result.truncated, result.ranking[0].intent) == (True, "track_order")


def test_explain_gives_the_nearest_examples(client, shop):
    client.upsert_intents(shop, out_of_domain=["where is my takeaway order"])
    nearest = client.classify(shop, "Where is my order", explain=True).nearest_examples
    assert (nearest[0].text, nearest[0].intent) == ("where is my order", "track_order")
    assert nearest[0].similarity == pytest.approx(1, abs=0.002)
    assert (len(nearest), [n.text for n in nearest if n.intent is None]) == (
        5,
        ["where is my takeaway order"],
    )


def test_allowed_intents_limit_the_choice(client, shop):
    text = "where is my parcel now"
    kept = client.classify(shop, text, allowed_intents=["track_order", "gone"])
    assert (kept.intent, len(kept.ranking), kept.unknown_intents) == ("track_order", 1, ["gone"])
    excluded = client.classify(shop, text, allowed_intents=["refund"])
    assert (excluded.intent, excluded.ranking[0].intent) == (None, "refund")
    nothing = client.classify(shop, text, allowed_intents=[])
    assert (nothing.out_of_domain, nothing.ranking, nothing.confidence) == (True, [], 0)


def test_a_threshold_replaces_the_verdict_and_a_request_overrides_the_bot(client, shop):
    text = "my package has not arrived"
    confidence = client.classify(shop, text).confidence
    client.upsert_intents(shop, confidence_threshold=(confidence + 1) / 2)
    assert client.classify(shop, text).intent is None
    assert client.classify(shop, text, confidence_threshold=confidence).intent == "track_order"
    assert client.classify(shop, "what is a quasar", confidence_threshold=0).intent in SHOP
    assert client.classify(shop, " ", confidence_threshold=0).intent is None


def test_out_of_domain_examples_reject_their_neighbours(client, shop):
    near = "when does the post office open"
    assert client.classify(shop, near).intent == "opening_hours"
    negatives = ["when does the post office close", "is the post office open on sunday"]
    client.upsert_intents(shop, out_of_domain=negatives)
    assert [r.intent for r in client.classify_batch(shop, [near, *negatives])] == [None] * 3
    assert client.classify(shop, "what time do you open").intent == "opening_hours"


def test_alone_in_a_batch_and_on_a_stream_the_answers_are_equal(client, shop):
    texts = random.Random(0).choices(MESSAGES, k=60)
    alone = [client.classify(shop, text) for text in texts]
    assert client.classify_batch(shop, texts) == alone
    assert list(client.stream_classify(shop, texts)) == alone
    assert client.classify_batch(shop, []) == []


def test_the_order_and_grouping_of_upserts_change_no_answer(client, shop):
    other, method = f"{shop}.other", client.get_bot(shop).method
    pairs = [(name, text) for name, texts in SHOP.items() for text in texts]
    random.Random(0).shuffle(pairs)
    for name, text in [("gone", "soon removed"), *pairs]:
        client.upsert_intents(other, {name: [text]}, mode="append", language="en", method=method)
    client.delete_intents(other, ["gone"])
    answers = [replace(r, bot=shop, revision=1) for r in client.classify_batch(other, MESSAGES)]
    assert answers == client.classify_batch(shop, MESSAGES)


@pytest.mark.parametrize("call", ["classify_batch", "stream_classify"])
def test_a_bad_message_gets_its_own_error(client, shop, call):
    messages = [
        Message("can I get a refund", id="first"),
        Message("a\0", id="nul"),
        Message("hi", id="lost", bot="no-such-bot"),
        "\ud83d",
        Message("track my delivery", allowed_intents=[]),
        "track my delivery",
    ]
    first, nul, lost, broken, limited, last = getattr(client, call)(shop, messages)
    assert (first.id, first.bot, first.intent) == ("first", shop, "refund")
    assert (type(nul), nul.id) == (InvalidArgumentError, "nul")
    assert (type(lost), lost.id, lost.bot) == (NotFoundError, "lost", "no-such-bot")
    assert "surrogate" in str(broken)
    assert (limited.intent, last.intent) == (None, "track_order")
