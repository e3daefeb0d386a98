"""What an edit refuses and what it costs, without a server."""

import random
from dataclasses import replace

import pytest

from intentd_server.authoring import edits, encoder_choice
from intentd_server.authoring.edits import apply, teaching
from intentd_server.authoring.warnings import find_warnings
from intentd_server.domain.bot import Bot
from intentd_server.domain.content import Content, EntityType, Example, plain
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import WouldDeleteError
from intentd_server.domain.reference import Reference
from intentd_server.store.bot_store import BotStore
from intentd_server.store.opening import open_database
from tests.in_process import adding, write


def edited(edit, before=None):
    return Bot("bot", 1, *apply(edit, before)[:2])


def test_an_edit_folds_only_the_texts_that_are_new_on_any_replica(monkeypatch):
    texts, folded = [f"где заказ {number}" for number in range(200)], set()
    first = Edit({"greet": plain(texts[:100])}, tuple(texts[100:]), language="en")
    with open_database(":memory:") as database:
        bot = write(database, "bot", first)
        find_warnings(bot.bot, None)
        for module, name in ((edits, "canonical"), (encoder_choice, "fold")):
            monkeypatch.setattr(module, name, lambda text: folded.add(text) or text)
        write(database, "bot", adding("привет"), bot)
        bot = BotStore(database).read(Reference("bot"), bot.snapshot).bot
    moved = teaching(bot.content, [(Example(texts[0]), None)])
    assert moved.remove_examples == {"greet": (texts[0],)}
    for edit in (moved, Edit(rename_intents={"greet": "order"})):
        find_warnings(bot := edited(edit, bot), None)
    assert folded == {"привет", texts[0]}


@pytest.mark.parametrize("seed", range(5))
def test_measures_that_are_taken_over_are_those_of_a_fresh_content(seed):
    rng, before = random.Random(seed), Content()

    def texts():
        return ["x" * size for size in rng.sample(range(1, 5), rng.randrange(3))]

    before.measured(len)
    for _ in range(30):
        content = Content.of({name: texts() for name in rng.sample("abc", 2)}, texts())
        content.measure_like(before)
        assert list(content.measured(len).items()) == list(replace(content).measured(len).items())
        before = content


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        ({"entities": {"city": EntityType({"Rome": ()})}}, "1 list value .* 'Roma'"),
        ({"entities": {"city": EntityType(pattern="R.*")}}, "2 list values"),
        ({"descriptions": {"a": ""}}, "1 description .* 'a'"),
        ({"intents": {"a": plain(["hello"])}}, "1 description .* 'b'"),
    ],
)
def test_an_import_deletes_no_value_or_description_unasked(change, lost):
    whole = Edit(
        {"a": plain(["hello"]), "b": ()},
        mode="replace_all",
        entities={"city": EntityType({"Rome": ("Roma",)})},
        keep_examples=True,
    )
    bot = edited(replace(whole, descriptions={"a": "greets", "b": "says goodbye"}))
    with pytest.raises(WouldDeleteError, match=lost):
        apply(replace(whole, **change), bot)
    swapped = {"city": EntityType({"Roma": ("Rome",)})}
    assert apply(replace(whole, entities=swapped, descriptions={"a": "says hi"}), bot).diff
