"""The regular plurals, so that a list need not give both numbers of a word."""

import re

# An ending, and what the singular has in its place.
_ANY_LANGUAGE = (("s", ""),)
_BY_LANGUAGE = {
    "en": (("(?<=[cs]h|ss|.[ox])es", ""), ("ies", "y")),
    "de": (("(?<=[elr])n", ""),),
    "es": (("(?<=[dlnr])es", ""), ("ces", "z")),
    "fr": (("(?<=[ae]u)x", ""),),
    "pt": (("(?<=[rz])es", ""), ("oes", "ao")),
}
# Shorter words are too often something else: "news", "yes".
_LEAST_LETTERS = 5


class Plurals:
    def __init__(self, language: str) -> None:
        rules = *_ANY_LANGUAGE, *_BY_LANGUAGE.get(language, ())
        self._rules = [(re.compile(f"{ending}$"), singular) for ending, singular in rules]
        self._last_letters = tuple(ending[-1] for ending, _ in rules)

    def singulars(self, word: str) -> list[str]:
        """What this folded word may be the plural of."""
        if len(word) < _LEAST_LETTERS or not word.endswith(self._last_letters):
            return []
        endings = ((pattern.search(word), singular) for pattern, singular in self._rules)
        return [word[: ending.start()] + singular for ending, singular in endings if ending]
