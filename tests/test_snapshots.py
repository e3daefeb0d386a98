"""Revisions as snapshots: what they keep, what they cost, and how text leaves them."""

import random
import time
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intentd_server.authoring.write_queue import Target
from intentd_server.domain import entity_limits
from intentd_server.domain.content import Content, EntityType, Example, Intent, Span, plain
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import InvalidInputError, NotFoundError, OverloadedError
from intentd_server.domain.reference import Reference
from intentd_server.store import blocks, disk_quota, retention, snapshots
from intentd_server.store.bot_store import BotStore
from intentd_server.store.changes import changes_since
from intentd_server.store.disk_quota import DiskQuota
from intentd_server.store.label_store import Label, Move
from intentd_server.store.opening import open_database
from intentd_server.store.receipts import Receipt
from intentd_server.store.snapshots import Snapshot
from intentd_server.store.store import Store
from tests.in_process import FIRST, adding, read, scalar, with_service, write

TEXTS = st.text(min_size=1, max_size=4)
SPANS = st.builds(Span, st.just(0), st.just(1), TEXTS, st.none() | TEXTS, st.none() | TEXTS)
EXAMPLES = st.builds(Example, TEXTS, st.lists(SPANS, max_size=2).map(tuple))
INTENTS = st.builds(
    Intent, st.lists(EXAMPLES).map(tuple), st.dictionaries(TEXTS, TEXTS, max_size=2), st.text()
)
VALUES = st.dictionaries(TEXTS, st.lists(TEXTS, max_size=2).map(tuple))
TYPES = st.builds(EntityType, VALUES, st.text(), st.text(), st.booleans())
CONTENTS = st.builds(
    Content,
    st.dictionaries(TEXTS, INTENTS, max_size=6),
    st.lists(TEXTS).map(tuple),
    st.dictionaries(TEXTS, TYPES, max_size=2),
)


@pytest.fixture
def database(location):
    with open_database(location) as opened:
        yield opened


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_MEAN_ENTRIES", 2)


def everything(database):
    with database.read() as db:
        return b"".join(db.exec_driver_sql("SELECT data FROM blocks").scalars()).decode()


@settings(max_examples=25)
@given(CONTENTS, CONTENTS)
def test_any_content_comes_back_whole_and_in_order(first, second):
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(blocks, "_MEAN_ENTRIES", 2)
        before, stored = snapshots.take(first, Snapshot())
        content = replace(second, intents={**first.intents, **second.intents})
        after, new = snapshots.take(content, before)
        assert after.content_hash == snapshots.take(content, Snapshot())[0].content_hash

    def fetch(keys):
        return {key: (stored | new)[key] for key in keys}

    for like in (Snapshot(), before):
        found = snapshots.read(fetch, after.content_hash, after.metadata_hash, like).content
        assert (found, found.rows()) == (content, content.rows())


def test_storage_grows_with_what_changed():
    values = {f"value {number}": (f"synonym {number}",) for number in range(20_000)}
    intents = {f"intent {number}": plain([f"text {number}"]) for number in range(1_000)}
    intents["large"] = plain(f"example number {number}" for number in range(20_000))
    size = "SELECT sum(length(data)) FROM blocks"
    with open_database(":memory:") as database:
        bot = write(database, "bot", Edit(intents, entities={"list": EntityType(values)}))
        for edit in (
            adding("one more", intent="large"),
            Edit(remove_examples={"large": ("example number 7",)}),
            Edit(entities={"list": EntityType({"one more": ()})}, mode="append"),
            Edit(rename_intents={"large": "huge"}),
            Edit(metadata={"intent 500": {"team": "a"}}),
        ):
            before = scalar(database, size)
            bot = write(database, "bot", edit, bot)
            assert 0 < scalar(database, size) - before < 20_000 < before / 50
        assert read(database, "bot") == bot.bot
        assert read(database, "bot@1").content.intents["large"].examples == intents["large"]


