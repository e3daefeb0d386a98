"""From a revision's content to its model, through whatever is left of earlier work."""

import asyncio
import hashlib
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from intentd_server import heap
from intentd_server.arrays import Halves
from intentd_server.domain.bot import TRAINED_METHOD, Bot, Summary
from intentd_server.domain.content import Content
from intentd_server.domain.errors import StoreError
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.entities.lessons import lessons_of
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.regression import MAX_LANDMARKS, SOLUTION_VERSION, Solution
from intentd_server.nlu.model import Model
from intentd_server.serving import capsules
from intentd_server.serving.encoder_pool import EncoderPool, LoadedEncoder
from intentd_server.serving.taggers import TaggerFits
from intentd_server.store.database import batches
from intentd_server.store.snapshots import Snapshot, StoredBot
from intentd_server.store.store import Store
from intentd_server.store.vector_store import SLICE, Fit
from intentd_server.threads import Threads

# A stored bot's new embeddings are saved this often, so that a restart loses little of the work.
_TEXTS_PER_SAVE = 2_000
# Of an example or a list's value as Python objects, beside the text that the model counts.
_ENTRY_BYTES = 80
# Storing takes the interpreter's lock for each row. So a slice that nobody waits for is followed by
# a rest of so many times its length, or other calls would crawl while a large fit is stored.
_REST_PER_SLICE = 3

Vectors = Mapping[str, Halves]


class ModelKey(NamedTuple):
    """All that a model depends on. Revisions and bots that agree in it share one."""

    content_hash: str
    encoder: str
    method: str
    language: str
    trained_for: str
    """A trained network is one bot's own."""

    @classmethod
    def of(cls, bot: Summary) -> "ModelKey":
        own = bot.settings
        owner = bot.id if own.method == TRAINED_METHOD else ""
        return cls(bot.content_hash, own.encoder, own.method, own.language, owner)


@dataclass(frozen=True)
class LoadedBot:
    summary: Summary
    snapshot: Snapshot
    encoder: Encoder
    model: Model

    @property
    def settled(self) -> bool:
        return self.model.intents.settled

    @cached_property
    def key(self) -> ModelKey:
        return ModelKey.of(self.summary)

    @property
    def awaits_training(self) -> bool:
        return self.summary.settings.method != self.model.intents.method

    @property
    def nbytes(self) -> int:
        return self.model.nbytes + _ENTRY_BYTES * self.snapshot.content.size

    def leads_to(self, bot: Summary) -> bool:
        """Whether that one's model could be an update of this. A trained one cannot be."""
        old, new = self.key, ModelKey.of(bot)
        alike = (old.encoder, old.method) == (new.encoder, new.method)
        return alike and old != new and not new.trained_for

    def serving(self, bot: StoredBot) -> "LoadedBot":
        """The same model, for another revision with its key."""
        return replace(self, summary=bot.summary, snapshot=bot.snapshot)


class _Taggers(NamedTuple):
    keys: list[str]
    """Of all that the content needs. Those that the previous model holds are not made again."""
    known: dict[str, bytes]
    new: TaggerFits


