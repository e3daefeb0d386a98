"""Ways to time calls. Peers import this too: the standard library and the SDK only."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from intentd import AsyncClient

CALLERS = 32


def seconds(call: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def p99(values: Sequence[float]) -> float:
    return sorted(values)[int(0.99 * len(values))]


async def calls_a_second(address: str, bot: str, texts: Sequence[str]) -> float:
    """Of callers who each send their next message once they have the answer to the last."""
    shared = iter(texts)

    async def caller() -> None:
        for text in shared:
            await client.classify(bot, text)

    async with AsyncClient(address) as client:
        await client.classify(bot, "hello")
        start = time.perf_counter()
        await asyncio.gather(*(caller() for _ in range(CALLERS)))
        return len(texts) / (time.perf_counter() - start)


async def open_loop(
    rate: float,
    duration: float,
    call: Callable[[int], Awaitable[object]],
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Start calls on a schedule, whether or not the earlier ones have returned."""
    start = time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for number in range(round(rate * duration)):
            await asyncio.sleep(start + number / rate - time.perf_counter())
            if until():
                break
            group.create_task(call(number))
