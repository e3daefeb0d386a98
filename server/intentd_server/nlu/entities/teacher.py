"""What the encoder reads for a lesson: its examples, and a few that every team would agree with."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest

from intentd_server.domain.content import Example, Span, plain
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.probes import PROBES
from intentd_server.nlu.entities import fitting, sentences
from intentd_server.nlu.entities.fitting import Reading
from intentd_server.nlu.entities.lessons import Label, Lesson
from intentd_server.text.offsets import words

# Every lesson learns that these hold no value, or a small one would find values in them.
_SMALL_TALK = (
    *("yes", "no", "ok", "hello", "what?", "never mind", "not sure", "stop", "thanks a lot"),
    *("sorry, i don't know", "can you help me please", "um, maybe something else then"),
)
_BARE_VALUES = 2


class Teacher:
    """Threads may share one."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.mix = sentences.layer_mix(encoder.embed(PROBES[:-1], layers=True))
        self._small_talk = dict(zip(_SMALL_TALK, self.read(_SMALL_TALK), strict=True))

    @staticmethod
    @lru_cache(maxsize=16)
    def of(encoder: Encoder) -> "Teacher":
        return Teacher(encoder)

    def texts_to_read(self, lessons: Iterable[Lesson]) -> list[str]:
        examples = (one for own in lessons for one in (*own.all_examples, *_bare_values(own)))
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
        own = {text: readings[text] for text in self.texts_to_read([lesson])}
        guesses = [*plain(text for text in _SMALL_TALK if text not in own), *_bare_values(lesson)]
        return fitting.fit(lesson, guesses, self._small_talk | own, self.mix).to_bytes()

    def teach(self, lessons: Sequence[Lesson]) -> dict[str, bytes]:
        """All of the above on one thread: each lesson's tagger, by its key."""
        texts = self.texts_to_read(lessons)
        readings = dict(zip(texts, self.read(texts), strict=True))
        return {lesson.key: self.fit(lesson, readings) for lesson in lessons}


def _bare_values(lesson: Lesson) -> list[Example]:
    """A few values of each type with no words around them, as the answer to a question has."""
    values: dict[str, dict[Label, list[Example]]] = {}
    for example in lesson.all_examples:
        for start, end, kind, role, _ in example.spans:
            bare = Example(example.text[start:end], (Span(0, end - start, kind, role),))
            values.setdefault(kind, {}).setdefault((kind, role), []).append(bare)
    chosen: list[Example] = []
    for by_role in values.values():
        in_turn = (one for row in zip_longest(*by_role.values()) for one in row if one)
        distinct = {one.text.lower(): one for one in reversed(list(in_turn))}
        chosen += list(distinct.values())[-_BARE_VALUES:]
    return chosen
