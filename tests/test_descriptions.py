"""Routes that have a description, with or without examples."""

import pytest

from intentd_server.domain.content import Content, Intent, plain
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.model import Model
from intentd_server.nlu.pipeline import answer

TOOLS = {
    "forecast": "Gives the weather forecast for a city",
    "convert_currency": "Converts an amount of money between two currencies",
    "find_recipe": "Searches cooking recipes by dish or ingredient",
}


def ask(encoder, content, texts, method="adaptive", **options):
    wanted = texts_to_embed(content)
    vectors = dict(zip(wanted, encoder.vectors(wanted), strict=True))
    weights = MetaWeights.shipped(encoder.manifest.weights_digest)
    return answer(Model.fit(content, method, vectors, weights), texts, Options(**options), encoder)


def described(**more):
    return Content({name: Intent(description=text) for name, text in TOOLS.items()} | more)


@pytest.mark.parametrize("method", ["adaptive", "prototype"])
def test_a_description_alone_makes_a_route(english, method):
    texts = ["will it rain in Oslo", "how many yen is 20 euros", "how do I make lasagne"]
    assert [one.best for one in ask(english, described(), texts, method)] == list(TOOLS)


def test_the_gate_accepts_requests_for_a_description_and_rejects_others(english):
    texts = ["is it going to be windy in Porto on Friday", "what's 300 zloty in dollars"]
    texts += ["what can I cook with leeks", "who painted the Night Watch", "reset my router"]
    assert [one.intent for one in ask(english, described(), texts)] == [*TOOLS, None, None]


def test_a_description_is_not_shown_as_an_example(english):
    content = described(greet=Intent(plain(["hello", "good morning"])))
    (found,) = ask(english, content, [TOOLS["forecast"]], explain=True)
    assert found.intent == "forecast"
    assert {near.text for near in found.nearest_examples} == {"hello", "good morning"}


def test_a_refusal_does_not_get_a_described_route(english):
    routes = {
        "wipe_disk": "All files on the disk are erased for good",
        "refund": "The customer's money is paid back",
        "renewal": "Renewal of a subscription for one more year",
    }
    content = described(**{name: Intent(description=text) for name, text in routes.items()})
    asked = ["wipe the disk", "please refund my money", "renew my subscription"]
    assert [one.intent for one in ask(english, content, asked)] == list(routes)
    declined = ["don't wipe the disk", "please do not refund me", "don't renew my subscription"]
    found = ask(english, content, declined)
    assert [(one.intent, one.refused_intent) for one in found] == [(None, name) for name in routes]


def test_out_of_domain_examples_do_not_let_outsiders_into_described_routes(english):
    outsiders = "who painted the Mona Lisa", "tell me a joke", "restart my modem"
    content = Content(described().intents, outsiders)
    texts = ["is it going to be windy in Porto on Friday", "who painted the Night Watch"]
    texts += ["tell me something funny", "reset my router"]
    assert [one.intent for one in ask(english, content, texts)] == ["forecast", None, None, None]


def test_a_described_route_competes_with_intents_that_have_examples(english):
    content = described(alarm=Intent(plain(["set an alarm", "wake me at six", "alarm for 7 am"])))
    texts = ["will it rain in Oslo at six", "wake me up at five tomorrow"]
    assert [one.intent for one in ask(english, content, texts)] == ["forecast", "alarm"]
