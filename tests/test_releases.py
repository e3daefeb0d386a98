"""Labels, old revisions, notes and diffs, through a server on each kind of store."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.drills.promotions import promote_under_load
from intentd import (
    ConflictError,
    EntityType,
    Example,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    Span,
)
from tests.conftest import SHOP, eventually
from tests.harness.server import QuickServer

JOKE = {"joke": ["tell me a joke"]}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def servers(request, tmp_path_factory):
    """One that takes the writes, and one that answers. Only PostgreSQL lets them differ."""
    folder, options = tmp_path_factory.mktemp("releases"), ("--api-key", "root")
    shared = request.param == "postgresql"
    store = request.getfixturevalue("postgres").new_database() if shared else None
    with QuickServer(folder, *options, store=store) as one:
        if not shared:
            yield one, one
            return
        with QuickServer(folder, *options, store=store) as other:
            yield one, other


@pytest.fixture
def client(servers):
    with servers[0].client(api_key="root") as connected:
        yield connected


@pytest.fixture
def reader(servers):
    with servers[1].client(api_key="root") as connected:
        yield connected


@pytest.fixture
def live(client, bot):
    """A label at revision 1 of a bot that has gone on to 2."""
    client.upsert_intents(bot, SHOP, language="en", note="abc123")
    client.set_label(bot, "live")
    client.upsert_intents(bot, JOKE, confidence_threshold=0.5)
    return f"{bot}@live"


def test_a_label_or_a_number_works_wherever_a_bot_is_read(reader, bot, live):
    text = JOKE["joke"][0]
    assert reader.classify(bot, text).intent == "joke"
    for name in (live, f"{bot}@1"):
        answers = reader.classify(name, text), *reader.classify_batch(name, [text])
        for answer in (*answers, *reader.stream_classify(name, [text])):
            assert (answer.revision, answer.intent != "joke") == (1, True)
        old = reader.get_bot(name)
        assert (old.id, old.revision, old.intents, old.confidence_threshold) == (bot, 1, SHOP, None)
        assert reader.evaluate(name, [(text, "joke")]).accuracy == 0
        assert "joke" not in reader.export_bot(name).text
    assert "joke" in reader.export_bot(bot).text


def test_a_label_moves_and_rolls_back_on_every_replica(client, reader, bot, live):
    def serves(revision):
        assert client.classify(live, "hi").revision == revision
        eventually(lambda: reader.classify(live, "hi").revision == revision)

    serves(1)
    client.upsert_intents(bot, {"bye": ["goodbye"]})
    client.set_label(bot, "staging", 2)
    assert client.set_label(bot, "live", "staging").previous_revision == 1
    for _ in range(2):  # Staying put is no move to undo.
        client.set_label(bot, "live")
    serves(3)
    for revision in (2, 1):
        for _ in range(2):
            assert client.rollback_label(bot, "live", request_id=str(revision)).revision == revision
        serves(revision)
    with pytest.raises(NotFoundError) as raised:
        client.rollback_label(bot, "live")
    assert raised.value.reason == "no_rollback"
    assert client.get_bot(bot).revision == 3
    client.delete_label(bot, "live")
    for one in (client, reader):
        eventually(lambda one=one: isinstance(one.classify_batch(live, ["hi"])[0], NotFoundError))
    assert client.list_labels(bot) == {"staging": 2}


def test_of_two_guarded_moves_one_wins(client, reader, bot, live):
    def move(one):
        try:
            return one.set_label(bot, "live", 2, expected_revision=1).revision
        except ConflictError:
            return 0

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(move, (client, reader))) == [0, 2]


def test_wrong_names_are_refused_with_their_kind(client, bot, live):
    for name, error, reason in (
        (f"{bot}@gone", NotFoundError, "no_such_label"),
        (f"{bot}@9", NotFoundError, "no_such_revision"),
        ("nobody@live", NotFoundError, "no_such_bot"),
        *(
            (f"{bot}@{end}", InvalidArgumentError, "bad_label")
            for end in ("", "0", "9" * 30, "a@b")
        ),
    ):
        for call in (client.get_bot, lambda name: client.classify(name, "hi")):
            with pytest.raises(error) as raised:
                call(name)
            assert raised.value.reason == reason
    for call in (
        client.delete_bot,
        client.purge_messages,
        lambda b: client.upsert_intents(b, JOKE),
    ):
        with pytest.raises(InvalidArgumentError, match="whole bot"):
            call(live)
    with pytest.raises(NotFoundError):
        client.set_label(bot, "live", 9)
    with pytest.raises(InvalidArgumentError, match="note"):
        client.upsert_intents(bot, JOKE, note="x" * 1_001)


def test_a_key_reaches_the_labels_of_its_own_bots_only(servers, client, bot, live):
    for bots, allowed in (([bot], True), ([f"{bot}."], False)):
        secret = client.create_key("site", role="classify", bots=bots)[1]
        with servers[1].client(api_key=secret) as holder:
            (answer,) = holder.classify_batch(live, ["hi"])
            assert isinstance(answer, PermissionDeniedError) != allowed
            with pytest.raises(PermissionDeniedError):
                holder.set_label(bot, "live")


def test_a_labels_traffic_is_its_bots_and_is_judged_by_the_newest_revision(client, bot, live):
    client.classify(live, "too early")
    client.upsert_intents(bot, capture=True)
    client.classify(live, "tell me a joke")
    (message,) = client.list_messages(bot, state="all").messages
    assert (message.text, message.ranking[0].intent) == ("tell me a joke", "joke")
    client.upsert_intents(bot, capture=False)
    client.classify(live, "too late")
    assert client.list_messages(bot, state="all").total == 1


def test_erasing_and_deleting_reach_a_labelled_revision(client, reader, bot, live):
    def quotes(one):
        return "money back" in str(one.classify(live, "money back", explain=True).nearest_examples)

    assert (quotes(client), quotes(reader)) == (True, True)
    client.erase_texts(bot, ["I want my money back"])
    assert not quotes(client)
    eventually(lambda: not quotes(reader))
    assert client.get_bot(live).example_count == 8
    client.delete_bot(bot)
    client.upsert_intents(bot, JOKE)
    assert client.list_labels(bot) == {}
    for name in (live, f"{bot}@1"):
        assert isinstance(client.classify_batch(name, ["hi"])[0], NotFoundError)


def test_the_history_has_notes_labels_and_pages(client, bot, live):
    for number in range(52):
        client.upsert_intents(bot, confidence_threshold=number / 200)
    assert len(client.list_revisions(bot)) == 50
    history = client.list_revisions(bot, limit=None)
    assert [one.revision for one in history] == list(range(54, 0, -1))
    assert (history[-1].note, history[-1].labels, history[-2].labels) == ("abc123", ["live"], [])


def test_a_revision_keeps_everything_and_a_dry_run_shows_its_diff(client, bot, live):
    tagged = Example("track my delivery", [Span(9, 17, "thing", role="wanted", value="parcel")])
    change = {
        "intents": {"track_order": [tagged, "any news"], "late": []},
        "mode": "append",
        "descriptions": {"late": "Says that a parcel is late"},
        "entities": {"city": EntityType(values={"Rome": ["roma"]})},
        "rename_intents": {"refund": "repay"},
        "delete_intents": ["joke"],
        "out_of_domain": ["what is a quasar"],
        "metadata": {"opening_hours": {"team": "front"}},
        "time_zone": "Europe/Rome",
    }
    before, foreseen = client.get_bot(bot), client.upsert_intents(bot, dry_run=True, **change).diff
    client.upsert_intents(bot, **change)
    after, diff = client.get_bot(bot), client.diff_bot(bot)
    assert vars(diff) == vars(foreseen) | {"before_revision": 2, "after_revision": 3}
    assert (diff.intents_renamed, diff.intents_removed) == ({"refund": "repay"}, ["joke"])
    assert client.diff_bot(bot, "live", 2).intents_added == ["joke"]
    assert (after.time_zone, after.entities) == ("Europe/Rome", change["entities"])
    assert after.descriptions == change["descriptions"]
    assert tagged in after.intents["track_order"]
    for revision, bot_then in ((2, before), (3, after)):
        written = client.restore_revision(bot, revision)
        assert vars(client.get_bot(bot)) == vars(bot_then) | {"revision": written.revision}


def test_many_appends_to_one_bot_are_all_taken_and_refuse_no_other_call(servers, client, bot, live):
    def append(number):
        return hasty.upsert_intents(bot, {"joke": [f"joke {number}"]}, mode="append").revision

    with servers[0].client(api_key="root", retries=0) as hasty, ThreadPoolExecutor(150) as pool:
        revisions = pool.map(append, range(150))
        assert hasty.upsert_intents(f"{bot}-other", JOKE).created
        assert sorted(revisions) == list(range(3, 153))
    assert len(client.get_bot(f"{bot}@102").intents["joke"]) == 101


def test_edits_and_promotions_fail_no_call_to_a_label(client, reader, bot):
    counts = promote_under_load(client, reader, bot, SHOP, edits=12, promotions=3, callers=2)
    assert counts["answers"] > 0
    assert (counts["failed_calls"], counts["answers_from_other_revisions"]) == (0, 0)
