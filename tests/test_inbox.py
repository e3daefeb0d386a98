"""Capturing traffic, reviewing it, and going back."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from intentd import ConflictError, InvalidArgumentError, NotFoundError
from intentd_server.arrays import unit
from intentd_server.review import grouping
from tests.conftest import SHOP, eventually
from tests.harness.server import QuickServer

PASSWORD = [
    "I forgot my password",
    "how do I reset my password",
    "my password does not work",
    "password reset please",
    "need a new password",
]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def client(request, tmp_path_factory):
    shared = request.param == "postgresql"
    store = request.getfixturevalue("postgres").new_database() if shared else None
    with QuickServer(tmp_path_factory.mktemp("inbox"), store=store, real_encoders=True) as server:
        yield server.client()


@pytest.fixture
def watched(client, shop):
    client.upsert_intents(shop, capture=True)
    return shop


def texts(client, bot, **options):
    return [message.text for message in client.list_messages(bot, **options).messages]


def ids(client, bot):
    return {message.text: message.id for message in client.list_messages(bot).messages}


def test_nothing_is_kept_unless_both_the_bot_and_the_request_allow_it(client, shop):
    client.classify(shop, "before")
    client.upsert_intents(shop, capture=True)
    client.classify(shop, "opted out", capture=False)
    client.classify_batch(shop, ["in a batch", " "])
    list(client.stream_classify(shop, ["on a stream"]))
    client.upsert_intents(shop, capture=False)
    client.classify(shop, "after")
    assert sorted(texts(client, shop)) == ["in a batch", "on a stream"]


def test_repeats_merge_and_the_doubtful_come_first(client, watched):
    sent = [
        "where is my order",
        "What is a quasar?",
        "what is a  QUASAR",
        "has my order shipped yet",
    ]
    for text in sent:
        client.classify(watched, text, top_k=1, allowed_intents=["track_order"])
    inbox = client.list_messages(watched)
    assert [(m.text, m.count, m.reason) for m in inbox.messages] == [
        (sent[1], 2, "out_of_domain"),
        (sent[3], 1, "confident"),
        (sent[0], 1, "confident"),
    ]
    assert (inbox.total, len(inbox.messages[0].ranking)) == (3, 3)
    assert texts(client, watched, reason="confident", offset=1) == [sent[0]]
    hours = client.get_traffic(watched)
    assert (sum(h.messages for h in hours), sum(h.out_of_domain for h in hours)) == (4, 2)


def test_labels_teach_at_once_and_a_restore_takes_them_back(client, watched):
    sent = ["my box never came", "tell me a joke", "where is my mind", "asdf", "Where is my order?"]
    client.classify_batch(watched, sent)
    lost, joke, mind, noise, taught = map(ids(client, watched).get, sent)
    before = client.get_bot(watched)
    labels = {lost: "track_order", joke: "joke", taught: "refund"}
    result = client.label_messages(watched, labels, out_of_domain=[mind], dismiss=[noise])
    assert (result.intents_added, result.examples_added, result.examples_removed) == (
        ["joke"],
        4,
        1,
    )
    answers = client.classify_batch(watched, [*sent[:3], "where is my order"])
    assert [a.intent for a in answers] == ["track_order", "joke", None, "refund"]
    assert texts(client, watched) == []

    assert not client.label_messages(watched, {joke: "joke"}).changed
    with pytest.raises(ConflictError, match="was taught in revision 3"):
        client.label_messages(watched, {joke: "refund"})

    client.restore_revision(watched, before.revision, expected_revision=result.revision)
    after = client.get_bot(watched)
    assert (after.intents, after.out_of_domain) == (before.intents, [])
    assert "asdf" not in texts(client, watched)
    assert not client.label_messages(watched, reopen=[noise]).changed
    assert sorted(texts(client, watched)) == sorted(sent)
    assert [r.summary for r in client.list_revisions(watched)] == [
        "Restored revision 2, removed 'joke', +1 example, -4 examples",
        "Added 'joke', +4 examples, -1 example",
        "Changed capture.enabled from false to true",
        "Created, added 3 intents, +9 examples",
    ]


def test_a_taught_message_comes_back_only_if_its_example_is_removed(client, watched):
    client.classify(watched, "tell me a joke")
    labels = dict.fromkeys(ids(client, watched).values(), "joke")
    client.classify(watched, "tell me a joke")  # Still unwritten when it is taught.
    client.label_messages(watched, labels)
    client.classify(watched, "tell me a joke")
    assert texts(client, watched) == []
    client.delete_intents(watched, ["joke"])
    client.classify(watched, "tell me a joke")
    assert texts(client, watched) == ["tell me a joke"]


def test_a_bad_label_changes_nothing(client, watched):
    client.classify(watched, "hello")
    (good,) = ids(client, watched).values()
    with pytest.raises(NotFoundError, match="expired"):
        client.label_messages(watched, {good: "greet", "missing": "greet"})
    with pytest.raises(InvalidArgumentError, match="twice"):
        client.label_messages(watched, {good: "greet"}, dismiss=[good])
    assert (client.get_bot(watched).revision, texts(client, watched)) == (2, ["hello"])


def test_a_suggestion_becomes_an_intent_and_is_not_made_again(client, watched):
    client.classify_batch(watched, [*PASSWORD, "what is a quasar", "who wrote Hamlet", "?"])
    (suggestion,) = client.suggest_intents(watched)
    assert sorted(m.text for m in suggestion.typical_messages) == sorted(PASSWORD)
    assert ("password" in suggestion.name, suggestion.count) == (True, 5)
    client.label_messages(watched, dict.fromkeys(suggestion.message_ids[:2], suggestion.name))
    assert client.classify(watched, "lost my password").intent == suggestion.name
    assert client.suggest_intents(watched) == []
    assert set(texts(client, watched, reason="out_of_domain")).isdisjoint(PASSWORD)


def test_traffic_is_capped_purged_and_deleted_with_its_bot(client, watched):
    client.upsert_intents(watched, max_messages=2)
    for text in ("one", "two", "three", "one"):
        client.classify(watched, text)
    assert sorted(texts(client, watched)) == ["one", "three"]
    client.classify(watched, "unwritten")
    assert client.purge_messages(watched) == 2
    assert (texts(client, watched), client.get_traffic(watched)) == ([], [])

    client.classify(watched, "written")
    assert texts(client, watched) == ["written"]
    client.classify(watched, "unwritten")
    client.delete_bot(watched)
    client.upsert_intents(watched, SHOP, language="en")
    assert (texts(client, watched), client.get_bot(watched).capture.enabled) == ([], False)
    assert len(client.list_revisions(watched)) == 1


def test_a_restore_brings_back_settings_and_metadata_but_not_capture(client, watched):
    client.upsert_intents(watched, metadata={"refund": {"team": "a"}}, confidence_threshold=0.3)
    before = client.get_bot(watched)
    changes = {"method": "prototype", "confidence_threshold": "auto", "capture": False}
    client.upsert_intents(
        watched, rename_intents={"refund": "x"}, metadata={"track_order": {"k": "v"}}, **changes
    )
    client.restore_revision(watched, before.revision)
    after = client.get_bot(watched)
    assert not after.capture.enabled
    assert vars(after) == vars(before) | {"revision": 5, "capture": after.capture}


def test_messages_survive_a_stop_and_expire_without_further_traffic(tmp_path):
    def stored():
        with closing(sqlite3.connect(server.store)) as db:
            return [text for (text,) in db.execute("SELECT text FROM messages")]

    with QuickServer(tmp_path, real_encoders=True) as server, server.client() as client:
        client.upsert_intents("shop", SHOP, language="en", capture=True, retention_days=1)
        client.classify_batch("shop", ["old", "new"])
    with closing(sqlite3.connect(server.store)) as db, db:
        db.execute("UPDATE messages SET last_seen = last_seen - 86401 WHERE text = 'old'")
    with QuickServer(tmp_path, real_encoders=True) as server:
        eventually(lambda: stored() == ["new"])


@pytest.mark.parametrize("seed", range(5))
def test_planted_groups_are_found_among_noise(seed):
    rng = np.random.default_rng(seed)
    planted = np.repeat([0, 1, 2], [30, 12, 5])
    points = rng.normal(size=(3, 64))[planted] + 0.5 * rng.normal(size=(47, 64))
    meanings = unit(np.vstack([points, rng.normal(size=(200, 64))]).astype("f4"))
    found = grouping.groups(meanings, np.ones(247, dtype=int), limit=10)
    assert [sorted(rows) for rows in found] == [
        list(np.flatnonzero(planted == n)) for n in range(3)
    ]


def test_a_proposed_name_is_free():
    group = ["reset my password", "password reset"]
    names = grouping.names([group, group, ["123"]], [*group, *["my order"] * 9], {"reset_password"})
    assert names == ["reset_password_2", "reset_password_3", "new_intent"]
