"""The accents and tone marks that tell a bot's own words apart, which folding hides."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from intentd_server.text.folding import fold

_WORD = regex.compile(r"[\p{Latin}\p{Greek}\p{M}]{1,30}")
# An intent that has a word in every example, and never with the message's marks, keeps about
# _FLOOR ** _POWER of its odds. One that has it in one example of fifty keeps a third.
_FLOOR, _POWER = 0.05, 3
_EXAMPLES_PER_INTENT = 200

Spelling = tuple[str, ...]
"""A word's letters and then its marks, since the place of a tone mark varies: hòa, hoà."""


class Usage(NamedTuple):
    intent: int
    spelling: Spelling
    share: float
    """Of the intent's examples."""


class Accents:
    """Knows the words that a bot spells in two ways, such as dứa (pineapple) and dừa (coconut)."""

    def __init__(self, usages: Mapping[str, Sequence[Usage]], intents: int) -> None:
        self._usages = usages
        self._intents = intents
        self.nbytes = 250 * sum(map(len, usages.values()))

    @classmethod
    def of(cls, examples: Sequence[Sequence[str]]) -> Self | None:
        """From each intent's texts. None if no two words differ in their marks alone."""
        usages: dict[str, list[Usage]] = defaultdict(list)
        for intent, texts in enumerate(examples):
            sample = sorted(texts)[:: 1 + len(texts) // _EXAMPLES_PER_INTENT]
            counts = Counter(word for text in sample for word in dict.fromkeys(_spellings(text)))
            for (folded, spelling), count in counts.items():
                usages[folded].append(Usage(intent, spelling, count / len(sample)))
        ambiguous = {word: own for word, own in usages.items() if _tells_apart(own)}
        return cls(ambiguous, len(examples)) if ambiguous else None

    def odds(self, text: str) -> NDArray[np.float32] | None:
        """Give a factor on each intent's odds, (K,), or None if the text's marks say nothing.

        It takes back the support that an intent got from examples with a different word.
        """
        factors = None
        for folded, spelling in dict.fromkeys(_spellings(text)):
            usages = self._usages.get(folded, ())
            if not any(usage.spelling == spelling for usage in usages):
                continue
            same, alike = np.full((2, self._intents), _FLOOR, dtype=np.float32)
            for usage in usages:
                alike[usage.intent] += usage.share
                same[usage.intent] += usage.share * (usage.spelling == spelling)
            factor = (same / alike) ** _POWER
            factors = factor if factors is None else factors * factor
        return factors


def _tells_apart(usages: Sequence[Usage]) -> bool:
    return len({one.spelling for one in usages}) > 1 and len({one.intent for one in usages}) > 1


def _spellings(text: str) -> Iterator[tuple[str, Spelling]]:
    """Give each word folded and as spelled, but for those whose marks may have been left out.

    The lack of a mark means something only where most words have one, as in Vietnamese.
    """
    if text.isascii():
        return
    words = _WORD.findall(unicodedata.normalize("NFD", text.lower()))
    folded = list(map(fold, words))
    careful = 2 * sum(map(str.__ne__, words, folded)) > len(words)
    for word, plain in zip(words, folded, strict=True):
        if careful or word != plain:
            yield plain, tuple(sorted(word, key=unicodedata.combining))
