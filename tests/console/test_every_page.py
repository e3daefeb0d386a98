"""What holds on every page: accessibility, a phone's width, and text that stays text."""

import pytest
from playwright.sync_api import expect

from intentd import EntityType, Example, Span
from tests.conftest import TYPESCRIPT, need
from tests.console.driver import PAGES
from tests.test_inbox import PASSWORD

AXE = TYPESCRIPT / "node_modules/axe-core/axe.min.js"
MARKUP = "<img src=x onerror=alert(1)><i>slanted</i>"
TROUBLE = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    const { scrollWidth, clientWidth } = document.documentElement;
    if (scrollWidth > clientWidth) found.push("wider than the window");
    if (document.querySelector(":is(main, dialog, footer) :is(img, i)")) found.push("markup");
    return found;
}"""


def screens(console, shop):
    """Show each page and each kind of dialog in turn."""
    yield "bots"
    for name in PAGES:
        console.open(shop, name)
        if name == "try":
            console.field("Message").fill(f"{MARKUP} one")
        expect(console.main).to_contain_text("Download" if name == "settings" else MARKUP)
        if name == "inbox":
            expect(console.page.locator(".suggestion").first).to_be_visible()
            console.keyboard.type("dx")
            console.saved()
        yield name
    console.upload("more.csv", f"text,intent\n{MARKUP} three,{MARKUP}\n")
    expect(console.dialog.locator(".added")).to_contain_text(MARKUP)
    yield "import"
    console.open(shop)
    console.network.refuse()
    console.press("Remove", console.page.locator(".example").first)
    expect(console.notices).to_contain_text("Not saved")
    yield "failure"
    console.press("Merge…")
    yield "picker"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_screen(console, client, shop, scheme, width):
    need(AXE.exists(), "axe-core, from `make typescript`")
    marked = Example(f"{MARKUP} one", [Span(0, 4, MARKUP)])
    client.upsert_intents(
        shop,
        {MARKUP: [marked, f"{MARKUP} two"]},
        entities={MARKUP: EntityType(values={MARKUP: ["tag"]})},
        capture=True,
    )
    client.classify_batch(shop, [f"{MARKUP} three", *PASSWORD])
    console.page.emulate_media(color_scheme=scheme)
    console.page.set_viewport_size({"width": width, "height": 800})
    console.open()
    console.field("Name starts with…").fill(shop)
    expect(console.main.locator("tbody tr")).to_contain_text([shop])
    expect(console.main.locator("tbody tr")).to_have_count(1)
    console.page.evaluate(AXE.read_text())
    found = {name: console.page.evaluate(TROUBLE) for name in screens(console, shop)}
    assert {name: trouble for name, trouble in found.items() if trouble} == {}
