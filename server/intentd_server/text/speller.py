"""Correcting a message's typos towards its bot's own words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from intentd_server.text.folding import fold

# Alphabets only: in Chinese, one character more can turn a sentence into its opposite.
_WORD = regex.compile(r"\b[\p{Latin}\p{Cyrillic}\p{Greek}]{4,30}\b")
_MAX_WORDS = 50_000


class Speller:
    """Corrects a word that neither the bot nor the encoder knows, if one edit from a bot's word."""

    def __init__(self, texts: Iterable[str]) -> None:
        counts = Counter[str]()
        # Each distinct piece is searched once: most of a bot's words are repeats.
        for piece, count in Counter(chain.from_iterable(fold(t).split() for t in texts)).items():
            for word in _WORD.findall(piece):
                counts[word] += count
        # By first letter, which is rarely the typo and often the sense: activate, deactivate.
        self._words: dict[str, dict[str, None]] = defaultdict(dict)
        for word, _ in counts.most_common(_MAX_WORDS):
            self._words[word[0]][word] = None
        self.nbytes = 90 * min(len(counts), _MAX_WORDS)

    def extended(self, texts: Iterable[str]) -> "Speller":
        more = Speller(texts)
        for letter, words in self._words.items():
            more._words[letter] = words | more._words[letter]
        more.nbytes += self.nbytes
        return more

    def knows(self, folded: str) -> bool:
        return folded in self._words.get(folded[:1], ())

    def correct(self, folded: str, is_word: Callable[[str], bool]) -> str:
        def corrected(match: regex.Match[str]) -> str:
            word = match[0]
            if word in (known := self._words.get(word[0], ())):
                return word
            best = process.extractOne(word, [*known], scorer=OSA.distance, score_cutoff=1)
            return word if best is None or is_word(word) else best[0]

        return _WORD.sub(corrected, folded)
