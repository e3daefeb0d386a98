"""Reading one request with its intent's tagger, which also weighs the other sources' mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import Embedding, Floats, Ints
from intentd_server.nlu.entities import head, roles, sentences
from intentd_server.nlu.entities.builtin.candidate import INSIDE, STANDS_ALONE
from intentd_server.nlu.entities.decoding import BARRED, decode
from intentd_server.nlu.entities.long_names import name_end
from intentd_server.nlu.entities.mention import Mention
from intentd_server.nlu.entities.sources import Sources
from intentd_server.nlu.entities.tagger import Tagger
from intentd_server.text.offsets import Word

# In log-odds, like the head's output: what another source's mention adds to exactly its words,
# then what each further word adds, and what it adds that its type is expected.
_STANDING, _WEAK, _PER_WORD, _EXPECTED = 4.0, 1.0, 1.0, 4.0
# A mention that the tagger doubts still beats having nothing there.
_DOUBTED = -3.5
# A team may mark "4 people" where the built-in type sees "4".
_OTHER_EDGES = -2.5
# The head has seldom seen a message open with a value, as "Munich to Cologne" does. Where the
# examples are too few to settle that, a first word's score counts so much more towards a beginning.
_OPENING = 3.0
_SURE_ROLE = 0.62
# A number alone says nothing of what it counts, so the examples' context decides.
_COUNTS = ("number", "ordinal")
_NO_OFFERS = np.empty((0, 3), np.int64), np.empty(0, np.float32)


class Choice(NamedTuple):
    type: str
    role: str | None
    start: int
    end: int
    mention: Mention | None
    """None if only the tagger has seen this very span."""
    confidence: float | None
    """None if no tagger has judged it."""


class _Offer(NamedTuple):
    first: int
    last: int
    label: int
    bonus: float
    mention: Mention


class IntentTagger:
    """A lesson's tagger, as it applies to one of the lesson's intents."""

    def __init__(
        self, tagger: Tagger, intent: int, sources: Sources, closed: Collection[str]
    ) -> None:
        """A value of a `closed` type must be one that its own source has seen."""
        self.tagger, self._intent, self._types = tagger, intent, sources.types
        marks = tagger.label_facts[:, :, 0] > 0
        own = np.flatnonzero(marks[intent]).tolist()
        self.labels = {tagger.labels[number]: number for number in own}
        """The types that the intent's own examples mark."""
        self.roles: dict[str, dict[str | None, int]] = {}
        for number in np.flatnonzero(tagger.role_counts[intent]).tolist():
            kind, role = tagger.roles[number]
            self.roles.setdefault(kind, {})[role] = number
        self._builtins = sources.builtins(self.labels)
        # It may also find those of intents that share one, but not of those that only share a fit.
        related = marks[marks @ marks[intent]].any(axis=0)
        free = related & [kind not in closed for kind in tagger.labels]
        self._bias = np.where(free, 0, BARRED).astype(np.float32)[None]
        self._rare = tagger.rare_labels()
        self._transitions = head.TRANSITION_WEIGHT * tagger.transitions
        self._repeats = head.REPEAT_WEIGHT * tagger.repeats
        self._with_roles = [kind for kind, own in self.roles.items() if own.keys() != {None}]

    def has_its_own(self, kind: str) -> bool:
        """Whether the intent marks another type of the same built-in, such as guests for nights."""
        return kind not in self.labels and self._types[kind].builtin in self._builtins

    def rules_out(self, mention: Mention, words: Sequence[Word]) -> bool:
        """Whether the intent's examples outweigh a mention, if the tagger does not take it."""
        if mention.type not in self.labels:
            return False
        if self._types[mention.type].builtin in _COUNTS:
            return True
        covered = words[slice(*_covered(words, mention))]
        return all(self.tagger.taught_as_outside(word.folded) for word in covered)

    def choose(
        self,
        text: str,
        words: Sequence[Word],
        embedding: Embedding,
        mentions: Sequence[Mention],
        expected: Collection[str],
    ) -> list[Choice]:
        """Spans among these `words` of the text. `expected` has types and roles."""
        tagger = self.tagger
        sentence = sentences.read(text, words, embedding, tagger.mix)
        if not (seen := [words[at] for at in sentence.seen.tolist()]):
            return []
        vectors = tagger.words(sentence, self._intent)
        features = tagger.features(sentence, vectors, self._intent, expected)
        odds = head.log_odds(features)
        if len(self._rare) and len(seen) > 1:
            odds[0, self._rare, 1] += _OPENING * features[0, self._rare, 0]
        bias = self._bias.repeat(len(seen), axis=0)
        offers = sorted(self._offers(seen, mentions, expected, bias), key=attrgetter("last"))
        spans, shares = decode(odds, self._transitions, self._repeats, bias, *_as_arrays(offers))
        choices: dict[tuple[int, int], Choice] = {}
        for (first, last, label, offer), share in zip(spans.tolist(), shares.tolist(), strict=True):
            if offer >= 0:
                kind, start, end, *_ = mention = offers[offer].mention
                sure = max(share, STANDS_ALONE) if kind in self.labels else None
                choices[first, last] = Choice(kind, None, start, end, mention, sure)
            else:
                edges = seen[first].start, seen[last].end
                choices[first, last] = Choice(tagger.labels[label], None, *edges, None, share)
        self._complete_names(text, seen, choices)
        for kind in self._with_roles:
            if own := sorted(span for span, choice in choices.items() if choice.type == kind):
                named = self._roles(kind, own, seen, vectors.unit_vectors()[0], expected)
                for span, role in zip(own, named, strict=True):
                    choices[span] = choices[span]._replace(role=role)
        return list(choices.values())

    def _complete_names(
        self, text: str, words: Sequence[Word], choices: dict[tuple[int, int], Choice]
    ) -> None:
        """Unless the examples leave that ending out, or another type has it."""
        for (first, last), choice in list(choices.items()):  # The last comes first.
            if choice.mention or not (ending := name_end(text, choice.start, choice.end)):
                continue
            end, is_doubtful = ending
            final = bisect_left(words, end, key=attrgetter("start")) - 1
            parts = [span for span in choices if last < span[0] <= final]
            if (
                words[final].end == end
                and (parts or not is_doubtful)
                and all(
                    choices[one].type == choice.type and not choices[one].mention for one in parts
                )
                and not self.tagger.taught_as_outside(words[final].folded)
            ):
                for span in (*parts, (first, last)):
                    final = max(final, span[1])
                    del choices[span]
                choices[first, final] = choice._replace(end=words[final].end)

    def _roles(
        self,
        kind: str,
        spans: Sequence[tuple[int, int]],
        words: Sequence[Word],
        vectors: Floats,
        expected: Collection[str],
    ) -> list[str | None]:
        names, numbers = list(self.roles[kind]), list(self.roles[kind].values())
        if len(names) == 1:
            return names * len(spans)
        scores = roles.contexts(words, vectors, spans) @ self.tagger.role_weights[numbers].T
        if spans[0] == (0, len(vectors) - 1):  # A bare "Rome" is neither origin nor destination.
            scores[:] = 0
        asked = np.array([name in expected for name in names])
        repeatable = self.tagger.role_counts[self._intent, numbers] > 1
        shares = roles.probabilities(scores, asked, repeatable)
        return [names[own.argmax()] if own.max() >= _SURE_ROLE else None for own in shares]

    def _offers(
        self,
        words: Sequence[Word],
        mentions: Sequence[Mention],
        expected: Collection[str],
        bias: Floats,
    ) -> Iterator[_Offer]:
        """Also raises the `bias` of a built-in type on the words that mention it."""
        untagged = len(self.tagger.labels)
        parts = _parts_of_longer(mentions) if len(mentions) > 1 else ()
        for mention in mentions:
            first, stop = _covered(words, mention)
            if first >= stop:
                continue
            label, stands = self.labels.get(mention.type), mention.confidence >= STANDS_ALONE
            builtin = self._types[mention.type].builtin
            # York is not in New York, nor a party in "2 hours"; but a time is in a datetime.
            if mention[1:3] in parts and (label is None or builtin in ("", *_COUNTS)):
                stands = False
            bonus = mention.confidence + (_STANDING if stands else _WEAK)
            bonus += _PER_WORD * (stop - first - 1)
            if mention.type in expected and mention.confidence > INSIDE:
                bonus += _EXPECTED
            if stands and not self.rules_out(mention, words):
                doubt = 0 if label is None else _DOUBTED
                yield _Offer(first, stop - 1, untagged, bonus + doubt, mention)
            if label is None:
                continue
            yield _Offer(first, stop - 1, label, bonus, mention)
            if builtin:
                bias[first:stop, label] = np.maximum(bias[first:stop, label], bonus + _OTHER_EDGES)


def _as_arrays(offers: Sequence[_Offer]) -> tuple[Ints, Floats]:
    if not offers:
        return _NO_OFFERS
    places = np.array([offer[:3] for offer in offers], np.int64)
    return places, np.array([offer.bonus for offer in offers], np.float32)


def _parts_of_longer(mentions: Sequence[Mention]) -> set[tuple[int, int]]:
    """The standing mentions' places that lie within another's."""
    places = {(one.start, -one.end) for one in mentions if one.confidence >= STANDS_ALONE}
    parts, reached = set(), 0
    for start, end in ((start, -negated) for start, negated in sorted(places)):
        if end <= reached:
            parts.add((start, end))
        reached = max(reached, end)
    return parts


def _covered(words: Sequence[Word], mention: Mention) -> tuple[int, int]:
    """The first of the words that it overlaps, and the one after the last."""
    first = bisect_right(words, mention.start, key=attrgetter("end"))
    return first, bisect_left(words, mention.end, key=attrgetter("start"))
