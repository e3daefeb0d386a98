"""Working on like items together."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_groups(
    items: Sequence[T], key: Callable[[T], Hashable], run: Callable[[list[T]], Sequence[R]]
) -> list[R]:
    """Call `run` once for the items of each key, and give the results in the items' order."""
    if len(items) == 1:  # As for most messages, which pass here several times.
        return [*run([*items])]
    groups: dict[Hashable, list[int]] = {}
    for index, item in enumerate(items):
        groups.setdefault(key(item), []).append(index)
    results: dict[int, R] = {}
    for indexes in groups.values():
        results.update(zip(indexes, run([items[index] for index in indexes]), strict=True))
    return [results[index] for index in range(len(items))]
