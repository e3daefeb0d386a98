"""Masking payment-card numbers in a message."""

import re
from collections.abc import Iterator
from itertools import accumulate

MASK = "[card]"
_FEWEST_DIGITS, _MOST_DIGITS = 13, 19
# Groups of digits in any script, with spaces, dashes, dots or the like between them.
_GROUPS = re.compile(r"\d+(?:[\s._/,*\u200b-\u200f\u2010-\u2015\u2212\uff0d-]{1,3}\d+)*")
_GROUP = re.compile(r"\d+")


def mask_cards(text: str) -> str:
    return _GROUPS.sub(lambda run: _masked(run[0]), text)


def _masked(run: str) -> str:
    kept, position = "", 0
    for start, end in _cards(run):
        if start >= position:  # Where two readings overlap, both go.
            kept += run[position:start] + MASK
        position = max(position, end)
    return kept + run[position:]


def _cards(run: str) -> Iterator[tuple[int, int]]:
    """The spans of whole groups that pass Luhn's check. A date or a code may stand beside them."""
    if len(run) < _FEWEST_DIGITS:
        return
    groups = list(_GROUP.finditer(run))
    digits = [int(digit) for group in groups for digit in group[0]]
    bounds = [0, *accumulate(len(group[0]) for group in groups)]
    ends = {bound: group.end() for bound, group in zip(bounds[1:], groups, strict=True)}
    sums = _luhn_sums(digits, doubled=0), _luhn_sums(digits, doubled=1)
    for first, group in zip(bounds, groups, strict=False):
        if digits[first] < 2:  # No bank's card starts so, but phone numbers and timestamps do.
            continue
        for last in range(first + _FEWEST_DIGITS, first + _MOST_DIGITS + 1):
            if last in ends and (sums[last % 2][last] - sums[last % 2][first]) % 10 == 0:
                yield group.start(), ends[last]


def _luhn_sums(digits: list[int], doubled: int) -> list[int]:
    """Running sums, with the digits at even or at odd places doubled."""
    terms = (sum(divmod(2 * d, 10)) if n % 2 == doubled else d for n, d in enumerate(digits))
    return [0, *accumulate(terms)]