@pytest.mark.parametrize("seed", range(3))
def test_an_erasure_takes_its_texts_from_every_revision_and_nothing_else(seed, small_blocks):
    rng, words = random.Random(seed), [f"<{number}>" for number in range(30)]
    gone = set(rng.sample(words, 15))

    def some(most):
        return tuple(rng.sample(words, rng.randint(1, most)))

    def kept(texts):
        return tuple(text for text in texts if text not in gone)

    def without(content):
        intents = {
            name: Intent(plain(kept(one.texts)), description="".join(kept([one.description])))
            for name, one in content.intents.items()
        }
        values = content.entities["list"].values
        return Content(
            {name: one for name, one in intents.items() if one != Intent()},
            kept(content.out_of_domain),
            {"list": EntityType({value: kept(values[value]) for value in kept(values)})},
        )

    with open_database(":memory:") as database:
        past = [None]
        for _ in range(12):
            name, values = rng.choice("abcdefgh"), {value: some(2) for value in some(9)}
            edit = Edit(
                {name: plain(some(rng.choice([1, 20])))}, some(9), rng.choice(["append", "replace"])
            )
            described = {name: rng.choice(words)} if rng.random() < 0.3 else {}
            edit = replace(edit, entities={"list": EntityType(values)}, descriptions=described)
            past.append(write(database, "bot", edit, past[-1]))
        with_service(database, lambda service: service.eraser.erase(Target("bot"), sorted(gone)))
        for old in past[1:]:
            new = BotStore(database).read(Reference("bot", revision=old.summary.revision))
            assert new.bot.content == (content := without(old.bot.content))
            counts = new.summary.intent_count, new.summary.example_count
            assert counts == (len(content.intents), content.example_count)
        assert read(database, "bot").content == content
        assert not any(word in everything(database) for word in gone)


def test_a_busy_day_drops_nothing_and_a_month_drops_all_but_the_labelled(database, monkeypatch):
    monkeypatch.setattr(retention, "KEPT_REVISIONS", 2)
    now = time.time()

    async def scenario(service):
        async def kept_after(days):
            with monkeypatch.context() as patched:
                patched.setattr(time, "time", lambda: now + days * 86_400)
                await service.maintenance.sweep()
            return [one.revision for one in (await service.catalog.history("bot", 0, "")).revisions]

        for number in range(1, 8):
            await service.writer.edit(Target("bot"), Edit({"greet": plain([f"text {number}"])}))
            if number in (2, 3):
                await service.releases.set_label(Target("bot"), "live", Reference("bot"))
        await service.loaded.get("bot@4")
        assert await kept_after(7) == [7, 6, 5, 4, 3, 2, 1]
        assert await kept_after(31) == [7, 6, 3, 2]
        with pytest.raises(NotFoundError, match="ListRevisions"):
            await service.loaded.get("bot@4")
        assert [n for n in range(1, 8) if f"text {n}" in everything(database)] == [2, 3, 6, 7]
        assert scalar(database, "SELECT count(*) FROM embeddings") == len(["greet", 2, 3, 7])
        assert service.store.retention.due() == []
        assert (await service.releases.set_label(Target("bot"), "live", "back")).revision == 2

    with_service(database, scenario)


def test_a_busy_day_after_a_quiet_year_keeps_what_served_until_that_day(database, monkeypatch):
    monkeypatch.setattr(retention, "KEPT_REVISIONS", 1)
    now, bot = time.time(), None
    for number, days_ago in enumerate([366, 365, 0, 0]):
        monkeypatch.setattr(time, "time", lambda days=days_ago: now - days * 86_400)
        bot = write(database, "bot", adding(str(number)), bot)
    garbage = retention.Retention(database).garbage("bot", Content.texts)
    assert (garbage.revisions, garbage.next_due) == ({1}, now + retention.KEPT_SECONDS)


def test_large_revisions_go_sooner_and_take_their_quotes_along(monkeypatch):
    monkeypatch.setattr(retention, "KEPT_REVISIONS", 1)
    monkeypatch.setattr(retention, "KEPT_BYTES", 1)

    async def scenario(service):
        target = Target("bot", request_id="1")
        shared = replace(FIRST, out_of_domain=("a private remark",))
        first = await service.writer.edit(target, shared)
        await service.writer.edit(Target("bot"), Edit({"greet": plain(["hi"])}, mode="replace_all"))
        assert "private" in str(first)
        assert await service.writer.edit(target, shared) == first
        await service.maintenance.sweep()
        assert await service.writer.edit(target, shared) == replace(first, warnings=())
        assert "private" not in everything(database)

    with open_database(":memory:") as database:
        with_service(database, scenario)


@pytest.fixture
def aged(database, monkeypatch):
    """A bot whose revisions 1 and 2 have expired, and the plan to drop them."""
    monkeypatch.setattr(retention, "KEPT_REVISIONS", 1)
    monkeypatch.setattr(retention, "KEPT_SECONDS", 0)
    bot = None
    for number in (1, 2, 3):
        bot = write(database, "bot", Edit({"greet": plain([f"text {number}", "private"])}), bot)
    return bot, retention.Retention(database).garbage("bot", Content.texts)


