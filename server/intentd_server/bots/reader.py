"""Reads from bots: answers to messages, and their stored content."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from intentd_server import limits
from intentd_server.bot import Content, Summary
from intentd_server.bots.loaded import LoadedBot, LoadedBots, no_such_bot
from intentd_server.bots.message_queue import MessageQueue
from intentd_server.bots.workers import Workers, start_thread
from intentd_server.classifiers.answer import Answer, Options
from intentd_server.classifiers.model import answer
from intentd_server.encoders.encoder import Encoder
from intentd_server.errors import InvalidInputError, ServiceError
from intentd_server.store.bot_store import BotStore

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1_000


class Message(NamedTuple):
    bot_id: str
    text: str
    options: Options

    def check(self) -> None:
        limits.check_bot_id(self.bot_id)
        limits.check_no_nul(self.text, "text")
        limits.check_threshold(self.options.confidence_threshold)
        count, remedy = len(self.options.allowed_intents or ()), "Name only the bot's intents."
        limits.check_count(count, limits.INTENTS_PER_BOT, "allowed_intents", "names", remedy)


class Reply(NamedTuple):
    answer: Answer
    bot: Summary


Question = tuple[LoadedBot, Message]


class Reader:
    def __init__(
        self, store: BotStore, loaded: LoadedBots, workers: Workers, max_wait: float
    ) -> None:
        self._store = store
        self._loaded = loaded
        self._workers = workers
        self.queue = MessageQueue[Question, Reply](
            lambda questions, alone: _answer(questions, alone and workers.idle),
            workers.threads,
            max_wait,
            start_thread,
        )

    async def classify(self, message: Message, owner: Hashable, *, patient: bool = False) -> Reply:
        message.check()
        bot = await self._loaded.get(message.bot_id)
        return await self.queue.submit((bot, message), owner, patient=patient)

    async def classify_batch(self, messages: Sequence[Message]) -> list[Reply | ServiceError]:
        """Answer in order. A bad message gets its error in its place."""
        results: dict[int, Reply | ServiceError] = {}
        by_bot: dict[str, list[int]] = {}
        for index, message in enumerate(messages):
            try:
                message.check()
                by_bot.setdefault(message.bot_id, []).append(index)
            except InvalidInputError as error:
                results[index] = error
        for bot_id, indexes in by_bot.items():  # One at a time, to stay in the memory budget.
            replies = await self._replies(bot_id, [messages[index] for index in indexes])
            results.update(zip(indexes, replies, strict=True))
        return [results[index] for index in range(len(messages))]

    async def _replies(self, bot_id: str, own: list[Message]) -> Sequence[Reply | ServiceError]:
        try:
            bot = await self._loaded.get(bot_id)
        except ServiceError as error:
            return [error] * len(own)
        return await self._workers.bulk.map(
            _answer, [(bot, m) for m in own], bot.encoder.batch_size
        )

    async def get_bot(self, bot_id: str, *, with_examples: bool) -> tuple[Summary, Content]:
        limits.check_bot_id(bot_id)
        found = await self._workers.writes.run(
            self._store.read, bot_id, with_examples=with_examples
        )
        if found is None:
            raise no_such_bot(bot_id)
        return found

    async def list_bots(self, prefix: str, size: int, token: str) -> tuple[list[Summary], str]:
        """Give one page, and the token of the next: the last id, or empty at the end."""
        limits.check_no_nul(prefix, "prefix")
        limits.check_no_nul(token, "page_token")
        size = min(size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        found = await self._workers.writes.run(self._store.summaries, prefix, token, size + 1)
        return found[:size], found[size - 1].id if len(found) > size else ""


def _answer(questions: Sequence[Question], hurried: bool = False) -> list[Reply]:
    by_encoder: dict[Encoder, list[int]] = {}
    for index, (bot, _) in enumerate(questions):
        by_encoder.setdefault(bot.encoder, []).append(index)
    answers: dict[int, Answer] = {}
    for encoder, indexes in by_encoder.items():
        own = [questions[index] for index in indexes]
        asked = [(bot.model, message.text, _options(bot, message)) for bot, message in own]
        found = answer(asked, encoder.hurried if hurried else encoder)
        answers.update(zip(indexes, found, strict=True))
    return [Reply(answers[index], bot.summary) for index, (bot, _) in enumerate(questions)]


def _options(bot: LoadedBot, message: Message) -> Options:
    threshold = bot.summary.settings.confidence_threshold
    if threshold is None or message.options.confidence_threshold is not None:
        return message.options
    return message.options._replace(confidence_threshold=threshold)
