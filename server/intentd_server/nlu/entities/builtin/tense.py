"""Whether a date or a time lies ahead or behind, going by the words around it."""

from collections.abc import Iterator, Sequence

from intentd_server.nlu.entities.builtin.chart import Phrase, any_between, last_before, place_of
from intentd_server.nlu.entities.builtin.days import FUTURE, PAST

_DIRECTIONS = {"records": PAST, "arranged": PAST, "base_verb": FUTURE}
_DECIDING = {*_DIRECTIONS, "tense", "full_stop"}
_BREAKS = {"comma", "and", "new_clause", "full_stop"}
TENSE_CLUES = frozenset((*_DECIDING, *_BREAKS, "intended_for", "passive"))


class Tenses:
    def __init__(self, clues: Sequence[Phrase], verb_last: bool) -> None:
        self._verb_last = verb_last
        self._breaks = [one for one in clues if one.symbol in _BREAKS]
        self._after_for = {one.end for one in clues if one.symbol == "intended_for"}
        self._words: list[Phrase] = []
        after_passive = {one.end for one in clues if one.symbol == "passive"}
        reached = 0
        for word in sorted(clues, key=lambda one: (one.start, -one.end)):
            # "Was due" looks back, though "due" does not.
            if word.symbol in _DECIDING and word.end > reached:
                reached = word.end
                is_passive = word.start in after_passive and _direction(word) == PAST
                if not (is_passive or self._follows_did(word)):  # "be charged", "did it arrive"
                    self._words.append(word)

    def direction(self, phrase: Phrase, default: int = FUTURE) -> int:
        word = self.deciding_word(phrase)
        return _direction(word) if word else default

    def is_silent_on(self, phrase: Phrase) -> bool:
        """Whether nothing, not even "for", says which way it lies."""
        return phrase.start not in self._after_for and not self.deciding_word(phrase)

    def deciding_word(self, phrase: Phrase) -> Phrase | None:
        """The sentence's last before the phrase, or else its first after."""
        place = place_of(self._words, phrase.start)
        near = self._words[max(place - 1, 0) : place + 1]
        is_led = place and not any_between(self._breaks, near[0].start, phrase.start)
        if self._verb_last and near and not is_led:
            near = [*self._closing_participle(phrase), *near]
        # "My statement for May" looks back, but "my statement by Friday" does not.
        is_deadline = phrase.symbol == "range" and phrase.value.last and not phrase.value.first
        for word in near:
            # "I ordered it on Friday" looks back, but "I ordered it for Friday" does not.
            is_for = word.symbol == "arranged" and phrase.start in self._after_for
            is_overruled = is_for or (is_deadline and word.symbol in ("records", "arranged"))
            if word.symbol != "full_stop" and not is_overruled:
                return word
        return None

    def _follows_did(self, word: Phrase) -> bool:
        if word.symbol != "base_verb" or not self._words:
            return False
        last = self._words[-1]
        is_past = last.symbol == "tense" and last.value == PAST
        return is_past and not any_between(self._breaks, last.end, word.start)

    def _closing_participle(self, phrase: Phrase) -> Iterator[Phrase]:
        """As in "Ich möchte wissen, was ich am Montag bezahlt habe"."""
        place = place_of(self._breaks, phrase.end)
        has_end = place < len(self._breaks)
        last = last_before(self._words, self._breaks[place]) if has_end else self._words[-1]
        if last and last.start >= phrase.end and _direction(last) == PAST:
            yield last


def _direction(word: Phrase) -> int:
    direction: int = word.value if word.symbol == "tense" else _DIRECTIONS.get(word.symbol, 0)
    return direction
