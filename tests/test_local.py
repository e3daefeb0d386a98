"""What is particular to `LocalClient`. The conformance suite has what it shares."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from intentd import NotFoundError, ServerError, UnavailableError
from intentd_server import LocalClient
from tests.conftest import SHOP

SCRIPT = """
import sys, threadpoolctl
from intentd_server import LocalClient

before = sys.getswitchinterval(), threadpoolctl.threadpool_info()
client = LocalClient(sys.argv[1])
client.upsert_intents("shop", {"refund": ["I want my money back"]}, language="en", capture=True)
assert client.classify("shop", "who wrote Hamlet").out_of_domain
assert before[0] == sys.getswitchinterval()
assert all(pool in threadpoolctl.threadpool_info() for pool in before[1])
"""


@pytest.mark.usefixtures("english")
def test_a_script_that_never_closes_its_client_ends_and_keeps_its_bots_and_traffic(tmp_path):
    command = sys.executable, "-c", SCRIPT, tmp_path / "bots.db"
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ran.returncode, ran.stderr) == (0, "")
    with LocalClient(tmp_path / "bots.db") as client:
        assert client.classify("shop", "give me my money back").intent == "refund"
        assert "who wrote Hamlet" in [one.text for one in client.list_messages("shop").messages]
        with pytest.raises(ServerError, match=r"bots\.db"):
            LocalClient(tmp_path / "bots.db")


def test_in_memory_it_writes_no_file_and_serves_threads_and_event_loops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [f"where is parcel {number}" for number in range(40)]

    async def inside_a_loop():
        client.upsert_intents("shop", SHOP, language="en")
        return client.classify_batch("shop", texts)

    with LocalClient() as client, LocalClient() as other, ThreadPoolExecutor(4) as pool:
        expected = asyncio.run(inside_a_loop())
        assert list(pool.map(client.classify, ["shop"] * len(texts), texts)) == expected
        client.delete_bot("shop")
        for one in (client, other):
            with pytest.raises(NotFoundError):
                one.classify("shop", "hello")
    assert not list(tmp_path.iterdir())
    with pytest.raises(UnavailableError, match="closed"):
        client.classify("shop", "hello")
