"""The text that an adapter learns from, and the part of it that is held out."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from intentd_server.domain.errors import InvalidInputError
from intentd_server.training import sentences
from intentd_server.training.corpus_files import language_of
from intentd_server.training.grammar import Grammar
from intentd_server.training.reply_sentences import ANY_LANGUAGE, Labelled, reply_sentences
from intentd_server.training.sentences import Sentence
from intentd_server.training.special_bots import Route, read_routes
from intentd_server.training.written_bots import WrittenBot, read_bots

# They are few beside a grammar's sentences, and the hardest.
_NEGATION_REPEATS = 3
_LATIN_SCRIPT = "de", "es", "fr", "it", "nl", "pl", "pt", "tr"


@dataclass(frozen=True)
class WrittenCorpus:
    folder: Path
    """With the folders that its README describes."""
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

    def other_languages(self) -> list[WrittenBot]:
        """Bots that an encoder for `languages` cannot read, though it has their letters."""
        bots = read_bots(self.folder / "bots", self.usable) if self.languages else []
        return [b for b in bots if not self._has(b.language) and b.language in _LATIN_SCRIPT]

    def routes(self, *, held_out: bool) -> list[Route]:
        """Some do much the same, as in any large catalogue of tools."""
        found = (one for f in self._files("routes") for one in self._routes(f, held_out=held_out))
        return list({route.name: route for route in found if route.requests}.values())

    def for_topic_space(self) -> list[Route]:
        """A tuned encoder knows its routes by heart, so more are kept for this alone."""
        more = (one for file in self._files("topics") for one in read_routes(file, self.usable))
        return self.routes(held_out=False) + [route for route in more if route.requests]

    def replies(self, seed: int, *, held_out: bool) -> list[Labelled]:
        found = reply_sentences(self._files("replies"), self.bots(), seed, held_out=held_out)
        return [one for one in found if self.usable(one.text)]

    def sentences(self, per_grammar: int, seed: int, *, held_out: bool = False) -> list[Sentence]:
        found = list(sentences.from_bots([bot for bot in self.bots() if bot.held_out == held_out]))
        for grammar in map(Grammar.read, sorted((self.folder / "grammar").glob("*.txt"))):
            found += sentences.from_grammar(grammar, per_grammar, seed, held_out=held_out)
        for file in self._files("routes"):
            found += sentences.from_routes(self._routes(file, held_out=held_out), language_of(file))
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

    def _routes(self, file: Path, *, held_out: bool) -> list[Route]:
        return [route for route in read_routes(file, self.usable) if route.held_out == held_out]

    def _files(self, folder: str) -> list[Path]:
        files = sorted((self.folder / folder).glob("*.txt"))
        return [f for f in files if language_of(f) == ANY_LANGUAGE or self._has(language_of(f))]

    def _chosen(self, found: list[Sentence]) -> list[Sentence]:
        return [one for one in found if self._has(one.language) and self.usable(one.text)]

    def _has(self, language: str) -> bool:
        return not self.languages or language in self.languages