class Builder:
    def __init__(self, store: Store, encoders: EncoderPool, threads: Threads) -> None:
        self._store = store
        self._encoders = encoders
        self._threads = threads
        self._keeping: dict[asyncio.Task[None], tuple[str, asyncio.Event]] = {}

    async def embed(self, bot: Bot) -> dict[str, Halves]:
        """Give all the vectors that a bot needs, which may be one that is never stored."""
        loaded = await self._encoders.get(bot.settings.encoder)
        texts = await self._threads.compute(bot.content.size).run(texts_to_embed, bot.content)
        await self.kept(bot.id)
        return (await self._vectors(bot.id, loaded.encoder, texts, {}))[0]

    async def fit_part(self, bot: Bot, content: Content, vectors: Vectors) -> Model:
        """The model that the bot would have with this content. Nothing is stored."""
        loaded = await self._encoders.get(bot.settings.encoder)
        bot = replace(bot, content=content)
        taggers = await self._taggers(bot, loaded.encoder, None)
        fitting = self._threads.fit(content.size).run(_fitted, bot, vectors, loaded, None)
        model, _ = await asyncio.gather(fitting, taggers.new.fit())
        return await self._with_entities(model, bot, taggers, None)

    async def build(
        self,
        bot: StoredBot,
        previous: LoadedBot | None = None,
        *,
        stored: bool = False,
        held: Vectors | None = None,
    ) -> tuple[LoadedBot, Fit]:
        """Also give what the store lacked. A `previous` model is reused or updated.

        Vectors that are `held` in memory are not read from the store again.
        """
        summary, content = bot.summary, bot.snapshot.content
        loaded = await self._encoders.get(summary.settings.encoder)
        old = previous.model if previous and previous.encoder is loaded.encoder else None
        compute = self._threads.compute(content.size)
        lacking = None
        if previous and previous.leads_to(summary):
            lacking = await compute.run(previous.model.lacks, content)
        texts = await compute.run(texts_to_embed, content) if lacking is None else lacking
        taggers = await self._taggers(bot.bot, loaded.encoder, old)
        fit = replace(_empty_fit(summary, loaded), tagger_keys=taggers.keys)

        async def intents() -> tuple[Model, Fit]:
            vectors, new = await self._vectors(
                summary.id,
                loaded.encoder,
                [text for text in texts if text not in held] if held else texts,
                taggers.new.vectors,
                fit if stored else None,
            )
            vectors.update(held or {})
            solution = None
            if previous and previous.key == ModelKey.of(summary):
                model = previous.model
            elif old and lacking is not None:
                model = await compute.run(old.updated, content, vectors)
            else:
                model, solution = await self._fit(bot, vectors, loaded, fit)
            return model, replace(fit, vectors=new, solution=solution)

        (model, fit), _ = await asyncio.gather(intents(), taggers.new.fit())
        fit = replace(fit, taggers=taggers.new.fitted)
        if previous and model is previous.model:
            return previous.serving(bot), fit
        model = await self._with_entities(model, bot.bot, taggers, old)
        return LoadedBot(summary, bot.snapshot, loaded.encoder, model), fit

    async def load(
        self, bot: StoredBot, previous: LoadedBot | None = None, held: Vectors | None = None
    ) -> LoadedBot:
        """Build a stored revision, and keep what the store lacked."""
        built, fit = await self.build(bot, previous, stored=True, held=held)
        if fit.vectors or fit.solution or fit.taggers:
            self.keep_later(bot.summary.id, fit)
        return built

    async def refit(self, bot: LoadedBot) -> LoadedBot:
        """The full fit of what an update stands in for."""
        lane = self._threads.compute(bot.summary.example_count)
        held = await lane.run(bot.model.intents.vectors)
        return await self.load(StoredBot(bot.summary, bot.snapshot), held=held)

    async def with_capsule(self, built: LoadedBot) -> LoadedBot:
        """Add the bot's trained model, if it wants one and that is ready."""
        if not built.awaits_training:
            return built
        glove = self._encoders.glove
        which = built.summary, capsules.recipe(built.encoder, glove)
        if not (model := await self._threads.read.run(self._store.trainings.model, *which)):
            return built
        network = await self._threads.quick.run(capsules.CapsuleNetwork, model, glove)
        return replace(built, model=built.model.with_network(network))

    async def keep(
        self, bot_id: str, fit: Fit, *, complete: bool = True, awaited: asyncio.Event | None = None
    ) -> None:
        """In slices, between which other bots' writes get their turns. Slowly until `awaited`."""
        save, parts = self._store.vectors.save, fit.slices() or [fit]
        with suppress(StoreError):  # Only a cache: no answer fails for want of it.
            for part in parts:
                whole = complete and (part is parts[-1] or not part.vectors)
                began = time.monotonic()
                await self._threads.write.run(save, bot_id, part, complete=whole)
                if awaited and part is not parts[-1]:
                    rest = _REST_PER_SLICE * (time.monotonic() - began)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(awaited.wait(), rest)

    def keep_later(self, bot_id: str, fit: Fit) -> None:
        """Wait until it is `kept` before a build that would embed the same texts again."""
        awaited = asyncio.Event()
        task = self._threads.detach(self.keep(bot_id, fit, awaited=awaited))
        self._keeping[task] = bot_id, awaited
        task.add_done_callback(self._keeping.pop)

    async def kept(self, bot_id: str | None = None) -> None:
        """Wait for what is being kept of this bot, or of any."""
        tasks = {
            task: event for task, (own, event) in self._keeping.items() if bot_id in (None, own)
        }
        for awaited in tasks.values():
            awaited.set()
        if tasks:
            await asyncio.wait(tasks)

    async def discard(self, bot_id: str, keys: Collection[bytes] | None = None) -> None:
        """Delete these vectors of a bot, or else all, in slices."""
        if keys is None:
            await self.kept(bot_id)
            keys = await self._threads.read.run(self._store.vectors.keys, bot_id)
        for some in batches(sorted(keys), SLICE):
            await self._threads.write.run(self._store.vectors.delete, bot_id, some)

    async def _fit(
        self, bot: StoredBot, vectors: Vectors, loaded: LoadedEncoder, fit: Fit
    ) -> tuple[Model, bytes | None]:
        """Also give its solution, if the store should have that and does not."""
        size, known = bot.snapshot.content.size, None
        if len(vectors) > MAX_LANDMARKS:
            which = bot.summary, fit.fingerprint, fit.recipe
            known = await self._threads.read.run(self._store.vectors.solution, *which)
        compute = self._threads.compute(size)
        lane = compute if known else self._threads.fit(size)
        model = await lane.run(_fitted, bot.bot, vectors, loaded, known)
        # A small bot is fitted as quickly as its solution is read.
        if known or len(model.intents.texts) <= MAX_LANDMARKS or not model.intents.solution:
            return model, None
        return model, await compute.run(model.intents.solution.to_bytes)

    async def _with_entities(
        self, model: Model, bot: Bot, taggers: _Taggers, previous: Model | None
    ) -> Model:
        if not (taggers.keys or bot.content.entities):
            return model
        parts = bot.content, taggers.known | taggers.new.fitted, bot.settings.language, previous
        return await self._threads.compute(bot.content.size).run(model.with_entities, *parts)

    async def _taggers(self, bot: Bot, encoder: Encoder, previous: Model | None) -> _Taggers:
        """The new ones have been read, and are still to be fitted."""
        lessons = await self._threads.compute(bot.content.size).run(lessons_of, bot.content)
        keys, known = [lesson.key for lesson in lessons], {}
        if wanted := set(keys).difference(previous.tagger_keys if previous else ()):
            which = bot.id, encoder.fingerprint, wanted
            known = await self._threads.read.run(self._store.vectors.taggers, *which)
        new = TaggerFits(encoder, self._threads)
        await new.read([one for one in lessons if one.key in wanted and one.key not in known])
        return _Taggers(keys, known, new)

    async def _vectors(
        self,
        bot_id: str,
        encoder: Encoder,
        texts: Sequence[str],
        at_hand: Vectors,
        saving: Fit | None = None,
    ) -> tuple[dict[str, Halves], dict[str, Halves]]:
        """Give all, and those that the store lacked."""
        known = self._store.vectors.vectors
        vectors = await self._threads.read.run(known, bot_id, encoder.fingerprint, texts)
        unstored = [text for text in texts if text not in vectors]
        new = {text: at_hand[text] for text in unstored if text in at_hand}
        # Texts of a similar length share batches more often, and threads end on short ones.
        lacking = sorted((text for text in unstored if text not in new), key=len, reverse=True)
        for start in range(0, len(lacking), _TEXTS_PER_SAVE):
            part = lacking[start : start + _TEXTS_PER_SAVE]
            fresh = await self._threads.encode.map(encoder.vectors, part, encoder.batch_size, len)
            new.update(pairs := dict(zip(part, fresh, strict=True)))
            if saving and len(lacking) > _TEXTS_PER_SAVE:
                await self.keep(bot_id, replace(saving, vectors=pairs), complete=False)
        return vectors | new, new


def _fitted(bot: Bot, vectors: Vectors, loaded: LoadedEncoder, known: bytes | None) -> Model:
    solution = Solution.from_bytes(known) if known else None
    is_large = len(vectors) > MAX_LANDMARKS
    if is_large:  # What other threads have freed is of no use to this one.
        heap.trim()
    model = Model.fit(bot.content, bot.settings.method, vectors, loaded.learned, solution)
    if is_large:
        heap.trim()
    return model


def _empty_fit(bot: Summary, loaded: LoadedEncoder) -> Fit:
    centre = hashlib.sha256(loaded.learned.spaces.centre.tobytes()).hexdigest()[:16]
    return Fit(bot.content_hash, loaded.encoder.fingerprint, f"{SOLUTION_VERSION} {centre}")
