"""An owner acts at random on a bad network, while someone else edits too.

The walk keeps its own account of what the screen has accepted. In the end the store, the screen
and that account must agree.
"""

import copy
import itertools
import random

import pytest
from playwright.sync_api import expect

from tests.conftest import SHOP

STEPS = 40
MESSAGES = [f"question number {n}" for n in range(25)]


class Walk:
    def __init__(self, console, client, bot, seed):
        self.console, self.client, self.bot = console, client, bot
        self.random, self.numbers = random.Random(seed), itertools.count()
        self.intents = {name: set(texts) for name, texts in SHOP.items()}
        self.dismissed, self.theirs, self.earlier = set(), set(), []
        self.page = "Intents"

    def step(self):
        network = self.console.network
        conditions = [network.hold, network.drop, network.lose_replies, self.console.reconnect]
        if self.random.random() < 0.5:
            self.random.choice([*conditions, self.console.reconnect, self.console.poll])()
        edits = [self.add, self.edit, self.remove, self.move, self.rename]
        own = edits if self.page == "Intents" else [self.teach, self.teach, self.dismiss]
        others = [self.undo, self.turn_page, self.someone_else_edits, self.be_refused]
        self.random.choice(own if self.random.random() < 0.6 else others)()

    def fresh(self, word):
        return f"{word}{next(self.numbers)}"

    def remember(self):
        self.earlier.append(copy.deepcopy((self.intents, self.dismissed)))

    def some_example(self):
        name = self.random.choice(sorted(n for n, own in self.intents.items() if len(own) > 1))
        self.console.choose_intent(name)
        return name, self.random.choice(sorted(self.intents[name]))

    def add(self):
        name, _ = self.some_example()
        self.console.field("New example").click()
        for text in (self.fresh("new "), self.fresh("new ")):
            self.remember()
            self.console.keyboard.type(f"{text}\n")
            self.intents[name].add(text)

    def edit(self):
        (name, old), text = self.some_example(), self.fresh("edited ")
        self.remember()
        self.console.example(old).locator("textarea").fill(text)
        self.console.field("New example").click()
        self.intents[name] ^= {old, text}

    def remove(self):
        name, text = self.some_example()
        self.remember()
        self.console.button("Remove", self.console.example(text)).dblclick()
        self.intents[name].remove(text)

    def move(self):
        name, text = self.some_example()
        target = self.random.choice(sorted(self.intents.keys() - {name}))
        self.remember()
        self.console.field(f"Select {text}").check()
        self.console.press("Move…")
        self.console.keyboard.type(f"{target}\n")
        self.intents[name].remove(text)
        self.intents[target].add(text)

    def rename(self):
        (name, _), new = self.some_example(), self.fresh("intent")
        self.remember()
        self.console.press("Rename…")
        self.console.field("Name").fill(new)
        self.console.button("Rename").dblclick()
        self.intents[new] = self.intents.pop(name)

    def some_message(self):
        row = self.console.page.locator(".message:not(.decided) textarea").first
        row.evaluate("field => field.scrollIntoView({ block: 'center' })")  # Clear of any notice.
        row.click()
        self.remember()
        return row.input_value()

    def teach(self):
        text, name = self.some_message(), self.random.choice(sorted(self.intents))
        self.console.keyboard.type(f"\n{name}\n")
        self.intents[name].add(text)

    def dismiss(self):
        text = self.some_message()
        self.console.button("Dismiss").dblclick()
        self.dismissed.add(text)

    def undo(self):
        if self.earlier:
            self.console.press("Undo", self.console.page.locator("main > header"))
            self.intents, self.dismissed = self.earlier.pop()

    def turn_page(self):
        self.page, self.earlier = "Inbox" if self.page == "Intents" else "Intents", []
        self.console.go(self.page)

    def someone_else_edits(self):
        self.theirs.add(text := self.fresh("theirs "))
        self.client.upsert_intents(self.bot, {"theirs": [text]}, mode="append")

    def be_refused(self):
        self.settle()
        self.console.network.refuse()
        (self.edit if self.page == "Intents" else self.teach)()
        expect(self.console.notices).to_contain_text("Not saved:")
        self.console.press("OK")
        self.console.network.heal()
        self.intents, self.dismissed = self.earlier.pop()

    def settle(self):
        def all_is_saved():
            self.console.reconnect()
            return not self.console.status.inner_text().startswith(("Saving", "Not saved"))

        self.console.until(all_is_saved)
        expect(self.console.notices).to_be_empty()


@pytest.mark.parametrize("seed", [0, 1])
def test_the_store_ends_as_the_screen_says(console, client, shop, seed):
    client.upsert_intents(shop, capture=True)
    client.classify_batch(shop, MESSAGES)
    console.open(shop)
    walk = Walk(console, client, shop, seed)
    walk.someone_else_edits()
    for _ in range(STEPS):
        walk.step()
    walk.settle()

    stored = {name: set(texts) for name, texts in client.get_bot(shop).intents.items()}
    assert stored == walk.intents | {"theirs": walk.theirs}
    dismissed = client.list_messages(shop, state="dismissed").messages
    assert {one.text for one in dismissed} == walk.dismissed
    console.go("Intents")
    for name, texts in walk.intents.items():
        console.choose_intent(name)
        assert set(console.examples()) == texts
