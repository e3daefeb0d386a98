import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from intentd import ConflictError, InvalidArgumentError, NotFoundError
from tests.conftest import SHOP, eventually


def test_an_upsert_creates_the_bot_and_reports_it(client, bot):
    result = client.upsert_intents(bot, SHOP, out_of_domain=["tell me a joke"], language="en-GB")
    assert (result.revision, result.created, result.examples_added) == (1, True, 10)
    assert result.intents_added == list(SHOP)
    stored = client.get_bot(bot)
    assert (stored.intents, stored.out_of_domain) == (SHOP, ["tell me a joke"])
    assert list(stored.intents) == list(SHOP)
    assert (stored.language, stored.encoder, stored.method) == ("en-GB", "english", "adaptive")


@pytest.mark.parametrize("language", [None, "de", "eng"])
def test_other_and_unset_languages_get_the_multilingual_encoder(client, bot, language):
    client.upsert_intents(bot, {"a": ["hallo"]}, language=language)
    assert client.get_bot(bot).encoder == "multilingual"


def test_settings_stay_until_they_are_named(client, shop):
    client.upsert_intents(shop, method="prototype", confidence_threshold=0.25)
    client.upsert_intents(shop, {"a": ["b"]}, mode="replace_all")
    stored = client.get_bot(shop)
    assert (stored.encoder, stored.method) == ("english", "prototype")
    assert stored.confidence_threshold == 0.25
    client.upsert_intents(shop, confidence_threshold="auto")
    assert client.get_bot(shop).confidence_threshold is None


def test_changing_the_encoder_gives_the_answers_of_a_new_bot(client, shop):
    client.upsert_intents(shop, encoder="multilingual")
    client.upsert_intents(f"{shop}.new", SHOP)
    changed, new = (client.classify(b, "wo ist mein Paket") for b in (shop, f"{shop}.new"))
    assert (changed.intent, changed.ranking) == ("track_order", new.ranking)


def test_an_upsert_that_changes_nothing_keeps_the_revision(client, shop):
    result = client.upsert_intents(shop, {"refund": SHOP["refund"][::-1]}, language="en")
    assert (result.revision, result.changed, result.examples_added) == (1, False, 0)


def test_a_dry_run_reports_and_changes_nothing(client, shop):
    result = client.upsert_intents(shop, {"hi": ["hello"]}, mode="replace_all", dry_run=True)
    assert (result.revision, result.examples_added, result.examples_removed) == (1, 1, 9)
    assert result.intents_removed == list(SHOP)
    assert client.get_bot(shop).intents == SHOP
    assert client.upsert_intents(f"{shop}.new", SHOP, dry_run=True).revision == 0
    assert client.list_bots(prefix=f"{shop}.") == []


def test_renaming_and_moving_an_example_are_one_revision(client, shop):
    result = client.upsert_intents(
        shop,
        {"refund": ["track my delivery"]},
        mode="append",
        rename_intents={"track_order": "tracking"},
        remove_examples={"tracking": ["track my delivery"]},
    )
    assert (result.revision, result.examples_added, result.examples_removed) == (2, 1, 1)
    assert client.classify(shop, "where is my order").intent == "tracking"
    assert client.classify(shop, "track my delivery").intent == "refund"


def test_two_intents_can_swap_names(client, shop):
    client.upsert_intents(shop, rename_intents={"refund": "track_order", "track_order": "refund"})
    assert client.get_bot(shop).intents["refund"] == SHOP["track_order"]


def test_names_and_texts_come_back_exactly(client, bot):
    intents = {
        " Faq/Prix é\n": ["  e\u0301 ", "É"],
        "'; DROP TABLE bots; --": ["%_"],
        "👍": ["007"],
    }
    client.upsert_intents(bot, intents, language="en")
    assert client.get_bot(bot).intents == intents
    assert client.classify(bot, "007").intent == "👍"


def test_a_deleted_id_goes_on_counting_revisions(client, shop):
    client.delete_bot(shop)
    with pytest.raises(NotFoundError, match=shop):
        client.classify(shop, "where is my order")
    result = client.upsert_intents(shop, {"a": ["b"]}, language="en", expected_revision=0)
    assert (result.revision, result.created) == (2, True)
    assert client.get_bot(shop).intents == {"a": ["b"]}


def test_expected_revision_guards_every_write(client, shop):
    for write in (
        lambda: client.upsert_intents(shop, {"a": ["b"]}, expected_revision=0),
        lambda: client.delete_intents(shop, ["refund"], expected_revision=2),
        lambda: client.delete_bot(shop, expected_revision=7),
    ):
        with pytest.raises(ConflictError, match="is at revision 1"):
            write()
    assert client.delete_intents(shop, ["refund"], expected_revision=1).revision == 2


def test_a_repeated_request_returns_its_first_result(client, shop):
    first = client.upsert_intents(shop, {"a": ["b"]}, request_id="one", expected_revision=1)
    client.delete_intents(shop, ["a"])
    assert client.upsert_intents(shop, {"a": ["b"]}, request_id="one", expected_revision=1) == first
    assert "a" not in client.get_bot(shop).intents
    with pytest.raises(InvalidArgumentError, match="request_id"):
        client.upsert_intents(shop, {"a": ["c"]}, request_id="one")


