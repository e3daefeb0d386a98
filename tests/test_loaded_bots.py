"""The cache of loaded bots. No thread runs: the test decides when each blocking step happens."""

import asyncio
import random
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from intentd_server.authoring.releases import Releases
from intentd_server.authoring.write_queue import Target, WriteQueue
from intentd_server.authoring.writer import Writer
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import NotFoundError, StoreError
from intentd_server.domain.reference import Reference
from intentd_server.lane import owner
from intentd_server.serving import models
from intentd_server.serving.building import LoadedBot, ModelKey
from intentd_server.serving.cache import BotCache
from intentd_server.serving.loaded import LoadedBots
from intentd_server.serving.models import Models
from intentd_server.store.changes import changes_since
from intentd_server.store.opening import open_database
from intentd_server.store.store import Store
from intentd_server.threads import Threads
from tests.in_process import adding

MODEL_BYTES = 10**6


class Steps:
    """A lane whose jobs take two steps: one does the work, and one hands over its result."""

    def __init__(self):
        self.waiting = []

    async def pause(self, name):
        self.waiting.append(step := (name, asyncio.get_running_loop().create_future()))
        try:
            await step[1]
        finally:
            self.waiting.remove(step)

    async def run(self, function, *arguments, **options):
        await self.pause(function.__name__)
        result = function(*arguments, **options)
        await self.pause(f"after {function.__name__}")
        return result

    async def advance(self, *, holding=None, choose=lambda steps: steps[0], most=2_000):
        """Take steps until there are only those that it is `holding`, by name or by future."""
        for _ in range(most):
            for _ in range(12):
                await asyncio.sleep(0)
            if not (steps := [step[1] for step in self.waiting if holding not in step]):
                return
            choose(steps).set_result(None)

    async def finish(self, job, **options):
        task = asyncio.ensure_future(job)
        await self.advance(**options)
        return task.result()


class FakeBuilder:
    """Its models are updates whenever they can be, and know what they were made from."""

    def __init__(self, steps):
        self._steps = steps
        self.builds, self.refits, self.finished = [], [], []

    async def build(self, bot, previous=None):
        if previous and previous.key == ModelKey.of(bot.summary):
            return previous.serving(bot), None
        self.builds.append(bot.summary.revision)
        await self._steps.pause("build")
        return LoadedBot(*bot, None, self._model(bot, settled=previous is None)), None

    def _model(self, bot, settled):
        facts = {"method": "adaptive", "similar_intents": (), "meta_trained": True}
        intents = SimpleNamespace(**facts, settled=settled)
        return SimpleNamespace(intents=intents, nbytes=MODEL_BYTES, key=ModelKey.of(bot.summary))

    async def load(self, bot, previous=None):
        return (await self.build(bot, previous))[0]

    async def refit(self, bot):
        self.refits.append(bot.summary.revision)
        await self._steps.pause("refit")
        self.finished.append(bot.summary.revision)
        return replace(bot, model=self._model(bot, settled=True))

    async def kept(self, bot_id):
        pass

    async def with_capsule(self, bot):
        return bot


class Replica:
    def __init__(self, store, steps, room=100):
        self._database, self._seen = store.database, 0
        threads = Threads(1, *[steps] * 6)
        self.cache, self.builder = BotCache(room * MODEL_BYTES + 10**5), FakeBuilder(steps)
        built = Models(self.cache, self.builder, threads)
        self.loaded = LoadedBots(store.bots, self.cache, built, threads)
        parts = (
            self.loaded,
            built,
            self.builder,
            WriteQueue(store.bots, threads),
            threads,
            lambda: None,
        )
        scrubber = SimpleNamespace(scrub=partial(asyncio.sleep, 0))
        self.writer = Writer(store.bots, *parts, scrubber, ["english", "multilingual"])
        self.releases = Releases(store, *parts)

    def add(self, text, bot="bot"):
        return self.writer.edit(Target(bot), adding(text))

    def promote(self, to=None):
        return self.releases.set_label(Target("bot"), "live", to or Reference("bot"))

    def poll(self):
        changes = changes_since(self._database, self._seen)
        self._seen = changes.change_sequence
        self.loaded.catch_up(changes.bots)

    def revision(self, name="bot"):
        return (bot := self.loaded.ready(name)) and bot.summary.revision


@pytest.fixture
def play(monkeypatch):
    """Run a scenario on two replicas, of which the first has written revision 1."""
    monkeypatch.setattr(models, "QUIET_SECONDS", 0)
    monkeypatch.setattr("intentd_server.authoring.write_queue._RETRY_SECONDS", 0)

    def run(scenario, room=100):
        async def main(store):
            steps = Steps()
            one, other = Replica(store, steps, room), Replica(store, steps, room)
            await steps.finish(one.add("first"))
            await scenario(steps, one, other, store)

        with open_database(":memory:") as database:
            asyncio.run(main(Store(database)))

    return run


