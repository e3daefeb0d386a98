"""Editing intents and examples, at speed and on a bad network."""

from playwright.sync_api import expect

from tests.conftest import SHOP

REFUND = "intents?intent=refund"
MONEY, ASK, REPAY = SHOP["refund"]


def add(console, *texts):
    console.field("New example").click()
    for text in texts:
        console.keyboard.type(f"{text}\n")


def downloads(console):
    """How often the whole bot was read. A poll that overtakes a reply reads only its summary."""
    return sum("omitExamples" not in one for one in console.network.sent("GetBot"))


def test_a_reply_does_not_disturb_the_example_that_is_being_typed(console, client, shop):
    console.open(shop, REFUND)
    console.network.hold()
    console.example(MONEY).locator("textarea").fill("money back now")
    console.example(ASK).locator("textarea").fill("ca")
    console.network.heal()
    console.saved("money back now")
    assert set(client.get_bot(shop).intents["refund"]) == {"money back now", ASK, REPAY}

    console.keyboard.type("sh it back\n")
    console.saved("cash it back")
    assert set(client.get_bot(shop).intents["refund"]) == {"money back now", "cash it back", REPAY}
    assert console.examples() == [REPAY, "cash it back", "money back now"]


def test_fast_typing_and_pasted_lines_make_one_example_each(console, client, shop):
    console.open(shop, REFUND)
    console.network.hold()
    add(console, "first one", "second one")
    console.keyboard.insert_text("third\r\n\n fourth \nfifth\nThird!")
    console.keyboard.press("Enter")
    expect(console.status).to_have_text("Saving 3 changes…")
    console.network.heal()
    console.saved("added 3 examples to “refund”, and skipped 1")
    added = ["first one", "second one", "third", "fourth", "fifth"]
    assert client.get_bot(shop).intents["refund"] == SHOP["refund"] + added

    add(console, "First one")
    expect(console.status).to_contain_text("Nothing was added")
    console.example("third").locator("textarea").fill("fourth")
    console.keyboard.press("Enter")
    expect(console.example("third")).to_contain_text("Not saved. This intent has that example")
    assert downloads(console) == 1
    assert len(console.network.sent("UpsertIntents")) == 3


def test_a_double_click_acts_once(console, client, shop):
    console.open(shop, REFUND)
    console.button("Remove", console.example(REPAY)).dblclick()
    console.saved("removed")
    assert client.get_bot(shop).intents["refund"] == [MONEY, ASK]

    console.button("Delete…").dblclick()
    console.button("Delete", console.dialog).dblclick()
    console.saved("deleted the intent")
    expect(console.main).to_contain_text("There is no intent “refund”")
    assert set(client.get_bot(shop).intents) == {"track_order", "opening_hours"}

    console.button("Undo", console.main).dblclick()
    console.saved("Undone: deleted")
    assert set(client.get_bot(shop).intents["refund"]) == {MONEY, ASK}


def test_unrelated_edits_by_two_people_both_succeed(console, client, shop):
    console.open(shop, REFUND)
    console.network.hold()
    add(console, "mine")
    client.upsert_intents(shop, {"refund": ["theirs"], "greet": ["hello"]}, mode="append")
    console.network.heal()
    console.saved("mine")
    assert client.get_bot(shop).intents["refund"] == [*SHOP["refund"], "theirs", "mine"]
    expect(console.example("theirs")).to_be_visible()

    client.upsert_intents(shop, {"later": ["later work"]}, confidence_threshold=0.3)
    console.press("Undo", console.status)
    console.saved("Undone")
    found = client.get_bot(shop)
    assert found.intents["refund"] == [*SHOP["refund"], "theirs"]
    assert (found.intents["later"], found.confidence_threshold) == (["later work"], 0.3)
    assert downloads(console) == 1


def test_a_conflict_keeps_the_text_and_teaches_no_other_intent(console, client, shop):
    console.open(shop, REFUND)
    console.network.hold()
    console.example(MONEY).locator("textarea").fill("my wording")
    console.keyboard.press("Enter")
    client.upsert_intents(shop, {"refund": ["their wording", ASK, REPAY]})
    console.network.heal()
    expect(console.notices).to_contain_text("changed or removed meanwhile.my wording")
    assert set(console.examples()) == {"their wording", ASK, REPAY}

    console.network.hold()
    add(console, "too late")
    console.keyboard.type("and this")
    client.delete_intents(shop, ["refund"])
    console.network.heal()
    expect(console.notices).to_contain_text("renamed or deleted meanwhile.too late")
    expect(console.main).to_contain_text("There is no intent “refund”")
    expect(console.main).to_contain_text("Not added: and this")
    console.keyboard.press("Enter")
    assert client.get_bot(shop).intents == {k: v for k, v in SHOP.items() if k != "refund"}


