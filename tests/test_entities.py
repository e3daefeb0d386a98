"""Small bots such as a team would write, through the server and the real encoders."""

import random
import re
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intentd import EntityType, Example, InvalidArgumentError, Span
from intentd_server.domain import content as domain
from intentd_server.domain.entity_limits import TYPES_PER_INTENT
from intentd_server.nlu.answer import Options
from intentd_server.nlu.entities import regression
from intentd_server.nlu.entities.extractor import Extractor, Passage
from intentd_server.nlu.entities.lessons import lessons_of
from intentd_server.nlu.entities.teacher import Teacher
from tests.test_entity_sources import AWKWARD_TEXT

NOW = datetime(2027, 3, 1, 9, tzinfo=ZoneInfo("Europe/Rome"))


def marked(markup):
    """Reads "to [Oslo](city:destination)"."""
    text, spans = "", []
    for part in re.finditer(r"\[([^]]+)\]\((\w+)(?::(\w+))?\)|[^[]+", markup):
        if part[1]:
            spans.append(Span(len(text), len(text) + len(part[1]), part[2], part[3]))
        text += part[1] or part[0]
    return Example(text, spans)


INTENTS = {
    "book_train": [
        "a ticket from [Rome](city:origin) to [Oslo](city:destination)",
        "I want to travel to [Paris](city:destination)",
        "book a train to [Berlin](city:destination) from [Vienna](city:origin)",
        "get me from [Milan](city:origin) to [New York](city:destination) tomorrow",
        "I need a train to Madrid",
        "book a ticket",
    ],
    "book_table": [
        "a table for [two](party) [tomorrow](day) at [8](hour)",
        "book a table for [6](party) people",
        "can I reserve for [Friday](day) at [7 pm](hour)",
        "we are [3](party), under the name [Jones](name)",
        "my name is [Anna Berg](name) and I need a table",
    ],
    "order": [
        "a [large](size) [latte](drink) please",
        "can I get [2](cups) [small](size) [espressos](drink)",
        "I would like a [mocha](drink)",
    ],
    "cancel": ["cancel my ticket", "cancel booking AB123456", "I want a refund of $20"],
    "greet": ["hello", "hi there", "good morning"],
}
TYPES = {
    "city": EntityType(values={"New York": ["nyc", "the big apple"], "Amsterdam": []}),
    "size": EntityType(values={"small": [], "large": ["big"]}, closed=True),
    "ticket": EntityType(pattern=r"[A-Z]{2}\d{6}"),
    "party": EntityType(builtin="number"),
    "cups": EntityType(builtin="number"),
    "day": EntityType(builtin="date"),
    "hour": EntityType(builtin="time"),
    "amount": EntityType(builtin="money"),
}


def teach(client, bot, intents, **more):
    examples = {name: list(map(marked, own)) for name, own in intents.items()}
    client.upsert_intents(bot, examples, **{"language": "en"} | more)
    return bot


@pytest.fixture(scope="module")
def station(client):
    return teach(client, "entities-station", INTENTS, entities=TYPES)


def check(client, bot, markup, expected=()):
    example = marked(markup)
    answer = client.classify(bot, example.text, now=NOW, expected_entities=list(expected))
    found = [Span(one.start, one.end, one.type, one.role) for one in answer.entities]
    assert found == list(example.spans)
    return answer


@pytest.mark.parametrize(
    "markup",
    [
        "from [Lisbon](city:origin) to [Porto](city:destination)",
        "a ticket from [Oslo](city:origin) to [Rome](city:destination)",
        "I'd like to go to [San Francisco](city:destination) from [Los Angeles](city:origin)",
        "train from [zurich](city:origin) to [geneva](city:destination) [tomorrow](day)",
        "I need a train to [Madrid](city:destination)",
        "a ticket 🚆 from [Genoa](city:origin) to [Turin](city:destination)!!",
        "[Munich](city:origin) to [Cologne](city:destination)",
        "a ticket to [Frankfurt am Main](city:destination)",
        "a train from [Hull](city:origin) to [Newcastle upon Tyne](city:destination)",
        "a ticket to [Turin](city:destination) in May",
        "I want to book a ticket",
        "I want to travel [tomorrow](day)",
        "book a table at [8](hour) for [3](party)",
        "a table for [12](party) under the name [Okafor](name)",
        "[two](cups) [small](size) [lattes](drink)",
        "a huge [latte](drink) please",
        "good morning",
        "how do I cook rice",
    ],
)
def test_spans_types_and_roles(client, station, markup):
    check(client, station, markup)


@pytest.mark.parametrize(
    ("markup", "values"),
    [
        ("a table for [four](party) [tomorrow](day) at [7](hour)", [4, "2027-03-02"]),
        (
            "to [the big apple](city:destination) from [amsterdm](city:origin)",
            ["New York", "Amsterdam"],
        ),
        ("a ticket to [Viena](city:destination)", ["Viena"]),
        ("cancel [XY654321](ticket) to [NYC](city)", ["XY654321", "New York"]),
        (
            "a train to [nyc](city:destination) for [$20.50](amount)",
            ["New York", {"amount": 20.5, "currency": "USD"}],
        ),
    ],
)
def test_values(client, station, markup, values):
    found = [entity.value for entity in check(client, station, markup).entities]
    assert found[: len(values)] == values


