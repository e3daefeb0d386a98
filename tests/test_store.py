import asyncio
import json
import shutil
import sqlite3
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from intentd_server.authoring.edits import apply
from intentd_server.authoring.writer import Target
from intentd_server.domain.content import plain
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import SetupError, StoreError
from intentd_server.domain.key import OPERATOR, Key
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents import regression
from intentd_server.service import ServiceConfig, running_service
from intentd_server.serving import building
from intentd_server.serving.classifier import Message
from intentd_server.serving.encoder_pool import EncoderConfig
from intentd_server.store import history, postgresql
from intentd_server.store.bot_store import BotStore
from intentd_server.store.opening import described, open_database
from intentd_server.store.schema import metadata
from intentd_server.store.store import Store
from tests.conftest import CACHE, SHOP, eventually, run_cli
from tests.harness.postgres import free_port
from tests.harness.server import QuickServer

STORES = Path(__file__).with_name("stores")
FORMATS = [path.stem[-1] for path in sorted(STORES.glob("format-*.db"))]
FIRST = Edit({"greet": plain(("hello", "a private remark"))}, language="en")


@pytest.fixture
def database(location):
    with open_database(location) as opened:
        yield opened


@pytest.fixture
def sqlite(tmp_path):
    with open_database(str(tmp_path / "bots.db")) as opened:
        yield opened


def with_service(database, scenario):
    async def run():
        config = ServiceConfig(EncoderConfig(BUILT_IN, {}, CACHE))
        async with running_service(Store(database), config) as service:
            await scenario(service)

    asyncio.run(run())


def with_bots(database, scenario):
    with_service(database, lambda service: scenario(service.writer, service.loaded))


def scalar(database, sql):
    with database.write() as db:
        return db.exec_driver_sql(sql).scalar()


def test_the_migrations_produce_the_declared_schema(database):
    with database.read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
    assert scalar(database, "SELECT version_num FROM alembic_version") == max(FORMATS)


def test_a_newer_store_is_refused_untouched(location):
    with open_database(location) as database:
        scalar(database, "UPDATE alembic_version SET version_num = '99' RETURNING 1")
    with pytest.raises(SetupError, match="Upgrade intentd"), open_database(location):
        pass
    with open_database(location, read_only=True) as database:
        assert scalar(database, "SELECT version_num FROM alembic_version") == "99"


def test_a_password_stays_out_of_the_error():
    url = f"postgresql://me:sesame@127.0.0.1:{free_port()}/bots?password=sesame"
    with pytest.raises(SetupError, match="Cannot open") as raised, open_database(url):
        pass
    assert "sesame" not in str(raised.value)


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
        if len(embedded) == 2:
            raise SetupError("interrupted")
        return embedded.extend(texts) or vectors(self, texts)

    async def until(wanted, service):
        await service.start((), None)
        async with asyncio.timeout(30):
            while await asyncio.to_thread(scalar, database, count) != wanted:  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    monkeypatch.setattr(Encoder, "vectors", two_then_fail)
    with_service(database, partial(until, 3 + 2))
    monkeypatch.setattr(Encoder, "vectors", lambda e, t: embedded.extend(t) or vectors(e, t))
    with_service(database, partial(until, 3 + 3))
    assert sorted(embedded) == ["a private remark", "greet", "hello"]

    # A removed text leaves under both, and a file that nobody has used for long leaves whole.
    with_bots(
        database, lambda writer, _: writer.edit(Target("bot"), Edit({"greet": plain(("hello",))}))
    )
    assert scalar(database, count) == 2 + 2
    with database.write() as db:
        db.exec_driver_sql("UPDATE fingerprints SET used_at = 0")
    with_service(database, partial(until, 2))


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


