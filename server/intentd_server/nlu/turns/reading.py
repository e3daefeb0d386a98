"""From the method's readings of a message's segments to the `Turn` that requests are found in."""

from collections.abc import Sequence

import numpy as np

from intentd_server.arrays import PURPOSE_WIDTH, STANCES, Embedding, Mask, unit
from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.nlu.answer import Options
from intentd_server.nlu.intents.reading import Reading
from intentd_server.nlu.model import Model
from intentd_server.nlu.segments import Segments
from intentd_server.nlu.turns.parts import Part, Turn
from intentd_server.nlu.turns.standing import is_social
from intentd_server.nlu.verdict import decide
from intentd_server.text.folding import says_nothing
from intentd_server.text.segmenter import Outline, count_words

_NO_STANCE = (0.0,) * len(STANCES)
# So few words may only lead up to a value: "mine is".
_LEAD_IN_WORDS = 3
_BEST_ONLY = Options(top_k=1)


def corrected(
    model: Model, text: str, folded: str, reading: Reading, allowed: Mask | None
) -> Reading:
    """Overrule the method for a taught text or an empty one, and heed the marks that it lost."""
    if taught := as_taught(model, text, reading, allowed):
        return taught
    if reading.is_reply:
        return reading
    if says_nothing(folded):
        return reading.rejected()
    if model.accents is None or (odds := model.accents.odds(text, reading.order[0])) is None:
        return reading
    shares = reading.shares * odds
    shares /= shares.sum()
    order = reading.order[np.argsort(-shares[reading.order], kind="stable")]
    return reading._replace(order=order, shares=shares)


def as_taught(model: Model, text: str, reading: Reading, allowed: Mask | None) -> Reading | None:
    if len(text) > EXAMPLE_CHARACTERS:  # Its unread end could say anything.
        return None
    taught = model.intents.as_taught(text, reading, allowed)
    if taught and model.accents and model.accents.odds(text, taught.order[0]) is not None:
        return taught if model.intents.exact.has_with_same_accents(text) else None
    return taught


def read_turn(
    model: Model,
    message: str,
    segments: Segments,
    embeddings: Sequence[Embedding],
    readings: Sequence[Reading],
    allowed: Mask | None,
) -> Turn:
    """For a message with an outline, when some intent is allowed."""
    intents, outline = model.intents, segments.outline
    assert outline
    first, last = outline.sentences[0][0].start, outline.sentences[-1][-1].end

    def part(start: int, end: int, number: int, text: str) -> Part:
        folded, embedding = segments.texts[number], embeddings[number]
        reading = corrected(model, text, folded, readings[number], allowed)
        verdict = decide(reading, intents.names, allowed, _BEST_ONLY)
        ((name, confidence),) = verdict.ranking
        intent, refusal = intents.labels[name], reading.refusal
        declined = refusal is not None and bool(refusal.ruled_out[intent])
        stance: Sequence[float] = _NO_STANCE
        usual = stance
        if intents.stances is not None:
            stance = embedding.vector[-PURPOSE_WIDTH:][: len(STANCES)].tolist()
            usual = intents.stances[intent].tolist()
        return Part(
            *(start, end, folded, embedding, reading, intent, confidence),
            accepted=not verdict.out_of_domain,
            vetoed=declined or (reading.accepted and verdict.out_of_domain),
            is_reply=bool(intents.replies[intent]),
            only_described=intents.only_described[intent],
            stance=stance,
            usual_stance=usual,
            meaning=unit((embedding.vector - intents.centre)[:-PURPOSE_WIDTH]),
        )

    # With the message's end, which tells a text past the limit from a taught one.
    own_words = outline.own_words + message[EXAMPLE_CHARACTERS:]
    whole = part(first, last, segments.places[0, len(outline.own_words)], own_words)
    if own_words != message and _is_better(
        as_sent := part(first, last, 0, message), whole, outline
    ):
        whole = as_sent
    return Turn.of(
        outline,
        whole,
        lambda start, end: part(start, end, segments.places[start, end], own_words[start:end]),
    )


def _is_better(as_sent: Part, own: Part, outline: Outline) -> bool:
    """A value may be what its intent is known by. A quote or a mention can only confirm."""
    if own.vetoed or not as_sent.accepted:
        return False
    if outline.decorated or as_sent.intent == own.intent:
        return as_sent.intent == own.intent and not own.accepted
    if not own.accepted or own.is_reply or is_social(own):
        return True
    return count_words(own.text) <= _LEAD_IN_WORDS and as_sent.confidence > own.confidence
