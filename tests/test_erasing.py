"""Finding a customer's message, erasing it, and never storing a card's number."""

import json

import pytest
import sqlalchemy as sa

from intentd import ConflictError, InvalidArgumentError, NotFoundError
from intentd_server.review.cards import mask_cards
from intentd_server.store.opening import open_database
from intentd_server.store.schema import metadata
from tests.conftest import SHOP, run_cli
from tests.harness.server import QuickServer
from tests.test_store_files import in_files

PRIVATE = "I am Ada Quill of Elm Street"


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, tmp_path_factory):
    shared = request.param == "postgresql"
    store = request.getfixturevalue("postgres").new_database() if shared else None
    with QuickServer(tmp_path_factory.mktemp("erasing"), store=store) as running:
        yield running


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def shop(client, bot):
    client.upsert_intents(bot, SHOP, language="en", capture=True)
    return bot


def stored(server, bot):
    """The bot's rows by table."""
    with open_database(str(server.store), read_only=True) as database, database.read() as db:
        tables = (table for table in metadata.sorted_tables if "bot_id" in table.c)
        return {t.name: db.execute(sa.select(t).where(t.c.bot_id == bot)).all() for t in tables}


def holding(server, bot, word):
    tables = stored(server, bot).items()
    return {name for name, rows in tables if word in str(list(map(tuple, rows))).lower()}


def texts(page):
    return [message.text for message in page.messages]


def test_a_search_finds_messages_in_any_state_newest_first(client, shop):
    sent = ["Zoë here", "this is ZOE again", "100% not zoe", "someone else"]
    for text in sent:
        client.classify(shop, text)
    ids = {message.text: message.id for message in client.list_messages(shop).messages}
    client.label_messages(shop, {ids[sent[0]]: "refund"}, dismiss=[ids[sent[1]]])
    found = client.list_messages(shop, query="zoe")
    assert (texts(found), found.total) == (sent[2::-1], 3)
    assert [message.state for message in found.messages] == ["waiting", "dismissed", "taught"]
    assert texts(client.list_messages(shop, state="dismissed")) == [sent[1]]
    assert texts(client.list_messages(shop, query="%")) == [sent[2]]
    for wrong in ({"state": "gone"}, {"page_token": "x"}, {"query": "x" * 5_000}):
        with pytest.raises(InvalidArgumentError, match=next(iter(wrong))):
            client.list_messages(shop, **wrong)


def test_pages_neither_skip_nor_repeat_while_messages_come_and_go(client, shop):
    sent = [f"message {number}" for number in range(7)]
    client.classify_batch(shop, sent)
    seen, token = [], None
    while token != "":
        page = client.list_messages(shop, state="waiting", limit=2, page_token=token)
        seen, token = seen + texts(page), page.next_page_token
        client.label_messages(shop, dismiss=[page.messages[0].id])
        client.classify(shop, f"a newcomer after {len(seen)}")
    assert sorted(seen) == sent


def test_an_erased_text_is_nowhere_and_no_revision_brings_it_back(server, client, shop):
    client.classify_batch(shop, [PRIVATE, "what is a quasar"])
    everywhere = {"refund": [PRIVATE.upper()], "alone": [PRIVATE], "once": ["hello"]}
    notes = {"once": {"team": "a"}}
    client.upsert_intents(shop, everywhere, out_of_domain=[PRIVATE], mode="append", metadata=notes)
    client.upsert_intents(shop, {"once": [f"{PRIVATE}!"]}, out_of_domain=[])
    client.upsert_intents(shop, {"refund": [*SHOP["refund"], PRIVATE]})
    assert client.list_messages(shop, query="quill").total == 1
    assert holding(server, shop, "quill") == {"blocks", "messages", "receipts"}

    result = client.erase_texts(shop, [PRIVATE.lower()])
    assert (result.revision, result.examples_removed) == (5, 3)
    assert result.intents_removed == ["alone", "once"]
    assert holding(server, shop, "quill") == set()
    assert len(stored(server, shop)["embeddings"]) == 9 + len(SHOP) + len(
        ["hello", "alone", "once"]
    )
    assert "://" in str(server.store) or not in_files(server.store, "Quill")
    assert texts(client.list_messages(shop, state="all")) == ["what is a quasar"]
    nearest = client.classify(shop, PRIVATE, explain=True, capture=False).nearest_examples
    assert "Quill" not in str(nearest)

    for revision in (4, 3, 2, 1):
        client.restore_revision(shop, revision)
        bot = client.get_bot(shop)
        extra = ({"once": ["hello"]}, notes) if revision == 2 else ({}, {})
        assert (bot.intents, bot.metadata, bot.out_of_domain) == (SHOP | extra[0], extra[1], [])