@pytest.mark.parametrize("version", FORMATS)
def test_a_store_of_each_format_opens_whole(version, tmp_path, location):
    expected = json.loads((STORES / "bots.json").read_bytes())
    fixture = STORES / f"format-{version}.db"
    if "://" in location:
        assert (
            run_cli("restore", shutil.copy(fixture, tmp_path), "--store", location).returncode == 0
        )
    else:
        shutil.copy(fixture, location)
    with (
        QuickServer(tmp_path, store=location, real_encoders=True) as server,
        server.client() as client,
    ):
        assert [bot.id for bot in client.list_bots()] == sorted(expected)
        for bot_id, fields in expected.items():
            stored = asdict(client.get_bot(bot_id))
            assert {name: stored[name] for name in fields} == fields
        assert client.classify("shop", "where did my parcel go").intent == "track"
        assert client.upsert_intents("gone", {"a": ["b"]}, language="en").revision == 2
        client.upsert_intents("shop", {"track": ["x"]})
        client.restore_revision("shop", 2)
        assert client.get_bot("shop").intents == expected["shop"]["intents"]


@pytest.mark.parametrize("version", FORMATS[:-1])
def test_postgresql_is_migrated_in_place_with_its_rows(version, postgres, monkeypatch, tmp_path):
    location, upgrade, tables = postgres.new_database(), command.upgrade, sa.MetaData()
    old = sa.create_engine(f"sqlite:///{shutil.copy(STORES / f'format-{version}.db', tmp_path)}")
    tables.reflect(old)
    with monkeypatch.context() as patched:
        patched.setattr(command, "upgrade", lambda config, _: upgrade(config, version))
        with open_database(location) as database, database.write() as new, old.connect() as db:
            for table in tables.sorted_tables:
                new.execute(table.delete())
                for row in db.execute(table.select()).mappings():
                    new.execute(table.insert(), dict(row))
            quoting = {"request_digest": "", "result": {"revision": 7}, "written_at": 0}
            new.execute(
                tables.tables["receipts"].insert(), {"bot_id": "x", "request_id": "", **quoting}
            )
    old.dispose()
    with open_database(location) as database:
        for bot_id, fields in json.loads((STORES / "bots.json").read_bytes()).items():
            bot = BotStore(database).bot(bot_id)
            assert {
                name: list(own) for name, own in bot.content.texts_by_intent().items()
            } == fields["intents"]
            assert bot.settings.capture.mask_cards
        assert scalar(database, "SELECT quoted_revision FROM receipts WHERE bot_id = 'x'") == 7


def test_a_migrated_bot_keeps_an_encoder_that_somebody_may_have_named(location, monkeypatch):
    # Each bot's language and encoder, revision by revision, and whether the last was named.
    cases = {
        "default": ([("en_GB", "english")], False),
        "no-language": ([("", "multilingual")], False),
        "accurate": ([("en", "accurate")], True),
        "cross-lingual": ([("", "multilingual"), ("en", "multilingual")], True),
        "english-by-name": ([("", "english")], True),
        "born-so": ([("zh", "english"), ("zh", "english")], True),
        "switched": ([("en", "english"), ("zh", "multilingual"), ("zh", "english")], True),
        "left-behind": ([("en", "english"), ("zh", "english")], False),
    }
    upgrade, tables = command.upgrade, sa.MetaData()
    with monkeypatch.context() as patched:
        patched.setattr(command, "upgrade", lambda config, _: upgrade(config, "2"))
        with open_database(location) as database, database.write() as db:
            tables.reflect(db)
            for bot_id, (past, _) in cases.items():
                settings = [{"language": a, "encoder": b, "method": "adaptive"} for a, b in past]
                row = {"revision": len(past), "intent_count": 0, "example_count": 0, **settings[-1]}
                db.execute(tables.tables["bots"].insert().values(id=bot_id, deleted=False, **row))
                step = {"intents": {}, "out_of_domain": None, "metadata": None}
                undos = [json.dumps(step | {"settings": one}).encode() for one in settings[:-1]]
                for number, undo in enumerate([b"", *map(zlib.compress, undos)], 1):
                    row = bot_id, number, 0, "", "", undo
                    db.execute(tables.tables["revisions"].insert().values(row))

    with open_database(location) as database:
        store = BotStore(database)
        bots = {bot_id: store.bot(bot_id) for bot_id in cases}
        assert {
            name: (b.settings.encoder, b.settings.encoder_named) for name, b in bots.items()
        } == {name: (past[-1][1], named) for name, (past, named) in cases.items()}
        assert not store.as_of(bots["switched"], 2).settings.encoder_named
        assert store.as_of(bots["born-so"], 1).settings.encoder_named
    for edit, encoder in (
        (Edit(capture={"enabled": True}), "english"),
        (Edit({"greet": plain(("你好",))}), "multilingual"),
    ):
        assert apply(edit, bots["left-behind"])[0].encoder == encoder


