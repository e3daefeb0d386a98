"""Yes and no, names, bare values, twins, uneven bots and unfamiliar languages. All in process."""

import operator
import random
from statistics import fmean

import pytest

from benchmarks.refit import CORPUS
from intentd_server.domain.content import Content
from intentd_server.nlu.intents.reply_head import BUCKETS, buckets
from intentd_server.training.written_bots import read_bots
from tests.test_descriptions import ask

PAIR = {"i1": ["yes", "yes please", "sure", "ok"], "i2": ["no", "no thanks", "not now", "wrong"]}
SHOP = {
    "cancel": ["cancel my order", "call off the purchase", "I want to cancel"],
    "hours": ["when are you open", "opening hours", "do you open on Sunday"],
    "thanks": ["thanks", "thank you", "cheers"],
}
REPLIES = {
    "i1": ["y", "👍", "yup", "yeah, cancel the lot", "Sounds fine. Where do I pick it up?"],
    "i2": ["n", "👎", "incorrect", "definitely not", "No, make it Thursday at six"],
    None: ["are you sure?", "dunno", "what would that cost me", "when are you open tomorrow"],
}


def intents(encoder, taught, texts, out_of_domain=(), **options):
    return [one.intent for one in ask(encoder, Content.of(taught, out_of_domain), texts, **options)]


@pytest.mark.parametrize("intent", REPLIES)
@pytest.mark.parametrize("others", [{}, SHOP], ids=["alone", "allowed"])
def test_real_replies_get_yes_or_no_under_any_names(english, others, intent):
    texts = REPLIES[intent]
    found = intents(english, PAIR | others, texts, allowed_intents=list(PAIR))
    assert found == [intent] * len(texts)


def test_unasked_a_reply_takes_nothing_from_requests(english):
    texts = ["nah", "yep, thanks", "yes, I want to cancel my order", "I can't swim very well"]
    assert intents(english, PAIR | SHOP, texts) == ["i2", "i1", "cancel", None]


def test_a_bot_with_only_yes_never_takes_a_no_for_it(english):
    assert (
        intents(english, {"i1": PAIR["i1"]} | SHOP, ["not ok", "that is not right at all"])
        == [None] * 2
    )


def test_what_the_owner_taught_outranks_the_head(english):
    texts = ["yes but what's the price"]
    assert intents(english, PAIR, texts) == ["i1"]
    assert intents(english, PAIR, texts, ["yes but what is the price?"]) == [None]


def test_an_excluded_twin_is_no_rival_but_a_change_of_subject_is(english):
    agent = ["talk to an agent", "I want a human", "connect me to a person", "live agent please"]
    staff = ["speak to a human", "get me an agent", "a real person please", "transfer me to staff"]
    twins = {"other.yes": ["yeah", "yep", "right"], "other.no": ["nope", "nah", "no way"]}
    taught = PAIR | SHOP | twins | {"agent": agent, "other.agent": staff}
    texts = ["nope", "yep", "get me an agent", "speak to a real person", "cancel my order"]
    found = intents(english, taught, texts, allowed_intents=[*PAIR, "agent"])
    assert found == ["i2", "i1", "agent", "agent", None]


def test_opposites_are_not_twins(english):
    things = "the lamp", "the fan", "the radio", "the heating"
    taught = {verb: [f"turn {verb} {thing}" for thing in things] for verb in ("on", "off")}
    texts = ["turn off the lamp", "turn the fan off please"]
    assert intents(english, taught, texts, allowed_intents=["on"]) == [None, None]


def test_a_name_is_a_name_in_any_language(english):
    taught = SHOP | {"who": ["my name is Jill", "I'm Harry", "Edward", "Kate Moore"]}
    texts = ["Olamide", "Thandiwe Mokoena", "Ramesh Pillai", "Farzana", "banana bread"]
    assert intents(english, taught, texts) == ["who"] * 4 + [None]


def test_an_untaught_key_of_a_menu_is_out_of_domain(english):
    taught = {name: [str(n), f"option {n}", *own] for n, (name, own) in enumerate(SHOP.items(), 1)}
    texts = ["2", "02", "7", "option 7"]
    assert intents(english, taught, texts) == ["hours", "hours", None, None]


def test_a_bare_value_goes_by_its_form(english):
    values = {"guests": ["2", "4"], "zip": ["75001", "10115"], "mail": ["a@b.org", "jo@c.de"]}
    texts = ["11", "04109", "x_92@post.example"]
    assert intents(english, SHOP | values, texts) == list(values)


def test_a_number_alone_is_no_request_unless_it_was_asked_for(english):
    taught = SHOP | {"tip": ["tip 5", "tip 10", "add 15", "give 20"]}
    assert intents(english, taught, ["10"]) == [None]
    assert intents(english, taught, ["10"], allowed_intents=["tip"]) == ["tip"]


def test_eighty_examples_do_not_swallow_two(english):
    frames = "show me {}", "I am looking for {}", "do you have {}", "I want {}", "find {}"
    colours, things = ("red", "blue", "black", "green"), ("shoes", "socks", "jeans", "gloves")
    goods = [f"{colour} {thing}" for colour in colours for thing in things]
    taught = {"search": [frame.format(one) for frame in frames for one in goods]}
    taught["repair"] = ["can you mend this", "I need a repair"]
    texts = ["I want my black shoes repaired", "have you got yellow socks"]
    assert [one.best for one in ask(english, Content.of(taught), texts)] == ["repair", "search"]


def test_a_bot_in_a_language_that_the_encoder_lacks_still_rejects(english):
    right, rejected = [], []
    for bot in read_bots(CORPUS / "unfamiliar", bool):
        taught = {intent.name: intent.tidy for intent in bot.intents}
        texts, names = zip(*((t, i.name) for i in bot.intents for t in i.everyday), strict=True)
        right += map(operator.eq, intents(english, taught, texts), names)
        rejected += (intent is None for intent in intents(english, taught, bot.off_topic))
    assert fmean(right) >= 0.85
    assert fmean(rejected) >= 0.55


def test_german_examples_under_one_intent_do_not_draw_all_german(english):
    taught = SHOP | {"invoice": ["Ich brauche eine Rechnung", "Schicken Sie mir die Rechnung"]}
    texts = ["Wo bleibt meine Rechnung", "Das Wetter ist heute furchtbar", "Mein Hund hat Hunger"]
    assert intents(english, taught, texts) == ["invoice", None, None]


def test_any_text_has_a_bounded_number_of_buckets():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices("ay '?-+是👍\u0301\x00", k=rng.choice((0, 1, 5, 5_000))))
        found = buckets(text)
        assert len(found) <= 24
        assert all(0 <= bucket < BUCKETS for bucket in found)
