"""A test message."""

from typing import NamedTuple

from intentd_server.domain.content import Span, Texts


class LabeledText(NamedTuple):
    """A message with its right answer, and the context in which it is asked."""

    text: str
    intent: str | None
    """None means out of domain."""
    spans: tuple[Span, ...] = ()
    allowed_intents: Texts | None = None
    expected_entities: Texts = ()
