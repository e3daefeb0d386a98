"""What keeps one tenant's long jobs from slowing the others."""

import asyncio
import sys
import threading

import pytest

from intentd_server.lane import Lane, on_two_threads, owner
from intentd_server.threads import Threads


def test_an_owners_long_jobs_take_turns_and_the_lock_changes_hands_sooner_meanwhile():
    async def run():
        lane, gate = Lane("large", 2, one_each=True), threading.Event()
        Threads(1, *[lane] * 6).switch_sooner_beside_long_jobs()
        held = asyncio.gather(lane.run(gate.wait, 30), lane.run(gate.wait, 30))
        await asyncio.sleep(0)
        assert lane.jobs == 1
        owner.set("another")
        beside = await lane.run(sys.getswitchinterval)
        gate.set()
        await held
        lane.close()
        assert beside < sys.getswitchinterval() / 2

    usual = sys.getswitchinterval()
    try:
        asyncio.run(run())
    finally:
        sys.setswitchinterval(usual)


def test_a_fit_stops_between_its_parts_once_nobody_waits_for_it():
    started, gate, done = threading.Event(), threading.Event(), []

    def part(number):
        started.set()
        gate.wait(30)
        done.append(number)

    async def run():
        lane = Lane("slow", 1)
        job = asyncio.create_task(lane.run(on_two_threads, part, range(100)))
        await asyncio.to_thread(started.wait)
        job.cancel()
        gate.set()
        with pytest.raises(asyncio.CancelledError):
            await job
        assert await lane.run(on_two_threads, abs, [-1, -2, -3]) == [1, 2, 3]
        lane.close()

    asyncio.run(run())
    assert len(done) <= 2