def test_late_retries_do_not_cross_a_delete(client, bot):
    client.upsert_intents(bot, SHOP, language="en", request_id="create")
    client.delete_bot(bot, request_id="delete")
    client.upsert_intents(bot, SHOP, language="en", request_id="create")
    assert client.list_bots(prefix=bot) == []
    client.upsert_intents(bot, SHOP, language="en")
    client.delete_bot(bot, request_id="delete")
    assert client.get_bot(bot).revision == 2


def test_concurrent_appends_lose_nothing(client, shop):
    def append(n):
        return client.upsert_intents(shop, {"numbers": [f"number {n}"]}, mode="append").revision

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(append, range(24))) == list(range(2, 26))
    assert len(client.get_bot(shop).intents["numbers"]) == 24


def test_a_bot_with_no_intents_left_rejects_everything(client, shop):
    client.delete_intents(shop, SHOP)
    result = client.classify(shop, "where is my order", explain=True)
    assert (result.intent, result.ranking, result.psi) == (None, [], float("inf"))


def test_listing_pages_and_filters_by_exact_prefix(client, bot):
    ids = [f"{bot}_{n}" for n in "abcde"]
    for name in [*ids, f"{bot}xa", f"{bot.upper()}_a"]:
        client.upsert_intents(name, {"a": ["b", "c"]}, language="en")
    found = client.list_bots(prefix=f"{bot}_", page_size=2)
    assert [(b.id, b.example_count) for b in found] == [(name, 2) for name in ids]
    assert client.get_bot(ids[0], examples=False).intents == {"a": []}


def test_a_bot_over_four_mebibytes_travels_both_ways(client, bot):
    intents = {"long": [f"word{n}".ljust(4_096) for n in range(1_100)]}
    client.upsert_intents(bot, intents, language="en", method="prototype")
    assert client.get_bot(bot).intents == intents


@pytest.mark.parametrize("seed", range(3))
def test_random_writes_agree_with_a_plain_dictionary(client, bot, seed):
    rng, model, revision = random.Random(seed), {}, 0
    for _ in range(40):
        mode = rng.choice(["replace", "append", "replace_all"])
        names = rng.sample(["a", "b", "c", "d"], rng.randint(1, 2)) + [None] * rng.randint(0, 1)
        given = {name: rng.choices(["one", "two", "six"], k=rng.randint(1, 3)) for name in names}
        before = {(name, text) for name, texts in model.items() for text in texts}
        model = {} if mode == "replace_all" else model
        for name, texts in given.items():
            model[name] = set(texts) | (model.get(name, set()) if mode == "append" else set())
        after = {(name, text) for name, texts in model.items() for text in texts}
        revision += before != after

        negatives = given.pop(None, None)
        result = client.upsert_intents(
            bot, given, out_of_domain=negatives, mode=mode, language="en"
        )
        assert (result.examples_added, result.examples_removed, result.revision) == (
            len(after - before),
            len(before - after),
            revision,
        )
        stored = client.get_bot(bot)
        groups = stored.intents | {None: stored.out_of_domain}
        assert {n: sorted(t) for n, t in groups.items() if t} == {
            n: sorted(t) for n, t in model.items()
        }


def test_metadata_follows_its_intent_and_stays_until_named(client, shop):
    notes = {"refund": {"team": "billing"}, "track_order": {"team": "post"}}
    assert client.upsert_intents(shop, metadata=notes).revision == 2
    assert not client.upsert_intents(shop, SHOP, mode="replace_all").changed
    client.upsert_intents(shop, rename_intents={"refund": "repay"}, metadata={"track_order": {}})
    assert client.get_bot(shop).metadata == {"repay": {"team": "billing"}}
    client.delete_intents(shop, ["repay"])
    client.upsert_intents(shop, {"repay": ["pay me back"]})
    assert client.get_bot(shop).metadata == {}
    with pytest.raises(NotFoundError, match="metadata: there is no intent 'nope'"):
        client.upsert_intents(shop, metadata={"nope": {"a": "b"}})


def test_a_large_bots_edit_is_served_at_once_and_settles_to_a_fresh_bots_answers(client, bot):
    things = "order", "ticket", "table", "flight", "room", "card", "plan", "parcel", "loan", "taxi"
    intents = {
        f"{verb}_{thing}": [f"{verb} {thing} {number}" for number in range(10)]
        for verb in ("cancel", "book", "find", "pay")
        for thing in things
    }
    texts = ["please cancel my taxi", "is it going to rain", "find me a room"]

    def answers(name):
        return [one.ranking for one in client.classify_batch(name, texts)]

    client.upsert_intents(bot, intents, language="en")
    intents["weather"] = ["will it rain today"]
    client.upsert_intents(bot, {"weather": intents["weather"]})
    assert client.classify(bot, texts[1]).ranking[0].intent == "weather"
    # In another order, or the two would share one model.
    client.upsert_intents(f"{bot}-fresh", dict(reversed(intents.items())), language="en")
    fresh = answers(f"{bot}-fresh")
    eventually(lambda: answers(bot) == fresh)

    client.upsert_intents(bot, {"weather": ["is it sunny"]}, mode="append")
    client.upsert_intents(bot, {"weather": intents["weather"]})
    client.set_label(bot, "live")
    assert answers(f"{bot}@live") == fresh
