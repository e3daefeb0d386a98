"""Marking entities, editing their types, and trying the bot."""

from playwright.sync_api import expect

from intentd import EntityType, Example, Span
from tests.conftest import SHOP


def mark(console, row, words, entity, role=""):
    console.select_words(row, words)
    console.press("Mark entity…", row)
    console.field("Entity").fill(entity)
    console.field("Role").fill(role)
    console.confirm("Mark")


def last_example(client, shop):
    return client.get_bot(shop).examples["track_order"][-1]


def test_a_mark_counts_code_points_and_follows_an_edit(console, client, shop):
    text = "📦 sent to Rome today"
    client.upsert_intents(shop, {"track_order": [text]}, mode="append")
    console.open(shop, "intents?intent=track_order")
    mark(console, console.example(text), "Rome", "city", "destination")
    console.saved("changed the entities")
    assert last_example(client, shop) == Example(text, [Span(10, 14, "city", "destination")])

    console.example(text).locator("textarea").press("Home")
    console.keyboard.type("my \n")
    console.saved("to “my")
    moved = Span(13, 17, "city", "destination")
    assert last_example(client, shop) == Example(f"my {text}", [moved])
    console.press("Unmark Rome as city")
    console.saved("changed the entities")
    assert last_example(client, shop) == Example(f"my {text}")


def test_a_message_is_taught_with_its_marks(console, client, shop):
    client.upsert_intents(shop, capture=True)
    client.classify(shop, "has it reached Oslo")
    console.open(shop, "inbox")
    mark(console, console.messages.first, "Oslo", "city")
    console.page.get_by_title("Teach as track_order").click()
    console.saved()
    assert last_example(client, shop) == Example("has it reached Oslo", [Span(15, 19, "city")])

    console.go("Entities")
    expect(console.main.locator("mark")).to_have_text("Oslo")
    console.press("Delete…")
    console.confirm("Delete")
    console.saved("deleted the entity")
    assert last_example(client, shop) == Example("has it reached Oslo")


def test_lists_and_patterns(console, client, shop):
    console.open(shop, "entities")
    console.press("Add the first entity")
    console.field("Name").fill("city")
    console.confirm("Add")
    console.field("New value").fill("New York, nyc\nRome\nOslo\nNew York\tthe big apple")
    console.keyboard.press("Enter")
    console.press("Remove", console.page.get_by_role("row", name="Oslo"))
    console.press("Edit…", console.page.get_by_role("row", name="Rome"))
    console.field("Synonyms").fill("Roma, Italia")
    console.confirm("Save")
    console.press("Change…")
    console.field("Accept only the listed values").check()
    console.confirm("Save")

    console.press("New entity")
    console.field("Name").fill("ticket")
    console.choose("Kind", "pattern")
    console.field("Pattern").fill("[A-Z{2}")
    console.press("Add", console.dialog)
    expect(console.dialog).to_contain_text("That pattern cannot be used: missing ].")
    console.field("Pattern").fill(r"[A-Z]{2}\d{6}")
    console.confirm("Add")
    console.saved("ticket")
    values = {"New York": ["nyc", "the big apple"], "Rome": ["Roma, Italia"]}
    assert client.get_bot(shop).entities == {
        "city": EntityType(values=values, closed=True),
        "ticket": EntityType(pattern=r"[A-Z]{2}\d{6}"),
    }

    console.go("Try it")
    console.field("Message").fill("where is AB123456, sent to nyc")
    rows = console.page.locator("section", has_text="Entities").locator("tbody tr")
    expect(rows).to_contain_text(["AB123456ticket", "nyccityNew York"])


def test_try_it_explains_corrects_and_forgets_a_verdict_that_it_cannot_renew(console, client, shop):
    verdict = console.page.locator(".verdict")
    console.open(shop, "try")
    console.field("Message").fill("the van drove past my house")
    expect(verdict).to_contain_text("It is too unlike the bot's examples")
    console.button("Teach as track_order").dblclick()
    console.saved()
    expect(verdict.locator("strong")).to_have_text("track_order")
    expected = SHOP | {"track_order": [*SHOP["track_order"], "the van drove past my house"]}
    assert client.get_bot(shop).intents == expected

    console.field("Message").fill("I do not want a refund")
    expect(verdict).to_contain_text("The message declines “refund”")
    console.field("Message").fill("where is my order? also, what time do you close")
    rows = console.page.locator("section", has_text="Requests").locator("tbody tr")
    expect(rows).to_contain_text(["track_order", "opening_hours"])

    console.network.hold("Classify")
    console.field("Message").fill("something new")
    expect(console.button("Teach as…")).to_be_disabled()
    console.network.drop("Classify")
    console.keyboard.type("er")
    expect(console.main).to_contain_text("The server cannot be reached")
    expect(verdict).to_have_count(0)
