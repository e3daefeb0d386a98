"""Capturing traffic. An answer only appends to a list, which is written a little later."""

import asyncio
import hashlib
import time
from contextlib import suppress

from intentd_server.domain.errors import StoreError
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.nlu.answer import Answer
from intentd_server.review.cards import mask_cards
from intentd_server.review.doubt import doubt, reason
from intentd_server.serving.classifier import Message, Reply
from intentd_server.store.schema import WAITING
from intentd_server.store.traffic_store import Assessment, Captured, TrafficStore
from intentd_server.text.folding import canonical
from intentd_server.threads import Threads

RANKED = 3
_FLUSH_SECONDS = 2.0
# Past this, messages go uncaptured: a slow store must not grow our memory or hold up answers.
_MOST_UNWRITTEN = 20_000

_Sighting = tuple[Message, Reply, float]


class Recorder:
    def __init__(self, store: TrafficStore, threads: Threads) -> None:
        self._store = store
        self._threads = threads
        self._unwritten: dict[str, list[_Sighting]] = {}
        self._count = 0
        self._any = asyncio.Event()
        self._flushing = asyncio.Lock()
        self.dropped = 0

    def record(self, message: Message, reply: Reply) -> None:
        if not reply.bot.settings.capture.enabled or message.skip_capture:
            return
        if self._count >= _MOST_UNWRITTEN:
            self.dropped += 1
            return
        self._unwritten.setdefault(reply.bot.id, []).append((message, reply, time.time()))
        self._count += 1
        self._any.set()

    async def run(self) -> None:
        while True:
            await self._any.wait()
            await asyncio.sleep(_FLUSH_SECONDS)
            self._any.clear()
            await self.flush_all()

    async def flush_all(self) -> None:
        for bot_id in list(self._unwritten):
            await self.flush(bot_id)

    async def flush(self, bot_id: str) -> None:
        async with self._flushing:
            if not (sightings := self._unwritten.pop(bot_id, [])):
                return
            lost = len(sightings)
            try:
                with suppress(StoreError):
                    await self._threads.write.run(self._write, bot_id, sightings)
                    lost = 0
            finally:
                self._count -= len(sightings)
                self.dropped += lost

    def _write(self, bot_id: str, sightings: list[_Sighting]) -> None:
        captured = []
        for message, reply, when in sightings:
            if text := captured_part(message.text):
                options = message.options
                plain = options.allowed_intents is None and options.confidence_threshold is None
                plain &= message.bot_id == bot_id
                # With the caller's own options or revision in it, it is redone before it is shown.
                change_sequence = (
                    reply.bot.change_sequence if plain and options.top_k >= RANKED else -1
                )
                verdict = assessment(reply.answer, change_sequence, reply.fingerprint)
                if reply.bot.settings.capture.mask_cards and (masked := mask_cards(text)) != text:
                    # The vector was made from the number too.
                    text, verdict = masked, verdict._replace(change_sequence=-1, vector=None)
                captured.append(Captured(message_id(text), text, 1, when, WAITING, verdict))
        self._store.add(bot_id, captured)


def captured_part(text: str) -> str:
    return text[:EXAMPLE_CHARACTERS].strip()


def message_id(text: str) -> str:
    return hashlib.sha256(canonical(text).encode()).hexdigest()[:24]


def assessment(answer: Answer, change_sequence: int, fingerprint: str) -> Assessment:
    vector = answer.vector.astype("<f2").tobytes() if answer.out_of_domain else None
    ranking = answer.ranking[:RANKED]
    return Assessment(change_sequence, reason(answer), doubt(answer), ranking, fingerprint, vector)
