"""The store's SQLite files: deleted text, damage, backups and a full disk."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from intentd import UnavailableError
from intentd_server.domain.bot import WriteResult
from intentd_server.domain.errors import SetupError
from intentd_server.domain.reference import Reference
from intentd_server.store.bot_store import BotStore
from intentd_server.store.copying import back_up
from intentd_server.store.opening import open_database
from intentd_server.store.receipts import Receipt
from intentd_server.store.traffic_store import Assessment, Captured, TrafficStore
from tests.conftest import SHOP, eventually, run_cli
from tests.harness.server import COMMAND, LocalServer, QuickServer, environment
from tests.in_process import add_bot, read

STORES = Path(__file__).with_name("stores")


def in_files(store, text):
    """Read by another process, since closing a file here would drop this one's SQLite locks."""
    files = Path(store).parent.glob(f"{Path(store).name}*")
    return text.encode() in subprocess.run(["cat", *files], capture_output=True).stdout


@pytest.fixture
def store(tmp_path):
    """A closed store whose last pages hold examples."""
    with open_database(str(path := tmp_path / "bots.db")) as database:
        add_bot(database, "bot", (f"example number {number}" for number in range(3_000)))
    return path


def test_purged_and_deleted_text_has_left_the_files_when_the_call_returns(tmp_path):
    with QuickServer(tmp_path) as server, server.client() as client:
        client.upsert_intents("shop", SHOP, language="en", capture=True)
        client.classify("shop", "a private remark")
        assert client.list_messages("shop").total == 1
        assert in_files(server.store, "private remark")
        client.purge_messages("shop")
        assert not in_files(server.store, "private remark")
        assert in_files(server.store, "my parcel")
        client.delete_bot("shop")
        assert not in_files(server.store, "my parcel")


def test_expired_text_leaves_the_files(tmp_path):
    with QuickServer(tmp_path) as server, server.client() as client:
        client.upsert_intents("shop", SHOP, language="en", capture=True, retention_days=1)
        client.classify("shop", "a private remark")
    with closing(sqlite3.connect(server.store)) as db, db:
        assert db.execute("UPDATE messages SET last_seen = last_seen - 86401").rowcount == 1
    with QuickServer(tmp_path):
        eventually(lambda: not in_files(server.store, "private remark"))


@pytest.mark.parametrize("restart", [False, True])
def test_no_copy_stays_where_sqlite_has_moved_a_row_from(tmp_path, restart):
    path, rng, bots = tmp_path / "bots.db", random.Random(0), "abc"

    def capture(database):
        for bot_id in bots:
            add_bot(database, bot_id)
        for _ in range(300):
            bot_id, sightings = rng.choice(bots), []
            for number in rng.sample(range(2_000), 30):
                verdict = Assessment(1, "confident", 0, [], "", rng.choice([None, bytes(800)]))
                text = f"private-{bot_id} " + "x" * (number % 200)
                sightings.append(Captured(str(number), text, 1, 4e9, 0, verdict))
            TrafficStore(database).add(bot_id, sightings)

    if restart:
        with open_database(str(path)) as database:
            capture(database)
    with open_database(str(path)) as database:
        if not restart:
            capture(database)
        for bot_id in bots[:2]:
            TrafficStore(database).purge(bot_id)
            assert database.scrub()
            assert not in_files(path, f"private-{bot_id}")
        assert (
            TrafficStore(database).waiting(BotStore(database).summary(Reference("c")), "") > 1_000
        )
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_deletion_outwaits_a_backup_while_other_writes_go_on(tmp_path):
    with QuickServer(tmp_path) as server, server.client() as client, ThreadPoolExecutor() as pool:
        client.upsert_intents("shop", SHOP, language="en")
        with closing(sqlite3.connect(server.store)) as backup:
            backup.executescript("BEGIN; SELECT * FROM bots")
            deleting = pool.submit(client.delete_bot, "shop")
            eventually(lambda: not client.list_bots())
            assert client.upsert_intents("other", {"a": ["b"]}, language="en").created
            assert not deleting.done()
        deleting.result(60)
        assert not in_files(server.store, "my parcel")


def zero_a_page(path):
    with path.open("r+b") as file:
        file.seek(-3 * 4096, os.SEEK_END)
        file.write(bytes(4096))


