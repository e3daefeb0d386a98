"""What the encoder reads for a lesson: its examples, and a few that every team would agree with."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from intentd_server.domain.content import plain
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.probes import PROBES
from intentd_server.nlu.entities import fitting, sentences
from intentd_server.nlu.entities.everyday import small_talk
from intentd_server.nlu.entities.guesses import guesses
from intentd_server.nlu.entities.lessons import Lesson
from intentd_server.nlu.entities.table import Reading
from intentd_server.text.offsets import words


class Teacher:
    """Threads may share one."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.mix = sentences.layer_mix(encoder.embed(PROBES[:-1], layers=True))
        self._small_talk = dict[str, Reading]()

    @staticmethod
    @lru_cache(maxsize=16)
    def of(encoder: Encoder) -> "Teacher":
        return Teacher(encoder)

    def texts_to_read(self, lessons: Iterable[Lesson]) -> list[str]:
        examples = (
            one for own in lessons for one in (*own.all_examples, *guesses(own.all_examples))
        )
        return list(dict.fromkeys(example.text for example in examples))

    def read(self, texts: Sequence[str]) -> list[Reading]:
        readings = []
        for text, embedding in zip(texts, self._encoder.embed(texts, layers=True), strict=True):
            sentence = sentences.read(text, own := words(text), embedding, self.mix)
            seen = [own[at] for at in sentence.seen.tolist()]
            readings.append(Reading(seen, sentence, embedding.vector))
        return readings

    def fit(self, lesson: Lesson, readings: Mapping[str, Reading]) -> bytes:
        """Give the lesson's tagger. `readings` has those of `texts_to_read`."""
        examples = lesson.all_examples
        guessed = guesses(examples)
        own = {one.text: readings[one.text] for one in (*examples, *guessed)}
        said = small_talk(word.folded for reading in own.values() for word in reading.words)
        new = [text for text in said if text not in self._small_talk]
        self._small_talk.update(zip(new, self.read(new), strict=True))
        ours = [*plain(text for text in said if text not in own), *guessed]
        own = {text: self._small_talk[text] for text in said} | own
        return fitting.fit(lesson, ours, own, self.mix).to_bytes()

    def teach(self, lessons: Sequence[Lesson]) -> dict[str, bytes]:
        """All of the above on one thread: each lesson's tagger, by its key."""
        texts = self.texts_to_read(lessons)
        readings = dict(zip(texts, self.read(texts), strict=True))
        return {lesson.key: self.fit(lesson, readings) for lesson in lessons}
