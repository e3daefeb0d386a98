"""Examples that we add to a lesson, since people say things that a few examples do not show."""

from collections.abc import Sequence

from intentd_server.domain.content import Example, Span

# A lesson of many examples needs one bare value of each type, and nothing else.
_BARE_VALUES, _MANY_EXAMPLES = 2, 50
# A type with so many spans has shown where its values stand.
_MANY_SPANS = 10
_CURT_EXAMPLES = 2


def guesses(examples: Sequence[Example]) -> list[Example]:
    by_type: dict[str, list[tuple[Example, Span]]] = {}
    for example in examples:
        for span in example.spans:
            by_type.setdefault(span.type, []).append((example, span))
    if len(examples) >= _MANY_EXAMPLES:
        return [_part(example, *span[:2]) for (example, span), *_ in by_type.values()]
    found: list[Example] = []
    for places in by_type.values():
        values = {one.text[slice(*span[:2])].lower(): (one, span) for one, span in places}
        found += (_part(one, *span[:2]) for one, span in list(values.values())[:_BARE_VALUES])
        if len(places) < _MANY_SPANS:
            found += _curt(places)
    return list({one.text: one for one in found}.values())


def _curt(places: Sequence[tuple[Example, Span]]) -> list[Example]:
    """As "Rome to Oslo" is of "a ticket from Rome to Oslo"."""
    followed = [(one, span) for one, span in places if one.text[span.end :].strip(" .!?")]
    return [_part(one, span.start, len(one.text)) for one, span in followed[:_CURT_EXAMPLES]]


def _part(example: Example, start: int, end: int) -> Example:
    inside = (one for one in example.spans if start <= one.start and one.end <= end)
    spans = (Span(one.start - start, one.end - start, one.type) for one in inside)
    return Example(example.text[start:end], tuple(spans))
