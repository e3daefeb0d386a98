"""From raw text to an answer, in two stages: `embed` runs the encoder, and `score` never does.

A message is cut into segments, the first of which is the whole of it. Each segment is embedded and
read once, and the readings are combined. No digit of an answer depends on the other messages.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from intentd_server.arrays import Embedding, Mask
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.groups import in_groups
from intentd_server.nlu.answer import Answer, Options, Request
from intentd_server.nlu.intents.model import Reading
from intentd_server.nlu.model import Model
from intentd_server.nlu.verdict import NO_INTENTS, decide
from intentd_server.text.folding import fold, says_nothing
from intentd_server.text.segmenter import sentences


class TextEncoder(Protocol):
    def embed(self, texts: Sequence[str], *, layers: bool = False) -> Sequence[Embedding]: ...

    def is_word(self, word: str) -> bool: ...


class Question(NamedTuple):
    model: Model
    text: str
    options: Options


class Embedded(NamedTuple):
    question: Question
    segments: Sequence[str]
    """Folded, and with their typos corrected."""
    embeddings: Sequence[Embedding]


def answer(
    model: Model, texts: Sequence[str], options: Options, encoder: TextEncoder
) -> list[Answer]:
    return score(embed([Question(model, text, options) for text in texts], encoder))


def embed(questions: Sequence[Question], encoder: TextEncoder) -> list[Embedded]:
    """For bots that share an encoder."""
    segments = [_segments(question, encoder) for question in questions]
    layers = any(question.model.intents.reads_layers for question in questions)
    embeddings = iter(encoder.embed([text for own in segments for text in own], layers=layers))
    return [
        Embedded(question, own, list(islice(embeddings, len(own))))
        for question, own in zip(questions, segments, strict=True)
    ]


def score(messages: Sequence[Embedded]) -> list[Answer]:
    return in_groups(messages, lambda message: message.question.model, _score_for_one_model)


def _segments(question: Question, encoder: TextEncoder) -> list[str]:
    model = question.model
    whole = fold(question.text[:EXAMPLE_CHARACTERS])[:EXAMPLE_CHARACTERS]
    if model.speller:
        whole = model.speller.correct(whole, encoder.is_word)
    return [whole, *sentences(whole)] if model.reads_parts else [whole]


def _score_for_one_model(messages: Sequence[Embedded]) -> list[Answer]:
    intents = messages[0].question.model.intents
    if not intents.names:
        return [_answer(message, []) for message in messages]
    texts = [text for message in messages for text in message.segments]
    embeddings = [embedding for message in messages for embedding in message.embeddings]
    odds = [own for message in messages for own in _odds(len(message.segments) - 1)]
    readings = iter(intents.read(texts, embeddings, odds))
    return [_answer(one, list(islice(readings, len(one.segments)))) for one in messages]


def _odds(parts: int) -> list[float]:
    """Each further look is one more chance of a false match, so each needs better odds."""
    return [1.0, *(1 / parts for _ in range(parts))]


def _answer(message: Embedded, readings: Sequence[Reading]) -> Answer:
    (model, text, options), whole = message.question, message.embeddings[0]
    intents, verdict = model.intents, NO_INTENTS
    if readings:
        allowed = intents.mask(options.allowed_intents)
        verdict = decide(_combined(message, readings, allowed), intents.names, allowed, options)
    named = dict.fromkeys(options.allowed_intents or ())
    return Answer(
        *verdict,
        truncated=whole.truncated or len(text) > EXAMPLE_CHARACTERS,
        nearest_examples=intents.exact.nearest(whole.vector) if options.explain else (),
        unknown_intents=[name for name in named if name not in intents.labels],
        vector=whole.vector,
        method=intents.method,
        requests=() if verdict.out_of_domain else [Request(*verdict.ranking[0], 0, len(text))],
    )


def _combined(message: Embedded, readings: Sequence[Reading], allowed: Mask | None) -> Reading:
    """Overrule the method for a taught text, an empty one, or a long one that it rejects."""
    (model, text, _), (whole, *parts) = message.question, readings
    if len(text) <= EXAMPLE_CHARACTERS and (
        taught := model.intents.as_taught(text, whole, allowed)
    ):
        return taught
    if says_nothing(message.segments[0]):
        return whole.rejected()
    if whole.accepted:
        return whole
    accepted = (part for part in parts if part.accepted)
    best = max(accepted, key=lambda part: part.confidence, default=whole)
    # One sentence may name the action that another declines.
    return best._replace(psi=whole.psi, refusal=best.refusal or whole.refusal)
