"""Refusals, opposites and questions, at default settings. Model-written and model-labelled."""

from collections import Counter

import pytest

from benchmarks import conversation

ACCOUNT = {
    "delete_account": ["delete my account", "close my profile for good", "erase my account"],
    "cancel_payment": ["cancel my rent payment", "stop the transfer", "call off that payment"],
    "payment_status": ["where is my payment", "has the transfer arrived", "status of a payment"],
    "enable": ["turn on alerts", "enable dark mode", "activate the card reader"],
    "disable": ["turn off auto renewal", "disable auto renewal", "deactivate tracking"],
    "login_problem": ["I can't sign in", "my password is rejected", "the login page is broken"],
    "no_emails": ["don't send me e-mails", "do not mail me offers", "please don't write to me"],
}
KEEP = {"keep_account": ["keep my account", "don't close my account", "leave my profile as it is"]}
PARCELS = {
    "de": (["Bestellung stornieren", "storniere mein Paket"], "storniere meine Bestellung nicht"),
    "es": (["cancela mi pedido", "quiero anular la compra"], "por favor no canceles mi pedido"),
    "fr": (["annuler ma commande", "annulez mon achat"], "n'annulez surtout pas ma commande"),
    "it": (["annulla il mio ordine", "voglio disdire l'acquisto"], "non annullare quell'ordine"),
    "nl": (["annuleer mijn bestelling", "order afzeggen"], "annuleer die bestelling niet"),
}


@pytest.fixture(params=["en", None])
def account(request, client, bot):
    client.upsert_intents(bot, ACCOUNT, language=request.param)
    return bot


def verdict(client, bot, text, **options):
    result = client.classify(bot, text, **options)
    return result.intent, result.refused_intent


def test_a_refusal_is_out_of_domain_and_names_what_it_declines(client, account):
    declined = {
        "Please don't delete my account": "delete_account",
        "I'd rather you did not erase my profile": "delete_account",
        "no need to cancel the transfer": "cancel_payment",
        "do not turn off auto renewal": "disable",
    }
    for text, intent in declined.items():
        assert verdict(client, account, text) == (None, intent), text
    assert verdict(client, account, "please delete my account now") == ("delete_account", None)
    assert verdict(client, account, "don't feed the giraffes") == (None, None)


def test_no_setting_lets_a_refusal_through(client, account):
    text, refused = "please don't delete my account", (None, "delete_account")
    assert verdict(client, account, text, allowed_intents=["delete_account"]) == refused
    client.upsert_intents(account, confidence_threshold=0.0001)
    assert verdict(client, account, text) == refused
    client.upsert_intents(account, method="prototype")
    assert verdict(client, account, text) == refused


def test_a_refusal_gets_the_intent_that_fits_it(client, account):
    client.upsert_intents(account, KEEP)
    fitting = "keep_account", "delete_account"
    assert verdict(client, account, "please do not delete my account") == fitting
    assert verdict(client, account, "don't close my account") == fitting  # It was taught.
    assert verdict(client, account, "delete that account of mine") == ("delete_account", None)


def test_complaints_and_negatively_worded_intents_keep_working(client, account):
    assert verdict(client, account, "my login doesn't work") == ("login_problem", None)
    assert verdict(client, account, "do not send me any more mail") == ("no_emails", None)
    assert verdict(client, account, "my transfer has not arrived") == ("payment_status", None)


def test_the_verb_outweighs_an_object_that_only_the_opposite_was_taught(client, account):
    assert verdict(client, account, "turn on auto renewal") == ("enable", None)
    assert verdict(client, account, "disable dark mode") == ("disable", None)


def test_a_question_about_an_action_is_not_the_action(client, account):
    assert verdict(client, account, "was my rent payment cancelled") == ("payment_status", None)


def test_teaching_a_refusal_as_out_of_domain_spares_the_request(client, account):
    client.upsert_intents(account, out_of_domain=["don't cancel my payment"], mode="append")
    assert client.classify(account, "do not cancel my payment").out_of_domain
    assert client.classify(account, "cancel my payment").intent == "cancel_payment"


@pytest.mark.parametrize("language", PARCELS)
def test_refusals_in_other_languages(client, bot, language):
    examples, refusal = PARCELS[language]
    client.upsert_intents(bot, {"cancel_order": examples}, language=language)
    assert verdict(client, bot, refusal) == (None, "cancel_order")


def test_the_accuracy_floor(client):
    """A few cases under the figures in docs/accuracy.md, since processors round differently."""
    floors = {"plain": 67, "off_topic": 94, "refusal": 93, "negative_wording": 72}
    floors |= {"opposite": 88, "question": 77, "confirmation": 88}
    counts = conversation.score(client)
    right = {kind: 100 * counts[kind]["right"] / counts[kind].total() for kind in floors}
    assert {kind: share for kind, share in right.items() if share < floors[kind]} == {}
    together = sum((counts[kind] for kind in floors), Counter())
    assert together["harmful"] <= 0.06 * together.total()
