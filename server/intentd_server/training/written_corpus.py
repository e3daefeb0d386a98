"""The text that an adapter learns from, and the part of it that is held out."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from intentd_server.domain.errors import InvalidInputError
from intentd_server.training import sentences
from intentd_server.training.grammar import Grammar
from intentd_server.training.sentences import Sentence
from intentd_server.training.written_bots import WrittenBot, read_bots

# They are few beside a grammar's sentences, and the hardest.
_NEGATION_REPEATS = 3


@dataclass(frozen=True)
class WrittenCorpus:
    folder: Path
    """With the folders `bots`, `grammar` and `negations`."""
    public: Path | None
    """People's own sentences, as JSON lines."""
    languages: Collection[str]
    """All, if it is empty."""
    usable: Callable[[str], bool]

    def bots(self) -> list[WrittenBot]:
        bots = read_bots(self.folder / "bots", self.usable)
        if not (bots := [bot for bot in bots if self._has(bot.language)]):
            raise InvalidInputError(f"{self.folder / 'bots'} has no bot in a chosen language.")
        return bots

    def sentences(self, per_grammar: int, seed: int, *, held_out: bool = False) -> list[Sentence]:
        found = list(sentences.from_bots([bot for bot in self.bots() if bot.held_out == held_out]))
        for grammar in map(Grammar.read, sorted((self.folder / "grammar").glob("*.txt"))):
            found += sentences.from_grammar(grammar, per_grammar, seed, held_out=held_out)
        if self.public:
            found += sentences.from_file(self.public, held_out=held_out)
        return self._chosen(found)

    def for_head(self, per_grammar: int, seed: int, *, held_out: bool = False) -> list[Sentence]:
        """Those sentences, and the ones that are only about stance."""
        found = self.sentences(per_grammar, seed, held_out=held_out)
        more = list(sentences.without_marks(found))
        for file in sorted((self.folder / "negations").glob("*.txt")):
            more += [*sentences.from_negations(file, held_out=held_out)] * _NEGATION_REPEATS
        return found + self._chosen(more)

    def _chosen(self, found: list[Sentence]) -> list[Sentence]:
        return [one for one in found if self._has(one.language) and self.usable(one.text)]

    def _has(self, language: str) -> bool:
        return not self.languages or language in self.languages
