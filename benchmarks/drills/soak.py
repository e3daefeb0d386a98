"""Watch memory under mixed calls: `python -m benchmarks.drills.soak [MINUTES]`."""

import asyncio
import random
import sys
import tempfile
from collections import Counter
from contextlib import aclosing
from pathlib import Path

from benchmarks.timing import open_loop
from intentd import AsyncClient, IntentdError
from tests.harness.server import LocalServer

RATE, BOTS = 30, 40
WORDS = ["where", "is", "my", "order", "card", "refund", "cancel", "price", "open", "late", "bill"]
WEIGHTS = {
    "classify": 70,
    "batch": 3,
    "stream": 3,
    "abandon": 2,
    "expire": 3,
    "missing": 3,
    "get": 4,
}
WEIGHTS |= {"list": 2, "upsert": 5, "delete": 0.5, "inbox": 1, "suggest": 0.3, "evaluate": 0.2}


async def soak(server: LocalServer, minutes: float) -> None:
    rng, counts = random.Random(0), Counter[str]()

    def texts(count: int) -> list[str]:
        return [
            " ".join(rng.choices(WORDS, k=rng.randint(1, 6))) + f" {rng.randrange(10**6)}"
            for _ in range(count)
        ]

    async def teach(bot: str) -> None:
        intents = {f"intent{rng.randrange(10)}": texts(5) for _ in range(2)}
        await client.upsert_intents(bot, intents, language="en", capture=True, max_messages=200)

    async def abandon(bot: str) -> None:
        async with aclosing(client.stream_classify(bot, texts(10))) as answers:
            await anext(answers)

    async def stream(bot: str) -> None:
        async for _ in client.stream_classify(bot, texts(5)):
            pass

    calls = {
        "classify": lambda bot: client.classify(bot, texts(1)[0], explain=rng.random() < 0.1),
        "batch": lambda bot: client.classify_batch(bot, texts(10)),
        "stream": stream,
        "abandon": abandon,
        "expire": lambda bot: hasty.classify(bot, texts(1)[0]),
        "missing": lambda _: client.classify(f"missing{rng.random()}", "hello"),
        "get": lambda bot: client.get_bot(bot),
        "list": lambda _: client.list_bots(),
        "upsert": teach,
        "delete": lambda bot: client.delete_bot(bot),
        "inbox": lambda bot: client.list_messages(bot, limit=10),
        "suggest": lambda bot: client.suggest_intents(bot),
        "evaluate": lambda bot: client.evaluate(bot),
    }

    async def call(_number: int) -> None:
        (kind,) = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
        try:
            await calls[kind](f"bot{rng.randrange(BOTS)}")
            counts["OK"] += 1
        except IntentdError as error:
            counts[error.code.name] += 1

    async def report(minute: int) -> None:
        print(f"minute {minute}: {server.memory() / 2**20:.0f} MiB", flush=True)

    async with (
        AsyncClient(server.address) as client,
        AsyncClient(server.address, timeout=0.002) as hasty,
    ):
        for number in range(BOTS):
            await teach(f"bot{number}")
        duration = 60 * minutes
        await asyncio.gather(
            open_loop(RATE, duration, call), open_loop(1 / 60, duration + 60, report)
        )
    print(dict(counts))


if __name__ == "__main__":
    # The budget is too small for all the bots, so they keep leaving memory and coming back.
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--bot-memory", "4") as own,
    ):
        asyncio.run(soak(own, float(sys.argv[1]) if sys.argv[1:] else 15))
        print("Unexpected failures in the log:", own.log.read_text().count(" ERROR "))