def test_a_bot_that_is_never_idle_still_loses_its_expired_revisions(database, aged):
    (bot, garbage), store = aged, Store(database)
    which, first = Reference("bot", "live"), store.bots.summary(Reference("bot", revision=1))
    store.labels.save(Move(which, Label(), Label(1), Receipt(), first))
    again = write(database, "bot", Edit({"greet": plain(["text 2", "private"])}), bot)
    store.retention.collect(garbage)
    assert [one.revision for one in store.bots.revisions("bot", 9, 9)[0]] == [4, 3, 1]
    assert read(database, "bot") == again.bot
    assert read(database, "bot@live").content.intents["greet"].texts == ("text 1", "private")
    assert store.retention.due() == ["bot"]


def test_an_erasure_brings_back_nothing_that_expired_while_it_was_planned(
    database, aged, monkeypatch
):
    save, waiting = BotStore.save, [aged[1]]

    def overtaken(*arguments):
        while waiting:
            retention.Retention(database).collect(waiting.pop())
        save(*arguments)

    monkeypatch.setattr(BotStore, "save", overtaken)
    with_service(database, lambda service: service.eraser.erase(Target("bot"), ["private"]))
    texts = "text 1", "text 2", "text 3", "private"
    assert [text for text in texts if text in everything(database)] == ["text 3"]


def test_a_bot_past_its_share_of_the_disk_takes_no_more_until_some_is_freed(database, monkeypatch):
    monkeypatch.setattr(disk_quota, "_MEASURED_PER_BYTES", 1)

    async def scenario(service):
        service.store.bots.disk, bot = DiskQuota(database, 5_000), Target("bot")
        edit, move = service.writer.edit, service.releases.set_label
        for change in (FIRST, adding("second")):
            await edit(bot, change)
            await move(bot, "live", Reference("bot"))
        await edit(bot, adding(*(texts := [f"text {number}" for number in range(200)])))
        for refused in (edit(bot, adding("more")), move(bot, "other", Reference("bot"))):
            with pytest.raises(OverloadedError, match="--bot-disk"):
                await refused
        await edit(Target("neighbour"), FIRST)
        await edit(bot, Edit(confidence_threshold=0.5))
        await move(bot, "live", "back")
        await service.eraser.erase(bot, texts)
        assert (await edit(bot, adding("more"))).changed

    with_service(database, scenario)


def test_an_erasure_takes_metadata_whose_key_or_value_is_the_text(database, small_blocks):
    intents = {name: plain([f"text {name}"]) for name in "abcdefghi"}
    kept = {name: {"team": name} for name in intents}
    noted = {name: own | {"from": "Ada Quill!", "ada quill": "x"} for name, own in kept.items()}
    first = write(database, "bot", Edit(intents, metadata=noted | {"a": {"by": "Ada Quill"}}))
    write(database, "bot", Edit(metadata=kept | {"b": noted["b"]}), first)
    with_service(database, lambda service: service.eraser.erase(Target("bot"), ["Ada Quill"]))
    assert "quill" not in everything(database).lower()
    assert read(database, "bot@2").content.metadata == kept
    assert read(database, "bot@3").content.metadata == kept
    del kept["a"]
    assert read(database, "bot@1").content.metadata == kept


def test_replicas_hear_of_an_erasure_that_finds_nothing(database):
    write(database, "bot", FIRST)
    seen = changes_since(database, None).change_sequence
    with_service(database, lambda service: service.eraser.erase(Target("bot"), ["only asked"]))
    assert (changes_since(database, seen).erased, read(database, "bot").revision) == (True, 1)


@pytest.mark.parametrize(
    ("limit", "most", "unit"),
    [
        ("SPANS_PER_BOT", 1, "2 spans"),
        ("SPAN_CHARACTERS_PER_BOT", 9, "12 characters in its spans"),
        ("TYPES_PER_INTENT", 1, "2 types and roles"),
        ("VALUE_CHARACTERS_PER_BOT", 9, "14 characters of values"),
    ],
)
def test_an_append_past_a_limit_on_entities_is_refused_before_the_build_that_it_may_share(
    monkeypatch, limit, most, unit
):
    def edit(text):
        examples = {"a": (Example(text, (Span(0, 1, text, value=text),)),)}
        return Edit(examples, entities={"kind": EntityType({text: ("same",)})}, mode="append")

    monkeypatch.setattr(entity_limits, limit, most)
    with open_database(":memory:") as database:
        bot = write(database, "bot", edit("one"))
        with pytest.raises(InvalidInputError, match=unit):
            write(database, "bot", edit("two"), bot)
