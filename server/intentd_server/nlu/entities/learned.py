"""Reading one request with its intent's tagger, which also weighs the other sources' mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import Embedding, Floats
from intentd_server.domain.content import EntityType
from intentd_server.nlu.entities import head, sentences
from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE
from intentd_server.nlu.entities.decoding import BARRED, decode
from intentd_server.nlu.entities.mention import Mention
from intentd_server.nlu.entities.tagger import Tagger
from intentd_server.text.offsets import Word

# All in log-odds, like the head's output. Those for learned spans were chosen on validation rows.
_LEARNED, _EXPECTED = 0.5, 3.0
# What another source's mention adds to exactly its words, and for each word beyond the first.
_STANDING, _WEAK, _PER_WORD, _EXPECTED_MENTION = 4.0, 1.0, 1.0, 5.0
# A team may mark "4 people" where the built-in type sees "4".
_OTHER_EDGES = -2.5
_SURE_ROLE = 0.6


class Choice(NamedTuple):
    type: str
    role: str | None
    start: int
    end: int
    mention: Mention | None
    """None if only the tagger has seen this very span."""
    confidence: float


class IntentTagger:
    """A lesson's tagger, as it applies to one of the lesson's intents."""

    def __init__(self, tagger: Tagger, intent: int, types: Mapping[str, EntityType]) -> None:
        self.tagger, self._intent, self._types = tagger, intent, types
        self.labels: dict[str, list[int]] = {}
        """The numbers of the labels that the intent's own examples have, by type."""
        for number in np.flatnonzero(tagger.label_facts[intent, :, 0]).tolist():
            self.labels.setdefault(tagger.labels[number][0], []).append(number)
        self._bias = np.array(list(map(self._free_bias, range(len(tagger.labels)))), np.float32)

    def _free_bias(self, number: int) -> float:
        """It may borrow a type from the lesson's other intents, but no role for one of its own."""
        kind = self.tagger.labels[number][0]
        declared = self._types.get(kind, EntityType())
        if declared.closed or declared.pattern or declared.builtin:
            return BARRED
        return _LEARNED if number in self.labels.get(kind, [number]) else BARRED

    def choose(
        self,
        text: str,
        words: Sequence[Word],
        embedding: Embedding,
        mentions: Sequence[Mention],
        expected: Collection[str],
    ) -> list[Choice]:
        """Spans among these `words` of the text, which do not overlap."""
        tagger = self.tagger
        sentence = sentences.read(text, words, embedding, tagger.mix)
        if not (seen := [words[at] for at in sentence.seen.tolist()]):
            return []
        odds = head.log_odds(tagger.features(sentence, self._intent))
        asked = [not {*label}.isdisjoint(expected) for label in tagger.labels] if expected else None
        bias = np.empty(odds.shape[:2], np.float32)
        bias[:] = self._bias + _EXPECTED * np.array(asked) if asked else self._bias
        offers = sorted(self._offers(seen, mentions, expected, bias), key=lambda offer: offer[1])
        spans, shares = decode(
            odds,
            head.TRANSITION_WEIGHT * tagger.transitions,
            head.REPEAT_WEIGHT * tagger.repeats,
            bias,
            np.array([offer[:3] for offer in offers], np.int64).reshape(-1, 3),
            np.array([offer[3] for offer in offers], np.float32),
        )
        choices = []
        for (first, last, label, offer), share in zip(spans.tolist(), shares.tolist(), strict=True):
            mention = offers[offer][4] if offer >= 0 else None
            span = mention[1:3] if mention else (seen[first].start, seen[last].end)
            if mention and label == len(tagger.labels):
                kind, role, confidence = mention.type, None, max(mention.confidence, STANDS_ALONE)
            else:
                kind, role = tagger.labels[label]
                own = self.labels.get(kind, ())
                confidence = sum(share[number] for number in own or [label])
                # A bare "Rome" is no more an origin than a destination.
                alone = len(own) > 1 and last - first + 1 == len(seen)
                if role not in expected and (alone or share[label] < _SURE_ROLE * confidence):
                    role = None
                role = role if own else None
            choices.append(Choice(kind, role, *span, mention, min(confidence, 1.0)))
        return choices

    def _offers(
        self,
        words: Sequence[Word],
        mentions: Sequence[Mention],
        expected: Collection[str],
        bias: Floats,
    ) -> Iterator[tuple[int, int, int, float, Mention]]:
        """The decoder's offers, each with its bonus and mention. Also raises `bias` on them."""
        if not mentions:
            return
        starts, ends = [word.start for word in words], [word.end for word in words]
        labels = self.tagger.labels
        for mention in mentions:
            first, stop = bisect_right(ends, mention.start), bisect_left(starts, mention.end)
            if first >= stop:
                continue
            stands = mention.confidence >= STANDS_ALONE
            bonus = mention.confidence + (_STANDING if stands else _WEAK)
            bonus += _PER_WORD * (stop - first - 1)
            if mention.type not in self.labels and stands:
                asked = _EXPECTED_MENTION * (mention.type in expected)
                yield first, stop - 1, len(labels), bonus + asked, mention
            for number in self.labels.get(mention.type, ()):
                own = bonus + _EXPECTED_MENTION * (not {*labels[number]}.isdisjoint(expected))
                yield first, stop - 1, number, own, mention
                if self._types[mention.type].builtin:
                    bias[first:stop, number] = np.maximum(
                        bias[first:stop, number], own + _OTHER_EDGES
                    )
