"""Real messages at default settings. The cases are model-written and model-labelled."""

import json
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

from tests.conftest import SHOP

CASES = json.loads((Path(__file__).parent / "cases/behaviour.json").read_bytes())
BIKES = CASES["intents"]
TOPICS = ("passport", "piano", "volcano", "tulip", "chess", "mortgage", "dentist", "telescope")
UNRELATED = {
    f"{verb}_{topic}": [text.format(topic) for text in texts]
    for topic in TOPICS
    for verb, texts in {
        "define": ("what is a {}", "explain the word {}", "meaning of {}"),
        "picture": ("show me a photo of a {}", "draw a {}", "{} images"),
        "history": ("who invented the {}", "history of the {}", "origin of the {}"),
        "poem": ("write a poem about a {}", "a {} haiku", "rhyme something with {}"),
    }.items()
}


@pytest.fixture(params=["en", None])
def language(request):
    return request.param


@pytest.fixture
def bikes(client, bot, language):
    client.upsert_intents(bot, BIKES, language=language)
    return bot


def intents(client, bot, texts):
    return [result.intent for result in client.classify_batch(bot, texts)]


def kind(case):
    return f"{case['kind']}-{case['text'][:12]}"


@pytest.mark.parametrize("case", CASES["must"], ids=kind)
def test_must(client, bikes, case):
    assert client.classify(bikes, case["text"]).intent == case["intent"]


@pytest.mark.parametrize(
    ("taught", "intent", "paraphrases"),
    [
        ("unlock my phone", None, ["please unlock my mobile phone", "can you unlock this phone"]),
        (
            "how much is a car for a day",
            None,
            ["what does a car cost per day", "how much for a car"],
        ),
        (
            "I am moving abroad",
            "cancel_membership",
            ["I'm about to move abroad", "we will be moving abroad soon"],
        ),
        (
            "the basket rattles",
            "report_damage",
            ["there is a rattling from the basket", "this basket keeps rattling"],
        ),
    ],
)
def test_teaching_one_message_mends_its_paraphrases(client, bikes, taught, intent, paraphrases):
    examples = {"intents": {intent: [taught]}} if intent else {"out_of_domain": [taught]}
    client.upsert_intents(bikes, mode="append", **examples)
    assert intents(client, bikes, paraphrases) == [intent] * len(paraphrases)


def test_a_name_helps_but_never_outvotes_the_examples(client, bot, language):
    swapped = {"refund": SHOP["track_order"], "money": SHOP["refund"]}
    client.upsert_intents(bot, swapped | {"wifi": ["what is the password"]}, language=language)
    texts = ["I need a refund", "refund", "where is my delivery", "wifi please"]
    assert intents(client, bot, texts) == ["money", "money", "refund", "wifi"]


def test_the_point_of_a_long_message_is_found(client, bot, language):
    client.upsert_intents(bot, SHOP, language=language)
    story = (
        "My aunt turns ninety next month and the whole family is travelling up to see her. {} "
        "We have hired a hall, and my cousin is baking an enormous lemon cake for the occasion."
    )
    texts = [story.format("I would like a refund."), story.format("She adores her garden.")]
    assert intents(client, bot, texts) == ["refund", None]


def test_a_taught_text_gets_its_intent_however_odd(client, bot, language):
    odd = {"refund": ["where is my order?", "?", "x", "sí"], "opening_hours": ["si", "Sí", "#1"]}
    client.upsert_intents(bot, SHOP, language=language)
    client.upsert_intents(bot, odd, mode="append")
    for name, texts in client.get_bot(bot).intents.items():
        assert intents(client, bot, texts) == [name] * len(texts)


def test_a_bot_with_one_intent_accepts_paraphrases_and_rejects_the_rest(client, bot, language):
    client.upsert_intents(bot, {"refund": SHOP["refund"]}, language=language)
    texts = [
        "please refund my purchase",
        "give me back my money",
        "how tall is a giraffe",
        "play jazz",
    ]
    assert intents(client, bot, texts) == ["refund", "refund", None, None]


def test_one_example_per_intent_is_enough(client, bot, language):
    client.upsert_intents(bot, {name: texts[:1] for name, texts in SHOP.items()}, language=language)
    texts = [
        "give me a refund",
        "what are your opening times",
        "how tall is a giraffe",
        "play jazz",
    ]
    assert intents(client, bot, texts) == ["refund", "opening_hours", None, None]


