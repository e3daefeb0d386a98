"""Real turns: letters, several requests, markup and accents."""

import pytest

from intentd import EntityType, Example, Span
from intentd_server.domain.content import Content
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.model import Model
from intentd_server.nlu.pipeline import Question, answer, embed
from intentd_server.training.written_turns import dialogues
from tests.conftest import ROOT

HOTEL = {
    "greet": ["hello", "hi there", "good morning"],
    "thanks": ["thanks", "thank you", "many thanks"],
    "book": ["book a room", "I'd like to reserve a double", "do you have a room for tonight"],
    "cancel": ["cancel my booking", "I want to cancel the room", "call off my stay"],
    "move": ["move my booking", "change the dates of my stay", "can I come a day later"],
    "invoice": ["send me the invoice", "I need a copy of the bill", "email my receipt"],
    "parking": ["is there parking", "where can I leave the car", "how much is the garage"],
    "food": ["order room service", "bring me a sandwich", "I'd like dinner in my room"],
}
GERMAN = {
    "danke": ["danke", "vielen Dank", "danke schön"],
    "buchen": ["ein Zimmer buchen", "ich möchte ein Doppelzimmer", "Zimmer reservieren"],
    "rechnung": ["Rechnung schicken", "ich brauche die Rechnung", "Quittung bitte"],
    "parken": ["gibt es Parkplätze", "wo kann ich parken", "was kostet die Garage"],
}
LETTER = (
    "Dear Sir or Madam,\n\nMy brother and I were with you for the regatta in June. He has since "
    "broken his wrist and is now in plaster. {} Thank you so much.\n\nKind regards,\nUna Brandt"
)


@pytest.fixture(scope="module")
def ask(client):
    client.upsert_intents("turns-hotel", HOTEL, language="en")
    return lambda text, **options: client.classify("turns-hotel", text, **options)


def requests(result, text):
    return [(one.intent, text[one.start : one.end]) for one in result.requests]


@pytest.mark.parametrize(
    "marked",
    [
        "[parking:is there a car park?] also [invoice:I need my invoice]",
        "Hi 😀! [book:Reserve a room for Anna and her sons] and [food:send up a salad.] Thanks!",
        "1) [cancel:cancel my stay] 2) [invoice:send the bill] 3) [parking:where do I park]",
        "don't cancel it, [move:just move it to Friday]",
        "[food:bring me fish and chips]",
        "[invoice:hi, I need my invoice]",
    ],
)
def test_each_request_has_its_span(ask, marked):
    wanted = [tuple(part.partition("]")[0].split(":")) for part in marked.split("[")[1:]]
    text = marked.replace("]", "")
    for intent, _ in wanted:
        text = text.replace(f"[{intent}:", "")
    result = ask(text)
    assert requests(result, text) == wanted
    assert (result.intent, result.confidence) in [(r.intent, r.confidence) for r in result.requests]


def test_a_refusal_stands_beside_a_request(ask):
    result = ask("don't cancel it, just move it to Friday")
    assert (result.intent, result.refused_intent) == ("move", "cancel")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("cancel my booking... no, wait, send the invoice", ["invoice"]),
        ("cancel my booking. Never mind.", []),
        ("book a room for Friday, no wait, Saturday", ["book"]),
        ("don't cancel, don't move it, just send the invoice", ["invoice"]),
        ("don't cancel my booking, my sister is on her way", []),
        ("no, cancel it", ["cancel"]),
        (
            "book a room, send the invoice and book a double for my boss",
            ["book", "invoice", "book"],
        ),
        ("send the invoice and also what is the capital of Peru", ["invoice"]),
        ("where can i park can i also get the bill", ["parking", "invoice"]),
        (
            "hey we were there last week for the marathon and it was all great but my boss is "
            "chasing me about expenses could you send the invoice when you get a sec cheers",
            ["invoice"],
        ),
    ],
)
def test_only_what_is_asked_for_in_the_end_is_requested(ask, text, wanted):
    assert [one.intent for one in ask(text).requests] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "the invoice isn't right, cancel my whole booking",
        "room service never came, I want to cancel my stay",
        "my dinner didn't arrive, please cancel the booking",
    ],
)
def test_a_complaint_does_not_ask_for_an_action_beside_a_plain_request(ask, text):
    assert [one.intent for one in ask(text).requests] == ["cancel"]