def test_changes_wait_for_the_network_and_are_applied_once(console, client, shop):
    console.open(shop, REFUND)
    console.network.lose_replies()
    console.example(MONEY).locator("textarea").fill("reworded")
    add(console, "queued behind it")
    expect(console.notices).to_contain_text("2 changes not saved yet")
    expect(console.example("reworded")).to_contain_text("Not saved yet")
    console.reconnect()
    console.saved("queued behind it")
    expect(console.notices).to_be_empty()
    found = client.get_bot(shop)
    assert (found.revision, found.intents["refund"][2:]) == (3, ["reworded", "queued behind it"])


def test_a_refused_edit_is_taken_back_and_its_error_stays(console, client, shop):
    console.open(shop, REFUND)
    console.network.refuse()
    console.example(MONEY).locator("textarea").fill("never saved")
    console.keyboard.press("Enter")
    expect(console.example(MONEY)).to_contain_text("Not saved")
    console.network.heal()
    add(console, "saved")
    console.saved("saved")
    expect(console.notices).to_contain_text("never saved")
    assert console.examples() == client.get_bot(shop).intents["refund"][::-1]


def test_undo_survives_a_failed_undo_and_a_saved_setting(console, client, shop):
    console.open(shop, REFUND)
    add(console, "one", "two")
    console.go("Settings")
    console.field("Confidence threshold").fill("0.4")
    console.keyboard.press("Enter")
    console.saved("Answers")
    console.go("Intents")
    console.network.refuse()
    console.press("Undo", console.main)
    expect(console.notices).to_contain_text("Not saved: Undo: added “two”")
    console.network.heal()
    console.press("Undo", console.main)
    console.saved("Undone: added “two”")
    console.press("Undo", console.main)
    console.saved("Undone: added “one”")
    found = client.get_bot(shop)
    assert (found.intents, found.confidence_threshold) == (SHOP, 0.4)


def test_moving_describing_renaming_and_merging(console, client, shop):
    client.upsert_intents(shop, metadata={"refund": {"team": "billing"}})
    console.open(shop, REFUND)
    console.field(f"Select {MONEY}").check()
    console.press("Move…")
    console.pick("track_order")
    console.press("Describe…")
    console.field("Description").fill("Gives money back")
    console.confirm("Save")
    console.press("Rename…")
    console.field("Name").fill("a/b?c&d #é")
    console.confirm("Rename")
    console.saved("renamed")
    console.page.reload()
    expect(console.page.locator(".detail h2")).to_have_text("a/b?c&d #é")
    before = client.get_bot(shop)
    assert before.intents["track_order"] == [*SHOP["track_order"], MONEY]

    console.press("Merge…")
    console.pick("opening_hours")
    console.saved("merged")
    merged = client.get_bot(shop)
    assert merged.intents["opening_hours"] == [*SHOP["opening_hours"], ASK, REPAY]
    assert (len(merged.intents), merged.descriptions) == (2, {"opening_hours": "Gives money back"})
    console.press("Undo", console.status)
    console.saved("Undone")
    after = client.get_bot(shop)
    assert (after.descriptions, after.metadata) == (before.descriptions, before.metadata)
    assert {k: set(v) for k, v in after.intents.items()} == {
        k: set(v) for k, v in before.intents.items()
    }


def test_warnings_and_refusals_are_in_an_owners_words(console, client, shop):
    client.upsert_intents(shop, {"again": [MONEY]})
    console.open(shop, "intents?intent=again")
    expect(console.main).to_contain_text("of “refund” and “again”. Keep it in one place.")
    expect(console.main).to_contain_text("“again” has only 1 example")
    console.press("Remove", console.example(MONEY))
    expect(console.notices).to_contain_text("Add one first, or delete or merge the intent")
    add(console)
    console.keyboard.insert_text("long " * 1000)
    console.keyboard.press("Enter")
    expect(console.notices).to_contain_text("That makes 4,999 characters, and the limit is 4,096")
    expect(console.main).not_to_contain_text("allowed_intents")