@pytest.mark.parametrize(
    ("expected", "markup"),
    [
        ("hour", "[7](hour)"),
        ("party", "[7](party)"),
        ("cups", "[7](cups)"),
        ("hour", "maybe [8](hour)"),
        ("hour", "[4](party) people"),
        ("city", "[Helsinki](city)"),
        ("destination", "[helsinki](city:destination)"),
        ("destination", "from [Bergen](city:origin)"),
        ("name", "it's [Priya](name)"),
        ("city", "no idea"),
        ("name", "why do you ask"),
        ("city", "cancel my ticket"),
    ],
)
def test_what_was_asked_for_settles_a_reply(client, station, expected, markup):
    check(client, station, markup, [expected])


def test_a_message_out_of_domain_has_its_entities(client, station):
    assert check(client, station, "[QZ000042](ticket)").out_of_domain


def test_each_request_keeps_its_own_entities(client, station):
    markup = "Book a train to [Lyon](city:destination). Also I need a table for [5](party) people."
    requests = check(client, station, markup).requests
    found = [(request.intent, [one.text for one in request.entities]) for request in requests]
    assert found == [("book_train", ["Lyon"]), ("book_table", ["5"])]


def test_a_list_and_a_pattern_are_searched_beyond_what_the_encoder_reads(client, station):
    answer = client.classify(station, "it was a long day, and " * 120 + "cancel AB111111 to nyc")
    assert [entity.value for entity in answer.entities][-2:] == ["AB111111", "New York"]


@settings(max_examples=30)
@given(AWKWARD_TEXT, AWKWARD_TEXT)
def test_offsets_point_into_the_text_as_it_was_sent(client, station, before, after):
    text = f"{before} a ticket to ＮＹＣ , number AB123456 {after}"
    entities, reached = client.classify(station, text).entities, 0
    for entity in entities:
        assert reached <= entity.start < entity.end
        assert text[entity.start : entity.end] == entity.text
        assert 0 < entity.confidence <= 1
        reached = entity.end
    assert {("ＮＹＣ", "New York"), ("AB123456", "AB123456")} <= {
        (entity.text, str(entity.value)) for entity in entities
    }


def test_other_languages(client, bot):
    german = [
        "ein Ticket von [Rom](city:origin) nach [Oslo](city:destination)",
        "ich möchte nach [Paris](city:destination) fahren",
        "buche einen Zug nach [Berlin](city:destination) ab [Wien](city:origin)",
    ]
    intents = {"book": german, "greet": ["hallo", "guten Tag"]}
    teach(client, bot, intents, language="de", entities={"day": TYPES["day"]})
    check(client, bot, "[morgen](day) von [München](city:origin) nach [Graz](city:destination)")
    check(client, bot, "[München](city:origin) nach [Freiburg im Breisgau](city:destination)")
    check(client, bot, "ein Zug nach [Frankfurt](city:destination) am [Montag](day)")
    check(client, bot, "Guten Morgen")
    check(client, bot, "keine Ahnung", ["city"])
    chinese = ["我要从[北京](city:origin)到[上海](city:destination)", "去[广州](city:destination)"]
    teach(client, bot, {"book": chinese}, language="zh")
    check(client, bot, "我想从[南京](city:origin)到[杭州](city:destination)")


def test_a_list_needs_only_one_number_of_a_word(client, bot):
    pizzas = ["a pizza with [ham](topping)", "one with [olives](topping) and [egg](topping)"]
    types = {
        "topping": EntityType(values={"mushrooms": []}),
        "city": EntityType(values={"Tours": []}),
    }
    teach(client, bot, {"pizza": pizzas}, entities=types)
    for text, values in ("a pizza with mushroom", ["mushrooms"]), ("a guided tour", []):
        assert [one.value for one in client.classify(bot, text).entities] == values
    for language, value, text in ("de", "Tomate", "mit Tomaten"), ("es", "limón", "dos limones"):
        types = {"food": EntityType(values={value: []})}
        teach(client, f"{bot}-{language}", {"a": ["ok"]}, language=language, entities=types)
        assert [one.value for one in client.classify(f"{bot}-{language}", text).entities] == [value]


def test_an_intent_does_not_find_the_types_of_an_unrelated_one(client, bot):
    intents = {
        "track": ["where is order [AB-1234](order)", "status of order [XY-9921](order)"],
        "transfer": ["send money to [Anna](payee)", "pay [Bob Smith](payee) today"],
    }
    teach(client, bot, intents, entities={"order": EntityType(pattern=r"[A-Z]{2}-\d{4}")})
    for text in "my order number is AB-12345", "status of the order that I sent to Anna":
        answer = client.classify(bot, text)
        assert (answer.intent, answer.entities) == ("track", [])


