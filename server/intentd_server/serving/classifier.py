"""Answers to messages: one at a time through the queue, or many in bulk."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from intentd_server.domain import limits
from intentd_server.domain.bot import Summary
from intentd_server.domain.errors import ServiceError
from intentd_server.domain.reference import Reference
from intentd_server.groups import in_groups
from intentd_server.nlu import pipeline
from intentd_server.nlu.answer import Answer, Options
from intentd_server.nlu.segments import estimated_cost
from intentd_server.serving.building import LoadedBot
from intentd_server.serving.loaded import LoadedBots
from intentd_server.serving.message_queue import MessageQueue
from intentd_server.threads import Threads

# Explaining a message by this many examples is about as much work as answering a short one.
_EXAMPLES_A_UNIT = 2_000


class Message(NamedTuple):
    bot_id: str
    text: str
    options: Options
    min_revision: int = 0
    skip_capture: bool = False

    def checked(self) -> "Message":
        """Refuse a bad message. Of a long one, keep only enough to see that it was long."""
        Reference.parse(self.bot_id)
        limits.check_no_nul(self.text, "text")
        limits.check_threshold(self.options.confidence_threshold)
        if allowed := self.options.allowed_intents:
            remedy = "Name only the bot's intents."
            longest, most = max(map(len, allowed)), limits.INTENT_NAME_CHARACTERS
            limits.check_count(longest, most, "allowed_intents: a name", "characters", remedy)
        if len(self.text) > limits.EXAMPLE_CHARACTERS:
            return self._replace(text=self.text[: limits.EXAMPLE_CHARACTERS + 1])
        return self


class Reply(NamedTuple):
    answer: Answer
    bot: Summary
    fingerprint: str


Asked = tuple[LoadedBot, Message]


class Classifier:
    """It takes messages that are `checked`."""

    def __init__(
        self,
        loaded: LoadedBots,
        threads: Threads,
        max_wait: float,
        capture: Callable[[Message, Reply], None],
        on_device: bool,
    ) -> None:
        self._loaded = loaded
        self._threads = threads
        self._capture = capture
        self._loop = asyncio.get_running_loop()
        self._callers = threading.Lock()
        self.queue = MessageQueue[Asked, Reply](
            _answer,
            min(threads.cores, 2) if on_device else threads.cores,  # A device runs one at a time.
            max_wait,
            fixed_cost=on_device,
            idle=lambda: threads.idle,
        )

    async def classify(
        self, message: Message, owner: Hashable, *, no_deadline: bool = False
    ) -> Reply:
        bot = await self._loaded.answering(message.bot_id, message.min_revision)
        size = estimated_cost(message.text)
        if message.options.explain:
            size += bot.summary.example_count // _EXAMPLES_A_UNIT
        reply = await self.queue.ask((bot, message), size, owner, no_deadline=no_deadline)
        self._capture(message, reply)
        return reply

    def classify_here(self, message: Message) -> Reply | None:
        """Answer on the calling thread, which may be any, unless the bot has to be loaded."""
        if not (bot := self._loaded.ready(message.bot_id, message.min_revision)):
            return None
        alone = self._callers.acquire(blocking=False)
        try:
            (reply,) = _answer([(bot, message)], alone)
        finally:
            if alone:
                self._callers.release()
        if bot.summary.settings.capture.enabled:
            self._loop.call_soon_threadsafe(self._capture, message, reply)
        return reply

    async def classify_batch(
        self, messages: Sequence[Message | ServiceError]
    ) -> list[Reply | ServiceError]:
        """Answer in order. An error keeps its place."""
        results: dict[int, Reply | ServiceError] = {}
        by_bot: dict[str, dict[int, Message]] = {}
        for index, message in enumerate(messages):
            if isinstance(message, Message):
                by_bot.setdefault(message.bot_id, {})[index] = message
            else:
                results[index] = message
        for bot_id, own in by_bot.items():  # One at a time, to stay in the memory budget.
            replies = await self._replies(bot_id, list(own.values()))
            results.update(zip(own, replies, strict=True))
        return [results[index] for index in range(len(messages))]

    async def _replies(self, bot_id: str, own: list[Message]) -> Sequence[Reply | ServiceError]:
        try:
            bot = await self._loaded.answering(bot_id, max(one.min_revision for one in own))
        except ServiceError as error:
            return [error] * len(own)
        questions = [(bot, message) for message in own]
        replies = await self._threads.encode.map(
            _answer, questions, bot.encoder.batch_size, lambda question: len(question[1].text)
        )
        for message, reply in zip(own, replies, strict=True):
            self._capture(message, reply)
        return replies


def _answer(questions: Sequence[Asked], idle: bool = False) -> list[Reply]:
    """With cores `idle`, the encoder takes two."""

    def for_one_encoder(own: Sequence[Asked]) -> list[Reply]:
        encoder = own[0][0].encoder
        asked = [pipeline.Question(bot.model, one.text, _options(bot, one)) for bot, one in own]
        answers = pipeline.score(pipeline.embed(asked, encoder.on_two_threads if idle else encoder))
        return [
            Reply(answer, bot.summary, encoder.fingerprint)
            for (bot, _), answer in zip(own, answers, strict=True)
        ]

    return in_groups(questions, lambda question: question[0].encoder, for_one_encoder)


def _options(bot: LoadedBot, message: Message) -> Options:
    """The caller's, and the bot's where the caller has none."""
    settings, options = bot.summary.settings, message.options
    if settings.confidence_threshold is not None and options.confidence_threshold is None:
        options = options._replace(confidence_threshold=settings.confidence_threshold)
    if settings.time_zone and options.time_zone is None:
        zone, now = ZoneInfo(settings.time_zone), options.now
        # Another offset says that the writer is somewhere else.
        if not now or now.tzname() == "Z" or now.utcoffset() == now.astimezone(zone).utcoffset():
            options = options._replace(time_zone=zone)
    return options
