"""From a bot's examples to its model, through whatever the store has kept of earlier work."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace

from intentd_server.arrays import Halves
from intentd_server.domain.bot import Bot, Summary
from intentd_server.domain.errors import StoreError
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.regression import MAX_LANDMARKS, SOLUTION_VERSION, Solution
from intentd_server.nlu.model import Model
from intentd_server.serving import capsules
from intentd_server.serving.encoder_pool import EncoderPool, LoadedEncoder
from intentd_server.store.store import Store
from intentd_server.store.vector_store import Fit
from intentd_server.workers import Workers

# A stored bot's new embeddings are saved this often, so that a restart loses little of the work.
_TEXTS_PER_SAVE = 2_000


@dataclass(frozen=True)
class LoadedBot:
    summary: Summary
    encoder: Encoder
    model: Model


class Builder:
    def __init__(self, store: Store, encoders: EncoderPool, workers: Workers) -> None:
        self._store = store
        self._encoders = encoders
        self._workers = workers

    async def embed(self, bot: Bot, *, stored: bool = False) -> tuple[dict[str, Halves], int]:
        """Give all the vectors that a bot needs, and say how many of them the store lacked."""
        workers, encoder = self._workers, (await self._encoders.get(bot.settings.encoder)).encoder
        texts = await workers.sized(bot.content.example_count).run(texts_to_embed, bot.content)
        known = self._store.vectors.vectors
        vectors = await workers.reads.run(known, bot.id, encoder.fingerprint, texts)
        # Texts of a similar length share their batches more often.
        new = sorted((text for text in texts if text not in vectors), key=len)
        for start in range(0, len(new), _TEXTS_PER_SAVE):
            part = new[start : start + _TEXTS_PER_SAVE]
            fresh = await workers.bulk.map(encoder.vectors, part, encoder.batch_size)
            vectors.update(pairs := dict(zip(part, fresh, strict=True)))
            if stored and len(new) > _TEXTS_PER_SAVE:
                await self._keep(bot, Fit(encoder.fingerprint, pairs), complete=False)
        return vectors, len(new)

    async def build(self, bot: Bot) -> tuple[LoadedBot, Fit]:
        """Build a bot that is about to be stored."""
        loaded = await self._encoders.get(bot.settings.encoder)
        return await self._fit(bot, loaded, (await self.embed(bot))[0], None)

    async def rebuild(self, bot: Bot, *, save: bool = False) -> LoadedBot:
        """Build a stored bot, and keep what the store lacked."""
        loaded = await self._encoders.get(bot.settings.encoder)
        vectors, new = await self.embed(bot, stored=True)
        known = None
        if len(vectors) > MAX_LANDMARKS:
            which = bot, loaded.encoder.fingerprint, _recipe(loaded)
            known = await self._workers.reads.run(self._store.vectors.solution, *which)
        built, fit = await self._fit(bot, loaded, vectors, known)
        if save:
            await self._keep(bot, fit, complete=True)
        elif new or fit.solution:
            self._workers.detach(self._keep(bot, fit, complete=True))
        return built

    async def with_capsule(self, built: LoadedBot) -> LoadedBot:
        """Add the bot's trained model, if it wants one and that is ready."""
        if built.summary.settings.method != "capsule" or built.model.intents.method == "capsule":
            return built
        glove = self._encoders.glove
        which = built.summary, capsules.recipe(built.encoder, glove)
        if not (model := await self._workers.reads.run(self._store.trainings.model, *which)):
            return built
        network = await self._workers.quick.run(capsules.CapsuleNetwork, model, glove)
        return replace(built, model=built.model.with_network(network))

    async def _fit(
        self, bot: Bot, loaded: LoadedEncoder, vectors: dict[str, Halves], known: bytes | None
    ) -> tuple[LoadedBot, Fit]:
        def fit() -> tuple[Model, bytes | None]:
            solution = Solution.from_bytes(known) if known else None
            model = Model.fit(bot.content, bot.settings.method, vectors, loaded.learned, solution)
            if model.intents.solution and not known and len(vectors) > MAX_LANDMARKS:
                return model, model.intents.solution.to_bytes()
            return model, None

        model, new = await self._workers.sized(bot.content.example_count).run(fit)
        kept = Fit(loaded.encoder.fingerprint, vectors, _recipe(loaded), new)
        return LoadedBot(bot.summary, loaded.encoder, model), kept

    async def _keep(self, bot: Bot, fit: Fit, *, complete: bool) -> None:
        with suppress(StoreError):  # Only a cache: no answer fails for want of it.
            await self._workers.writes.run(self._store.vectors.save, bot, fit, complete=complete)


def _recipe(loaded: LoadedEncoder) -> str:
    centre = hashlib.sha256(loaded.learned.spaces.centre.tobytes()).hexdigest()[:16]
    return f"{SOLUTION_VERSION} {centre}"
