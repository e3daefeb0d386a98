"""Episodes for the gates: bots of every size, with traffic whose right answers are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from intentd_server.domain.content import Content, Row
from intentd_server.text.folding import name_phrase
from intentd_server.training.episodes import Corpus, draw
from intentd_server.training.variants import Variants
from intentd_server.training.written_bots import WrittenBot

T = TypeVar("T")

MAX_INTENTS = 100
_IN_DOMAIN, _NEAR, _FAR, _NOISE = 60, 16, 18, 8
_SHOTS = (1, 2, 3, 3, 5, 5, 8, 10, 15, 30)
_WRITTEN_SHOTS = (1, 2, 3, 3, 4, 4, 5, 5, 7)
_CORRECTED_SHARE = 0.6
_STRANGERS = 10


@dataclass(frozen=True)
class MockBot:
    content: Content
    messages: list[Row]
    """Each with its intent, or None if it is out of domain."""

    def only(self, usable: Callable[[str], bool]) -> "MockBot":
        """An intent's name is one more example, so it must be `usable` too."""
        names = {
            name: name if usable(name_phrase(name)) else f"intent {number}."
            for number, name in enumerate(self.content.intents)
        }
        intents = {names[name]: intent for name, intent in self.content.intents.items()}
        messages = [(text, name and names[name]) for text, name in self.messages if usable(text)]
        return MockBot(replace(self.content, intents=intents), messages)


def sample_bot(
    corpus: Corpus, variants: Variants, rng: np.random.Generator, max_intents: int = MAX_INTENTS
) -> MockBot:
    size = int(np.exp(rng.uniform(0, np.log(max_intents + 1))))
    pool, elsewhere = corpus.draw_pool(size + 2 + size // 4, rng)
    size = max(1, min(size, len(pool) - 1))
    shots, uneven = rng.choice(_SHOTS), rng.random() < 0.5
    terse_share = rng.choice((0.0, 0.0, 0.4, 0.8))
    named = rng.random() < 0.85

    def typed(text: str) -> str:
        return (variants.terse if rng.random() < 0.7 else variants.wordy).get(text, text)

    intents: dict[str, tuple[str, ...]] = {}
    unseen: list[tuple[str, str]] = []
    for number in pool[:size]:
        intent = corpus.intents[number]
        texts = [intent.texts[i] for i in rng.permutation(len(intent.texts))]
        count = round(shots * np.exp(rng.normal(0, 0.7))) if uneven else shots
        count = int(np.clip(count, 1, len(texts) - 1))
        short = [text for text in texts if text in variants.terse]
        short = short[: min(rng.binomial(count, terse_share), 5)]
        plain = [text for text in texts if text not in short]
        name = intent.name if named and intent.name not in intents else f"intent {number}"
        cut = count - len(short)
        intents[name] = tuple(
            dict.fromkeys([*map(variants.terse.__getitem__, short), *plain[:cut]])
        )
        unseen += [(typed(text), name) for text in plain[cut : cut + 2 + _IN_DOMAIN // size * 2]]

    if rng.random() < 0.5:
        for name, sayings in variants.small_talk.items():
            if name not in intents and rng.random() < 0.6:
                texts = [sayings[i] for i in rng.permutation(len(sayings))]
                cut = min(shots, len(texts) - 2)
                intents[name] = tuple(texts[:cut])
                unseen += [(text, name) for text in texts[cut:]]

    def outsiders(source: list[int], count: int) -> list[str]:
        rows = draw(corpus.rows_of(source), count if source else 0, rng)
        return [typed(corpus.texts[row]) for row in rows]

    negatives: list[str] = []
    if rng.random() < 0.3:
        near, far = rng.integers((12, 25)).tolist()
        negatives = outsiders(pool[size:], near) + outsiders(elsewhere, far)
    content = Content.of(intents, tuple(dict.fromkeys(negatives)))

    outside = outsiders(pool[size:], _NEAR) + outsiders(elsewhere, _FAR)
    outside += [variants.noise[i] for i in rng.integers(len(variants.noise), size=_NOISE)]
    messages: list[Row] = [(text, None) for text in outside]
    messages += [unseen[i] for i in rng.permutation(len(unseen))[:_IN_DOMAIN]]
    return without_taught(content, messages)


def sample_written_bot(
    bots: Sequence[WrittenBot], variants: Variants, rng: np.random.Generator
) -> MockBot:
    """A small bot, taught tidy examples and asked in everyday words.

    The messages of the intents that it goes without are near misses, and some are opposites. Its
    owner may have corrected one of them, as out of domain or under another intent, and then expects
    the same verdict for its paraphrases.
    """

    def some(texts: Sequence[T], count: int | None = None) -> list[T]:
        return [texts[i] for i in rng.permutation(len(texts))[:count]]

    bot, stranger = (bots[number] for number in rng.integers(len(bots), size=2))
    shots, lacking_share = rng.choice(_WRITTEN_SHOTS), rng.choice((0.0, 0.15, 0.3))
    groups: dict[str | None, list[str]] = {None: []}
    inside: list[Row] = []
    near: list[str] = []
    corrected: list[Row] = []
    for intent in some(bot.intents):
        texts = some(intent.tidy) + some(intent.everyday)
        if len(groups) < 3 or rng.random() >= lacking_share:
            groups[intent.name] = texts[:shots]
            inside += [(text, intent.name) for text in texts[shots:]]
        elif rng.random() < _CORRECTED_SHARE:
            label = None if rng.random() < 0.5 else some([*filter(None, groups)])[0]
            groups[label].append(texts[0])
            corrected += [(text, label) for text in texts[1 : len(intent.tidy)]]
        else:
            near += texts

    outside = some(bot.off_topic + some(near, _NEAR // 2))
    groups[None] += outside[: rng.integers(1, 6) if rng.random() < 0.2 else 0]
    outside += some(variants.noise, _NOISE // 2)
    if stranger is not bot:
        # Off-topic messages are seldom complaints or refusals, and a gate would learn that.
        others = [one for one in stranger.intents if one.stance not in ("social", "decline")]
        outside += some([text for one in others for text in one.everyday], _STRANGERS)
        outside += some([text for one in others for text in one.refusals], 2)
    taught = {name: tuple(dict.fromkeys(texts)) for name, texts in groups.items()}
    content = Content.of({name: texts for name, texts in taught.items() if name}, taught[None])
    messages = [(text, None) for text in outside] + some(inside, _IN_DOMAIN) + corrected
    return without_taught(content, messages)


def without_taught(content: Content, messages: list[Row]) -> MockBot:
    taught = set(content.texts())
    return MockBot(content, [message for message in messages if message[0] not in taught])
