"""The stretch of a turn that each request's entities are read from."""

from collections.abc import Sequence

from intentd_server.arrays import Embedding
from intentd_server.nlu.entities.extractor import Passage
from intentd_server.nlu.turns.outcome import Judged
from intentd_server.nlu.turns.parts import Turn
from intentd_server.text.offsets import places, words
from intentd_server.text.segmenter import extent


def passages(
    turn: Turn, message: str, as_sent: Embedding, judged: Sequence[Judged]
) -> list[Passage]:
    """A lone request has all of the message, since a story may hold its values."""
    text, own_words = turn.outline.unquoted, turn.outline.own_words
    alone = len(judged) == 1 and not any(part.reading.refusal for part in turn.clauses)
    found = []
    for (part, _, _, start, end), verdict in judged:
        if alone and not as_sent.truncated:
            start, end = extent(text)
        if as_sent.truncated or (part[:2] == (start, end) and text[start:end] in own_words):
            start, end, embedding = part.start, part.end, part.embedding
        else:  # No other segment has just these words, and only the whole has links and ids.
            embedding = _narrowed(as_sent, message, start, end)
        found.append(Passage(start, end, embedding, verdict.ranking, not verdict.out_of_domain))
    return found


def _narrowed(whole: Embedding, text: str, start: int, end: int) -> Embedding:
    """Keep the tokens of text[start:end], as they were read within the whole."""
    if whole.layers is None:
        return whole
    own = words(text)
    moved = zip(own, places(own, whole.text), strict=True)
    within = [place for word, place in moved if start <= word.start < end] or [(0, 0)]
    first, last = within[0][0], within[-1][1]
    kept = [n for n, (left, right) in enumerate(whole.offsets) if left < last and right > first]
    offsets = [(max(whole.offsets[n][0] - first, 0), whole.offsets[n][1] - first) for n in kept]
    return whole._replace(
        layers=whole.layers[:, kept], text=whole.text[first:last], offsets=offsets
    )
