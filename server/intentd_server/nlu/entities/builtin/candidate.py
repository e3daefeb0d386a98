"""One reading of a span as a built-in type."""

from collections.abc import Mapping
from typing import NamedTuple

Value = str | float | Mapping[str, str | float | None]

# These order readings; they are not fitted probabilities.
SURE = 0.95  # "7 pm", "tomorrow", "$5"
LIKELY = 0.75  # "at 7", "3/4", "the 5th"
STANDS_ALONE = 0.5  # Below this, only the context or a question just asked can accept a reading.
WEAK = 0.25  # "7" as a time or a day, "may" as a month
INSIDE = 0.1  # Part of something else: the 7 of "7 pm" as a number


class Candidate(NamedTuple):
    kind: str
    start: int
    end: int
    value: Value
    confidence: float