def test_a_span_gives_its_value_and_may_go_beyond_a_pattern(client, bot):
    examples = [
        Example("I live in the Big Smoke", [Span(10, 23, "place", value="London")]),
        *map(marked, ["I live in [Berlin](place)", "my postcode is [10115](place)"]),
    ]
    types = {"place": EntityType(pattern=r"\d{5}")}
    client.upsert_intents(bot, {"move": examples}, language="en", entities=types)
    for text, value in ("i live in the big smoke", "London"), ("I live in Bonn", "Bonn"):
        assert [entity.value for entity in client.classify(bot, text).entities] == [value]


def test_a_bad_pattern_or_too_many_types_change_nothing(client, shop):
    before = client.get_bot(shop).revision
    with pytest.raises(InvalidArgumentError, match="look-ahead"):
        client.upsert_intents(shop, {}, entities={"code": EntityType(pattern="a(?=b)")})
    many = [Example(f"x {n}", [Span(0, 1, f"type{n}")]) for n in range(TYPES_PER_INTENT + 1)]
    with pytest.raises(InvalidArgumentError, match="types and roles"):
        client.upsert_intents(shop, {"many": many})
    assert client.get_bot(shop).revision == before


def content_of(intents):
    def example(markup):
        own = marked(markup)
        spans = (domain.Span(one.start, one.end, one.type, one.role) for one in own.spans)
        return domain.Example(own.text, tuple(spans))

    return domain.Content({k: domain.Intent(tuple(map(example, v))) for k, v in intents.items()})


def test_an_edit_refits_only_the_lesson_whose_spans_it_changes():
    def keys(**changed):
        return {lesson.key for lesson in lessons_of(content_of(intents | changed))}

    intents = {kind: [f"number {n} is [a {kind}]({kind})" for n in range(30)] for kind in "abc"}
    assert len(keys()) == 3
    assert keys(a=[*intents["a"], "not annotated"], other=["nor this"]) == keys()
    assert len(keys(a=[*intents["a"], "[one](a) more"]) - keys()) == 1


def test_small_intents_that_share_a_type_are_one_lesson():
    intents = {name: [f"{name} {n} in [Rome](city)" for n in range(30)] for name in ("a", "c")}
    intents["b"] = [f"play {n} by [Queen](artist)" for n in range(30)]
    assert [list(one.examples) for one in lessons_of(content_of(intents))] == [["a", "c"], ["b"]]


def test_a_large_lesson_is_fitted_through_landmarks(english, monkeypatch):
    monkeypatch.setattr(regression, "_TWO_FITS_WORDS", 100)
    monkeypatch.setattr(regression, "_EXACT_WORDS", 100)
    monkeypatch.setattr(regression, "_LEAST_LANDMARKS", 150)
    rng, frames = random.Random(0), ["play {} by {}", "put on {} from {} please", "{} by {}"]
    songs = ["Yesterday", "Let It Be", "Purple Rain", "Hello Again", "Blue Monday", "Jolene"]
    artists = ["Prince", "Dolly Parton", "New Order", "Adele", "The Cars"]
    pairs = [(f"[{song}](song)", f"[{artist}](artist)") for song in songs for artist in artists]
    content = content_of({"play": [rng.choice(frames).format(*pair) for pair in pairs * 2]})
    extractor = Extractor.of(content, Teacher.of(english).teach(lessons_of(content)), "en", None)
    (tagger,) = extractor.taggers.values()
    assert tagger.levels.shape[1] < 170
    for text in ("play Wild Horses by Nina Simone", "play wild horses by nina simone"):
        passage = Passage(0, len(text), english.embed([text], layers=True)[0], [("play", 1)], True)
        found = extractor.extract(text, [passage], Options(), english.is_word)
        assert [(one.type, one.start, one.end) for one in found] == [
            ("song", 5, 16),
            ("artist", 20, 31),
        ]


@st.composite
def odd_examples(draw):
    """Spans that cut words, or hold only an emoji or a mark."""
    text = draw((AWKWARD_TEXT | st.text(max_size=12)).filter(str.strip))
    edges = sorted(draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=5)))
    kinds, roles = st.sampled_from("ab"), st.sampled_from([None, "x", "y"])
    spans = (domain.Span(*pair, draw(kinds), draw(roles)) for pair in pairwise(edges))
    return domain.Example(text, tuple(spans))


@settings(max_examples=40)
@given(st.lists(odd_examples(), min_size=1, max_size=3), AWKWARD_TEXT)
def test_any_spans_can_be_taught_and_any_text_asked(english, examples, message):
    content = domain.Content({"odd": domain.Intent(domain.distinct(examples))})
    extractor = Extractor.of(content, Teacher.of(english).teach(lessons_of(content)), "", None)
    for text in (message, examples[0].text):
        passage = Passage(0, len(text), english.embed([text], layers=True)[0], [("odd", 1)], True)
        found = extractor.extract(
            text, [passage], Options(expected_entities=["x"]), english.is_word
        )
        assert all(text[one.start : one.end] == one.text != "" for one in found)
        assert all(one.end <= other.start for one, other in pairwise(found))
