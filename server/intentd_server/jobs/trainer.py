"""Training capsule models in child processes, a few at a time."""

import asyncio
import json
import logging
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from intentd_server.child import child_process
from intentd_server.domain.bot import TRAINED_METHOD, Bot
from intentd_server.domain.errors import NotFoundError, SetupError, StoreError
from intentd_server.serving import capsules
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.store import Store
from intentd_server.store.training_store import CLAIM_SECONDS, Claim
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)

# How often a job reports its progress, and so finds out that it is superseded.
_REPORT_SECONDS = 1.0
_UNEXPECTED = (
    "The training failed unexpectedly; the server's log has the cause. Upsert the bot with "
    'method="capsule" to try again.'
)


class Trainer:
    def __init__(
        self,
        store: Store,
        loaded: LoadedBots,
        encoders: EncoderPool,
        threads: Threads,
        jobs: int,
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._encoders = encoders
        self._threads = threads
        self._cores_per_job = max(1, threads.cores // max(1, jobs))
        self._slots = asyncio.Semaphore(jobs)
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        """Take jobs from the store for as long as the server runs."""
        if not self._store.database.shared:  # Then whoever ran these is gone.
            with suppress(StoreError):
                await self._threads.write.run(self._store.trainings.release, None)
        while True:
            job, patience = None, CLAIM_SECONDS
            async with self._slots:  # Given back here, so that a failure cannot lose the slot.
                self._woken.clear()
                with suppress(StoreError):
                    job = await self._claim()
                    if not self._store.database.shared:
                        patience = float("inf")  # No other server can leave a job behind.
            if job:
                await self._slots.acquire()
                self._threads.detach(self._train(*job))
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), min(patience, 3_600))

    async def _claim(self) -> tuple[Bot, Claim] | None:
        read, trainings = self._threads.read.run, self._store.trainings
        for alias in await read(self._store.bots.encoders_in_use, TRAINED_METHOD):
            try:
                encoder = (await self._encoders.get(alias)).encoder
            except SetupError:  # GetBot reports it.
                continue
            recipe = capsules.recipe(encoder, self._encoders.glove)
            while which := await read(trainings.waiting, alias, recipe):
                with suppress(NotFoundError):
                    stored = await read(self._store.bots.read, which)
                    job = stored.summary, recipe, encoder.fingerprint
                    if claim := await self._threads.write.run(trainings.claim, *job):
                        return stored.bot, claim
        return None

    async def _train(self, bot: Bot, claim: Claim) -> None:
        write, trainings = self._threads.write.run, self._store.trainings
        try:
            try:
                model = await self._run_child(bot, claim)
            except (SetupError, OSError) as error:
                logger.warning("Training the bot %s failed: %s", bot.id, error)
                reason = error.strerror if isinstance(error, OSError) else error
                await write(trainings.fail, claim, f"{reason}")
                return
            except Exception:  # Left as it is, the job would show as queued for good.
                await write(trainings.fail, claim, _UNEXPECTED)
                raise
            if model:
                await write(trainings.finish, claim, model)
                await self._loaded.renew(*self._loaded.names(bot.id))
        except asyncio.CancelledError:
            with suppress(StoreError):
                await write(trainings.release, claim)
            raise
        except StoreError:
            logger.warning("The store failed while the bot %s trained; it starts again", bot.id)
            asyncio.get_running_loop().call_later(CLAIM_SECONDS + 1, self.wake)
        finally:
            self._slots.release()

    async def _run_child(self, bot: Bot, claim: Claim) -> bytes | None:
        """Give the model, or None if a newer revision has made the job pointless."""
        if not bot.content.intents:
            raise SetupError("The bot has no intents to train on.")
        config, glove = self._encoders.config, self._encoders.glove
        own_weights = config.spaces.get(bot.settings.encoder)
        job = {
            "intents": bot.content.texts_by_intent(),
            "encoder": [
                config.models[bot.settings.encoder],
                own_weights and str(own_weights),
                str(config.cache),
                config.precision,
                config.device,
            ],
            "prompt": config.prompts.get(bot.settings.encoder),
            "glove": glove and str(glove.index),
            "threads": self._cores_per_job,
        }
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch) / "model.onnx"
            command = "intentd_server.training.capsule_job", str(output)
            # A process group of its own, or Ctrl-C would fail the job, where it should start again.
            # Not a session: Linux shares the CPU between those, whatever their nice values.
            async with child_process(*command, stdin=PIPE, stdout=PIPE, process_group=0) as child:
                if not await self._follow(child, job, claim):
                    return None
            if child.returncode:
                raise SetupError(
                    f"The training process ended with status {child.returncode}; it may have run "
                    'out of memory. Upsert the bot with method="capsule" to try again.'
                )
            return await asyncio.to_thread(output.read_bytes)

    async def _follow(self, child: Popen[bytes], job: object, claim: Claim) -> bool:
        progress = 0.0

        def talk() -> None:
            nonlocal progress
            assert child.stdin
            assert child.stdout
            with suppress(BrokenPipeError):  # Its exit status says more.
                child.stdin.write(json.dumps(job).encode() + b"\n")
                child.stdin.flush()
            for line in child.stdout:
                progress = float(line)
            child.wait()

        listening = asyncio.create_task(asyncio.to_thread(talk))
        try:
            while not (await asyncio.wait([listening], timeout=_REPORT_SECONDS))[0]:
                with suppress(StoreError):  # A short outage need not cost the work so far.
                    if not await self._threads.write.run(
                        self._store.trainings.renew, claim, progress
                    ):
                        return False
            listening.result()
            return True
        finally:
            listening.cancel()
