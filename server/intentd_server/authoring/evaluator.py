"""Scoring a stored bot, or a change to it that is never published."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from intentd_server.authoring.edits import apply, report
from intentd_server.authoring.lookup import Catalog
from intentd_server.domain.bot import Bot, WriteResult
from intentd_server.domain.content import Content, Span
from intentd_server.domain.edit import Edit
from intentd_server.domain.errors import InvalidInputError, NotFoundError
from intentd_server.domain.labeled_text import LabeledText, check_tests, labeled_examples
from intentd_server.domain.reference import Reference, bot_id_of, no_such_bot
from intentd_server.encoders.cached import CachedEncoder
from intentd_server.evaluation.entities import Compared, EntityScore, compare, entity_scores
from intentd_server.evaluation.folds import folds
from intentd_server.evaluation.metrics import Judged
from intentd_server.evaluation.summary import Summary, summarise
from intentd_server.formats.report import listing
from intentd_server.groups import in_groups
from intentd_server.nlu.answer import Options
from intentd_server.nlu.model import Model
from intentd_server.nlu.pipeline import TextEncoder, answer
from intentd_server.serving.building import Builder
from intentd_server.serving.encoder_pool import EncoderPool
from intentd_server.serving.models import Models
from intentd_server.store.snapshots import StoredBot
from intentd_server.text.folding import canonical
from intentd_server.threads import Threads

DEFAULT_PRECISION = 0.95
# Each holds a model of its own, so this bounds an evaluation's memory.
_FOLDS_AT_ONCE = 2
_TOGETHER = 64


class Answered(NamedTuple):
    intent: Judged
    entities: Sequence[Span]


Answers = dict[LabeledText, Answered]


@dataclass(frozen=True)
class Evaluation:
    revision: int
    summary: Summary
    entities: list[EntityScore]
    entity_f1: float | None
    messages: list[tuple[str, Judged, Compared]]
    changes: list[tuple[str, str | None, str | None]]
    """A text, the stored bot's answer and the candidate's."""
    notes: list[str]


class Evaluator:
    def __init__(
        self,
        catalog: Catalog,
        models: Models,
        builder: Builder,
        encoders: EncoderPool,
        threads: Threads,
    ) -> None:
        self._catalog = catalog
        self._builder = builder
        self._models = models
        self._encoders = encoders
        self._threads = threads

    async def evaluate(
        self, bot_id: str, tests: Sequence[LabeledText], candidate: Edit | None, precision: float
    ) -> Evaluation:
        await self._threads.fit(len(tests)).run(_check, bot_id, tests, precision)
        found = await self._found(bot_id, needed=candidate is None)
        bot = stored = found.bot if found else None
        size = len(tests) + (stored.content.size if stored else 0)
        compute = self._threads.fit(size + (candidate.size if candidate else 0)).run
        differences: list[str] = []
        if candidate:
            await compute(candidate.check, list(self._encoders.config.models))
            settings, content, diff = await compute(
                apply, replace(candidate, keep_examples=False), stored
            )
            result = report(diff, stored)
            bot = Bot(bot_id_of(bot_id), result.revision, settings, content)
            differences = _differences(result)
        if bot is None:
            raise no_such_bot(bot_id)

        rows = list(tests)
        splits = [(bot.content, rows)] if tests else await compute(list, folds(bot.content))
        judged = await (
            self._served(found, rows)
            if found and tests and not candidate
            else self._judge(bot, splits)
        )
        messages = await compute(_messages, bot.content, rows, judged)
        if not messages:
            raise InvalidInputError(
                "tests is empty, and no intent has two examples to cross-validate. Give a test "
                "file, or teach more examples.",
                "nothing_to_evaluate",
            )
        changes = []
        if candidate and found and stored:
            asked = rows or labeled_examples(stored.content) + labeled_examples(bot.content)
            before = await self._served(found, asked)
            after = judged if tests else await self._judge(bot, [(bot.content, asked)])
            pairs = ((r.text, before[r].intent.answer, after[r].intent.answer) for r in asked)
            changes = [(text, old, new) for text, old, new in dict.fromkeys(pairs) if old != new]
        answers = [answer for _, answer, _ in messages]
        summary = await compute(summarise, answers, precision)
        entities = await compute(entity_scores, [compared for _, _, compared in messages])
        notes = await compute(_notes, bot.content, tests, answers)
        if bot.settings.method == "capsule" and (candidate or not tests):
            notes.append("These figures are adaptive's: no capsule model is trained to evaluate.")
        return Evaluation(bot.revision, summary, *entities, messages, changes, notes + differences)

    async def _found(self, name: str, *, needed: bool) -> StoredBot | None:
        try:
            return await self._catalog.read(name)
        except NotFoundError:
            if needed or name != bot_id_of(name):
                raise
            return None

    async def _served(self, bot: StoredBot, rows: list[LabeledText]) -> Answers:
        loaded = await self._models.settled(bot)
        return await self._answers(bot.bot, loaded.model, loaded.encoder, rows)

    async def _judge(
        self, bot: Bot, splits: Sequence[tuple[Content, list[LabeledText]]]
    ) -> Answers:
        """For each split, teach its part of the bot and answer its rows."""
        loaded = await self._encoders.get(bot.settings.encoder)
        vectors = await self._builder.embed(bot)
        compute = self._threads.fit(len(vectors)).run
        encoder = await compute(CachedEncoder, loaded.encoder, vectors)
        judged: Answers = {}
        waiting = iter(splits)

        async def work() -> None:
            for content, rows in waiting:
                model = await self._builder.fit_part(bot, content, vectors)
                judged.update(await self._answers(bot, model, encoder, rows))

        await asyncio.gather(*(work() for _ in range(_FOLDS_AT_ONCE)))
        return judged

    async def _answers(
        self, bot: Bot, model: Model, encoder: TextEncoder, rows: list[LabeledText]
    ) -> Answers:
        def options(row: LabeledText) -> Options:
            return Options(
                row.allowed_intents,
                top_k=1,
                confidence_threshold=bot.settings.confidence_threshold,
                expected_entities=row.expected_entities,
            )

        def judge_alike(some: Sequence[LabeledText]) -> list[Answered]:
            answers = answer(model, [row.text for row in some], options(some[0]), encoder)
            return [
                Answered(
                    Judged(row.intent, a.best, not a.out_of_domain, a.confidence, a.psi),
                    [Span(one.start, one.end, one.type, one.role) for one in a.entities],
                )
                for row, a in zip(some, answers, strict=True)
            ]

        def judge(some: Sequence[LabeledText]) -> list[Answered]:
            return in_groups(some, options, judge_alike)

        distinct = sorted(dict.fromkeys(rows), key=lambda row: len(row.text))
        found = await self._threads.encode.map(judge, distinct, _TOGETHER)
        return dict(zip(distinct, found, strict=True))


def _check(bot_id: str, tests: Sequence[LabeledText], precision: float) -> None:
    Reference.parse(bot_id)
    check_tests(tests)
    if not 0 < precision <= 1:
        raise InvalidInputError(f"precision is {precision}. Give a value above 0 and up to 1.")


def _messages(
    content: Content, tests: list[LabeledText], judged: Answers
) -> list[tuple[str, Judged, Compared]]:
    rows = tests or [row for row in labeled_examples(content) if row in judged]
    # A type that nobody annotated cannot be judged, and nor can an example that nobody did.
    types = {span.type for row in rows for span in row.spans}
    return [
        (
            row.text,
            judged[row].intent,
            compare(row.spans, judged[row].entities, types if tests or row.spans else ()),
        )
        for row in rows
    ]


def _differences(result: WriteResult) -> list[str]:
    notes = [f"The candidate changes {change}." for change in result.settings_changed]
    if result.metadata_changed:
        notes.append(
            f"The candidate changes intents' metadata: {listing(result.metadata_changed)}."
        )
    if result.intents_removed:
        notes.append(f"The candidate removes intents: {listing(result.intents_removed)}.")
    return notes


def _notes(content: Content, tests: Sequence[LabeledText], answers: Sequence[Judged]) -> list[str]:
    notes, expected = [], {answer.gold for answer in answers}
    if unknown := sorted({name for name in expected if name and name not in content.intents}):
        notes.append(
            f"Labels that the bot lacks count as wrong: {listing(unknown)}. If one means out of "
            "domain, pass it as --out-of-domain-label (out_of_domain_labels)."
        )
    allowed = {name for row in tests for name in row.allowed_intents or ()}
    if unknown := sorted(allowed - content.intents.keys()):
        notes.append(f"Allowed intents that the bot lacks: {listing(unknown)}.")
    if untested := [name for name in content.intents if name not in expected]:
        reason = "no test message" if tests else "a single example"
        notes.append(f"Intents that were not tested, having {reason}: {listing(untested)}.")
    taught = set(map(canonical, content.texts()))
    if seen := sum(canonical(row.text) in taught for row in tests):
        notes.append(f"Test messages that are also examples, which flatters the bot: {seen:,}.")
    if not tests:
        notes.append("Examples resemble each other more than real messages do, so expect less.")
    if None not in expected:
        notes.append("No message was out of domain, so real traffic will need a higher threshold.")
    return notes