def test_a_request_that_is_taken_back_is_refused(ask):
    result = ask("Cancel my booking. No wait, don't cancel my booking.")
    assert (result.intent, result.refused_intent) == (None, "cancel")


def test_a_request_in_a_letter_is_found_with_its_sentence(ask):
    point = "Could you send us a copy of the invoice?"
    result = ask(LETTER.format(point))
    ((intent, span),) = requests(result, LETTER.format(point))
    assert (intent, point in span, "Dear" in span, "Brandt" in span) == (
        "invoice",
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    "text",
    [
        LETTER.format("Do you know who won the race?"),
        "My aunt is now in hospital. Thank you so much.",
        "hello, what is the capital of Peru?",
        "> Shall I cancel your booking?\nhow tall is a giraffe",
        'You said "I can cancel the booking for you". How tall is a giraffe?',
        "@cancel_my_booking how tall is a giraffe",
    ],
)
def test_courtesies_and_quotes_decide_nothing(ask, text):
    assert ask(text).intent is None


def test_small_talk_alone_is_still_answered(ask):
    texts = ["hello, good evening", "Great. Thanks a lot!", "<@U02ABC9XY> hello"]
    assert [ask(text).intent for text in texts] == ["greet", "thanks", "greet"]


def test_every_part_keeps_to_the_allowed_intents(ask):
    both = LETTER.format("Please cancel our next booking. Also, could you send us the invoice?")
    assert [one.intent for one in ask(both).requests] == ["cancel", "invoice"]
    for allowed in (["cancel"], ["invoice"]):
        assert [one.intent for one in ask(both, allowed_intents=allowed).requests] == allowed
    for allowed in (["parking", "thanks"], ["nothing"]):
        assert not ask(both, allowed_intents=allowed).requests


def test_a_threshold_holds_for_every_request(ask):
    text = "book a room and is there somewhere for my van"
    for threshold in (0.1, 0.9, 1.0):
        result = ask(text, confidence_threshold=threshold)
        assert result.requests
        assert all(one.confidence >= threshold for one in result.requests)


def test_a_request_past_the_encoders_limit_is_read(ask):
    result = ask("The weather on the coast was grey all week. " * 40 + "Please send the invoice.")
    assert (result.intent, result.truncated) == ("invoice", False)


@pytest.mark.parametrize(
    "text",
    [
        "<at>Hotel Desk Helper</at> invoice please :pray:",
        "invoice 7f3a-99120-44871-bb02-10577",
        "the bill for https://example.com/stays/2027/a81f3c?ref=mail please",
    ],
)
def test_markup_and_ids_cause_no_rejection(ask, text):
    assert ask(text).intent == "invoice"


def test_a_value_decides_where_the_words_only_lead_up_to_it(client, bot):
    phone = {"phone": ["5550142277", "my number is 5550198841", "call me on 5550113355"]}
    client.upsert_intents(bot, HOTEL | phone, language="en")
    texts = ["thanks, 5550167702", "it is 5550167702", "cancel 5550167702"]
    assert [client.classify(bot, text).intent for text in texts] == ["phone", "phone", "cancel"]


def test_a_part_does_not_lower_the_bar_for_a_described_route(client, bot):
    routes = {"forecast": "Gives the weather forecast for a city", "recipe": "Finds recipes"}
    client.upsert_intents(bot, dict.fromkeys(routes, ()), descriptions=routes, language="en")
    both = "What is the weather forecast for Oslo? Also find me a recipe for soup."
    assert [one.intent for one in client.classify(bot, both).requests] == list(routes)
    other = "We fly to Oslo on Friday. Can you find us a cheap hotel near the station?"
    assert client.classify(bot, other).intent is None


def test_turns_in_another_language(client, bot):
    client.upsert_intents(bot, GERMAN, language="de")
    text = "Wo kann ich mein Auto parken? Außerdem bräuchte ich noch die Rechnung. Vielen Dank!"
    assert [one.intent for one in client.classify(bot, text).requests] == ["parken", "rechnung"]


