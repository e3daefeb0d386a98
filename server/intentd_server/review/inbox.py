"""Reviewing captured traffic: what to look at first, labelling it, and suggestions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import unit
from intentd_server.authoring.edits import teaching
from intentd_server.authoring.lookup import Catalog
from intentd_server.authoring.preparing import Plan
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.write_queue import Target
from intentd_server.authoring.writer import Writer
from intentd_server.domain import limits
from intentd_server.domain.bot import Summary, WriteResult
from intentd_server.domain.content import Example, Span
from intentd_server.domain.entity_limits import check_spans
from intentd_server.domain.errors import (
    InvalidInputError,
    NotFoundError,
    RevisionConflictError,
    quoted,
)
from intentd_server.encoders.cached import CachedEncoder
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.examples import chunks
from intentd_server.nlu.pipeline import answer
from intentd_server.review import grouping
from intentd_server.review.doubt import REASONS
from intentd_server.review.recorder import RANKED, Recorder, assessment
from intentd_server.review.search import Page, Search
from intentd_server.serving.building import LoadedBot
from intentd_server.serving.loaded import LoadedBots
from intentd_server.store.snapshots import StoredBot
from intentd_server.store.traffic_store import Captured, Hour, TrafficStore
from intentd_server.threads import Threads

DEFAULT_PAGE, MAX_PAGE = 50, 200
DEFAULT_SUGGESTIONS, MAX_SUGGESTIONS = 15, 100
MOST_LABELS = 1_000
GROUPED_MESSAGES = 5_000
# After a change to the bot, one listing answers about this many messages again to find its head.
_REASSESSED = 200


class Label(NamedTuple):
    message_id: str
    intent: str | None = None
    """None is out of domain."""
    dismissed: bool | None = None
    """If it is set, nothing is taught."""
    spans: tuple[Span, ...] = ()


class Suggestion(NamedTuple):
    name: str
    messages: list[Captured]


class Inbox:
    def __init__(
        self,
        store: TrafficStore,
        catalog: Catalog,
        loaded: LoadedBots,
        writer: Writer,
        recorder: Recorder,
        threads: Threads,
        scrubber: Scrubber,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._loaded = loaded
        self._writer = writer
        self._recorder = recorder
        self._threads = threads
        self._scrubber = scrubber

    async def page(self, bot_id: str, search: Search, reason: str, offset: int, limit: int) -> Page:
        """Give messages as the bot answers them now: the inbox's head, unless there is a search."""
        if reason and reason not in REASONS:
            raise InvalidInputError(f"reason {quoted(reason)} is not one of {', '.join(REASONS)}.")
        bot, limit = await self._bot(bot_id), min(limit or DEFAULT_PAGE, MAX_PAGE)
        if not any(search):
            return await self._head(bot, reason, offset, limit)
        which = self._store, bot.summary, reason, offset, limit
        page = await self._threads.compute(bot.summary.settings.capture.max_messages).run(
            search.run, *which
        )
        messages, fresh = await self._reassessed(bot, page.messages)
        await self._keep(bot_id, fresh)
        return page._replace(messages=_because(reason, messages))

    async def _head(self, bot: LoadedBot, reason: str, offset: int, limit: int) -> Page:
        read = self._threads.read.run
        for _ in range(1 + _REASSESSED // max(limit, DEFAULT_PAGE)):
            found = await read(
                self._store.inbox, bot.summary, reason, offset, max(limit, DEFAULT_PAGE)
            )
            page, fresh = await self._reassessed(bot, found)
            if not fresh:
                break
            await self._keep(bot.summary.id, fresh)
        page = sorted(_because(reason, page), key=lambda one: -one.priority)
        return Page(page[:limit], await read(self._store.waiting, bot.summary, reason))

    async def label(self, target: Target, labels: Sequence[Label]) -> WriteResult:
        _check(labels)
        planner = partial(_plan, self._store, labels)
        return await self._writer.planned(target, ["label", labels], planner)

    async def suggest(self, bot_id: str, limit: int) -> list[Suggestion]:
        bot, read = await self._bot(bot_id), self._threads.read.run
        found = await read(self._store.out_of_domain, bot.summary, GROUPED_MESSAGES)
        limit = min(limit or DEFAULT_SUGGESTIONS, MAX_SUGGESTIONS)
        messages, fresh = await self._reassessed(bot, found)
        suggestions = await self._threads.fit(len(found)).run(_suggestions, bot, messages, limit)
        if fresh:
            self._threads.detach(self._keep(bot_id, fresh))
        return suggestions

    async def hours(self, bot_id: str) -> list[Hour]:
        return await self._threads.read.run(self._store.hours, await self._summary(bot_id))

    async def purge(self, bot_id: str) -> int:
        await self._summary(bot_id)
        count = await self._threads.write.run(self._store.purge, bot_id)
        await self._scrubber.scrub()
        return count

    async def _summary(self, bot_id: str) -> Summary:
        await self._recorder.flush(bot_id)
        return await self._catalog.summary(bot_id)

    async def _bot(self, bot_id: str) -> LoadedBot:
        return await self._loaded.get(bot_id, (await self._summary(bot_id)).change_sequence)

    async def _reassessed(
        self, bot: LoadedBot, messages: list[Captured]
    ) -> tuple[list[Captured], list[Captured]]:
        """Answer again those from another state of the bot. Give all, and those."""
        state = bot.summary.change_sequence, bot.encoder.fingerprint
        stale = [
            m for m in messages if (m.assessment.change_sequence, m.assessment.fingerprint) != state
        ]
        if not stale:
            return messages, []
        options = Options(
            top_k=RANKED, confidence_threshold=bot.summary.settings.confidence_threshold
        )

        def again(some: Sequence[Captured]) -> list[Captured]:
            vectors = {
                one.text: np.frombuffer(one.assessment.vector, "<f2")
                for one in some
                if one.assessment.vector and one.assessment.fingerprint == bot.encoder.fingerprint
            }
            texts = [one.text for one in some]
            answers = answer(bot.model, texts, options, CachedEncoder(bot.encoder, vectors))
            pairs = zip(some, answers, strict=True)
            return [one._replace(assessment=assessment(new, *state)) for one, new in pairs]

        fresh = await self._threads.encode.map(again, stale, bot.encoder.batch_size)
        by_id = {one.id: one for one in fresh}
        return [by_id.get(one.id, one) for one in messages], fresh

    async def _keep(self, bot_id: str, fresh: list[Captured]) -> None:
        for part in chunks(len(fresh), _REASSESSED):  # So that other writes get in between.
            await self._threads.write.run(self._store.reassess, bot_id, fresh[part])


def _because(reason: str, messages: list[Captured]) -> list[Captured]:
    return [one for one in messages if reason in ("", one.assessment.reason)]


def _check(labels: Sequence[Label]) -> None:
    limits.check_range(len(labels), MOST_LABELS, "labels: their count")
    if len({label.message_id for label in labels}) < len(labels):
        raise InvalidInputError("labels names a message twice. Give each one label.")
    for label in labels:
        limits.check_no_nul(label.message_id, "labels: a message_id")
        if label.intent is not None:
            limits.check_name(label.intent, "labels")


def _plan(store: TrafficStore, labels: Sequence[Label], stored: StoredBot) -> Plan:
    bot, found = stored.bot, store.named(stored.summary, [label.message_id for label in labels])
    messages = {one.id: one for one in found}
    # A message whose example has been removed since can be decided anew.
    once = {one.text for one in found if one.handled > 0}
    taught = {row for row in bot.content.rows() if row[0] in once} if once else set()
    still = {text for text, _ in taught}
    for label in labels:
        if not (message := messages.get(label.message_id)):
            raise NotFoundError(
                f"labels: there is no message {quoted(label.message_id)}. It may have expired; "
                "list the messages again.",
                "no_such_message",
            )
        same = label.dismissed is None and (message.text, label.intent) in taught
        if message.text in still and not same and label.dismissed is not False:
            raise RevisionConflictError(
                f"labels: {quoted(message.text)} was taught in revision {message.handled}. "
                "Change it among the bot's examples.",
                "already_taught",
                text=message.text,
            )
    lessons = [label for label in labels if label.dismissed is None]
    examples = [Example(messages[one.message_id].text, one.spans) for one in lessons]
    check_spans(examples, "labels")
    return Plan(
        teaching(bot.content, list(zip(examples, (one.intent for one in lessons), strict=True))),
        tuple(one.message_id for one in lessons if messages[one.message_id].text not in still),
        {label.message_id: label.dismissed for label in labels if label.dismissed is not None},
    )


def _suggestions(bot: LoadedBot, messages: list[Captured], limit: int) -> list[Suggestion]:
    unknown = [one for one in messages if one.assessment.vector and one.assessment.doubt]
    if not unknown:
        return []
    intents = bot.model.intents
    vectors = np.array([np.frombuffer(one.assessment.vector or b"", "<f2") for one in unknown])
    meanings = unit((vectors - intents.centre)[:, : bot.encoder.manifest.dimension])
    rows = grouping.groups(meanings, np.array([one.times for one in unknown]), limit)
    groups = [[unknown[row] for row in own] for own in rows]
    background = [one.text for one in unknown] + list(intents.exact.sample(GROUPED_MESSAGES))
    texts = [[one.text for one in group] for group in groups]
    return list(map(Suggestion, grouping.names(texts, background, intents.labels), groups))
