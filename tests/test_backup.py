"""Backing up a store, and restoring it."""

import pytest

from intentd_server.store.opening import open_database
from intentd_server.store.store import Store
from tests.conftest import SHOP, run_cli
from tests.harness.server import QuickServer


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
