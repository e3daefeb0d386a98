"""Erasing given texts from all that a bot keeps: traffic, examples, history and vectors."""

from collections.abc import Sequence
from functools import cache

from intentd_server.authoring.edits import removing
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.writer import Plan, Target, Writer
from intentd_server.domain import limits
from intentd_server.domain.bot import Bot, WriteResult
from intentd_server.review.cards import mask_cards
from intentd_server.review.recorder import Recorder, captured_part, message_id
from intentd_server.serving.loaded import no_such_bot
from intentd_server.store.bot_store import Erasure
from intentd_server.store.store import Store
from intentd_server.text.folding import canonical
from intentd_server.workers import Workers

MOST_TEXTS = 1_000


class Eraser:
    def __init__(
        self, store: Store, writer: Writer, recorder: Recorder, workers: Workers, scrubber: Scrubber
    ) -> None:
        self._store = store
        self._writer = writer
        self._recorder = recorder
        self._workers = workers
        self._scrubber = scrubber

    async def erase(self, target: Target, texts: Sequence[str]) -> WriteResult:
        limits.check_range(len(texts), MOST_TEXTS, "texts: their count")
        # Only this much of a long message was kept.
        texts = [text[: limits.EXAMPLE_CHARACTERS] for text in texts]
        limits.check_examples(texts, "texts")

        async def plan(bot: Bot | None) -> Plan:
            if bot is None:
                raise no_such_bot(target.bot_id)
            await self._recorder.flush(bot.id)
            return await self._workers.slow.run(self._plan, bot, texts)

        result = await self._writer.planned(target, ["erase", texts], plan)
        await self._scrubber.scrub()
        return result

    def _plan(self, bot: Bot, texts: Sequence[str]) -> Plan:
        forms = {form for text in texts for form in (text, mask_cards(captured_part(text)))}
        wanted = set(map(canonical, forms))

        @cache  # Revisions repeat most of their examples.
        def erased(text: str) -> bool:
            return canonical(text) in wanted

        ids = list(map(message_id, forms))
        edit = removing(bot.content, erased)
        undos = self._store.bots.history_without(bot.id, erased)
        found = edit.needs_bot or bool(undos) or self._store.traffic.has_any(bot.id, ids)
        return Plan(edit, erasure=Erasure(ids, undos, found))
