"""The texts that the encoder reads for one message."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from intentd_server.domain.limits import EXAMPLE_CHARACTERS
from intentd_server.nlu.model import Model
from intentd_server.nlu.turns.parts import spans
from intentd_server.text.folding import fold
from intentd_server.text.segmenter import Outline, outline

# Folding can make eighteen characters of one, which no real text does throughout.
_MOST_GROWTH = 3


class Segments(NamedTuple):
    texts: Sequence[str]
    """Folded, and with their typos corrected. The first is the whole message, as it was sent."""
    outline: Outline | None = None
    """None for a plain message, which has no other segment."""
    places: Mapping[tuple[int, int], int] = {}
    """Which of `texts` each span of the outline's own words has."""


def segments_of(model: Model, message: str, is_word: Callable[[str], bool]) -> Segments:
    message, speller = message[:EXAMPLE_CHARACTERS], model.speller
    whole = fold(message)[:EXAMPLE_CHARACTERS]
    if speller is None:
        return Segments((whole,))
    if (shape := outline(message)) is None:
        return Segments((speller.correct(whole, is_word),))
    numbers, places = {whole: 0}, {}
    for start, end in ((0, len(message)), *spans(shape)):
        text = fold(shape.own_words[start:end])[: _MOST_GROWTH * (end - start)]
        places[start, end] = numbers.setdefault(text[:EXAMPLE_CHARACTERS], len(numbers))
    return Segments([speller.correct(text, is_word) for text in numbers], shape, places)


def estimated_cost(message: str) -> float:
    """Guess, from the length alone, how many short messages' work this one is."""
    length = min(len(message), EXAMPLE_CHARACTERS)
    return 1 + max(length - 40, 0) / 20