def test_marks_that_tell_a_bots_words_apart_count(client, bot):
    menu = {
        "beef": ["cho tôi phở bò", "một đĩa bò xào", "bún bò Huế"],
        "butter": ["thêm bơ vào bánh mì", "sinh tố bơ", "tôi muốn mua bơ"],
        "table": ["đặt bàn cho hai người", "còn bàn trống không", "tôi muốn đặt bàn"],
    }
    client.upsert_intents(bot, menu, language="vi")
    wanted = {
        "tôi muốn mua bò": "beef",
        "cho tôi bơ": "butter",
        "pho bo": "beef",
        "dat ban": "table",
    }
    assert {text: client.classify(bot, text).intent for text in wanted} == wanted


def test_symbols_and_brackets_find_what_was_taught(client, bot):
    taught = {"sharp": ["G# major", "the key of G#"], "second": ["B"], "lost": ["?"]}
    client.upsert_intents(bot, taught | {"invoice": HOTEL["invoice"]}, language="en")
    wanted = {"g#": "sharp", "[b]": "second", "b)": "second", "???": "lost", "(x)": None}
    assert {text: client.classify(bot, text).intent for text in wanted} == wanted


@pytest.fixture(scope="module")
def model(english):
    content = Content.of(HOTEL)
    texts = texts_to_embed(content)
    vectors = dict(zip(texts, english.vectors(texts), strict=True))
    return Model.fit(
        content, "adaptive", vectors, MetaWeights.shipped(english.manifest.weights_digest)
    )


def test_the_encoder_reads_a_plain_message_once_and_any_word_four_times_at_most(model, english):
    def read(text):
        return embed([Question(model, text, Options())], english)[0].segments.texts

    assert len(read("Fish and chips?")) == 1
    long = "".join(f"We saw boat {n}, and it sank. " for n in range(20)) + "@desk"
    assert sum(map(len, read(long))) <= 4 * len(long)


def test_a_turns_answer_does_not_depend_on_its_batch(model, english):
    texts = ["book a room and send the bill", "hello", LETTER.format("Please cancel our stay.")]
    together = answer(model, texts, Options(), english)
    for text, batched in zip(texts, together, strict=True):
        (alone,) = answer(model, [text], Options(), english)
        assert (alone.ranking, alone.requests) == (batched.ranking, batched.requests)


def test_the_corpus_turns_name_their_bots_intents():
    found = list(dialogues(ROOT / "corpus"))
    assert any(turn.written and len(turn.intents) > 1 for one in found for turn in one.turns)
    lacking = [one.lacking() for one in found]
    for one in (*found, *lacking):
        assert all(turn.intents <= set(one.content.intents) for turn in one.turns)
    strays = [sum(not turn.intents for turn in one.turns) for one in (found[0], lacking[0])]
    assert strays[0] < strays[1]


def test_each_request_keeps_its_own_entities(client, bot):
    def marked(frame, city, role):
        start = frame.index("{}")
        return Example(frame.format(city), [Span(start, start + len(city), "city", role=role)])

    cities = ["Rome", "Oslo", "Lima", "Cairo"]
    trips = ["book a train to {}", "I need a ticket to {}", "get me to {} by rail", "train to {}"]
    skies = ["weather in {}", "is it raining in {}", "how warm is it in {}", "forecast for {}"]
    intents = {
        "book": [marked(*pair, "destination") for pair in zip(trips, cities, strict=True)],
        "weather": [marked(*pair, "place") for pair in zip(skies, cities, strict=True)],
    }
    types = {"card": EntityType(pattern=r"RC\d{8}")}
    client.upsert_intents(bot, intents, entities=types, language="en")
    text = "> Your card is RC00000001\n"
    text += "🚆 with RC55501234 book a train to Turin, and is it raining in Genoa?"
    result = client.classify(bot, text)
    assert [one.intent for one in result.requests] == ["book", "weather"]
    found = [(text[one.start : one.end], one.role) for one in result.entities]
    assert found == [("RC55501234", None), ("Turin", "destination"), ("Genoa", "place")]
    rejected = client.classify(bot, "RC55501234")
    assert (rejected.intent, [one.text for one in rejected.entities]) == (None, ["RC55501234"])
