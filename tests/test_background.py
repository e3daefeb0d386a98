"""Failures of work that no caller waits for."""

import sys

import pytest

from intentd import ServerError, TrainingError
from tests.conftest import ROOT, SHOP, eventually
from tests.harness.server import LocalServer, QuickServer


def faulty_server(folder, **options):
    command = sys.executable, "-P", str(ROOT / "tests/faulty_server.py")
    return LocalServer(folder, env={"FAULTS": str(folder)}, command=command, **options)


def test_a_replica_that_cannot_reload_a_bot_says_so_and_serves_no_stale_one(postgres, tmp_path):
    with (
        faulty_server(tmp_path, store=postgres.new_database()) as replica,
        QuickServer(tmp_path, store=replica.store, real_encoders=True) as other,
        replica.client() as reader,
        other.client() as writer,
    ):
        writer.upsert_intents("shop", SHOP, language="en")
        assert reader.classify("shop", "hello").revision == 1
        (tmp_path / "load").touch()
        writer.upsert_intents("shop", {"joke": ["tell me a joke"]})
        eventually(lambda: "ZeroDivisionError" in replica.log.read_text())
        with pytest.raises(ServerError):
            reader.classify("shop", "hello")
        (tmp_path / "load").unlink()
        assert reader.classify("shop", "tell me a joke").intent == "joke"


def test_the_trainer_outlives_a_bug_and_a_job_that_meets_one_fails_aloud(tmp_path):
    (tmp_path / "_claim").touch()
    (tmp_path / "_run_child").touch()
    with faulty_server(tmp_path) as server, server.client() as client:
        eventually(lambda: "ZeroDivisionError" in server.log.read_text())
        (tmp_path / "_claim").unlink()
        client.upsert_intents("shop", SHOP, language="en", method="capsule")
        with pytest.raises(TrainingError, match="log has the cause"):
            client.wait_until_trained("shop", timeout=60)
        eventually(lambda: server.log.read_text().count("in _train") == 1)
