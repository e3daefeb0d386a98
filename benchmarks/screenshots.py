"""Pictures of the console with a real bot: `python -m benchmarks.screenshots DATA FOLDER`."""

import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.datasets import few_shot
from intentd import Client, EntityType, Example, Span
from tests.console.driver import PAGES, Console, chromium
from tests.harness.server import LocalServer

BOT = "assistant"
LOOKS = {"light": ("light", 1360, 820), "dark": ("dark", 1360, 820), "phone": ("light", 390, 844)}
CITIES = {"New York": ["nyc", "the big apple"], "Los Angeles": ["la"], "Chicago": [], "Boston": []}
FLIGHTS = ["book a flight from Boston to Chicago", "I need to fly from Denver to New York"]


def flight(text: str) -> Example:
    found = re.search("from (.+) to (.+)", text)
    assert found
    roles = enumerate(("origin", "destination"), 1)
    return Example(text, [Span(*found.span(group), "city", role) for group, role in roles])


def teach(client: Client, data: Path) -> None:
    task, rng = few_shot(data, "CLINC150", 5, "valid"), random.Random(0)
    intents = {name: own for name, own in task.intents.items() if name != "lost_luggage"}
    texts = [text for text, name in task.messages if name == "lost_luggage" or rng.random() < 0.1]
    client.upsert_intents("empty", language="en")
    client.upsert_intents(BOT, intents, language="en", capture=True)
    client.set_label(BOT, "production", 1)
    client.upsert_intents(
        BOT,
        {"book_flight": list(map(flight, FLIGHTS)), "about_us": ["who runs this service"]},
        mode="append",
        descriptions={"book_flight": "Finds and books a flight between two cities"},
        entities={
            "city": EntityType(values=CITIES),
            "booking": EntityType(pattern=r"[A-Z]{2}\d{6}"),
            "day": EntityType(builtin="date"),
        },
    )
    client.classify_batch(BOT, texts + rng.choices(texts, k=200))


def screens(console: Console) -> Iterator[str]:
    console.open()
    yield "bots"
    for name in PAGES:
        console.open("empty", name)
        yield f"empty-{name}"
    console.open(BOT, "intents?intent=book_flight")
    console.select_words(console.page.locator(".example").nth(3), "flight")
    yield "intents"
    console.press("Merge…")
    yield "picker"
    console.open(BOT, "entities?entity=city")
    yield "entities"
    console.open(BOT, "try")
    console.field("Message").fill(
        "book me a flight from nyc to Chicago on friday, and set an alarm"
    )
    yield "try"
    console.open(BOT, "inbox")
    console.page.wait_for_selector(".suggestion")
    yield "inbox"
    console.network.drop()
    console.keyboard.type("doxjx")
    yield "inbox-offline"
    console.reconnect()
    for name in ("quality", "history", "settings"):
        console.open(BOT, name)
        yield name
    console.upload("more.csv", "text,intent\nwho are you people,about_us\ngood day,hello\n")
    console.choose("If the bot exists", "UPSERT_MODE_REPLACE_ALL")
    yield "import"


def main(data: Path, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch)) as server,
        server.client() as client,
        chromium() as browser,
    ):
        teach(client, data)
        page = browser.new_page()
        for name in screens(Console(page, server.url)):
            page.wait_for_selector(".waiting, [aria-busy]", state="detached", timeout=300_000)
            for look, (scheme, width, height) in reversed(LOOKS.items()):
                page.set_viewport_size({"width": width, "height": height})
                page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
                page.screenshot(path=folder / f"{name}-{look}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
