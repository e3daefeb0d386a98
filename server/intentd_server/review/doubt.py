"""How much a person's verdict on a message would be worth to its bot."""

from intentd_server.nlu.answer import Answer

REASONS = ("out_of_domain", "close_call", "low_confidence", "confident")
_LOW_CONFIDENCE = 0.7


def reason(answer: Answer) -> str:
    if answer.out_of_domain:
        return "out_of_domain"
    if answer.close_call:
        return "close_call"
    return "low_confidence" if answer.confidence < _LOW_CONFIDENCE else "confident"


def doubt(answer: Answer) -> float:
    """1 less the lead of the best intent over the next, which is small in all three hard cases."""
    first, second, *_ = [*(confidence for _, confidence in answer.ranking), 0.0, 0.0]
    if answer.ranking and not first:  # It was taught as out of domain, or it says nothing.
        return 0.0
    return 1 - (first - second)
