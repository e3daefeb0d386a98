"""A message's entities: what the tagger, lists, patterns and built-in types see, one to a span.

Each request is read with its intent's tagger, which weighs the other sources' mentions against its
own reading. Mentions that can stand alone then fill what is left, the longest first.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from intentd_server.arrays import Embedding
from intentd_server.domain.content import Content, Intent
from intentd_server.nlu.answer import Entity, Options
from intentd_server.nlu.entities.builtin.candidate import INSIDE, LIKELY, STANDS_ALONE, SURE, Value
from intentd_server.nlu.entities.learned import Choice, IntentTagger
from intentd_server.nlu.entities.lessons import lessons_of
from intentd_server.nlu.entities.mention import Mention
from intentd_server.nlu.entities.sources import Sources, local_now
from intentd_server.nlu.entities.tagger import Tagger
from intentd_server.text.folding import fold
from intentd_server.text.offsets import Word, words

# The least confidence of a learned span, by whether its request was accepted. Chosen on
# validation rows.
_LEAST_CONFIDENCE = {True: 0.3, False: 0.35}
# A reply of more words that fits an intent has changed the subject.
_REPLY_WORDS = 3


class Passage(NamedTuple):
    """A request, or a whole message, with its place in the text as it was sent."""

    start: int
    end: int
    embedding: Embedding
    """With its layers, if the model `reads_layers`."""
    ranking: Sequence[tuple[str, float]]
    accepted: bool


class _Marked(NamedTuple):
    """A text that some example marks, and the value that a span gives it."""

    text: str
    value: str | None


class Extractor:
    def __init__(self, content: Content, sources: Sources, taggers: Mapping[str, Tagger]) -> None:
        self._sources, self.taggers = sources, taggers
        # Where intents disagree, the one with the most examples is written last.
        intents = [(name, own, n) for own in taggers.values() for n, name in enumerate(own.intents)]
        intents.sort(key=lambda one: (len(content.intents[one[0]].examples), one[0]))
        self._marked: dict[str, dict[str, _Marked]] = {}
        for name, _, _ in intents:
            for kind, values in content.intents[name].derived(_marked_values).items():
                own = self._marked.setdefault(kind, {})
                own.update((k, one) for k, one in values.items() if one.value or k not in own)
        self._closed = {
            kind
            for kind in sources.types
            if sources.is_closed(kind, (one.text for one in self._marked.get(kind, {}).values()))
        }
        # A weak reading counts only if a tagger can support it, or if it is expected.
        self._marked_builtins = sources.builtins(self._marked)
        self._of_intent = {
            name: IntentTagger(tagger, number, sources, self._closed)
            for name, tagger, number in intents
        }
        self._of_type = {kind: own for own in self._of_intent.values() for kind in own.labels}
        self._types_of_role: dict[str, set[str]] = {}
        for kind, role in (pair for tagger in taggers.values() for pair in tagger.roles):
            if role:
                self._types_of_role.setdefault(role, set()).add(kind)
        self.nbytes = sources.nbytes + sum(tagger.nbytes for tagger in taggers.values())
        self.nbytes += 200 * sum(map(len, self._marked.values()))

    @classmethod
    def of(
        cls, content: Content, taggers: Mapping[str, bytes], language: str, previous: Self | None
    ) -> Self | None:
        """None for a bot without entities. `taggers` may lack those that `previous` holds."""
        held = previous.taggers if previous else {}
        keys = [one.key for one in lessons_of(content) if one.key in taggers or one.key in held]
        if not (keys or content.entities):
            return None
        language = language.lower().replace("_", "-")
        sources = previous._sources if previous else None
        if not sources or (sources.types, sources.language) != (content.entities, language):
            sources = Sources(content.entities, language)
        own = {
            key: Tagger.from_bytes(taggers[key]) if key in taggers else held[key] for key in keys
        }
        return cls(content, sources, own)

    def extract(
        self,
        text: str,
        passages: Sequence[Passage],
        options: Options,
        is_word: Callable[[str], bool],
    ) -> list[Entity]:
        """In the text's order. `is_word` tells real words from typos."""
        own, now = words(text), local_now(options)
        expected, weak = frozenset[str](), self._marked_builtins
        if options.expected_entities:
            expected = self._with_their_types(options.expected_entities)
            weak |= self._sources.builtins(expected)
        mentions = self._sources.find(text, own, now, is_word, weak)
        if bare := self._bare_answer(text, own, mentions, expected):
            choices = [bare]
        else:
            choices = self._choices(text, own, passages, mentions, expected)
        taken, entities = bytearray(len(text)), []
        for choice in choices:
            kind, role, start, end, mention, confidence = choice
            if 1 in taken[start:end] or (value := self._value(text, choice, mentions, now)) is None:
                continue
            if confidence is None:
                assert mention
                confidence = _shared_confidence(mention, choices, expected)
            taken[start:end] = b"\1" * (end - start)
            entities.append(Entity(kind, text[start:end], value, start, end, role, confidence))
        return sorted(entities, key=lambda entity: entity.start)

    def _choices(
        self,
        text: str,
        own: Sequence[Word],
        passages: Sequence[Passage],
        mentions: list[Mention],
        expected: frozenset[str],
    ) -> list[Choice]:
        """In their order of precedence: the taggers' choices, then the mentions that stand."""
        choices = []
        for passage in passages:
            within = [word for word in own if passage.start <= word.start < passage.end]
            tagger, asked = self._tagger_for(passage, len(within), expected)
            if mentions:
                mentions = self._by_precedence(self._promoted(mentions, passage, asked), asked)
            if not tagger:
                continue
            inside = [m for m in mentions if passage.start <= m.start and m.end <= passage.end]
            dismissed = {m[:3] for m in inside if self._is_for_others(m.type, tagger, asked)}
            inside = [m for m in inside if m[:3] not in dismissed]
            least = _LEAST_CONFIDENCE[passage.accepted]
            chosen = tagger.choose(text, within, passage.embedding, inside, asked)
            choices += [one for one in chosen if one.confidence is None or one.confidence >= least]
            if passage.accepted:
                dismissed |= {m[:3] for m in inside if tagger.rules_out(m, within)}
            mentions = [m for m in mentions if m[:3] not in dismissed]
        standing = (m for m in mentions if m.confidence >= STANDS_ALONE)
        return choices + [Choice(m.type, None, m.start, m.end, m, None) for m in standing]

    def _with_their_types(self, expected: Collection[str]) -> frozenset[str]:
        """To expect a role is to expect its type too."""
        return frozenset(expected).union(*(self._types_of_role.get(name, ()) for name in expected))

    def _bare_answer(
        self, text: str, own: Sequence[Word], mentions: Sequence[Mention], expected: frozenset[str]
    ) -> Choice | None:
        """The message's one value, if it is nothing else and its type is expected."""
        if not expected or not (said := [word for word in own if word.folded[0].isalnum()]):
            return None
        start, end = said[0].start, said[-1].end
        whole = [m for m in mentions if m.start <= start and end <= m.end]
        asked = [m for m in whole if m.type in expected and m.confidence > INSIDE]
        if best := max(asked, key=lambda mention: mention.confidence, default=None):
            kind, start, end = best[:3]
        elif not any(m.confidence >= STANDS_ALONE for m in whole):
            key = fold(text[start:end])
            known = [
                k for k in expected if key in self._marked.get(k, ()) and k not in self._closed
            ]
            if len(known) != 1:
                return None
            kind = known[0]
        else:
            return None
        roles = [name for name in expected if kind in self._types_of_role.get(name, ())]
        confidence = max(best.confidence, LIKELY) if best else SURE
        return Choice(kind, roles[0] if len(roles) == 1 else None, start, end, best, confidence)

    def _tagger_for(
        self, passage: Passage, size: int, expected: frozenset[str]
    ) -> tuple[IntentTagger | None, frozenset[str]]:
        """That of the likeliest intent, or one that knows what is expected; and what still is."""
        own = self._of_intent.get(passage.ranking[0][0]) if passage.ranking else None
        if not expected or (own and not expected.isdisjoint(own.labels)):
            return own, expected
        if passage.accepted and size > _REPLY_WORDS:
            return own, frozenset()
        knowing = (self._of_type[name] for name in sorted(expected) if name in self._of_type)
        return next(knowing, own), expected

    def _promoted(
        self, mentions: list[Mention], passage: Passage, expected: Collection[str]
    ) -> list[Mention]:
        """An expected type's weak mentions stand, unless the message has a better one."""
        if not expected:
            return mentions
        types = set(expected) - {
            mention.type for mention in mentions if mention.confidence >= STANDS_ALONE
        }
        return [
            one._replace(confidence=STANDS_ALONE + one.confidence / 2)
            if one.type in types
            and one.confidence > INSIDE
            and passage.start <= one.start < passage.end
            and self._sources.types[one.type].builtin
            else one
            for one in mentions
        ]

    def _is_for_others(self, kind: str, own: IntentTagger, expected: Collection[str]) -> bool:
        return kind in self._marked and kind not in expected and own.has_its_own(kind)

    def _by_precedence(
        self, mentions: Sequence[Mention], expected: Collection[str]
    ) -> list[Mention]:
        """The longest first. Last of all, a type that no example marks is meant for any intent."""
        declared = self._sources.types

        def precedence(one: Mention) -> tuple[int, bool, bool, float, bool]:
            general = bool(declared[one.type].builtin)
            marked = one.type in self._marked
            return one.start - one.end, one.type not in expected, general, -one.confidence, marked

        return sorted(mentions, key=precedence)

    def _value(
        self, text: str, choice: Choice, mentions: Sequence[Mention], now: datetime
    ) -> Value | None:
        if choice.mention:
            return choice.mention.value
        kind, _, start, end, *_ = choice
        if kind in self._closed:  # The tagger has given a built-in type other edges.
            own = (m for m in mentions if m.type == kind and start <= m.start and m.end <= end)
            best = max(own, key=lambda one: (one.end - one.start, one.confidence), default=None)
            return best.value if best else self._sources.resolve(text, start, end, kind, now)
        marked = self._marked.get(kind, {}).get(fold(text[start:end]))
        return (marked and marked.value) or text[start:end]


def _shared_confidence(
    mention: Mention, choices: Sequence[Choice], expected: Collection[str]
) -> float:
    """Types that read the same words equally well share the confidence, unless one is expected."""
    if mention.type in expected:
        return mention.confidence
    rivals = {one.type for one in choices if one.mention and one.mention[1:] == mention[1:]}
    return mention.confidence / len(rivals)


def _marked_values(intent: Intent) -> dict[str, dict[str, _Marked]]:
    """By type, and then by folded text."""
    marked: dict[str, dict[str, _Marked]] = {}
    for example in intent.examples:
        for start, end, kind, _, value in example.spans:
            own, text = marked.setdefault(kind, {}), example.text[start:end]
            if (key := fold(text)) not in own or value:
                own[key] = _Marked(text, value)
    return marked
