"""Rewritings that make tidy corpus sentences look like what people teach and type."""

import random
import string
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Self

from intentd_server.text.folding import canonical
from intentd_server.training.episodes import Corpus
from intentd_server.training.meta_dataset import MIN_EXAMPLES

_TERSE_PER_INTENT = 8
_WORDY_PER_INTENT = 4
_NOISE_TEXTS = 400
_OPENINGS = (
    "hi,", "hello there,", "hey, quick question:", "excuse me,", "good afternoon sir,", "ok so",
    "i hope you can help me,", "apologies if this is the wrong place, but", "dear team,", "umm",
    "i was just wondering,", "if it is not too much trouble,", "one more thing,", "pls",
)  # fmt: skip
# Nearly every real bot has intents like these, and encoders put gibberish close to them.
_SMALL_TALK = {
    "greeting": ("hi", "hey", "hello there", "howdy", "good evening", "yo", "heya", "greetings"),
    "agree": ("yep", "yeah", "ok", "okay", "yup", "of course", "alright", "correct", "yes please"),
    "refuse": ("nope", "nah", "no way", "never", "not really", "no thanks", "negative"),
    "goodbye": ("bye", "see ya", "goodbye", "ciao", "see you later", "bye bye", "farewell"),
    "thanks": ("thx", "thank you", "ty", "many thanks", "much appreciated", "thanks a lot"),
}
_ENDINGS = ("", "", "", "thanks", "thank you so much", "please reply soon", "if possible", "cheers")


@dataclass(frozen=True)
class Variants:
    terse: dict[str, str]
    """A sentence to its one to three most telling words."""
    wordy: dict[str, str]
    """A sentence to itself with small talk around it."""
    noise: list[str]
    small_talk: dict[str, list[str]]

    @classmethod
    def of(cls, corpus: Corpus, usable: Callable[[str], bool]) -> Self:
        usual: dict[str, Counter[str]] = defaultdict(Counter)
        for intent in corpus.intents:
            usual[intent.domain].update(word for text in intent.texts for word in _words(text))
        terse, wordy = {}, {}
        for intent in corpus.intents:
            # Seeded by the intent, so that runs on different sources share cached embeddings.
            rng = random.Random(f"{intent.domain} {intent.name}")
            here = Counter(word for text in intent.texts for word in _words(text))
            telling = {
                # The short words that every sentence has say little, however often they occur.
                word: min(len(word), 5) ** 2 * n**1.5 / (usual[intent.domain][word] + 5)
                for word, n in here.items()
            }
            texts = rng.sample(intent.texts, len(intent.texts))
            for text in texts[:_TERSE_PER_INTENT]:
                words = _words(text)
                kept = sorted(words, key=telling.__getitem__)[-rng.choice((1, 2, 2, 3)) :]
                terse[text] = " ".join(word for word in words if word in kept) or text
            for text in texts[-_WORDY_PER_INTENT:]:
                wordy[text] = padded(text, rng)
        small_talk = {name: [*filter(usable, texts)] for name, texts in _SMALL_TALK.items()}
        return cls(
            terse={text: new for text, new in terse.items() if usable(new)},
            wordy={text: new for text, new in wordy.items() if usable(new)},
            noise=[*filter(usable, gibberish(random.Random(0)))],
            small_talk={name: own for name, own in small_talk.items() if len(own) >= MIN_EXAMPLES},
        )

    def ordinary(self) -> list[str]:
        return [*self.terse.values(), *self.wordy.values(), *chain(*self.small_talk.values())]


def padded(text: str, rng: random.Random) -> str:
    return f"{rng.choice(_OPENINGS)} {text} {rng.choice(_ENDINGS)}".strip()


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(map(canonical, text.split())))


def gibberish(rng: random.Random) -> list[str]:
    """Mashed keys, lone letters, numbers, marks and pictures."""
    alphabets = [string.ascii_lowercase] * 3 + ["asdfghjkl", string.digits, string.punctuation]
    alphabets.append("".join(map(chr, range(0x1F330, 0x1F440))))

    def word(alphabet: str) -> str:
        return "".join(rng.choices(alphabet, k=rng.choice((1, 1, 2, 3, 4, 5, 6, 8, 12))))

    chosen = rng.choices(alphabets, k=_NOISE_TEXTS)
    return [
        " ".join(word(alphabet) for _ in range(rng.choice((1, 1, 2, 3)))) for alphabet in chosen
    ]
