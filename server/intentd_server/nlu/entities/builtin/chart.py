"""A bottom-up chart parser for short rules over word classes."""

import bisect
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK

# Becomes LIKELY where the phrase can end, and WEAK where an unknown word follows: "on the 5th,
# please" holds a date and "on the 5th attempt" does not.
GUARDED = 0.4
# No phrase is longer, so the work for each token is bounded and a parse is linear in the text.
PHRASE_TOKENS = 32

Action = TypeVar("Action", bound=Callable[..., object])


@dataclass(slots=True)
class Phrase:
    """The tokens from `start` to `end`, read as `symbol`."""

    symbol: str
    start: int
    end: int
    value: Any
    confidence: float = SURE
    children: Sequence["Phrase"] = ()


def place_of(phrases: Sequence[Phrase], token: int) -> int:
    """How many of the phrases, which are in order, start before the token."""
    return bisect.bisect_left(phrases, token, key=lambda one: one.start)


def any_between(phrases: Sequence[Phrase], start: int, end: int) -> bool:
    return place_of(phrases, start) < place_of(phrases, end)


def last_before(phrases: Sequence[Phrase], phrase: Phrase) -> Phrase | None:
    place = place_of(phrases, phrase.start)
    return phrases[place - 1] if place else None


@dataclass(frozen=True, slots=True)
class _Rule:
    symbol: str
    action: Callable[..., object]
    arguments: Sequence[int | None]
    """For each of the action's parameters, the position of its child."""
    at_least: float
    at_most: float
    surest: bool
    phrases: bool


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    rules: list[_Rule] = field(default_factory=list)


class Grammar:
    """Rules, kept in a trie over their symbols."""

    def __init__(self) -> None:
        self._root = _Node()

    def rule(
        self,
        symbol: str,
        *patterns: str,
        confidence: float | None = None,
        at_least: float = 0,
        at_most: float = SURE,
        surest: bool = False,
        phrases: bool = False,
    ) -> Callable[[Action], Action]:
        """Make a `symbol` wherever a pattern matches and the decorated action gives a value.

        A pattern is a row of symbols: `a|b` is either, `a?` is optional, and `name=a` renames.
        The action gets the values that its parameters name, or with `phrases` the phrases, and
        None for those that are absent. Unless `confidence` fixes it, the result is as sure as the
        least sure of them (or the `surest`), held between `at_least` and `at_most`.
        """
        bounds = (at_least, at_most) if confidence is None else (confidence, confidence)

        def add(action: Action) -> Action:
            parameters = inspect.signature(action).parameters
            for row in itertools.chain.from_iterable(map(_rows, patterns)):
                node = self._root
                for _, child in row:
                    node = node.following.setdefault(child, _Node())
                places = {name: place for place, (name, _) in enumerate(row)}
                arguments = tuple(map(places.get, parameters))
                node.rules.append(_Rule(symbol, action, arguments, *bounds, surest, phrases))
            return action

        return add

    def parse(self, chart: Sequence[list[Phrase]], can_end: Callable[[str, int], bool]) -> None:
        """Add every phrase that the rules make to `chart`, which lists phrases by their start.

        It works from the right, so all that may follow a phrase is known when it is made.
        """
        first = self._root.following
        made: dict[tuple[str, int], float] = {}

        def extend(node: _Node, children: tuple[Phrase, ...]) -> None:
            start, end = children[0].start, children[-1].end
            if end - start > PHRASE_TOKENS:
                return
            for rule in node.rules:
                arguments: list[object] = []
                low, high = SURE, 0.0
                for place in rule.arguments:
                    if place is None:
                        arguments.append(None)
                        continue
                    child = children[place]
                    arguments.append(child if rule.phrases else child.value)
                    low, high = min(low, child.confidence), max(high, child.confidence)
                confidence = min(max(high if rule.surest else low, rule.at_least), rule.at_most)
                if confidence == GUARDED:
                    confidence = LIKELY if can_end(rule.symbol, end) else WEAK
                if confidence > made.get((rule.symbol, end), 0):
                    value = rule.action(*arguments)
                    if value is not None:
                        made[rule.symbol, end] = confidence
                        phrase = Phrase(rule.symbol, start, end, value, confidence, children)
                        chart[start].append(phrase)
            if following := node.following:
                for phrase in chart[end]:
                    if phrase.symbol in following:
                        extend(following[phrase.symbol], (*children, phrase))

        for phrases in reversed(chart):
            made.clear()
            for phrase in phrases:  # The list grows as it is read.
                if phrase.symbol in first:
                    extend(first[phrase.symbol], (phrase,))


def _rows(pattern: str) -> Iterator[list[tuple[str, str]]]:
    """Each row of names and symbols that the pattern allows."""
    choices: list[list[tuple[str, str] | None]] = []
    for element in pattern.split():
        name, _, symbols = element.rstrip("?").rpartition("=")
        choices.append([(name or symbol, symbol) for symbol in symbols.split("|")])
        if element.endswith("?"):
            choices[-1].append(None)
    for row in itertools.product(*choices):
        yield [element for element in row if element]


GRAMMAR = Grammar()
rule = GRAMMAR.rule
