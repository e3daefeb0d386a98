"""Fitting entity taggers, from the same encoder run that gives their examples' sentence vectors."""

import asyncio
from collections.abc import Sequence

from intentd_server.arrays import Halves
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.entities.lessons import Lesson
from intentd_server.nlu.entities.teacher import Teacher
from intentd_server.threads import Threads

# Word vectors take about 600 times their text's bytes, so only so many are held at once.
_BYTES_AT_ONCE = 100_000


async def fit_taggers(
    lessons: Sequence[Lesson], encoder: Encoder, threads: Threads
) -> tuple[dict[str, bytes], dict[str, Halves]]:
    """Give each lesson's tagger by its key, and the sentence vector of each of their examples."""
    taggers: dict[str, bytes] = {}
    vectors: dict[str, Halves] = {}
    if not lessons:
        return taggers, vectors
    teacher = await threads.encode.run(Teacher.of, encoder)

    async def fit_together(some: Sequence[Lesson]) -> None:
        some = sorted(some, key=lambda lesson: -lesson.size)  # So that threads end on short fits.
        texts = await threads.encode.run(teacher.texts_to_read, some)
        read = await threads.encode.map(teacher.read, texts, encoder.batch_size, len)
        readings = dict(zip(texts, read, strict=True))
        fits = (
            threads.compute(len(one.all_examples)).run(teacher.fit, one, readings) for one in some
        )
        for lesson, blob in zip(some, await asyncio.gather(*fits), strict=True):
            taggers[lesson.key] = blob
            vectors.update((one.text, readings[one.text].vector) for one in lesson.all_examples)

    waiting: list[Lesson] = []
    for lesson in lessons:
        waiting.append(lesson)
        if sum(one.size for one in waiting) >= _BYTES_AT_ONCE or lesson is lessons[-1]:
            await fit_together(waiting)
            waiting = []
    return taggers, vectors