def test_callers_of_a_cold_bot_and_of_its_label_share_one_build(play):
    async def scenario(steps, one, other, _):
        await steps.finish(one.promote())
        names = ["bot", "bot", "bot@live", "bot@1"]
        bots = await steps.finish(asyncio.gather(*map(other.loaded.get, names)))
        assert (other.builder.builds, len({id(bot.model) for bot in bots})) == ([1], 1)
        assert other.cache.nbytes == bots[0].nbytes

    play(scenario)


def test_a_slow_load_does_not_undo_a_later_write_or_deletion(play):
    async def scenario(steps, one, other, _):
        for write, revision in (
            (other.add("second"), 2),
            (other.writer.delete_bot(Target("bot")), None),
        ):
            other.loaded.drop("bot")
            slow = asyncio.create_task(other.loaded.get("bot"))
            await steps.advance(holding="build")
            await steps.finish(write, holding=steps.waiting[0][1])
            await steps.advance()
            assert (slow.done(), other.revision()) == (True, revision)

    play(scenario)


def test_a_write_that_is_overtaken_on_its_way_back_serves_the_later_one(play):
    async def scenario(steps, one, other, store):
        slow = asyncio.create_task(one.add("second"))
        await steps.advance(holding="after save")
        later = asyncio.create_task(other.add("third"))
        await steps.advance(holding="after save")
        one.loaded.drop("bot")
        one.poll()  # Which has nothing to bring up to date.
        await steps.advance()
        assert (slow.result().revision, later.result().revision, one.revision()) == (2, 3, 3)

    play(scenario)


def test_a_poll_amid_a_commit_does_not_build_the_model_again(play):
    async def scenario(steps, one, *_):
        write = asyncio.create_task(one.add("second"))
        await steps.advance(holding="after save")
        one.poll()
        await steps.advance()
        assert (write.result().revision, one.builder.builds) == (2, [1, 2])

    play(scenario)


def test_a_bot_answers_as_it_was_while_it_catches_up_but_not_to_who_knows_better(play):
    async def scenario(steps, one, other, _):
        await steps.finish(other.loaded.get("bot"))
        await steps.finish(one.add("second"))
        other.poll()
        await steps.advance(holding="build")
        assert (other.revision(), other.loaded.ready("bot", 2)) == (1, None)
        assert (await steps.finish(other.loaded.answering("bot", 2))).summary.revision == 2
        assert other.builder.builds == [1, 2]

    play(scenario)


def test_a_store_that_fails_right_after_a_commit_leaves_every_replica_answering(play, monkeypatch):
    def read(*_):
        raise StoreError

    async def scenario(steps, one, other, store):
        await steps.finish(other.loaded.get("bot"))
        write = asyncio.create_task(one.add("second"))
        await steps.advance(holding="after save")
        with monkeypatch.context() as patched:
            patched.setattr(store.bots, "read", read)
            other.poll()
            await steps.advance()
        assert (write.result().revision, one.revision(), other.revision()) == (2, 2, 1)
        await steps.finish(other.add("third"))
        one.loaded.catch_up({})
        await steps.advance()
        assert (one.revision(), other.revision()) == (3, 3)

    play(scenario)


def test_an_edit_stops_the_refit_that_it_outdates_unless_a_label_waits_for_that(play):
    async def scenario(steps, one, *_):
        for text in "abcd":
            await steps.finish(one.add(text), holding="refit")
        moving = asyncio.create_task(one.promote())
        await steps.advance(holding="refit")
        assert (moving.done(), one.revision(), one.loaded.ready("bot").settled) == (False, 5, False)
        await steps.advance()
        assert one.builder.finished == [5]
        assert one.loaded.ready("bot").settled
        assert one.loaded.ready("bot@live").model is one.loaded.ready("bot").model

        await steps.finish(one.add("e"), holding="refit")
        moving = asyncio.create_task(one.promote())
        await steps.advance(holding="refit")
        await steps.finish(one.add("f"), holding="refit")
        await steps.advance()
        assert (moving.exception(), one.revision("bot@live")) == (None, 6)
        assert one.builder.finished == [5, 6, 7]

    play(scenario)


def test_appends_that_wait_share_a_build_and_each_has_its_own_outcome(play):
    async def scenario(steps, one, *_):
        jobs = [one.add(str(number)) for number in range(6)]
        jobs.insert(3, one.writer.edit(Target("bot", expected_revision=1), adding("late")))
        jobs += [one.writer.edit(Target("bot", request_id="same"), adding("once")) for _ in "ab"]
        results = await steps.finish(asyncio.gather(*jobs, return_exceptions=True))
        assert "expected_revision" in str(results.pop(3))
        assert [(one.revision, one.examples_added) for one in results] == [
            (revision, 1) for revision in (2, 3, 4, 5, 6, 7, 8, 8)
        ]
        assert one.builder.builds == [1, 4, 8]

    play(scenario)


