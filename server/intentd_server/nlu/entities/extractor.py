"""A message's entities: what the tagger, lists, patterns and built-in types see, one to a span.

Each request is read with its intent's tagger, which weighs the other sources' mentions against its
own reading. Mentions that can stand alone then fill what is left, the longest first.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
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
_LEAST_CONFIDENCE = {True: 0.25, False: 0.35}
# A reply of more words that fits an intent has changed the subject.
_REPLY_WORDS = 3
# A number alone says nothing of what it counts, so the examples' context decides.
_COUNTS = ("number", "ordinal")


class Passage(NamedTuple):
    """A request, or a whole message, with its place in the text as it was sent."""

    start: int
    end: int
    embedding: Embedding
    """With its layers, if the model `reads_layers`."""
    ranking: Sequence[tuple[str, float]]
    accepted: bool


class Extractor:
    def __init__(self, content: Content, sources: Sources, taggers: Mapping[str, Tagger]) -> None:
        self._sources, self.taggers = sources, taggers
        self._of_intent = {
            name: IntentTagger(tagger, number, sources.types)
            for tagger in taggers.values()
            for number, name in enumerate(tagger.intents)
        }
        self._taught: dict[str, dict[str, str | None]] = {}
        self._asked_of: dict[str, IntentTagger] = {}
        self._types_of_role: dict[str, set[str]] = {}
        # Where intents disagree, the one with the most examples is written last.
        for name in sorted(self._of_intent, key=lambda n: (len(content.intents[n].examples), n)):
            own = self._of_intent[name]
            for kind, values in content.intents[name].derived(_taught_values).items():
                self._taught.setdefault(kind, {}).update(values)
            for kind, role in (own.tagger.labels[n] for some in own.labels.values() for n in some):
                self._asked_of[kind] = own
                if role:
                    self._asked_of[role] = own
                    self._types_of_role.setdefault(role, set()).add(kind)
        self.nbytes = sources.nbytes + sum(tagger.nbytes for tagger in taggers.values())
        self.nbytes += 100 * sum(map(len, self._taught.values()))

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
        mentions = self._sources.find(text, own, now, is_word)
        expected = frozenset(options.expected_entities)
        if bare := self._bare_answer(text, own, mentions, expected):
            return [_entity(text, bare, self._value(text, bare, (), now))]
        taken, entities, dismissed = bytearray(len(text)), [], list[Mention]()

        def add(choice: Choice) -> None:
            free = taken.find(1, choice.start, choice.end) < 0
            if free and (value := self._value(text, choice, mentions, now)) is not None:
                taken[choice.start : choice.end] = b"\1" * (choice.end - choice.start)
                entities.append(_entity(text, choice, value))

        for passage in passages:
            within = [word for word in own if passage.start <= word.start < passage.end]
            tagger, asked = self._tagger_for(passage, len(within), expected)
            mentions = self._promoted(mentions, passage, asked)
            if not tagger:
                continue
            inside = [m for m in mentions if passage.start <= m.start and m.end <= passage.end]
            for choice in tagger.choose(text, within, passage.embedding, inside, asked):
                if choice.mention or choice.confidence >= _LEAST_CONFIDENCE[passage.accepted]:
                    add(choice)
            if passage.accepted:
                dismissed.extend(m for m in inside if self._dismisses(tagger, m, within))
        for mention in self._by_precedence(mentions, expected):
            if mention not in dismissed:
                add(Choice(mention.type, None, *mention[1:3], mention, mention.confidence))
        return sorted(entities, key=lambda entity: entity.start)

    def _types_among(self, expected: Collection[str]) -> set[str]:
        return {kind for name in expected for kind in (name, *self._types_of_role.get(name, ()))}

    def _bare_answer(
        self, text: str, own: Sequence[Word], mentions: Sequence[Mention], expected: frozenset[str]
    ) -> Choice | None:
        """The message's one value, if it is nothing else, and expected or taught."""
        if not (said := [word for word in own if word.folded[0].isalnum()]):
            return None
        start, end, types = said[0].start, said[-1].end, self._types_among(expected)
        whole = [m for m in mentions if m.start <= start and end <= m.end]
        asked = [m for m in whole if m.type in types and m.confidence > INSIDE]
        if best := max(asked, key=lambda mention: mention.confidence, default=None):
            kind, start, end = best[:3]
        elif expected and not any(m.confidence >= STANDS_ALONE for m in whole):
            key = fold(text[start:end])
            known = [k for k in sorted(types) if key in self._taught.get(k, ()) and self._open(k)]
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
        if not expected or (own and not self._types_among(expected).isdisjoint(own.labels)):
            return own, expected
        if passage.accepted and size > _REPLY_WORDS:
            return own, frozenset()
        knowing = (self._asked_of[name] for name in sorted(expected) if name in self._asked_of)
        return next(knowing, own), expected

    def _promoted(
        self, mentions: list[Mention], passage: Passage, expected: Collection[str]
    ) -> list[Mention]:
        """An expected type's weak mentions stand, unless the message has a better one."""
        if not expected:
            return mentions
        types = self._types_among(expected)
        types -= {mention.type for mention in mentions if mention.confidence >= STANDS_ALONE}
        return [
            one._replace(confidence=STANDS_ALONE + one.confidence / 2)
            if one.type in types
            and one.confidence > INSIDE
            and passage.start <= one.start < passage.end
            and self._sources.types[one.type].builtin
            else one
            for one in mentions
        ]

    def _dismisses(self, own: IntentTagger, mention: Mention, within: Sequence[Word]) -> bool:
        """Whether a mention that the tagger passed over is ruled out by its intent's examples."""
        if mention.type not in own.labels:
            return False
        if self._sources.types[mention.type].builtin in _COUNTS:
            return True
        covered = (word for word in within if mention.start < word.end and word.start < mention.end)
        return all(own.tagger.taught_as_outside(word.folded) for word in covered)

    def _by_precedence(
        self, mentions: Sequence[Mention], expected: Collection[str]
    ) -> Iterator[Mention]:
        """Those that stand alone. A type that no example marks is meant for any intent."""
        types, declared = self._types_among(expected), self._sources.types

        def precedence(one: Mention) -> tuple[int, bool, bool, float, bool]:
            general = bool(declared[one.type].builtin)
            marked = one.type in self._taught
            return one.start - one.end, one.type not in types, general, -one.confidence, marked

        return iter(sorted((m for m in mentions if m.confidence >= STANDS_ALONE), key=precedence))

    def _open(self, kind: str) -> bool:
        declared = self._sources.types.get(kind)
        return not (declared and (declared.closed or declared.pattern or declared.builtin))

    def _value(
        self, text: str, choice: Choice, mentions: Sequence[Mention], now: datetime
    ) -> Value | None:
        if choice.mention:
            return choice.mention.value
        kind, _, start, end, *_ = choice
        if self._open(kind):
            return self._taught.get(kind, {}).get(fold(text[start:end])) or text[start:end]
        return self._sources.resolve(text, start, end, kind, now)


def _entity(text: str, choice: Choice, value: Value) -> Entity:
    kind, role, start, end, _, confidence = choice
    return Entity(kind, text[start:end], value, start, end, role, confidence)


def _taught_values(intent: Intent) -> dict[str, dict[str, str | None]]:
    """By type: each folded text that a span marks, and the value that a span gives it."""
    taught: dict[str, dict[str, str | None]] = {}
    for example in intent.examples:
        for span in example.spans:
            own, key = taught.setdefault(span.type, {}), fold(example.text[span.start : span.end])
            own[key] = span.value or own.get(key)
    return taught
