"""What the store keeps of a write, and what it spares a restart."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import replace
from unittest import mock

import pytest
import sqlalchemy as sa

from intentd_server.authoring.write_queue import Target
from intentd_server.domain.content import Example, Span, plain
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import SetupError, StoreError
from intentd_server.domain.key import OPERATOR, Key
from intentd_server.domain.reference import Reference
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.probes import PROBES
from intentd_server.jobs.trainer import Trainer
from intentd_server.nlu.answer import Options
from intentd_server.nlu.entities.teacher import Teacher
from intentd_server.nlu.intents import regression
from intentd_server.serving import building
from intentd_server.serving.classifier import Message
from intentd_server.store import vector_store
from intentd_server.store.bot_store import BotStore
from intentd_server.store.label_store import Label, Move
from intentd_server.store.opening import open_database
from intentd_server.store.receipts import Receipt
from intentd_server.store.store import Store
from intentd_server.store.vector_store import SLICE
from tests.in_process import FIRST, adding, read, scalar, with_service, write


@pytest.fixture
def database(location):
    with open_database(location) as opened:
        yield opened


@pytest.fixture
def sqlite(tmp_path):
    with open_database(str(tmp_path / "bots.db")) as opened:
        yield opened


def with_bots(database, scenario):
    with_service(database, lambda service: scenario(service.writer, service.loaded))


def noting(method, seen):
    """An encoder without trained weights is tried on the probes first."""
    return lambda self, texts: (
        seen.extend(t for t in texts if t not in PROBES) or method(self, texts)
    )


def test_a_prefix_is_matched_by_its_bytes_in_any_locale(database):
    ids = ["Acme.a", "acme-b", "acme.B", "acme.a", "acme_a", "acmea"]

    async def scenario(writer, _):
        for bot_id in ids:
            await writer.edit(Target(bot_id), FIRST)

    with_bots(database, scenario)
    store, tenant = BotStore(database), Key("", "", "edit", ("acme.", "acmea"))
    assert [bot.id for bot in store.summaries("", "", 9, OPERATOR)] == ids
    assert [bot.id for bot in store.summaries("acme.", "", 9, OPERATOR)] == ["acme.B", "acme.a"]
    assert [bot.id for bot in store.summaries("", "acme.B", 9, tenant)] == ["acme.a", "acmea"]


def test_a_new_encoder_file_embeds_bots_again_beside_the_old_vectors(database, monkeypatch):
    monkeypatch.setattr(building, "_TEXTS_PER_SAVE", 2)
    count = "SELECT count(*) FROM embeddings"
    with_bots(database, lambda writer, _: writer.edit(Target("bot"), FIRST))
    Store(database).vectors.sweep([scalar(database, "SELECT fingerprint FROM fits")])
    monkeypatch.setattr("intentd_server.encoders.encoder.NORMALISATION_VERSION", "next")
    embedded, vectors = [], Encoder.vectors

    def two_then_fail(self, texts):
        if texts is PROBES:
            return vectors(self, texts)
        if len(embedded) == 2:
            raise SetupError("interrupted")
        return embedded.extend(texts) or vectors(self, texts)

    def sweep():
        with_service(database, embed_anew)
        return scalar(database, count)

    async def embed_anew(service):
        await service.encoders.get("english")
        with suppress(SetupError):
            await service.maintenance.sweep()

    monkeypatch.setattr(Encoder, "vectors", two_then_fail)
    assert sweep() == 3 + 2
    monkeypatch.setattr(Encoder, "vectors", noting(vectors, embedded))
    assert sweep() == 3 + 3
    assert sorted(embedded) == ["a private remark", "greet", "hello"]

    # A removed text leaves under both, and a file that nobody has used for long leaves whole.
    shorter = Edit({"greet": plain(("hello",))})
    with_bots(database, lambda writer, _: writer.edit(Target("bot"), shorter))
    assert sweep() == 2 + 2
    with database.write() as db:
        db.exec_driver_sql("UPDATE fingerprints SET used_at = 0")
    assert sweep() == 2


def test_a_large_bot_is_not_fitted_again_after_a_restart(database, monkeypatch):
    monkeypatch.setattr(building, "MAX_LANDMARKS", 2)
    answers = []

    async def ask(service):
        reply = await service.classifier.classify(Message("bot", "hello there", Options()), "test")
        answers.append(reply.answer[:3])

    async def teach(service):
        await service.writer.edit(Target("bot"), replace(FIRST, out_of_domain=("bye",)))
        await ask(service)

    with_service(database, teach)
    monkeypatch.setattr(regression, "_fit", None)
    with_service(database, ask)
    assert answers[0] == answers[1]


def test_commits_are_durable_and_the_file_is_private(sqlite, tmp_path):
    settings = [
        scalar(sqlite, f"PRAGMA {n}") for n in ("journal_mode", "synchronous", "foreign_keys")
    ]
    assert settings == ["wal", 2, 1]
    assert (tmp_path / "bots.db").stat().st_mode & 0o077 == 0


def test_only_new_texts_are_embedded_also_after_a_restart(database, monkeypatch):
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", noting(embed, embedded))
    with_bots(database, lambda writer, _: writer.edit(Target("bot"), FIRST))
    assert sorted(embedded) == ["a private remark", "greet", "hello"]
    embedded.clear()
    second = Edit({"greet": plain(("hello", "howdy"))})
    with_bots(database, lambda writer, _: writer.edit(Target("bot"), second))
    with_bots(database, lambda _, loaded: loaded.get("bot"))
    assert embedded == ["howdy"]
    assert scalar(database, "SELECT count(*) FROM embeddings") == 4


def test_a_full_disk_fails_the_write_and_keeps_the_old_bot(sqlite):
    async def scenario(writer, loaded):
        await writer.edit(Target("bot"), FIRST)
        scalar(sqlite, f"PRAGMA max_page_count={scalar(sqlite, 'PRAGMA page_count')}")
        with pytest.raises(StoreError, match="disk is full"):
            await writer.edit(Target("bot"), Edit({"greet": plain(tuple(map(str, range(100))))}))
        assert (await loaded.get("bot")).summary.revision == 1

    with_bots(sqlite, scenario)
    assert read(sqlite, "bot").content.intents["greet"].examples == FIRST.intents["greet"]


@pytest.mark.parametrize(
    "edit", [Edit({"bye": plain(("goodbye",))}), Edit(confidence_threshold=0.5)]
)
def test_a_caller_that_hangs_up_leaves_store_and_model_in_step(database, monkeypatch, edit):
    committed, hung_up, save = threading.Event(), threading.Event(), BotStore.save

    def save_and_wait(*arguments):
        save(*arguments)
        committed.set()
        hung_up.wait(30)

    async def scenario(writer, loaded):
        await writer.edit(Target("bot"), FIRST)
        await loaded.get("bot")
        monkeypatch.setattr(BotStore, "save", save_and_wait)
        call = asyncio.create_task(writer.edit(Target("bot"), edit))
        await asyncio.to_thread(committed.wait, 30)
        call.cancel()
        hung_up.set()
        await asyncio.wait([call])
        # Asked for no revision, so that only the swap can have brought it up to date.
        assert (call.cancelled(), (await loaded.get("bot")).summary.revision) == (True, 2)

    with_bots(database, scenario)


def test_a_revision_that_a_restore_undid_is_not_looked_for_on_every_message(database, monkeypatch):
    reads, original = [], BotStore.read

    async def scenario(service):
        await service.writer.edit(Target("bot"), FIRST)
        monkeypatch.setattr(BotStore, "read", lambda *a: reads.append(a) or original(*a))
        message = Message("bot", "hello", Options(), min_revision=9)
        for _ in range(5):
            assert (await service.classifier.classify(message, "test")).bot.revision == 1
            await service.classifier.classify_batch([message])
        assert len(reads) == 1

    with_service(database, scenario)


def test_a_deleted_bots_text_leaves_the_file(tmp_path):
    async def scenario(writer, _):
        shared = replace(FIRST, out_of_domain=("a private remark",))
        assert "private" in str(await writer.edit(Target("bot", request_id="1"), shared))
        await writer.delete_bot(Target("bot"))

    with open_database(str(tmp_path / "bots.db")) as database:
        with_bots(database, scenario)
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_restart_fits_no_tagger_and_an_edit_leaves_no_old_one(database, monkeypatch):
    def booking(city):
        example = Example(f"a ticket to {city}", (Span(12, 12 + len(city), "city"),))
        return Edit({"book": (example,)}, mode="append", language="en")

    async def teach(service):
        for city in ("Rome", "Oslo", "Bern"):
            await service.writer.edit(Target("bot"), booking(city))
            if city == "Rome":
                await service.releases.set_label(Target("bot"), "live", Reference("bot"))

    async def ask(service):
        for name in ("bot", "bot@live"):
            message = Message(name, "a ticket to Rome", Options())
            reply = await service.classifier.classify(message, "test")
            assert reply.answer.intent == "book"
            assert len(service.loaded.ready(name).model.tagger_keys) == 1

    with_service(database, teach)
    assert scalar(database, "SELECT count(*) FROM taggers") == 2
    monkeypatch.setattr(Teacher, "fit", None)
    with_service(database, ask)


def test_a_large_bots_vectors_are_written_and_deleted_in_slices(sqlite):
    sizes, count = [], "SELECT count(*) FROM embeddings"

    @sa.event.listens_for(sqlite.writer, "commit")
    def note(db):
        sizes.append(db.exec_driver_sql(count).scalar())

    async def scenario(writer, _):
        await writer.edit(Target("bot"), adding(*map(str, range(SLICE + 9))))
        await writer.delete_bot(Target("bot"))

    with_bots(sqlite, scenario)
    assert sizes == [0, SLICE, SLICE + 10, 10, 0, 0]


def test_a_label_on_a_large_old_revision_stores_its_vectors_in_slices(sqlite, monkeypatch):
    large = write(sqlite, "bot", replace(FIRST, out_of_domain=tuple(map(str, range(SLICE)))))
    write(sqlite, "bot", Edit(out_of_domain=()), large)
    add, sizes = vector_store._add_vectors, []

    def counted(db, bot_id, fit):
        sizes.append(len(fit.vectors))
        add(db, bot_id, fit)

    async def scenario(service):
        await service.releases.set_label(Target("bot"), "live", Reference("bot", revision=1))
        await asyncio.gather(*service.threads._tasks)

    monkeypatch.setattr(vector_store, "_add_vectors", counted)
    with_service(sqlite, scenario)
    assert (max(sizes), scalar(sqlite, "SELECT count(*) FROM embeddings")) == (SLICE, SLICE + 3)


def test_a_label_wakes_the_trainer_for_a_model_that_only_memory_holds(sqlite, monkeypatch):
    woken = []
    monkeypatch.setattr(Trainer, "wake", lambda _: woken.append(True))
    monkeypatch.setattr(building.LoadedBot, "awaits_training", False)
    write(sqlite, "bot", replace(FIRST, method="capsule"))
    head = Reference("bot")
    with_service(sqlite, lambda service: service.releases.set_label(Target("bot"), "live", head))
    assert woken


def test_a_labelled_capsule_revision_keeps_its_model_and_trains_again_without(database):
    store = Store(database)

    def train():
        which = store.trainings.waiting("english", "recipe")
        claim = store.trainings.claim(store.bots.summary(which), "recipe", "fingerprint")
        store.trainings.finish(claim, b"model")
        return which.revision

    def model():
        return store.trainings.model(store.bots.summary(Reference("bot", "live")), "recipe")

    async def scenario(service):
        await service.writer.edit(Target("bot"), replace(FIRST, method="capsule"))
        with pytest.raises(SetupError, match="no trained capsule model"):
            await service.releases.set_label(Target("bot"), "live", Reference("bot"))
        assert train() == 1
        which, target = Reference("bot", "live"), store.bots.summary(Reference("bot"))
        store.labels.save(Move(which, Label(), Label(1), Receipt(), target))
        await service.writer.edit(Target("bot"), Edit(method="adaptive", encoder="accurate"))
        assert (model(), store.trainings.waiting("english", "recipe")) == (b"model", None)
        assert sorted(store.bots.encoders_in_use()) == ["accurate", "english"]
        assert store.bots.encoders_in_use("capsule") == ["english"]
        await service.eraser.erase(Target("bot"), ["a private remark"])
        assert (model(), train(), model()) == (None, 1, b"model")

    with_service(database, scenario)


def test_one_more_example_fits_nothing_also_after_a_restart(sqlite, monkeypatch):
    monkeypatch.setattr("intentd_server.nlu.intents.model._UPDATED_FROM", 2)
    monkeypatch.setattr("intentd_server.serving.models.QUIET_SECONDS", 60)
    for module in ("serving.building", "authoring.writer"):
        monkeypatch.setattr(f"intentd_server.{module}.MAX_LANDMARKS", 2)
    intents = {name: plain(f"{name} {n}" for n in range(20)) for name in ("greet", "leave")}
    with_bots(sqlite, lambda writer, _: writer.edit(Target("bot"), Edit(intents)))
    monkeypatch.setattr(regression, "_fit", None)

    async def scenario(writer, loaded):
        await writer.edit(Target("bot"), adding("howdy"))
        assert not loaded.ready("bot").settled

    with_bots(sqlite, scenario)


def test_vectors_that_follow_their_write_are_stored_whatever_comes_next(sqlite, monkeypatch):
    monkeypatch.setattr("intentd_server.store.vector_store.SLICE", 2)
    monkeypatch.setattr("intentd_server.nlu.intents.model._UPDATED_FROM", 2)
    monkeypatch.setattr("intentd_server.serving.models.QUIET_SECONDS", 60)
    taught = Edit({"greet": plain(f"hello {number}" for number in range(60))})

    async def scenario(writer, _):
        await writer.edit(Target("edited"), taught)
        await writer.edit(Target("edited"), adding("howdy"))
        await writer.edit(Target("stopped"), taught)

    with_bots(sqlite, scenario)
    assert scalar(sqlite, "SELECT count(*) FROM embeddings") == 2 * (60 + len(["greet"])) + 1


def test_vectors_follow_slowly_until_somebody_waits_for_them(sqlite, monkeypatch):
    monkeypatch.setattr("intentd_server.store.vector_store.SLICE", 2)
    monkeypatch.setattr(building, "_REST_PER_SLICE", 10**9)
    count = "SELECT count(*) FROM embeddings"

    async def scenario(service):
        await service.writer.edit(Target("bot"), Edit({"greet": plain("abcdefghi")}))
        await asyncio.sleep(0.2)
        with service.store.database.read() as db:
            assert db.scalar(sa.text(count)) <= 2
        await service.builder.kept("bot")

    with_service(sqlite, scenario)
    assert scalar(sqlite, count) == 10


@pytest.mark.parametrize("meanwhile", ["deleted", "made anew", "erased", "crashed"])
def test_vectors_that_come_late_bring_nothing_back_and_are_not_missed(sqlite, meanwhile):
    async def scenario(service):
        late, bot = [], Target("bot")
        with mock.patch("intentd_server.store.vector_store.SLICE", 1):
            service.builder.keep_later = lambda *arguments: late.append(arguments)
            await service.writer.edit(bot, FIRST)
        if meanwhile in ("deleted", "made anew"):
            await service.writer.delete_bot(bot)
        if meanwhile == "made anew":
            await service.writer.edit(bot, adding("hello"))
        if meanwhile == "erased":
            await service.eraser.erase(bot, ["a private remark"])
        (arguments,) = late
        if meanwhile == "crashed":
            service.loaded.clear()
            assert "a private remark" in (await service.loaded.get("bot")).model.intents.texts
        else:
            await service.builder.keep(*arguments)
            fingerprint = arguments[1].fingerprint
            assert service.store.vectors.vectors("bot", fingerprint, ["a private remark"]) == {}

    with_service(sqlite, scenario)
