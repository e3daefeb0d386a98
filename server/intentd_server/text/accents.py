"""The accents and tone marks that tell a bot's own words apart, which folding hides."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from intentd_server.text.folding import fold

_WORD = regex.compile(r"[\p{Latin}\p{Greek}\p{M}]{1,30}")
# An intent that has a word in every example, and never with the message's marks, keeps about
# _FLOOR ** _POWER of its odds. One that has it in one example of fifty keeps a third.
_FLOOR, _POWER = 0.05, 3
_LEAST_FACTOR = 1e-12
_EXAMPLES_PER_INTENT = 100


class Word(NamedTuple):
    folded: str
    spelling: str
    """Its letters and then its marks, since the place of a tone mark varies: hòa, hoà."""


class Usage(NamedTuple):
    intent: int
    spelling: str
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
        spell = cache(_spelled)  # Most of a bot's words are repeats.
        for intent, texts in enumerate(examples):
            if all(map(str.isascii, texts)):
                continue
            sample = sorted(texts)[:: 1 + len(texts) // _EXAMPLES_PER_INTENT]
            counts = Counter(word for text in sample for word in _spellings(text, spell))
            for (folded, spelling), count in counts.items():
                usages[folded].append(Usage(intent, spelling, count / len(sample)))
        ambiguous = {word: own for word, own in usages.items() if _tells_apart(own)}
        return cls(ambiguous, len(examples)) if ambiguous else None

    def relabelled(self, labels: Sequence[int | None], intents: int) -> Self:
        """For a bot whose intents have these new numbers, or are gone."""
        usages = {
            word: [one._replace(intent=n) for one in own if (n := labels[one.intent]) is not None]
            for word, own in self._usages.items()
        }
        return type(self)(usages, intents)

    def odds(self, text: str, best: int) -> NDArray[np.float32] | None:
        """Give a factor on each intent's odds, (K,), or None if the text's marks say nothing.

        It takes back the support that an intent got from examples with a different word. Only an
        intent that has the word itself can gain on the `best`.
        """
        factors = None
        for folded, spelling in _spellings(text, _spelled):
            usages = self._usages.get(folded, ())
            if not any(usage.spelling == spelling for usage in usages):
                continue
            same, alike = np.full((2, self._intents), _FLOOR, dtype=np.float32)
            for usage in usages:
                alike[usage.intent] += usage.share
                same[usage.intent] += usage.share * (usage.spelling == spelling)
            factor = (same / alike) ** _POWER
            factor[alike == np.float32(_FLOOR)] = factor[best]
            factors = factor if factors is None else np.maximum(factors * factor, _LEAST_FACTOR)
        return factors


def _tells_apart(usages: Sequence[Usage]) -> bool:
    return len({one.spelling for one in usages}) > 1 and len({one.intent for one in usages}) > 1


def _spellings(text: str, spell: Callable[[str], Word]) -> Iterable[Word]:
    """Give each distinct word, but for those whose marks may have been left out.

    The lack of a mark means something only where most words have one, as in Vietnamese.
    """
    if text.isascii():
        return ()
    words = list(map(spell, _WORD.findall(text)))
    marked = [word for word in words if word.folded != word.spelling]
    return dict.fromkeys(words if 2 * len(marked) > len(words) else marked)


def _spelled(word: str) -> Word:
    # Turkish suffixes take a dotted or a dotless i by the vowel before them, and mean the same.
    letters = unicodedata.normalize("NFD", word.replace("İ", "i").casefold().replace("ı", "i"))
    return Word(fold(word), "".join(sorted(letters, key=unicodedata.combining)))
