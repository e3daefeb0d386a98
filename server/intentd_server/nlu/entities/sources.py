"""The sources that a bot declares, which need no examples: lists, patterns and built-in types."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import UTC, datetime
from itertools import islice

from intentd_server.domain.content import EntityType
from intentd_server.nlu.answer import Options
from intentd_server.nlu.entities.builtin.candidate import Value
from intentd_server.nlu.entities.lists import Lists
from intentd_server.nlu.entities.mention import Mention
from intentd_server.nlu.entities.patterns import Patterns
from intentd_server.text.offsets import Word

_TEXTS_TRIED = 200


class Sources:
    def __init__(self, types: Mapping[str, EntityType], language: str) -> None:
        self.types, self.language = types, language
        self._patterns = Patterns(types)
        self._lists = Lists(types, language)
        self._names_of_kind: dict[str, list[str]] = {}
        for name in sorted(types):
            if kind := types[name].builtin:
                self._names_of_kind.setdefault(kind, []).append(name)
        self._recognizer = None
        if self._names_of_kind:
            # Its libraries and tables are large, and most servers never need them.
            from intentd_server.nlu.entities.builtin.recognizer import Recognizer

            self._recognizer = Recognizer(language, self._names_of_kind)
        self.nbytes = self._lists.nbytes + self._patterns.nbytes

    def find(
        self,
        text: str,
        words: Sequence[Word],
        now: datetime,
        is_word: Callable[[str], bool],
        weak: Set[str] | None = None,
    ) -> list[Mention]:
        """Every reading that any of them has. They may overlap. `weak` is as for `Recognizer`."""
        mentions = [*self._patterns.find(text, words), *self._lists.find(text, words, is_word)]
        for one in self._recognizer.candidates(text, now, weak) if self._recognizer else ():
            mentions += (Mention(name, *one[1:]) for name in self._names_of_kind[one.kind])
        return mentions

    def builtins(self, names: Iterable[str]) -> frozenset[str]:
        """Those behind these types' names."""
        return frozenset(self.types[name].builtin for name in names if name in self.types) - {""}

    def is_closed(self, name: str, marked: Iterable[str]) -> bool:
        """Whether it has only the values that its source sees. Examples may go beyond a pattern."""
        declared = self.types[name]
        if declared.pattern:
            return all(self._patterns.fits(name, text) for text in islice(marked, _TEXTS_TRIED))
        return declared.closed or bool(declared.builtin)

    def resolve(self, text: str, start: int, end: int, name: str, now: datetime) -> Value | None:
        """The value of a span that is known to be of this built-in type, if it has one."""
        assert self._recognizer
        return self._recognizer.resolve(text, start, end, self.types[name].builtin, now)


def local_now(options: Options) -> datetime:
    now = options.now or datetime.now(UTC)
    return now.astimezone(options.time_zone) if options.time_zone else now