DAMAGE = {
    "a byte short": lambda path: os.truncate(path, path.stat().st_size - 1),
    "1,000 bytes short": lambda path: os.truncate(path, path.stat().st_size - 1_000),
    "a page short": lambda path: os.truncate(path, path.stat().st_size - 4096),
    "empty": lambda path: os.truncate(path, 0),
    "one byte": lambda path: os.truncate(path, 1),
    "a page of zeros": zero_a_page,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("read_only", [False, True])
def test_a_damaged_store_is_refused_untouched(store, damage, read_only):
    DAMAGE[damage](store)
    before = store.read_bytes()
    refused = pytest.raises(SetupError, match=r"is damaged .* `intentd restore`")
    with refused, open_database(str(store), read_only=read_only):
        pass
    assert store.read_bytes() == before


def test_a_damaged_store_is_neither_backed_up_nor_restored(store, tmp_path):
    DAMAGE["1,000 bytes short"](store)
    new = tmp_path / "new.db"
    for arguments in (("backup", new, "--store", store), ("restore", store, "--store", new)):
        ran = run_cli(*arguments)
        assert (ran.returncode, "is damaged" in ran.stderr, new.exists()) == (1, True, False)


def test_after_a_crash_the_log_counts_and_a_cut_is_still_seen(store, tmp_path):
    whole, cut = tmp_path / "whole.db", tmp_path / "cut.db"
    with open_database(str(store)) as database:
        add_bot(database, "new", map(str, range(3_000)))
        for copy in (whole, cut):
            for suffix in ("", "-wal"):
                subprocess.run(["cp", f"{store}{suffix}", f"{copy}{suffix}"], check=True)
    with open_database(str(whole)) as database:
        assert read(database, "new").content.example_count == 3_000
    os.truncate(cut, cut.stat().st_size - 10 * 4096 - 1_000)
    for _ in range(2):  # The first refusal must not have covered it up.
        with pytest.raises(SetupError, match="is damaged"), open_database(str(cut)):
            pass


def test_an_sqlite_that_is_too_old_is_named_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    refused = pytest.raises(SetupError, match=r"SQLite 3\.34\.1, .* needs 3\.35")
    with refused, open_database(str(tmp_path / "bots.db")):
        pass
    assert not (tmp_path / "bots.db").exists()


def test_a_backup_restores_from_a_folder_that_cannot_be_written(tmp_path):
    (folder := tmp_path / "archive").mkdir()
    backup = shutil.copy(STORES / "format-2.db", folder)
    folder.chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*as_a_user, *COMMAND, "restore", backup, "--store", tmp_path / "new.db"]
    ran = subprocess.run(command, capture_output=True, text=True, env=environment())
    assert ran.stdout.startswith("Restored 2 bots"), ran.stderr
    assert os.listdir(folder) == ["format-2.db"]


KILLED_AMID_THE_COPY = """
import os, sqlalchemy as sa
from intentd_server.cli.main import main

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def kill(_connection, _cursor, statement, *_):
    if statement.startswith("INSERT INTO blocks"):
        os.kill(os.getpid(), 9)

main()
"""


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_a_killed_copy_leaves_nothing_behind(store, tmp_path, command):
    (folder := tmp_path / "out").mkdir()
    file, other = (folder / "new.db", store)[:: 1 if command == "backup" else -1]
    ran = subprocess.run(
        [sys.executable, "-c", KILLED_AMID_THE_COPY, command, file, "--store", other],
        env=environment({"TMPDIR": str(folder)}),
    )
    assert ran.returncode == -signal.SIGKILL
    assert set(os.listdir(folder)) <= {"new.db.lock"}


def test_a_backup_appears_whole_where_files_cannot_be_nameless(store, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    (folder := tmp_path / "out").mkdir()
    assert back_up(str(store), folder / "new.db") == 1
    assert os.listdir(folder) == ["new.db"]
    with open_database(str(folder / "new.db")) as database:
        assert read(database, "bot").content.example_count == 3_000


def test_a_store_of_an_earlier_format_shrinks_too(tmp_path):
    path = Path(shutil.copy(STORES / "format-2.db", tmp_path))
    with open_database(str(path)) as database:
        add_bot(database, "large", (f"{number} {'x' * 999}" for number in range(5_000)))
        assert path.stat().st_size > 5e6
        BotStore(database).delete(
            BotStore(database).summary(Reference("large")), Receipt(), WriteResult(1)
        )
    assert path.stat().st_size < 1e6


def test_deleting_works_on_a_full_disk_and_frees_it(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = "unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size=64m none {disk} && exec "$@"'
    if not shutil.which("unshare") or subprocess.run([*mounted, "-", "true"]).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    with open_database(str(seed := tmp_path / "seed.db")) as database:
        add_bot(database, "large")
        verdict = Assessment(1, "confident", 0, [], "", None)
        many = [Captured(str(n), "private " * 300, 1, 4e9, 0, verdict) for n in range(6_000)]
        TrafficStore(database).add("large", many)  # Three times what is held back.
    seeded = "sh", "-c", f'cp {seed} {disk}/bots.db && exec "$@"'
    command = *mounted, "-", *seeded, "-", *COMMAND
    with LocalServer(tmp_path, store=f"{disk}/bots.db", command=command) as server:
        inside, client = Path(f"/proc/{server.process.pid}/root{disk}"), server.client(retries=0)
        client.upsert_intents("shop", SHOP, language="en")
        client.purge_messages("shop")  # Which empties the log, so that it has no room of its own.
        with suppress(OSError), (inside / "ballast").open("wb", buffering=0) as file:
            while file.write(bytes(2**16)):
                pass
        with pytest.raises(UnavailableError, match="disk is full") as raised:
            client.upsert_intents("shop", {"bye": ["goodbye"]})
        assert raised.value.reason == "store_failed"
        client.delete_bot("large")
        assert (inside / "bots.db").stat().st_size < 1e6
        assert not in_files(inside / "bots.db", "private")
        assert client.upsert_intents("shop", {"bye": ["goodbye"]}).changed
