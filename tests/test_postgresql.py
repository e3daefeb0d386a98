"""What is particular to a store in PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from intentd_server.domain.errors import SetupError, StoreError
from intentd_server.store import postgresql
from intentd_server.store.opening import described, open_database
from tests.conftest import eventually
from tests.harness.postgres import free_port
from tests.in_process import scalar


def test_a_password_stays_out_of_the_error():
    url = f"postgresql://me:sesame@127.0.0.1:{free_port()}/bots?password=sesame"
    with pytest.raises(SetupError, match="Cannot open") as raised, open_database(url):
        pass
    assert "sesame" not in str(raised.value)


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
    step, frozen, thaw = (
        "UPDATE counters SET change_sequence = change_sequence + 1",
        *(threading.Event() for _ in "ab"),
    )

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
            return scalar(database, f"{step} RETURNING change_sequence")

    with open_database(postgres.new_database()) as database, ThreadPoolExecutor() as pool:
        stopped = pool.submit(write_and_freeze)
        frozen.wait(30)
        try:
            assert eventually(written) == 1
        finally:
            thaw.set()
        assert isinstance(stopped.exception(), StoreError)
