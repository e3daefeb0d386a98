"""A frame is a week, month or year that may hold for several days: "Monday or Friday next week"."""

from collections.abc import Iterator, Sequence
from datetime import date

from intentd_server.nlu.entities.builtin.chart import Phrase
from intentd_server.nlu.entities.builtin.context import same_month
from intentd_server.nlu.entities.builtin.days import (
    DAY,
    FUTURE,
    MONTH,
    PAST,
    WEEK,
    Days,
    Run,
    calendar_unit,
)
from intentd_server.nlu.entities.builtin.period_rules import as_moment

_CONJUNCTIONS = {"or", "and"}
_JOINERS = {*_CONJUNCTIONS, "comma"}


def frame_leads(day: Phrase, cycle: int) -> bool | None:
    """True for "next week on Friday", False for "Friday next week", and None with no frame."""
    if day.children and day.children[0].symbol == "next_week_s":
        return True if cycle == WEEK else None
    parts = [one for one in day.children if isinstance(one.value, Days)]
    inner = next((one for one in parts if one.value.cycle == cycle), None)
    outer = next((one for one in parts if one.value.length == cycle), None)
    if inner and outer:
        return outer.start < inner.start
    return next((leads for one in parts if (leads := frame_leads(one, cycle)) is not None), None)


def share_frames(chosen: Sequence[Phrase], chart: Sequence[Sequence[Phrase]]) -> None:
    """A list's bare days take the frame that opens it, or the one that closes it."""
    for listed in _lists(chosen, chart):
        for day in listed:
            own: Days = day.value
            if not own.cycle or frame_leads(day, own.cycle) is not None:
                continue
            if frame_leads(listed[0], own.cycle):
                day.value = _in_frame_of(own, listed[0].value)
            elif frame_leads(listed[-1], own.cycle) is False:
                day.value = _last_before(own, listed[-1].value)


def _in_frame_of(own: Days, first: Days) -> Days:
    def find(day: date, direction: int) -> Run:
        said, _ = first.find(day, direction)
        start, _ = calendar_unit(own.cycle, 0).find(said, FUTURE)
        return own.find(same_month(said) if own.cycle == MONTH else start, FUTURE)

    return own._replace(find=find, cycle=first.cycle)


def _last_before(own: Days, last: Days) -> Days:
    """So the 30th of "30th or 2nd May" is in April."""

    def find(day: date, direction: int) -> Run:
        said, _ = last.find(day, direction)
        if direction == PAST and said > day:  # "I rang on Monday and Friday next week is fine"
            return own.nearest(day, PAST)
        return own.find(said - DAY, PAST)

    return own._replace(find=find, cycle=last.cycle)


def _lists(chosen: Sequence[Phrase], chart: Sequence[Sequence[Phrase]]) -> Iterator[list[Phrase]]:
    """The days of each row of phrases that commas and at least one conjunction join."""
    listed: list[Phrase] = []
    end, has_conjunction = 0, False
    for phrase in chosen:
        gap = [{one.symbol for one in row} for row in chart[end : phrase.start][:3]]
        own = _days_of(phrase)
        if not (own and 0 < len(gap) < 3 and all(symbols & _JOINERS for symbols in gap)):
            if has_conjunction:
                yield listed
            listed, has_conjunction = [], False
        has_conjunction |= bool(listed and gap[-1] & _CONJUNCTIONS) or len(own) > 1
        listed += own
        end = phrase.end
    if has_conjunction:
        yield listed


def _days_of(phrase: Phrase) -> list[Phrase]:
    if phrase.symbol == "range" and phrase.value.is_pair:
        ends = [phrase.value.first, phrase.value.last]
    else:
        ends = [phrase] if phrase.symbol in ("date", "days", "moment") else []
    return [day for one in ends if (day := as_moment(one).day)]