def test_a_large_intent_does_not_swallow_a_small_one(client, bot, language):
    asks = ("where is", "track", "any news on", "when will I get", "what happened to", "locate")
    things = ("order", "parcel", "package", "delivery", "purchase")
    large = [
        f"{ask} {owner} {thing}" for ask in asks for owner in ("my", "the") for thing in things
    ]
    small = ["cancel my order", "stop the delivery", "I no longer want the package"]
    client.upsert_intents(bot, {"track": large, "cancel": small}, language=language)
    texts = ["cancel the parcel", "please stop my purchase", "I don't want my order any more"]
    assert intents(client, bot, texts) == ["cancel"] * 3


def test_unrelated_intents_leave_accepted_messages_accepted(client, bikes):
    frames = ("{}", "{} please", "hi, {}", "so {} I think", "{} today")
    said = (
        "unlock this bicycle", "open the bike lock", "the brakes do not work", "I have a flat tyre",
        "the saddle is broken", "how much does it cost", "price for a day", "what are the fees",
        "cancel the subscription", "end my membership", "delete my account", "free the bike",
    )  # fmt: skip
    texts = [frame.format(text) for frame in frames for text in said]
    accepted = [t for t, name in zip(texts, intents(client, bikes, texts), strict=True) if name]
    client.upsert_intents(bikes, UNRELATED)
    still = [name for name in intents(client, bikes, accepted) if name]
    assert len(accepted) >= 50
    assert len(still) >= 0.97 * len(accepted)


def test_spelling_variants_get_the_very_same_answer(client, bot, language):
    spanish = {"precio": ["¿Cuánto cuesta el día?", "precio por hora"], "avería": ["está rota"]}
    client.upsert_intents(bot, spanish, language=language)
    text = "Cuánto costará 'un día' más"
    variants = [
        text.upper(),
        "cuanto costara 'un dia' mas",
        "Cuánto costará ‘un día’ más",
        "Ｃｕáｎｔｏ costará 'un día' más",
        unicodedata.normalize("NFD", text),
    ]
    # But for a request's span, which counts the code points as they were sent.
    results = [replace(one, requests=[]) for one in client.classify_batch(bot, [text, *variants])]
    assert results[1:] == results[:1] * len(variants)


def test_typos_are_mended_but_real_words_are_not(client, bot, language):
    client.upsert_intents(bot, SHOP, language=language)
    typed, meant = client.classify_batch(bot, ["I need a refnud", "I need a refund"])
    assert typed == meant
    real, known = client.classify_batch(bot, ["the trade here", "the track here"])
    assert real.psi != known.psi


def test_scripts_without_spaces(client, bot):
    taught = {
        "退款": ["我要退款", "请把钱退给我", "怎么申请退货"],
        "物流": ["我的包裹在哪里", "快递什么时候到", "查一下订单状态"],
    }
    client.upsert_intents(bot, taught, language="zh")
    texts = ["可以给我退钱吗", "包裹到哪了", "长颈鹿有多高"]
    assert intents(client, bot, texts) == ["退款", "物流", None]


def test_a_language_other_than_the_examples(client, bot):
    client.upsert_intents(bot, SHOP)
    texts = [
        "Ich möchte mein Geld zurück",
        "¿A qué hora abren?",
        "我的订单在哪里",
        "Где живут жирафы",
    ]
    assert intents(client, bot, texts) == ["refund", "opening_hours", "track_order", None]


def test_a_bot_can_ask_for_codes_that_look_like_gibberish(client, bot, language):
    codes = {"order_number": ["48213", "99120457", "7730 12", "1058832"]}
    client.upsert_intents(bot, SHOP | codes, language=language)
    assert intents(client, bot, ["6602915", "zzkq jjxv"]) == ["order_number", None]


def test_one_text_under_two_intents_warns_and_the_filter_decides(client, bikes):
    result = client.upsert_intents(bikes, {"confirm_return": ["Yes", "it is docked", "all done"]})
    shared = [w.intents for w in result.warnings if w.kind == "shared_text"]
    assert shared == [["affirm", "confirm_return"]]
    both = client.classify(bikes, "YES")
    assert (both.out_of_domain, both.close_call, both.confidence) == (False, True, 0.5)
    for name in shared[0]:
        assert client.classify(bikes, "yes", allowed_intents=[name, "deny"]).intent == name


def test_twin_and_tiny_intents_get_warnings_and_a_close_call(client, bot):
    twin = ["where is my parcel", "has my order shipped", "track my order"]
    assert client.upsert_intents(bot, SHOP, language="en").warnings == []
    result = client.upsert_intents(bot, {"order_status": twin, "bye": ["goodbye"]})
    assert [(w.kind, w.intents) for w in result.warnings] == [
        ("few_examples", ["bye"]),
        ("similar_intents", ["order_status", "track_order"]),
    ]
    answer = client.classify(bot, "track my package")
    assert {c.intent for c in answer.ranking[:2]} == {"order_status", "track_order"}
    assert answer.close_call
