"""What a list, a pattern or a built-in type sees in a message, before the sources are merged."""

from typing import NamedTuple

from intentd_server.nlu.entities.builtin.candidate import Value


class Mention(NamedTuple):
    type: str
    start: int
    end: int
    value: Value
    confidence: float
    """On the scale of a built-in `Candidate`: below `STANDS_ALONE` it needs other evidence."""
