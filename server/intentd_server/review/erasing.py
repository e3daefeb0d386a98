"""Erasing given texts from all that a bot keeps: traffic, examples, history and vectors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from intentd_server.authoring.edits import returning_to
from intentd_server.authoring.preparing import Plan
from intentd_server.authoring.scrubbing import Scrubber
from intentd_server.authoring.write_queue import Target
from intentd_server.authoring.writer import Writer
from intentd_server.domain import limits
from intentd_server.domain.bot import WriteResult
from intentd_server.review.cards import mask_cards
from intentd_server.review.recorder import Recorder, captured_part, message_id
from intentd_server.store.bot_store import BotStore
from intentd_server.store.snapshots import StoredBot
from intentd_server.text.folding import canonical

MOST_TEXTS = 1_000


class Eraser:
    def __init__(
        self, store: BotStore, writer: Writer, recorder: Recorder, scrubber: Scrubber
    ) -> None:
        self._store = store
        self._writer = writer
        self._recorder = recorder
        self._scrubber = scrubber

    async def erase(self, target: Target, texts: Sequence[str]) -> WriteResult:
        limits.check_range(len(texts), MOST_TEXTS, "texts: their count")
        # Only this much of a long message was kept.
        texts = [text[: limits.EXAMPLE_CHARACTERS] for text in texts]
        limits.check_examples(texts, "texts")
        await self._recorder.flush(target.bot_id)
        result = await self._writer.planned(target, ["erase", texts], partial(self._plan, texts))
        await self._scrubber.scrub()
        return result

    def _plan(self, texts: Sequence[str], bot: StoredBot) -> Plan:
        forms = {form for text in texts for form in (text, mask_cards(captured_part(text)))}
        wanted = set(map(canonical, forms))

        @lru_cache(limits.EXAMPLES_PER_BOT)  # A block's versions repeat most of its examples.
        def erased(text: str) -> bool:
            return canonical(text) in wanted

        erasure = self._store.erasure(bot.summary.id, erased, list(map(message_id, forms)))
        edit = returning_to(replace(bot.bot, content=erasure.content))
        return Plan(replace(edit, language=None, encoder=None, method=None), erasure=erasure)
