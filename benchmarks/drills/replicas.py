"""Lose replicas, then the database, under load: `python -m benchmarks.drills.replicas`."""

import asyncio
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing, suppress
from itertools import count, takewhile
from pathlib import Path

from benchmarks.drills.fleet import Fleet, fleet
from benchmarks.running import table
from intentd import AsyncClient, Client, IntentdError, Message, Result, UnavailableError
from tests.harness.postgres import LocalPostgres

BOTS = [f"bot{number}" for number in range(12)]
INTENTS = {"track": ["where is my order", "track my parcel"], "refund": ["I want my money back"]}
STREAMS = 4
HELD_STREAMS = 1_200
_PAUSE = 0.04
_FROZEN_SECONDS = 30


class Load:
    """Unary calls, and streams from both clients, which count what they send and get."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(2 + STREAMS)
        self._jobs = [self._pool.submit(self._call) for _ in range(2)]
        self._jobs += [self._pool.submit(self._stream, bot) for bot in BOTS[: STREAMS - 1]]
        self._jobs.append(self._pool.submit(asyncio.run, self._async_stream(BOTS[STREAMS])))

    def finish(self) -> Counter[str]:
        self._stop.set()
        self._pool.shutdown()
        totals = Counter[str]()
        for job in self._jobs:
            totals.update(job.result())
        return totals

    def _numbers(self) -> Iterator[int]:
        return takewhile(lambda _: not self._stop.wait(_PAUSE), count())

    def _call(self) -> Counter[str]:
        counts = Counter(calls=0, failed_calls=0)
        with Client(self._address) as client:
            for number in self._numbers():
                counts["calls"] += 1
                try:
                    client.classify(BOTS[number % len(BOTS)], f"where is order {number}")
                except IntentdError:
                    counts["failed_calls"] += 1
        return counts

    def _stream(self, bot: str) -> Counter[str]:
        sent: list[str] = []
        with Client(self._address) as client:
            messages = (_message(number, sent) for number in self._numbers())
            return _compared(sent, list(client.stream_classify(bot, messages)))

    async def _async_stream(self, bot: str) -> Counter[str]:
        sent: list[str] = []

        async def messages() -> AsyncIterator[Message]:
            while not self._stop.is_set():
                await asyncio.sleep(_PAUSE)
                yield _message(len(sent), sent)

        async with AsyncClient(self._address) as client:
            return _compared(sent, [item async for item in client.stream_classify(bot, messages())])


def _message(number: int, sent: list[str]) -> Message:
    """The texts alternate, so an answer that went to the wrong message shows."""
    sent.append(intent := list(INTENTS)[number % 2])
    return Message(INTENTS[intent][0], id=intent)


def _compared(sent: list[str], answers: list[Result | IntentdError]) -> Counter[str]:
    right = sum(isinstance(a, Result) and a.intent == a.id == s for s, a in zip(sent, answers))  # noqa: B905
    return Counter(streamed=len(sent), lost_messages=max(len(sent), len(answers)) - right)


def lose_replicas(running: Fleet, settle: float) -> Counter[str]:
    """Kill each replica in turn, then restart each in turn."""
    with Client(running.address) as client:
        for bot in BOTS:
            client.upsert_intents(bot, INTENTS, language="en")
    load = Load(running.address)
    try:
        for end in ("kill", "stop"):
            for number, replica in enumerate(running.replicas):
                time.sleep(settle)
                getattr(replica, end)()
                running.start(number)
        time.sleep(settle)
    finally:
        counts = load.finish()
    return counts


async def hold_streams(address: str, wanted: int) -> int:
    """Open streams from one client and leave them open. Give how many were answered."""

    async def one_message() -> AsyncIterator[str]:
        yield "where is my order"
        await asyncio.Event().wait()

    async with AsyncClient(address) as client, AsyncExitStack() as streams:
        for number in range(wanted):
            answers = client.stream_classify(BOTS[number % len(BOTS)], one_message())
            await streams.enter_async_context(aclosing(answers))
            try:
                await asyncio.wait_for(anext(answers), _FROZEN_SECONDS)
            except TimeoutError:
                return number
    return wanted


def lose_database(running: Fleet, postgres: LocalPostgres) -> Counter[str]:
    """Crash PostgreSQL among writes. Then time how long a write takes to reach every replica."""
    # Each only reads, so that no revision of its own makes its replica catch up.
    readers = [replica.client(retries=0) for replica in running.replicas]
    writer = Client(running.address, retries=0)
    revision = writer.upsert_intents("shared", INTENTS, language="en").revision
    for reader in readers:
        reader.classify("shared", "hello")
    written: list[str] = []

    def write() -> int:
        text = f"example {len(written)}"
        result = writer.upsert_intents("shared", {"more": [text]}, mode="append")
        written.append(text)
        return result.revision

    crash = threading.Timer(0.5, postgres.crash)
    crash.start()
    with suppress(UnavailableError):
        while True:
            revision = write()
    crash.join()
    try:
        answered = sum(r.classify("shared", "track my parcel").intent == "track" for r in readers)
    finally:
        postgres.start()
    back = time.monotonic()
    revision = write()
    for reader in readers:
        while (
            reader.classify("shared", "hello").revision < revision and time.monotonic() < back + 30
        ):
            time.sleep(0.01)
    return Counter(
        replicas_answering_in_the_outage=answered,
        catch_up_ms=round(1000 * (time.monotonic() - back)),
        writes=len(written),
        lost_writes=len(set(written) - set(writer.get_bot("shared").intents["more"])),
    )


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalPostgres() as postgres,
        fleet(Path(scratch), postgres.new_database()) as running,
    ):
        counts = {**lose_replicas(running, settle=4), **lose_database(running, postgres)}
        held = asyncio.run(hold_streams(running.address, HELD_STREAMS))
        counts |= {"streams_held_by_one_client": held, "frozen_streams": HELD_STREAMS - held}
    print(
        table(("What", "Count"), ([name.replace("_", " "), f"{n:,}"] for name, n in counts.items()))
    )
    faults = "failed_calls", "lost_messages", "lost_writes", "frozen_streams"
    sys.exit(any(counts[name] for name in faults))


if __name__ == "__main__":
    main()
