"""A test message."""

from collections.abc import Sequence
from typing import NamedTuple

from intentd_server.domain import limits
from intentd_server.domain.content import Content, Example, Span, Texts
from intentd_server.domain.entity_limits import EXPECTED_ENTITIES, check_spans


class LabeledText(NamedTuple):
    """A message with its right answer, and the context in which it is asked."""

    text: str
    intent: str | None
    """None means out of domain."""
    spans: tuple[Span, ...] = ()
    allowed_intents: Texts | None = None
    expected_entities: Texts = ()


def labeled_examples(content: Content) -> list[LabeledText]:
    own = [
        LabeledText(example.text, name, example.spans)
        for name, intent in content.intents.items()
        for example in intent.examples
    ]
    return own + [LabeledText(text, None) for text in content.out_of_domain]


def check_tests(tests: Sequence[LabeledText]) -> None:
    limits.check_count(len(tests), limits.EXAMPLES_PER_BOT, "tests", "rows", "Use a sample.")
    check_spans([Example(row.text, row.spans) for row in tests], "tests")
    for index, row in enumerate(tests):
        place, allowed = f"tests[{index}]", row.allowed_intents or ()
        limits.check_no_nul(row.text, place)
        for names, most, what in (
            (allowed, limits.INTENTS_PER_BOT, "allowed intents"),
            (row.expected_entities, EXPECTED_ENTITIES, "expected entities"),
        ):
            limits.check_count(len(names), most, place, what, "Name fewer.")
        for name in filter(None, (row.intent, *allowed)):
            limits.check_name(name, place)
