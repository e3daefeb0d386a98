"""Reviewing users' messages."""

import pytest
from playwright.sync_api import expect

from tests.conftest import SHOP
from tests.test_inbox import PASSWORD

MESSAGES = ["the van drove past my house", "is the shop open at easter", "repay my card please"]
WEATHER = ["will it rain today", "will it rain tomorrow", "is it going to rain", "rain later?"]


@pytest.fixture
def inbox(console, client, shop):
    """Opens the inbox on some messages, and gives them as they are listed."""

    def opened(texts=MESSAGES):
        client.upsert_intents(shop, capture=True)
        client.classify_batch(shop, texts)
        console.open(shop, "inbox")
        expect(console.messages).to_have_count(min(len(texts), 50))
        return console.messages.locator("textarea").evaluate_all("all => all.map(o => o.value)")

    return opened


def taught(client, shop):
    found = client.get_bot(shop)
    groups = found.intents | {None: found.out_of_domain}
    return {t: name for name, own in groups.items() for t in own if t not in SHOP.get(name, ())}


def test_the_feedback_loop(console, client, shop):
    console.open(shop, "inbox")
    console.press("Start keeping messages")
    console.saved()
    assert client.classify_batch(shop, MESSAGES[:1] * 5)[0].intent is None
    console.poll()
    expect(console.messages).to_contain_text("×5Out of domain")

    console.keyboard.type("\ntrack_order\n")
    console.saved("taught as “track_order”")
    assert client.classify(shop, MESSAGES[0]).intent == "track_order"
    client.classify(shop, "a later message")
    console.poll()
    expect(console.messages).to_contain_text([MESSAGES[0], "a later message"])
    console.keyboard.type("ou")  # The cursor is not on the new one, which nobody has read yet.
    console.saved("Undone")
    assert taught(client, shop) == {}
    assert client.list_messages(shop).total == 2


def test_a_double_click_teaches_one_message_and_moves_no_row(console, client, shop, inbox):
    first, *_ = inbox()
    place = console.messages.last.bounding_box()
    console.message(first).get_by_title("Teach as refund").dblclick()
    console.saved()
    assert taught(client, shop) == {first: "refund"}
    assert console.messages.last.bounding_box() == place


def test_undo_brings_the_cursor_into_sight_and_stays_on_its_page(console, client, shop, inbox):
    first, *_ = inbox([f"question number {n}" for n in range(30)])
    console.keyboard.type("d" + "j" * 25 + "u")
    expect(console.message(first)).to_be_in_viewport()
    console.keyboard.press("o")
    console.saved("taught as out of domain")
    assert taught(client, shop) == {first: None}

    console.page.evaluate("scrollTo(0, 1e6)")
    console.keyboard.press("o")  # It only shows the cursor, which was out of sight.
    expect(console.messages.nth(1)).to_be_in_viewport()
    console.go("Intents")
    console.field("New example").fill("typed elsewhere")
    console.keyboard.press("Enter")
    console.go("Inbox")
    expect(console.messages.first).to_be_visible()
    console.keyboard.press("u")
    console.saved(f"Undone: “{first}” taught as out of domain")
    console.keyboard.press("u")
    expect(console.status).to_contain_text("nothing in the inbox to undo")
    assert list(taught(client, shop)) == ["typed elsewhere"]


def test_the_picker_takes_only_what_was_chosen(console, client, shop, inbox):
    first, second, third = inbox()
    console.keyboard.type("\n\norder\n")
    expect(console.dialog.get_by_role("option")).to_have_text(["track_order", "New intent “order”"])
    assert console.network.sent("LabelMessages") == []
    console.keyboard.press("ArrowUp")
    console.keyboard.type("\n\nparking\no")
    console.saved("out of domain")
    assert taught(client, shop) == {first: "order", second: "parking", third: None}


def test_with_a_selection_the_digits_use_its_own_candidates(console, client, shop, inbox):
    refunds = ["please refund my money", "I would like a refund"]
    inbox([*refunds, "what time do you open on monday"])
    for text in refunds:
        console.field(f"Select {text}").check()
    console.message("what time do you open on monday").locator("textarea").click()
    console.keyboard.press("1")
    console.saved("2 messages taught as “refund”")
    assert taught(client, shop) == dict.fromkeys(refunds, "refund")


def test_a_stale_candidate_does_not_bring_an_intent_back(console, client, shop, inbox):
    first, second, _ = inbox()
    console.network.hold()
    console.message(first).get_by_title("Teach as refund").click()
    client.upsert_intents(shop, rename_intents={"refund": "money_back"})
    console.network.heal()
    expect(console.message(first)).to_contain_text("Not saved")
    expect(console.message(second).locator("[title='Teach as refund']:enabled")).to_have_count(0)
    assert "refund" not in client.get_bot(shop).intents


def test_decisions_that_are_not_saved_say_so(console, client, shop, inbox):
    first, second, third = inbox()
    console.network.drop()
    console.keyboard.type("od")
    for text in (first, second):
        expect(console.message(text)).to_contain_text("Not saved yet")
    console.press("Discard")
    expect(console.page.locator(".decided")).to_have_count(0)
    assert client.list_messages(shop).total == 3

    console.keyboard.press("d")
    expect(console.notices).to_contain_text("1 change not saved yet")
    console.reconnect()
    console.saved("dismissed")
    assert [one.text for one in client.list_messages(shop, state="dismissed").messages] == [third]


def test_suggestions_keep_their_edits_and_ask_before_merging(console, client, shop, inbox):
    inbox([*PASSWORD, *WEATHER])
    password = console.page.locator(".suggestion", has_text=PASSWORD[0])
    weather = console.page.locator(".suggestion", has_text=WEATHER[0])
    weather.get_by_role("textbox").fill("weather")
    weather.get_by_label(WEATHER[0]).uncheck()
    password.get_by_role("textbox").fill("Refund")
    console.press("Create", password)
    expect(console.dialog).to_contain_text("Add to “refund”?")
    console.confirm("Cancel")
    password.get_by_role("textbox").fill("password")
    console.press("Create", password)
    console.saved("taught as “password”")
    console.press("Create", weather)
    console.saved("taught as “weather”")
    expected = dict.fromkeys(PASSWORD, "password") | dict.fromkeys(WEATHER[1:], "weather")
    assert taught(client, shop) == expected


def test_paging_searching_reopening_and_erasing(console, client, shop, inbox):
    inbox(["I am Ada Dox", *(f"order number {n}" for n in range(55))])
    console.press("Show more")
    expect(console.messages).to_have_count(56)
    console.field("Search messages").fill("number")
    expect(console.main).to_contain_text("55 messages found")
    console.press("Show more")
    expect(console.messages).to_have_count(55)

    console.field("Search messages").clear()
    console.keyboard.type("dox")  # Each letter is a shortcut too.
    expect(console.messages).to_have_count(1)
    console.press("Dismiss")
    console.saved("dismissed")
    console.press("Dismissed")
    console.press("Reopen")
    console.saved("reopened")
    console.press("Erase…")
    console.confirm("Erase")
    expect(console.main).to_contain_text("Nothing found")
    assert client.list_messages(shop, state="waiting").total == 55
    assert client.list_messages(shop, state="all").total == 55
