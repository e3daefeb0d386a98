"""Who gets a thread next, and who is refused."""

import asyncio
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd_server import lane
from intentd_server.domain.errors import OverloadedError
from intentd_server.serving import message_queue
from intentd_server.serving.message_queue import MessageQueue


@contextmanager
def closing_queue(answer, threads=1, max_wait=60):
    messages = MessageQueue(answer, threads, max_wait)
    try:
        yield messages
    finally:
        messages.close()


def with_held_queue(scenario, max_wait=60, holders="xy"):
    """Run with a queue whose threads are busy until the scenario lets one go. Give its work."""
    done, started = [], threading.Semaphore(0)
    gates = {holder: threading.Event() for holder in holders}

    def work(items, _alone):
        if items[0] in gates:
            started.release()
            gates[items[0]].wait(30)
        elif "poison" in items:
            raise ValueError
        else:
            done.extend(items)
        return items

    async def run():
        with closing_queue(work, 1, max_wait) as messages:
            try:
                for holder in holders:
                    messages.submit(holder, 1, holder)
                    await asyncio.to_thread(started.acquire)
                await scenario(messages, gates)
            finally:
                for gate in gates.values():
                    gate.set()

    asyncio.run(run())
    return done


def test_owners_take_turns_and_cancelled_work_is_dropped():
    async def scenario(messages, gates):
        items = "a1", "a2", "a3", "a4", "b1", "b2"
        futures = [messages.submit(item, 1, item[0]) for item in items]
        futures.pop(1).cancel()
        gates["x"].set()
        assert await asyncio.gather(*futures) == ["a1", "a3", "a4", "b1", "b2"]

    assert with_held_queue(scenario) == ["a1", "b1", "b2", "a3", "a4"]


def test_a_long_message_holds_up_only_its_own_owner():
    async def scenario(messages, _gates):
        own = messages.submit("own", 1, "x")
        assert await messages.submit("other", 1, "b") == "other"
        assert not own.done()
        own.cancel()

    assert with_held_queue(scenario, holders="x") == ["other"]


def admitted(messages, owner, size=1):
    """Submit until one is refused."""
    count = 0
    with pytest.raises(OverloadedError, match="Retry in"):  # noqa: PT012
        for count in range(10_000):  # noqa: B007
            messages.submit("flood", size, owner).cancel()
    return count


def test_a_burst_waits_and_a_flood_is_refused_at_the_door_but_its_neighbours_are_not(monkeypatch):
    async def scenario(messages, gates):
        # A message is taken to last 2 ms until one has been timed.
        assert admitted(messages, "a") == pytest.approx(message_queue.BURST_WAITS * 25, abs=2)
        assert admitted(messages, "long", size=200) == message_queue.BURST_MESSAGES
        monkeypatch.setattr(message_queue, "BURST_SECONDS", 0)
        assert admitted(messages, "c") == 1
        others = (
            messages.submit("other", 1, "b"),
            messages.submit("stream", 1, "a", no_deadline=True),
        )
        gates["x"].set()
        await asyncio.gather(*others)

    assert with_held_queue(scenario, max_wait=0.05) == ["other", "stream"]


def test_refused_callers_are_told_to_return_one_after_another(monkeypatch):
    monkeypatch.setattr(message_queue, "time", SimpleNamespace(monotonic=lambda: 0))

    async def scenario(messages, _gates):
        admitted(messages, "a")
        waits = []
        for _ in range(300):
            with pytest.raises(OverloadedError) as refused:
                messages.submit("flood", 5, "a")
            waits.append(refused.value.retry_after)
        assert waits[:100] == pytest.approx([waits[0] + n / 100 for n in range(100)])
        assert waits[-1] == pytest.approx(waits[0] + message_queue.BURST_SECONDS, abs=0.02)

    with_held_queue(scenario, max_wait=0.05)


def test_a_message_that_breaks_the_work_fails_alone():
    async def scenario(messages, gates):
        futures = [messages.submit(item, 0.1, "a") for item in ("one", "poison", "two")]
        gates["x"].set()
        results = await asyncio.gather(*futures, return_exceptions=True)
        assert [type(result) for result in results] == [str, ValueError, str]

    assert with_held_queue(scenario) == ["one", "two"]


