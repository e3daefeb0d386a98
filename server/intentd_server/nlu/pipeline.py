"""From raw text to an answer, in two stages: `embed` runs the encoder, and `score` never does.

A message is cut into segments, the first of which is the whole of it. Each segment is embedded and
read once, and the readings are combined. No digit of an answer depends on the other messages.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from intentd_server.arrays import Embedding, Mask
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.groups import in_groups
from intentd_server.nlu.answer import Answer, Entity, Options, Request
from intentd_server.nlu.entities.extractor import Extractor, Passage
from intentd_server.nlu.intents.reading import Reading
from intentd_server.nlu.model import Model
from intentd_server.nlu.segments import Segments, segments_of
from intentd_server.nlu.turns.outcome import outcome_of
from intentd_server.nlu.turns.parts import Turn
from intentd_server.nlu.turns.passages import passages
from intentd_server.nlu.turns.reading import as_taught, corrected, read_turn
from intentd_server.nlu.verdict import NO_INTENTS, Verdict, decide


class TextEncoder(Protocol):
    def embed(self, texts: Sequence[str], *, layers: bool = False) -> Sequence[Embedding]: ...

    def is_word(self, word: str) -> bool: ...


class Question(NamedTuple):
    model: Model
    text: str
    options: Options


class Embedded(NamedTuple):
    question: Question
    segments: Segments
    embeddings: Sequence[Embedding]
    """One for each segment."""
    is_word: Callable[[str], bool]


def answer(
    model: Model, texts: Sequence[str], options: Options, encoder: TextEncoder
) -> list[Answer]:
    return score(embed([Question(model, text, options) for text in texts], encoder))


def embed(questions: Sequence[Question], encoder: TextEncoder) -> list[Embedded]:
    """For bots that share an encoder."""
    is_word = encoder.is_word
    segments = [segments_of(model, text, is_word) for model, text, _ in questions]
    layers = any(question.model.reads_layers for question in questions)
    texts = [text for own in segments for text in own.texts]
    embeddings = iter(encoder.embed(texts, layers=layers))
    return [
        Embedded(question, own, list(islice(embeddings, len(own.texts))), is_word)
        for question, own in zip(questions, segments, strict=True)
    ]


def score(messages: Sequence[Embedded]) -> list[Answer]:
    return in_groups(messages, lambda message: message.question.model, _score_for_one_model)


def read(messages: Sequence[Embedded], masks: Sequence[Mask | None]) -> list[list[Reading]]:
    """Read every segment of messages to one bot, under each message's allowed intents."""
    intents = messages[0].question.model.intents
    if not intents.names:
        return [[] for _ in messages]
    texts = [text for message in messages for text in message.segments.texts]
    embeddings = [embedding for message in messages for embedding in message.embeddings]
    allowed = [mask for one, mask in zip(messages, masks, strict=True) for _ in one.embeddings]
    readings = iter(intents.read(texts, embeddings, allowed))
    return [list(islice(readings, len(message.embeddings))) for message in messages]


def _score_for_one_model(messages: Sequence[Embedded]) -> list[Answer]:
    intents = messages[0].question.model.intents
    masks = [intents.mask(message.question.options.allowed_intents) for message in messages]
    return list(map(_answer, messages, read(messages, masks), masks))


def _answer(message: Embedded, readings: Sequence[Reading], allowed: Mask | None) -> Answer:
    (model, text, options), segments, embeddings, _ = message
    if not readings:
        return _plain_answer(message, NO_INTENTS)
    reading: Reading | None
    if segments.outline is None or not (allowed is None or allowed.any()):
        reading = corrected(model, text, segments.texts[0], readings[0], allowed)
    elif not (reading := as_taught(model, text, readings[0], allowed)):
        turn = read_turn(model, text, segments, embeddings, readings, allowed)
        return _turn_answer(message, turn, allowed)
    return _plain_answer(message, decide(reading, model.intents.names, allowed, options))


def _plain_answer(message: Embedded, verdict: Verdict) -> Answer:
    (model, text, _), whole = message.question, message.embeddings[0]
    accepted = not verdict.out_of_domain
    requests = (Request(*verdict.ranking[0], 0, len(text)),) if accepted else ()
    entities: Sequence[Entity] = ()
    if model.entities:
        text = text[:EXAMPLE_CHARACTERS]
        passage = Passage(0, len(text), whole, verdict.ranking, accepted)
        entities = _entities(message, model.entities, text, [passage])
    return _completed(message, verdict, requests, entities, whole.truncated)


def _turn_answer(message: Embedded, turn: Turn, allowed: Mask | None) -> Answer:
    (model, text, options), whole = message.question, message.embeddings[0]
    verdict, requests, judged = outcome_of(turn, model.intents, allowed, options)
    entities: Sequence[Entity] = ()
    if model.entities:
        own = passages(turn, text[:EXAMPLE_CHARACTERS], whole, judged)
        entities = _entities(message, model.entities, turn.outline.unquoted, own)
    truncated = any(clause.embedding.truncated for clause in turn.clauses)
    return _completed(message, verdict, requests, entities, truncated)


def _entities(
    message: Embedded, extractor: Extractor, text: str, own: Sequence[Passage]
) -> list[Entity]:
    model, _, options = message.question

    def is_word(word: str) -> bool:
        return bool(model.speller and model.speller.knows(word)) or message.is_word(word)

    return extractor.extract(text, own, options, is_word)


def _completed(
    message: Embedded,
    verdict: Verdict,
    requests: Sequence[Request],
    entities: Sequence[Entity],
    truncated: bool,
) -> Answer:
    (model, text, options), vector = message.question, message.embeddings[0].vector
    intents, named = model.intents, options.allowed_intents
    return Answer(
        *verdict,
        truncated or len(text) > EXAMPLE_CHARACTERS,
        intents.exact.nearest(vector) if options.explain else (),
        [name for name in dict.fromkeys(named) if name not in intents.labels] if named else (),
        vector,
        intents.method,
        requests,
        entities,
    )
