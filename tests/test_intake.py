"""Which calls wait before they are read, on a clock that moves only when nothing can run."""

import asyncio
import selectors

import pytest

from intentd_server.access.keyring import OPERATOR
from intentd_server.api.intake import BURST_CALLS, Intake
from intentd_server.domain.key import Key

BUSY, QUIET = (Key(name, name, "edit", (name,), tenant=frozenset([name])) for name in "bq")


class SkippingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "a call waits for ever"
        self.now += timeout
        return super().select(0)


def waits(arrivals, work=1.0, cancelled=()):
    """Give the seconds that each (time, key) waits to be let in."""
    loop = asyncio.SelectorEventLoop(selector := SkippingSelector())
    loop.time = lambda: selector.now

    async def call(intake, at, key):
        await asyncio.sleep(at)
        async with intake.call(key):
            waited = loop.time() - at
            await asyncio.sleep(work)
        return round(waited, 6)

    async def run():
        intake = Intake()
        calls = [asyncio.create_task(call(intake, *arrival)) for arrival in arrivals]
        for index in cancelled:
            loop.call_later(arrivals[index][0] + 0.001, calls[index].cancel)
        return await asyncio.gather(*calls, return_exceptions=True)

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(run())


def calls(count, key, start=0.1, gap=0.0002):
    return [(start + number * gap, key) for number in range(count)]


def test_a_burst_waits_until_it_has_poured_in_and_a_neighbour_behind_it_does_not():
    burst = calls(200, BUSY)
    _, behind, *own = waits([(0, QUIET), (0.13, QUIET), *burst])
    assert behind == 0
    assert not any(own[:BURST_CALLS])
    let_in = [at + waited for (at, _), waited in zip(burst, own, strict=True)][BURST_CALLS:]
    assert burst[-1][0] < let_in[0] < burst[-1][0] + 0.021
    assert [round(at, 5) for at in let_in] == sorted(round(at, 5) for at in let_in)
    assert let_in[-1] - let_in[0] == pytest.approx(0.095)


@pytest.mark.parametrize(
    ("arrivals", "work"),
    [
        pytest.param(calls(200, BUSY), 1, id="a lone tenant"),
        pytest.param([(0, QUIET), (0.1, BUSY), *calls(200, BUSY, 3)], 1, id="alone again"),
        pytest.param([(0, QUIET), *calls(200, OPERATOR)], 1, id="the operator"),
        pytest.param([(0, QUIET), *calls(500, BUSY, gap=0.001)], 0.005, id="steady traffic"),
        pytest.param([(0, QUIET), *calls(50, BUSY, gap=0.02)], 10, id="slow calls"),
    ],
)
def test_what_is_no_burst_beside_a_neighbour_never_waits(arrivals, work):
    assert not any(waits(arrivals, work))


def test_a_lasting_flood_does_not_pile_up():
    neighbour = calls(5, QUIET, 0, gap=0.2)
    assert max(waits([*neighbour, *calls(5_000, BUSY)], work=0.1)) < 0.3


def test_a_caller_who_hangs_up_while_waiting_strands_no_other():
    results = waits([(0, QUIET), *calls(30, BUSY)], cancelled=[15])
    assert isinstance(results.pop(15), asyncio.CancelledError)
    assert all(0 <= waited < 0.05 for waited in results)
