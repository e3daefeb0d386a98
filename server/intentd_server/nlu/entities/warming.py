"""Compiling the tagger's loops ahead of time, so that no caller waits the seconds that it takes."""

from intentd_server.domain.content import Content, Example, Intent, Span
from intentd_server.encoders.encoder import Encoder
from intentd_server.nlu.answer import Options
from intentd_server.nlu.entities.extractor import Extractor, Passage
from intentd_server.nlu.entities.lessons import lessons_of
from intentd_server.nlu.entities.teacher import Teacher


def warm_up(encoder: Encoder) -> None:
    text = "a train to Oslo"
    content = Content({"book": Intent((Example(text, (Span(11, 15, "city"),)),))})
    extractor = Extractor.of(content, Teacher.of(encoder).teach(lessons_of(content)), "", None)
    assert extractor
    passage = Passage(0, len(text), encoder.embed([text], layers=True)[0], [("book", 1.0)], True)
    extractor.extract(text, [passage], Options(), encoder.is_word)