def test_a_backup_of_a_running_server_restores_whole(location, tmp_path):
    backup, restored = tmp_path / "backup.db", tmp_path / "restored.db"

    def everything(client):
        inbox = client.list_messages("shop")
        return client.get_bot("shop"), client.list_revisions("shop"), client.list_keys(), inbox

    with QuickServer(tmp_path, "--api-key", "root", store=location) as server:
        client = server.client(api_key="root")
        client.upsert_intents("shop", SHOP, language="en", capture=True)
        client.classify("shop", "what is a quasar")
        _, secret = client.create_key("owner", role="admin", bots=["*"])
        before = everything(client)
        assert run_cli("backup", backup, "--store", location).returncode == 0
    assert "exists" in run_cli("backup", backup, "--store", location).stderr
    assert "not empty" in run_cli("restore", backup, "--store", location).stderr
    assert run_cli("restore", backup, "--store", restored).stdout.startswith("Restored 1 bot ")
    with QuickServer(tmp_path, store=str(restored)) as server:
        assert everything(server.client(api_key=secret)) == before


def test_a_backup_restores_into_a_store_that_a_server_once_started_on(location, tmp_path):
    used, backup = str(tmp_path / "used.db"), tmp_path / "backup.db"
    for store in (used, location):
        with open_database(store) as database:
            Store(database).vectors.sweep(["an encoder's fingerprint"])
    assert run_cli("backup", backup, "--store", used).returncode == 0
    assert run_cli("restore", backup, "--store", location).stdout.startswith("Restored 0 bots")


@pytest.mark.parametrize("content", [b"", b"intents:\n" * 100])
def test_a_file_that_is_no_backup_restores_nothing(tmp_path, content):
    (file := tmp_path / "backup.db").write_bytes(content)
    ran = run_cli("restore", file, "--store", tmp_path / "new.db")
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False)
    assert not (tmp_path / "new.db").exists()


def test_commits_are_durable_and_the_file_is_private(sqlite, tmp_path):
    settings = [
        scalar(sqlite, f"PRAGMA {n}") for n in ("journal_mode", "synchronous", "foreign_keys")
    ]
    assert settings == ["wal", 2, 1]
    assert (tmp_path / "bots.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE invoices (id)", "another program's database"),
        (
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('99')",
            "Upgrade intentd",
        ),
    ],
)
def test_a_foreign_or_newer_database_is_refused_untouched(tmp_path, script, message):
    with closing(sqlite3.connect(path := tmp_path / "other.db")) as db:
        db.executescript(script)
    before = path.read_bytes()
    with pytest.raises(SetupError, match=message), open_database(str(path)):
        pass
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (path := tmp_path / "bot.yaml").write_text("intents:\n" * 100)
    with pytest.raises(SetupError, match="not a database"), open_database(str(path)):
        pass


def test_only_new_texts_are_embedded_also_after_a_restart(database, monkeypatch):
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, t: embedded.extend(t) or embed(self, t))
    with_bots(database, lambda writer, _: writer.edit(Target("bot"), FIRST))
    assert sorted(embedded) == ["a private remark", "greet", "hello"]
    embedded.clear()
    second = Edit({"greet": plain(("hello", "hi"))})
    with_bots(database, lambda writer, _: writer.edit(Target("bot"), second))
    with_bots(database, lambda _, loaded: loaded.get("bot"))
    assert embedded == ["hi"]
    assert scalar(database, "SELECT count(*) FROM embeddings") == 3


def test_a_full_disk_fails_the_write_and_keeps_the_old_bot(sqlite):
    async def scenario(writer, loaded):
        await writer.edit(Target("bot"), FIRST)
        scalar(sqlite, f"PRAGMA max_page_count={scalar(sqlite, 'PRAGMA page_count')}")
        with pytest.raises(StoreError, match="disk is full"):
            await writer.edit(Target("bot"), Edit({"greet": plain(tuple(map(str, range(100))))}))
        assert (await loaded.get("bot")).summary.revision == 1

    with_bots(sqlite, scenario)
    assert BotStore(sqlite).bot("bot").content.intents["greet"].examples == FIRST.intents["greet"]


