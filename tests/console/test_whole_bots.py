"""Signing in, importing, the history, settings and quality."""

from playwright.sync_api import expect

from tests.conftest import SHOP

TABLE = "text,intent\nhello there,greet\nwhere is my order,track_order\n"


def sign_in(console, secret):
    console.field("API key").fill(secret)
    console.keyboard.press("Enter")


def test_keys_that_are_wrong_too_weak_revoked_and_signed_out(console, admin):
    _, weak = admin.create_key("runtime", role="classify", bots=["acme."])
    key, secret = admin.create_key("owner", role="edit", bots=["acme."])
    console.open()
    sign_in(console, "wrong")
    expect(console.main).to_contain_text("Your key is wrong")
    sign_in(console, weak)
    expect(console.main).to_contain_text("needs one that may edit")
    sign_in(console, secret)

    console.press("New bot")
    console.field("Name").fill("first")
    console.press("Create")
    expect(console.dialog).to_contain_text("Your key does not cover the bot “first”")
    console.field("Name").fill("acme.first")
    console.confirm("Create")
    expect(console.page.get_by_role("link", name="Out of domain")).to_be_visible()
    console.press("Add the first intent")
    console.field("Name").fill("greet")
    console.field("Examples").fill("hello\n\n good morning ")
    console.confirm("Add")
    console.saved()

    admin.revoke_key(key.id)
    console.field("New example").fill("good day")
    console.keyboard.press("Enter")
    expect(console.example("good day")).to_contain_text("Not saved yet")
    console.press("Sign in…")
    sign_in(console, "sesame")
    console.saved("good day")
    assert admin.get_bot("acme.first").intents == {"greet": ["hello", "good morning", "good day"]}
    console.press("Sign out")
    expect(console.page.locator("h1")).to_have_text("Sign in")
    assert "acme" not in console.page.url + console.page.content()


def test_an_import_sends_only_what_was_last_checked(console, client, shop):
    console.open()
    console.upload(f"{shop}.csv", TABLE)
    expect(console.dialog).to_contain_text("Adds 1 intent and 1 example.")
    console.network.hold("ImportBot")
    console.choose("If the bot exists", "UPSERT_MODE_REPLACE_ALL")
    console.until(lambda: console.network.held)
    expect(console.button("Import")).to_be_disabled()
    console.field("Bot").fill(f"{shop}-copy")
    console.keyboard.press("Enter")
    console.network.heal()
    expect(console.dialog).to_contain_text(f"makes the new bot {shop}-copy")
    console.button("Import").dblclick()
    expect(console.status).to_contain_text("Imported")
    assert set(client.get_bot(f"{shop}-copy").intents) == {"greet", "track_order"}
    console.press("Undo…")
    console.confirm("Delete")
    expect(console.page.locator("h1")).to_have_text("Bots")

    console.network.hold("ImportBot")
    console.upload(f"{shop}.csv", TABLE)
    console.until(lambda: console.network.held)
    console.keyboard.press("Enter")
    console.confirm("Cancel")
    console.network.heal()
    expect(console.main.get_by_role("link", name=f"{shop}-copy")).to_have_count(0)
    assert client.get_bot(shop).intents == SHOP
    assert sum("dryRun" not in one for one in console.network.sent("ImportBot")) == 1


def test_an_import_shows_its_changes_asks_for_options_and_is_undone(console, client, shop):
    console.open(shop, "settings")
    console.upload("old.csv", f"{TABLE}déjà vu,greet\n".encode("cp1252"))
    expect(console.dialog).to_contain_text("Choose the file's encoding")
    expect(console.dialog).not_to_contain_text("--")
    console.choose("Encoding", "windows-1252")
    console.choose("Language", "en")
    console.choose("If the bot exists", "UPSERT_MODE_REPLACE_ALL")
    expect(console.dialog).to_contain_text("Removes 2 intents and 8 examples.")
    expect(console.dialog.locator(".added")).to_contain_text(["hello there", "déjà vu"])

    client.upsert_intents(shop, {"refund": ["written meanwhile"]}, mode="append")
    console.press("Import", console.dialog)
    expect(console.dialog).to_contain_text("nothing was imported")
    expect(console.dialog).to_contain_text("written meanwhile")
    console.confirm("Import")
    assert set(client.get_bot(shop).intents) == {"greet", "track_order"}
    console.press("Undo…")
    console.confirm("Restore")
    assert client.get_bot(shop).intents["refund"] == [*SHOP["refund"], "written meanwhile"]


