"""A message's sentences and clauses, each with what the bot makes of it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from intentd_server.arrays import Embedding, Floats
from intentd_server.nlu.intents.reading import Reading
from intentd_server.text.segmenter import Clause, Outline


class Part(NamedTuple):
    start: int
    end: int
    text: str
    """Folded."""
    embedding: Embedding
    reading: Reading
    intent: int
    """The best of those that are allowed."""
    confidence: float
    accepted: bool
    vetoed: bool
    """Whether it declines that intent, or clearly means one that is not allowed."""
    is_reply: bool
    """Whether that is one of the bot's yes and no intents."""
    only_described: bool
    """Whether that intent has a description and no example."""
    stance: Sequence[float]
    """Zeros if the encoder reads none."""
    usual_stance: Sequence[float]
    """That of the intent's examples."""
    meaning: Floats
    """Centred, and of length 1."""

    def overlaps(self, other: "Part") -> bool:
        return self.start < other.end and other.start < self.end


class Turn(NamedTuple):
    outline: Outline
    whole: Part
    """All of the writer's own words."""
    sentences: Sequence[Part]
    clauses: Sequence[Part]
    joints: Sequence[Clause]
    """One for each clause."""

    @classmethod
    def of(cls, outline: Outline, whole: Part, read: Callable[[int, int], Part]) -> "Turn":
        joints = [clause for sentence in outline.sentences for clause in sentence]
        parts = {span: read(*span) for span in spans(outline)}
        parts[joints[0].start, joints[-1].end] = whole
        sentences = [parts[own[0].start, own[-1].end] for own in outline.sentences]
        return cls(outline, whole, sentences, [parts[one[:2]] for one in joints], joints)

    def parts(self) -> list[Part]:
        """Each once, from the whole down."""
        return list({one[:2]: one for one in (self.whole, *self.sentences, *self.clauses)}.values())


def spans(outline: Outline) -> Iterator[tuple[int, int]]:
    """The places that are read beside the whole. Each word is in two of them at most."""
    for sentence in outline.sentences:
        if len(outline.sentences) > 1:
            yield sentence[0].start, sentence[-1].end
        if len(sentence) > 1:
            yield from (clause[:2] for clause in sentence)