@pytest.mark.parametrize(
    "edit", [Edit({"bye": plain(("goodbye",))}), Edit(confidence_threshold=0.5)]
)
def test_a_caller_that_hangs_up_leaves_store_and_model_in_step(database, monkeypatch, edit):
    committed, hung_up, save = threading.Event(), threading.Event(), BotStore.save

    def save_and_wait(store, write):
        stamp = save(store, write)
        committed.set()
        hung_up.wait(30)
        return stamp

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
    reads, summary = [], BotStore.summary

    async def scenario(service):
        await service.writer.edit(Target("bot"), FIRST)
        monkeypatch.setattr(BotStore, "summary", lambda *a: reads.append(a) or summary(*a))
        message = Message("bot", "hello", Options(), min_revision=9)
        for _ in range(5):
            assert (await service.classifier.classify(message, "test")).bot.revision == 1
            await service.classifier.classify_batch([message])
        assert len(reads) == database.shared

    with_service(database, scenario)


def test_a_deleted_bots_text_leaves_the_file(tmp_path):
    async def scenario(writer, _):
        shared = replace(FIRST, out_of_domain=("a private remark",))
        assert "private" in str(await writer.edit(Target("bot", request_id="1"), shared))
        await writer.delete_bot(Target("bot"))

    with open_database(str(tmp_path / "bots.db")) as database:
        with_bots(database, scenario)
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_quoted_example_leaves_the_receipts_with_its_history(database, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)

    async def scenario(writer, _):
        shared = replace(FIRST, out_of_domain=("a private remark",))
        retry = partial(writer.edit, Target("bot", request_id="1"), shared)
        first = await retry()
        await writer.edit(Target("bot"), Edit({"greet": plain(("hi",))}, mode="replace_all"))
        assert "private" in str(first)
        assert await retry() == first
        await writer.edit(Target("bot"), Edit({"greet": plain(("hey",))}))
        assert await retry() == replace(first, warnings=())

    with_bots(database, scenario)


def test_every_bot_id_has_one_collation_so_that_joins_use_indexes(postgres):
    with open_database(postgres.new_database()) as database:
        collations = scalar(
            database,
            "SELECT array_agg(DISTINCT collation_name::text) FROM information_schema.columns "
            "WHERE column_name = 'bot_id' OR (table_name, column_name) = ('bots', 'id')",
        )
    assert collations == ["C"]


def test_a_url_may_list_several_hosts(postgres):
    name, hosts = postgres.new_database().rpartition("/")[2], f"127.0.0.1:{free_port()},"
    hosts += f"localhost:{postgres.port}"
    url = f"postgresql://postgres:open/sesame@{hosts}/{name}?sslmode=disable"
    with open_database(url) as database:
        assert scalar(database, "SELECT current_database()") == name
    assert described(url) == f"postgresql://postgres@{hosts}/{name}"


@pytest.mark.parametrize("amid_a_batch", [False, True])
def test_a_frozen_writer_does_not_stop_the_others(postgres, monkeypatch, amid_a_batch):
    monkeypatch.setattr(postgresql, "SILENT_SECONDS", 1)
    monkeypatch.setattr(postgresql, "LOCK_SECONDS", 2)
    step, frozen, thaw = "UPDATE counters SET stamp = stamp + 1", *(threading.Event() for _ in "ab")

    def freeze():
        frozen.set()
        thaw.wait(60)

    def write_and_freeze():
        with database.write() as db:
            db.exec_driver_sql(step)
            if not amid_a_batch:
                return freeze()
            driver = db.connection.driver_connection
            with suppress(psycopg.Error), driver.pipeline():  # As psycopg sends many rows.
                driver.execute(f"{step} RETURNING 1").fetchone()
                freeze()
            raise StoreError

    def written():
        with suppress(StoreError):
            return scalar(database, f"{step} RETURNING stamp")

    with open_database(postgres.new_database()) as database, ThreadPoolExecutor() as pool:
        stopped = pool.submit(write_and_freeze)
        frozen.wait(30)
        try:
            assert eventually(written) == 1
        finally:
            thaw.set()
        assert isinstance(stopped.exception(), StoreError)