@pytest.mark.parametrize(("pause", "most"), [(0.3, 60), (60, 0.3)])
def test_beside_another_owner_a_burst_is_taken_in_before_it_is_answered(pause, most, monkeypatch):
    monkeypatch.setattr(message_queue, "_POURING_PAUSE", pause)
    monkeypatch.setattr(message_queue, "_POURING_SECONDS", most)

    async def scenario(messages, gates):
        began = time.monotonic()
        calls = asyncio.gather(*(messages.ask(owner, 1, owner) for owner in "b" + "a" * 20 + "c"))
        await asyncio.sleep(0)
        gates["x"].set()
        gates["y"].set()
        await asyncio.wait_for(calls, 30)
        assert time.monotonic() - began >= 0.3

    assert sorted(with_held_queue(scenario)[:2]) == ["b", "c"]


def test_many_threads_give_each_caller_its_own_result():
    def answer(items, _alone):
        time.sleep(0.001)
        return [1 / (item - 7) for item in items]

    async def run():
        with closing_queue(answer, 5) as messages:
            calls = [messages.ask(number, 1, number % 3) for number in range(2_000)]
            return await asyncio.wait_for(asyncio.gather(*calls, return_exceptions=True), 60)

    results = asyncio.run(run())
    assert isinstance(results.pop(7), ZeroDivisionError)
    assert results == [1 / (number - 7) for number in range(2_000) if number != 7]


def test_only_short_messages_that_come_one_by_one_are_answered_on_the_event_loop(monkeypatch):
    monkeypatch.setattr(message_queue, "_INLINE_SECONDS", 10)

    def on_the_loop(items, _alone):
        return [threading.current_thread() is threading.main_thread()] * len(items)

    async def run():
        with closing_queue(on_the_loop, 2) as messages:
            assert 0.9 < sum([await messages.ask(n, 1, "a") for n in range(200)]) / 200 < 1
            crowd = await asyncio.gather(*(messages.ask(n, 1, "a") for n in range(200)))
            assert not any(crowd[32:])
            assert not any([await messages.ask(n, 50, "a") for n in range(3)])

    asyncio.run(run())


def test_a_lane_keeps_a_thread_for_an_owner_with_nothing_running():
    async def run():
        pool, go, order = lane.Lane("test", 1, spare=True), threading.Event(), []

        async def call(who, function, *arguments):
            lane.owner.set(who)
            await pool.run(function, *arguments)

        held = asyncio.gather(call("a", go.wait, 30), call("a", order.append, "a"))
        await asyncio.gather(call("b", order.append, "b"), call("b", order.append, "b"))
        go.set()
        await held
        with pytest.raises(ZeroDivisionError):
            await pool.run(divmod, 1, 0)
        pool.close()
        return order

    assert asyncio.run(run()) == ["b", "b", "a"]


@given(st.lists(st.integers(0, 400), max_size=30), st.integers(1, 6))
def test_a_lane_maps_in_order_and_in_chunks_that_are_short_or_of_one_item(sizes, most):
    def whole(chunk):
        assert len(chunk) == 1 or (len(chunk) <= most and sum(chunk) <= 64 * most)
        return chunk

    async def run():
        pool = lane.Lane("test", 2)
        try:
            return await pool.map(whole, sizes, most, lambda size: size)
        finally:
            pool.close()

    assert asyncio.run(run()) == sizes


def test_turns_are_shorter_once_a_second_owner_has_asked():
    def longest_turn(*owners):
        turns = []

        async def run():
            with closing_queue(lambda items, _: turns.append(len(items)) or items) as messages:
                messages._seconds = lambda size: size / 1_000
                for owner in owners:
                    await messages.ask("first", 10, owner)
                with messages._ready:
                    flood = [messages.submit(number, 1, owners[-1]) for number in range(100)]
                await asyncio.gather(*flood)

        asyncio.run(run())
        return max(turns)

    assert (longest_turn("a", "a"), longest_turn("b", "a")) == (30, 5)
