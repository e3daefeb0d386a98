"""Stores of earlier and later formats."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from unittest import mock

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from intentd_server.authoring.edits import apply
from intentd_server.domain.content import Content, Intent, plain
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import SetupError
from intentd_server.domain.reference import Reference
from intentd_server.store import snapshots
from intentd_server.store.migrations.versions import format_3
from intentd_server.store.opening import open_database
from intentd_server.store.schema import metadata
from intentd_server.store.store import Store
from tests.conftest import run_cli
from tests.harness.server import QuickServer
from tests.in_process import read, scalar

STORES = Path(__file__).with_name("stores")
FORMATS = [path.stem[-1] for path in sorted(STORES.glob("format-*.db"))]


@pytest.fixture
def database(location):
    with open_database(location) as opened:
        yield opened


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


def as_it_was(fixture, version, location, folder):
    """Put an SQLite store's rows in a store of the same old format."""
    if "://" not in location:
        shutil.copy(STORES / fixture, location)
        return
    old, tables = (
        sa.create_engine(f"sqlite:///{shutil.copy(STORES / fixture, folder)}"),
        sa.MetaData(),
    )
    tables.reflect(old)
    with (
        at_format(version),
        open_database(location) as database,
        database.write() as new,
        old.connect() as db,
    ):
        for table in tables.sorted_tables:
            new.execute(table.delete())
            for row in db.execute(table.select()).mappings():
                new.execute(table.insert(), dict(row))
    old.dispose()


def at_format(version):
    upgrade = command.upgrade
    return mock.patch.object(command, "upgrade", lambda config, _: upgrade(config, version))


@pytest.mark.parametrize("version", FORMATS[:-1])
def test_postgresql_is_migrated_in_place_with_its_rows(version, postgres, tmp_path):
    as_it_was(f"format-{version}.db", version, location := postgres.new_database(), tmp_path)
    with open_database(location) as database:
        for bot_id, fields in json.loads((STORES / "bots.json").read_bytes()).items():
            bot = read(database, bot_id)
            assert bot.content.texts_by_intent() == {
                name: tuple(own) for name, own in fields["intents"].items()
            }
            assert bot.settings.capture.mask_cards


def test_format_2_keeps_its_history_keys_traffic_and_trained_model(location, tmp_path):
    as_it_was("history-2.db", "2", location, tmp_path)
    history = json.loads((STORES / "history.json").read_bytes())
    with open_database(location) as database:
        store = Store(database)
        assert store.trainings.model(store.bots.summary(Reference("shop")), "recipe") == b"trained"
    with (
        QuickServer(tmp_path, "--training-jobs", "0", store=location) as server,
        server.client(api_key="sesame") as client,
    ):
        for fields in history:
            stored = asdict(client.get_bot(f"shop@{fields['revision']}"))
            assert {name: stored[name] for name in fields} == fields
            assert list(stored["intents"]) == list(fields["intents"])
        lines = [(one.revision, one.author, one.summary) for one in client.list_revisions("shop")]
        assert lines == [(number, "ada", f"Step {number}") for number in range(7, 0, -1)]
        (message,) = client.list_messages("shop").messages
        assert (message.text, message.count) == ("what is a quasar", 2)
        assert [hour.messages for hour in client.get_traffic("shop")] == [2]
        client.set_label("shop", "production", 2)
        assert client.classify("shop@production", "any news").intent == "track"


def test_the_migration_to_format_3_writes_the_blocks_that_a_write_would():
    """So a migrated bot shares them with its next revisions. It holds until the format changes."""
    examples = {f"é{number}": [f"é {n}" for n in range(number + 1)] for number in range(100)}
    negatives, noted = examples["é99"], {name: {"b": name, "a": ""} for name in examples}
    intents = {name: Intent(plain(own), noted[name]) for name, own in examples.items()}
    snapshot, expected = snapshots.take(Content(intents, tuple(negatives)), snapshots.Snapshot())
    row = format_3._snapshot(written := {}, format_3._Content(examples, negatives, noted))
    assert written == expected
    assert row["content_hash"] == snapshot.content_hash
    assert row["metadata_hash"] == snapshot.metadata_hash


def test_no_migration_imports_code_that_may_change():
    files = Path(format_3.__file__).parent.glob("*.py")
    assert [file.name for file in files if "intentd" in file.read_text()] == []


def test_a_migrated_bot_keeps_an_encoder_that_somebody_may_have_named(location):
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
    tables = sa.MetaData()
    with at_format("2"), open_database(location) as database, database.write() as db:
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
        bots = {bot_id: read(database, bot_id) for bot_id in cases}
        assert {
            name: (b.settings.encoder, b.settings.encoder_named) for name, b in bots.items()
        } == {name: (past[-1][1], named) for name, (past, named) in cases.items()}
        assert not read(database, "switched@2").settings.encoder_named
        assert read(database, "born-so@1").settings.encoder_named
    for edit, encoder in (
        (Edit(capture={"enabled": True}), "english"),
        (Edit({"greet": plain(("你好",))}), "multilingual"),
    ):
        assert apply(edit, bots["left-behind"])[0].encoder == encoder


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