def test_an_erasure_says_whether_it_found_anything_and_keeps_to_its_bot(client, shop):
    other = f"{shop}-other"
    for bot in (shop, other):
        client.upsert_intents(bot, {"refund": ["only in the history"]}, language="en")
    client.upsert_intents(shop, SHOP)
    assert not client.erase_texts(shop, ["only in the"]).changed
    with pytest.raises(ConflictError):
        client.erase_texts(shop, ["only in the history"], expected_revision=1)
    first = client.erase_texts(shop, ["only in the history"], request_id="once")
    assert (first.changed, first.revision, first.examples_removed) == (True, 4, 0)
    assert client.erase_texts(shop, ["only in the history"], request_id="once") == first
    assert client.list_revisions(shop)[0].summary == "Erased texts"
    assert client.get_bot(other).intents == {"refund": ["only in the history"]}

    client.classify(shop, long := "word " * 2_000)  # Still unwritten, and cut when it is.
    assert client.erase_texts(shop, [long]).changed
    assert client.list_messages(shop, state="all").total == 0
    assert client.erase_texts(other, ["only in the history"]).intents_removed == ["refund"]
    for wrong in ([], [" "], "bare", ["a"] * 1_001):
        with pytest.raises(InvalidArgumentError, match="texts"):
            client.erase_texts(shop, wrong)
    with pytest.raises(NotFoundError):
        client.erase_texts("missing", ["a"])


def test_a_card_number_is_masked_before_it_is_stored(server, client, shop):
    sent = "a quasar took 4111 1111 1111 1111"
    assert client.classify(shop, sent).out_of_domain
    client.get_traffic(shop)  # Which has it written.
    (row,) = stored(server, shop)["messages"]
    assert (row.text, row.vector) == ("a quasar took [card]", None)
    assert texts(client.list_messages(shop, query=sent)) == [row.text]
    assert client.erase_texts(shop, [sent]).changed

    client.upsert_intents(shop, mask_cards=False)
    client.classify(shop, sent)
    assert texts(client.list_messages(shop)) == [sent]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("4111111111111111", "[card]"),
        ("card:5555-5555-5555-4444.", "card:[card]."),
        ("amex 3782 822463 10005 and 4222222222222", "amex [card] and [card]"),
        ("no. 7 4111 1111 1111 1111 12/27", "no. 7 [card] 12/27"),
        ("4111\u00a01111\u00a01111\u00a01111", "[card]"),
        ("卡号４１１１１１１１１１１１１１１１です", "卡号[card]です"),
        ("٤١١١ ١١١١ ١١١١ ١١١١", "[card]"),
        ("4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1", "[card]"),
        ("order 4111111111111112", None),
        ("call +1 415 555 0100 on 2027-03-01", None),
        ("parcel 94001118992233445566778", None),
    ],
)
def test_what_counts_as_a_card_number(text, masked):
    assert mask_cards(text) == (masked or text)


def test_the_command_line_finds_and_erases(server, client, shop):
    def run(*arguments, stdin=""):
        env = {"INTENTD_ADDRESS": server.address, "INTENTD_YES": "1"}
        return run_cli(*arguments, env=env, stdin=stdin)

    client.classify_batch(shop, [PRIVATE, *(f"number {number}" for number in range(210))])
    assert len(json.loads(run("messages", shop, "number", "--limit", 205, "--json").stdout)) == 205
    assert PRIVATE in run("messages", shop, "quill").stdout
    assert run("erase", shop, PRIVATE, stdin="n\n").returncode == 1
    assert run("erase", shop, "--file", "-", "--yes", stdin=PRIVATE).stdout.startswith("Erased")
    assert "none of these" in run("erase", shop, PRIVATE, "--yes").stdout
