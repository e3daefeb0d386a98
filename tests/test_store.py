import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from intentd_server.bots.edits import Edit
from intentd_server.bots.encoder_pool import EncoderConfig, EncoderPool
from intentd_server.bots.loaded import LoadedBots
from intentd_server.bots.workers import Workers
from intentd_server.bots.writer import Target, Writer
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.encoders.encoder import Encoder
from intentd_server.errors import SetupError, StoreError
from intentd_server.store.bot_store import BotStore
from intentd_server.store.database import open_database
from intentd_server.store.schema import metadata
from tests.conftest import CACHE

FIRST = Edit({"greet": ("hello", "a private remark")}, language="en")


@pytest.fixture
def engine(tmp_path):
    with open_database(str(tmp_path / "bots.db")) as opened:
        yield opened


def with_bots(engine, scenario):
    async def run():
        store, workers = BotStore(engine), Workers(2)
        encoders = EncoderPool(EncoderConfig(BUILT_IN, {}, CACHE), 1)
        loaded = LoadedBots(store, encoders, workers, 2**30)
        try:
            await scenario(Writer(store, loaded, encoders, workers), loaded)
        finally:
            await workers.close()

    asyncio.run(run())


def scalar(engine, sql):
    with engine.connect() as db:
        return db.exec_driver_sql(sql).scalar()


def test_the_migrations_produce_the_declared_schema(engine):
    with engine.connect() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
    assert scalar(engine, "SELECT version_num FROM alembic_version") == "1"


def test_commits_are_durable_and_the_file_is_private(engine, tmp_path):
    settings = [
        scalar(engine, f"PRAGMA {n}") for n in ("journal_mode", "synchronous", "foreign_keys")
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


def test_only_new_texts_are_embedded_also_after_a_restart(engine, monkeypatch):
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, t: embedded.extend(t) or embed(self, t))
    with_bots(engine, lambda writer, _: writer.edit(Target("bot"), FIRST))
    assert sorted(embedded) == ["a private remark", "greet", "hello"]
    embedded.clear()
    second = Edit({"greet": ("hello", "hi")})
    with_bots(engine, lambda writer, _: writer.edit(Target("bot"), second))
    with_bots(engine, lambda _, loaded: loaded.get("bot"))
    assert embedded == ["hi"]
    assert scalar(engine, "SELECT count(*) FROM embeddings") == 3


def test_a_full_disk_fails_the_write_and_keeps_the_old_bot(engine):
    async def scenario(writer, loaded):
        await writer.edit(Target("bot"), FIRST)
        scalar(engine, f"PRAGMA max_page_count={scalar(engine, 'PRAGMA page_count')}")
        with pytest.raises(StoreError, match="disk is full"):
            await writer.edit(Target("bot"), Edit({"greet": tuple(map(str, range(100)))}))
        assert (await loaded.get("bot")).summary.revision == 1

    with_bots(engine, scenario)
    assert BotStore(engine).bot("bot").content.intents == FIRST.intents


def test_a_caller_that_hangs_up_leaves_store_and_model_in_step(engine):
    async def scenario(writer, loaded):
        await writer.edit(Target("bot"), FIRST)
        for turn in range(12):
            call = asyncio.create_task(writer.edit(Target("bot"), Edit({"n": (str(turn),)})))
            await asyncio.sleep(turn / 500)
            call.cancel()
            settled = await writer.edit(Target("bot"), Edit())
            assert (await loaded.get("bot")).summary.revision == settled.revision

    with_bots(engine, scenario)


def test_a_deleted_bots_text_leaves_the_file(tmp_path):
    async def scenario(writer, _):
        shared = replace(FIRST, out_of_domain=("a private remark",))
        assert "private" in str(await writer.edit(Target("bot", request_id="1"), shared))
        await writer.delete_bot(Target("bot"))

    with open_database(str(tmp_path / "bots.db")) as engine:
        with_bots(engine, scenario)
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())
