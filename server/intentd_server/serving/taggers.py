"""Fitting entity taggers, from the same encoder run that gives their examples' sentence vectors."""

import asyncio
from collections.abc import Sequence

from intentd_server.arrays import Halves
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.entities.lessons import Lesson
from intentd_server.nlu.entities.table import Reading
from intentd_server.nlu.entities.teacher import Teacher
from intentd_server.threads import Threads

# Word vectors take about 600 times their text's bytes, so only so many are held at once.
_BYTES_AT_ONCE = 100_000


class TaggerFits:
    """In two steps, so that the intents can be fitted beside the second."""

    def __init__(self, encoder: Encoder, threads: Threads) -> None:
        self._encoder, self._threads = encoder, threads
        self._waiting: list[Lesson] = []
        self._readings: dict[str, Reading] = {}
        self.fitted: dict[str, bytes] = {}
        """Each lesson's tagger, by its key."""
        self.vectors: dict[str, Halves] = {}
        """The sentence vector of each of their examples."""

    async def read(self, lessons: Sequence[Lesson]) -> None:
        """Complete `vectors`."""
        some: list[Lesson] = []
        for lesson in lessons:
            some.append(lesson)
            if sum(one.size for one in some) >= _BYTES_AT_ONCE or lesson is lessons[-1]:
                await self.fit()
                await self._read(some)
                some = []

    async def fit(self) -> None:
        """Complete `fitted`."""
        waiting, readings = self._waiting, self._readings
        self._waiting, self._readings = [], {}
        waiting.sort(key=lambda lesson: lesson.size)  # So that threads end on short fits.

        async def work() -> None:
            while waiting:
                lesson = waiting.pop()
                lane = self._threads.compute(len(lesson.all_examples))
                self.fitted[lesson.key] = await lane.run(self._teacher.fit, lesson, readings)

        # No more than can run, or the intents' fit would queue behind them all.
        await asyncio.gather(*(work() for _ in waiting[: self._threads.cores]))

    async def _read(self, lessons: list[Lesson]) -> None:
        lane = self._threads.encode
        self._teacher = teacher = await lane.run(Teacher.of, self._encoder)
        texts = await lane.run(teacher.texts_to_read, lessons)
        read = await lane.map(teacher.read, texts, self._encoder.batch_size, len)
        self._waiting, self._readings = lessons, dict(zip(texts, read, strict=True))
        taught = (one.text for lesson in lessons for one in lesson.all_examples)
        self.vectors.update((text, self._readings[text].vector) for text in taught)