def test_a_revision_is_inspected_promoted_and_rolled_back(console, client, shop):
    client.upsert_intents(shop, {"greet": ["hello there"]}, confidence_threshold=0.5)
    console.open(shop, "history")
    newest, oldest = (console.main.locator("tr", has_text="Promote").nth(n) for n in (0, 1))
    console.press("Changes", newest)
    expect(console.dialog).to_contain_text("Confidence threshold: automatic → 0.5")
    expect(console.dialog.locator(".added")).to_contain_text("hello there")
    console.confirm("Close")

    for row, intents in ((oldest, 3), (newest, 4)):
        console.press("Promote…", row)
        console.confirm("Promote")
        assert len(client.get_bot(f"{shop}@production").intents) == intents
    console.press("Roll back…")
    console.confirm("Roll back")
    expect(oldest).to_contain_text("production")
    assert client.get_bot(f"{shop}@production").intents == SHOP
    console.press("Remove…")
    console.confirm("Remove")
    expect(oldest).not_to_contain_text("production")


def test_settings_cards_are_independent(console, client, shop):
    console.open(shop, "settings")
    console.field("Days to keep a message").fill("7")
    console.choose("Time zone", "Europe/Rome")
    console.field("Confidence threshold").fill("0.5")
    console.keyboard.press("Enter")
    console.saved("Answers")
    found = client.get_bot(shop)
    assert (found.confidence_threshold, found.encoder_named, found.time_zone) == (0.5, False, None)

    console.choose("Encoder", "english")
    console.choose("Language", "fr")
    for title in ("Answers", "Language and time", "Users' messages"):
        console.press("Save", console.page.locator("form", has_text=title))
    console.saved("Users' messages")
    found = client.get_bot(shop)
    assert (found.language, found.time_zone, found.encoder_named) == ("fr", "Europe/Rome", True)
    assert found.capture.retention_days == 7


def test_downloading_and_deleting_after_someone_elses_edit(console, client, shop, tmp_path):
    console.open(shop, "settings")
    with console.page.expect_download() as download:
        console.press("Download")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    console.press("Delete this bot…")
    client.upsert_intents(shop, {"greet": ["hello"]})
    console.confirm("Delete")
    assert list(client.list_bots(prefix=shop)) == []
    client.import_bot(shop, path)
    assert client.get_bot(shop).intents == SHOP


def test_quality_leads_from_a_confused_pair_to_its_examples(console, client, shop):
    stray = "is my parcel out for delivery"
    client.upsert_intents(shop, {"refund": [stray]}, mode="append")
    console.open(shop, "quality")
    console.press("refund ↔ track_order")
    console.dialog.get_by_role("row", name=stray).get_by_role("link", name="refund").click()
    expect(console.page.locator(".example")).to_have_count(1)
    assert console.examples() == [stray]

    console.go("Quality")
    rows = ["when do you open,refund", "what time do you close,refund", "track my delivery,refund"]
    console.upload("tests.csv", "\n".join(["text,intent", *rows, "can I get a refund,refund"]))
    expect(console.main).to_contain_text("25%of 4 messages got the right answer")
    pairs = console.page.get_by_role("group", name="Most confused pairs").locator("tbody tr")
    expect(pairs).to_have_text(["opening_hours ↔ refund2", "refund ↔ track_order1"])