def test_a_refit_that_the_store_fails_is_tried_again(play, monkeypatch):
    async def scenario(steps, one, *_):
        async def failing(_):
            del one.builder.refit
            raise StoreError

        one.builder.refit = failing
        await steps.finish(one.add("second"))
        await steps.advance()
        assert (one.builder.refits, one.loaded.ready("bot").settled) == ([2], True)

    monkeypatch.setattr(models, "_RETRY_SECONDS", 0)
    play(scenario)


def test_one_tenants_slow_builds_leave_room_for_anothers(play):
    async def scenario(steps, one, other, _):
        for number in range(20):
            await steps.finish(one.add(str(number)))
        owner.set("busy")
        busy = asyncio.gather(*(other.loaded.get(f"bot@{number}") for number in range(1, 21)))
        await steps.advance(holding="build")
        owner.set("another")
        waiting = asyncio.create_task(other.loaded.get("bot"))
        await steps.advance(holding="build")
        assert other.builder.builds[-1] == 21
        await steps.finish(asyncio.gather(busy, waiting))

    play(scenario)


def test_bots_that_share_a_model_share_their_examples_and_nothing_else(play):
    async def scenario(steps, one, _, store):
        own = replace(adding("first"), metadata={"greet": {"team": "b"}})
        await steps.finish(one.writer.edit(Target("twin"), own))
        first, twin = (one.loaded.ready(name).snapshot for name in ("bot", "twin"))
        assert first.content.intents["greet"].examples is twin.content.intents["greet"].examples
        assert (first.content.metadata, twin.content.metadata) == ({}, own.metadata)
        await steps.finish(one.writer.delete_bot(Target("bot")))
        await steps.finish(one.writer.edit(Target("twin"), adding("bye", intent="leave")))
        assert store.bots.read(Reference("twin")).snapshot == one.loaded.ready("twin").snapshot

    play(scenario)


def test_the_least_used_model_leaves_with_its_last_name(play):
    async def scenario(steps, one, *_):
        await steps.finish(one.add("first", "twin"))
        await steps.finish(one.add("other", "second"))
        assert (len(one.cache), one.builder.builds) == (3, [1, 1])
        one.loaded.ready("second")
        await steps.finish(one.add("another", "third"))
        assert sorted(one.cache.bot_ids()) == ["second", "third"]

    play(scenario, room=2)


@pytest.mark.parametrize("seed", range(12))
def test_in_any_order_of_steps_no_answer_is_stale_and_the_replicas_converge(play, seed):
    rng, names = random.Random(seed), ("bot", "bot@live", "bot@2", "twin")

    async def act(replica, number):
        loaded, kind = replica.loaded, rng.random()
        if kind < 0.3:
            bot = rng.choice(["bot", "bot", "twin"])
            edit = rng.choice([adding(str(number % 4)), Edit(adding("first").intents)])
            written = await replica.writer.edit(Target(bot), edit)
            assert (await loaded.answering(bot, 0)).summary.revision >= written.revision
        elif kind < 0.45:
            moved = await replica.promote(rng.choice([None, None, "back"]))
            bot = await loaded.answering("bot@live", 0)
            assert bot.summary.change_sequence >= moved.min_revision
        elif kind < 0.5:
            following = await replica.writer.delete_bot(Target("bot"))
            assert (await loaded.answering("bot", 0)).summary.revision >= following
        elif kind < 0.7:
            replica.poll()
        else:
            bot = await loaded.answering(name := rng.choice(names), 0)
            assert bot.model.key == bot.key
            assert bot.settled or "@" not in name

    async def tolerant(job):
        with suppress(NotFoundError):
            await job

    async def scenario(steps, one, other, store):
        tasks = []
        for number in range(40):
            tasks.append(asyncio.create_task(tolerant(act(rng.choice([one, other]), number))))
            await steps.advance(choose=rng.choice, most=rng.randrange(12))
        await steps.advance(choose=rng.choice)
        for task in tasks:
            task.result()
        for replica in (one, other):
            replica.poll()
            await steps.advance(choose=rng.choice)
            held = {name: bot for name in names if (bot := replica.loaded.ready(name))}
            for name, bot in held.items():
                assert (bot.summary, bot.settled) == (
                    store.bots.summary(Reference.parse(name)),
                    True,
                )
            assert replica.cache.nbytes == sum({b.key: b.nbytes for b in held.values()}.values())

    play(scenario, room=rng.choice([1, 2, 100]))
