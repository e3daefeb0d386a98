"""Scoring a stored bot, or a change to it that is never published."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from intentd_server import limits
from intentd_server.arrays import Embedding, Halves
from intentd_server.bot import Bot, Content, Row
from intentd_server.bots.edits import Edit, apply
from intentd_server.bots.encoder_pool import EncoderPool
from intentd_server.bots.loaded import LoadedBots, no_such_bot
from intentd_server.bots.workers import Workers
from intentd_server.classifiers.answer import Options
from intentd_server.classifiers.model import Model, answer
from intentd_server.encoders.encoder import Encoder
from intentd_server.errors import InvalidInputError
from intentd_server.evaluation.folds import folds
from intentd_server.evaluation.metrics import Judged
from intentd_server.evaluation.summary import Summary, summarise
from intentd_server.formats.draft import listing
from intentd_server.store.bot_store import BotStore
from intentd_server.text import canonical, fold

DEFAULT_PRECISION = 0.95
# Each holds a model of its own, so this bounds an evaluation's memory.
_FOLDS_AT_ONCE = 2
_TOGETHER = 32


@dataclass(frozen=True)
class Evaluation:
    revision: int
    summary: Summary
    messages: list[tuple[str, Judged]]
    changes: list[tuple[str, str | None, str | None]]
    """A text, the stored bot's answer and the candidate's."""
    notes: list[str]


class _StoredFirst:
    """An encoder that looks among a bot's stored embeddings before it computes one."""

    def __init__(self, encoder: Encoder, vectors: Mapping[str, Halves]) -> None:
        self._encoder = encoder
        self._vectors = {fold(text): vector for text, vector in vectors.items()}
        self.is_word = encoder.is_word

    def embed(self, texts: Sequence[str], *, layers: bool = False) -> list[Embedding]:
        stored = {} if layers else self._vectors
        new = iter(self._encoder.embed([t for t in texts if t not in stored], layers=layers))
        return [Embedding(stored[t], False) if t in stored else next(new) for t in texts]


class Evaluator:
    def __init__(
        self, store: BotStore, loaded: LoadedBots, encoders: EncoderPool, workers: Workers
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._encoders = encoders
        self._workers = workers

    async def evaluate(
        self, bot_id: str, tests: Sequence[Row], candidate: Edit | None, precision: float
    ) -> Evaluation:
        compute = self._workers.slow.run
        await compute(_check, bot_id, tests, precision)
        bot = stored = await self._workers.writes.run(self._store.bot, bot_id)
        if candidate:
            await compute(candidate.check, list(self._encoders.config.models))
            settings, content, result = await compute(
                apply, replace(candidate, keep_examples=False), stored
            )
            bot = Bot(bot_id, result.revision, settings, content)
        if bot is None:
            raise no_such_bot(bot_id)

        known = bot.content.intents
        rows = [(text, name if name in known else None) for text, name in tests]
        splits = [(bot.content, rows)] if tests else await compute(list, folds(bot.content))
        judged = await self._judge(bot, splits)
        messages = [(row[0], judged[row]) for row in rows or bot.content.rows() if row in judged]
        if not messages:
            raise InvalidInputError(
                "tests is empty, and no intent has two examples to cross-validate. Give a test "
                "file, or teach more examples."
            )
        changes = []
        if candidate and stored:
            asked = rows or stored.content.rows() + bot.content.rows()
            before = await self._judge(stored, [(stored.content, asked)])
            after = judged if tests else await self._judge(bot, [(bot.content, asked)])
            answers = dict.fromkeys((r[0], before[r].answer, after[r].answer) for r in asked)
            changes = [(text, old, new) for text, old, new in answers if old != new]
        summary = await compute(summarise, [answer for _, answer in messages], precision)
        notes = await compute(_notes, bot.content, tests, [answer for _, answer in messages])
        return Evaluation(bot.revision, summary, messages, changes, notes)

    async def _judge(
        self, bot: Bot, splits: Sequence[tuple[Content, list[Row]]]
    ) -> dict[Row, Judged]:
        """For each split, teach its part of the bot and answer its rows."""
        loaded, embeddings, _ = await self._loaded.embed(bot)
        vectors = embeddings.vectors
        judged: dict[Row, Judged] = {}
        encoder = await self._workers.slow.run(_StoredFirst, loaded.encoder, vectors)
        options = Options(top_k=1, confidence_threshold=bot.settings.confidence_threshold)
        waiting = iter(splits)

        def judge(model: Model, rows: Sequence[Row]) -> list[Judged]:
            answers = answer([(model, text, options) for text, _ in rows], encoder)
            return [
                Judged(gold, a.best, not a.out_of_domain, a.confidence, a.psi)
                for (_, gold), a in zip(rows, answers, strict=True)
            ]

        async def work() -> None:
            for content, rows in waiting:
                model = await self._workers.slow.run(
                    Model, content, bot.settings.method, vectors, loaded.learned
                )
                distinct = list(dict.fromkeys(rows))
                found = await self._workers.bulk.map(partial(judge, model), distinct, _TOGETHER)
                judged.update(zip(distinct, found, strict=True))

        await asyncio.gather(*(work() for _ in range(_FOLDS_AT_ONCE)))
        return judged


def _check(bot_id: str, tests: Sequence[Row], precision: float) -> None:
    limits.check_bot_id(bot_id)
    limits.check_count(len(tests), limits.EXAMPLES_PER_BOT, "tests", "rows", "Use a sample.")
    for index, (text, _) in enumerate(tests):
        limits.check_no_nul(text, f"tests[{index}]")
    if not 0 < precision <= 1:
        raise InvalidInputError(f"precision is {precision}. Give a value above 0 and up to 1.")


def _notes(content: Content, tests: Sequence[Row], answers: Sequence[Judged]) -> list[str]:
    notes, expected = [], {answer.gold for answer in answers}
    if unknown := sorted({name for _, name in tests if name and name not in content.intents}):
        notes.append(f"Labels that the bot lacks count as out of domain: {listing(unknown)}.")
    if untested := [name for name in content.intents if name not in expected]:
        reason = "no test message" if tests else "a single example"
        notes.append(f"Intents that were not tested, having {reason}: {listing(untested)}.")
    taught = set(map(canonical, content.texts()))
    if seen := sum(canonical(text) in taught for text, _ in tests):
        notes.append(f"Test messages that are also examples, which flatters the bot: {seen:,}.")
    if not tests:
        notes.append("Examples resemble each other more than real messages do, so expect less.")
    if None not in expected:
        notes.append("No message was out of domain, so real traffic will need a higher threshold.")
    return notes
