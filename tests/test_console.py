"""The console in a real Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.screenshots import PAGES, chromium
from tests.conftest import SHOP, need
from tests.harness.server import LocalServer
from tests.test_inbox import PASSWORD

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    need(shutil.which("chromium"), "Chromium")
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """It fails the test on a script error, a breach of the page's policy, or another host."""
    trouble = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", trouble.append)
        page.on("pageerror", lambda e: "Someone else" in e.message or trouble.append(e))
        page.on("console", lambda line: "Policy" in line.text and trouble.append(line.text))
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or trouble.append(r))
        yield page
    assert trouble == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def told(page, text):
    expect(page.locator(".toast")).to_contain_text(text)


def test_the_feedback_loop(server, client, shop, page):
    missed = "the van drove past my house"
    page.goto(f"{server.url}#/{shop}/inbox")
    press(page, "Start capturing")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert client.classify_batch(shop, [*[missed] * 5, *PASSWORD])[0].intent is None

    press(page, "Refresh")
    current = page.locator(".message[aria-current]")
    expect(current).to_contain_text(f"{missed}×5Out of domain")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("Enter")
    page.keyboard.type("track")
    page.keyboard.press("Enter")
    told(page, "taught as “track_order”")
    assert client.classify(shop, missed).intent == "track_order"
    page.get_by_role("link", name="Try it").click()
    page.get_by_label("Message").fill("the van drove past")
    expect(page.locator(".verdict strong")).to_have_text("track_order")

    page.get_by_role("link", name="Inbox").click()
    name = page.get_by_label("Name of the new intent").input_value()
    press(page, "Create")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert client.classify(shop, "lost my password", capture=False).intent == name

    page.keyboard.press("u")
    expect(page.locator(".message")).to_have_count(5)
    assert client.classify(shop, "lost my password", capture=False).intent is None
    for key in "xjxd":
        page.keyboard.press(key)
    told(page, "2 messages dismissed")
    page.keyboard.press("u")
    page.keyboard.press("u")
    expect(page.locator(".message")).to_have_count(6)
    assert client.get_bot(shop).intents == SHOP


def test_markup_shows_as_text_on_every_page(server, client, bot, page):
    intents = {MARKUP: [f"{MARKUP} one", f"{MARKUP} two"], "other": [f"{MARKUP} one", "hello"]}
    client.upsert_intents(bot, {"other": ["hi"]}, language="en", capture=True)
    client.upsert_intents(bot, intents)
    client.classify(bot, f"{MARKUP} three")
    for name in PAGES[:-1]:
        page.goto(f"{server.url}#/{bot}/{name}")
        expect(page.locator("h1")).to_contain_text(name, ignore_case=True)
        if name == "try":
            page.get_by_label("Message").fill(MARKUP)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main b")).to_have_count(0)


def test_two_editors_do_not_overwrite_each_other(server, client, shop, page):
    page.goto(f"{server.url}#/{shop}/intents")
    page.get_by_label("Search").fill("money")
    page.get_by_label("Example", exact=True).fill("give me my money")
    client.upsert_intents(shop, {"refund": ["their money example"]}, mode="append")
    page.keyboard.press("Enter")
    told(page, "Someone else changed this bot")
    assert client.get_bot(shop).intents["refund"] == [*SHOP["refund"], "their money example"]
    expect(page.get_by_label("New example")).to_have_value("give me my money")

    press(page, "Add")
    told(page, "Added")
    client.upsert_intents(shop, {"theirs": ["later work"]})
    press(page, "Undo")
    told(page, "Someone else changed this bot")
    assert client.get_bot(shop).intents["theirs"] == ["later work"]


def test_signing_in_creating_and_importing(tmp_path, page):
    with LocalServer(tmp_path, "--api-key", "sesame") as server:
        client = server.client(api_key="sesame")
        page.goto(server.url)
        page.get_by_label("API key").fill("wrong")
        press(page, "Sign in")
        expect(page.get_by_text("That key is wrong")).to_be_visible()
        page.get_by_label("API key").fill("sesame")
        press(page, "Sign in")

        press(page, "New bot")
        page.get_by_role("textbox", name="Name").fill("first")
        press(page, "Create")
        press(page, "Add the first intent")
        page.get_by_role("textbox", name="Name").fill("greet")
        page.get_by_role("textbox", name="Examples").fill("hello\n\n good morning ")
        press(page, "Add")
        expect(page.locator(".warning")).to_contain_text("only 2 examples")
        assert client.get_bot("first").intents == {"greet": ["hello", "good morning"]}

        page.get_by_role("link", name="All bots").click()
        dropped = page.evaluate_handle(
            """() => {
                const transfer = new DataTransfer();
                transfer.items.add(new File(["text,intent\\nçà et là,wander\\n"], "My bot.csv"));
                return transfer;
            }"""
        )
        page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
        expect(page.get_by_text("a new bot with 1 intent and 1 example")).to_be_visible()
        press(page, "Import")
        expect(page.locator("h1")).to_have_text("Intents")
        assert client.get_bot("My-bot").intents == {"wander": ["çà et là"]}


def test_a_message_is_found_reopened_and_erased(server, client, shop, page):
    client.upsert_intents(shop, capture=True)
    client.classify_batch(shop, ["I am Ada Dox", *(f"order number {n}" for n in range(60))])
    (found,) = client.list_messages(shop, query="ada").messages
    client.label_messages(shop, dismiss=[found.id])
    page.goto(f"{server.url}#/{shop}/inbox")
    press(page, "Dismissed")
    press(page, "Reopen")
    told(page, "reopened")
    press(page, "All")
    page.get_by_label("Search").fill("number")
    press(page, "Show more")
    expect(page.locator(".message")).to_have_count(60)

    page.get_by_label("Search").clear()
    page.get_by_label("Search").press_sequentially("dox")  # Each letter is a shortcut too.
    expect(page.locator(".message")).to_have_count(1)
    press(page, "Erase…")
    press(page, "Erase")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    assert client.list_messages(shop, state="waiting").total == 60
    assert client.list_messages(shop, state="all").total == 60


def test_settings_name_an_encoder_only_when_chosen_and_an_import_shows_them(
    server, client, shop, page
):
    def save_answers():
        page.locator("form", has_text="Encoder").get_by_role("button", name="Save").click()

    page.goto(f"{server.url}#/{shop}/settings")
    page.get_by_label("Confidence threshold").fill("0.5")
    save_answers()
    told(page, "Confidence threshold: auto → 0.5.")
    assert not client.get_bot(shop).encoder_named
    page.get_by_label("Encoder").select_option("english")
    save_answers()
    told(page, "The encoder is now fixed.")

    page.get_by_role("link", name="All bots").click()
    content = json.dumps({"language": "en", "intents": SHOP}).encode()
    file = {"name": f"{shop}.json", "mimeType": "application/json", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("This bot has it all already")).to_be_visible()
    page.get_by_label("If the bot exists").select_option("UPSERT_MODE_REPLACE_ALL")
    press(page, "Check")
    expect(page.get_by_text("Confidence threshold: 0.5 → auto.")).to_be_visible()
