"""Turns for the corpus's held-out bots: those written for them, and more composed at random."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from intentd_server.domain.content import Content
from intentd_server.text.segmenter import LONG_MESSAGE_BYTES, outline
from intentd_server.training.corpus_files import lines
from intentd_server.training.written_bots import WrittenBot, WrittenIntent, read_bots

_AND = {"en": "and", "de": "und", "es": "y", "fr": "et", "nl": "en", "pt": "e", "tr": "ve"}
_ALSO = {"en": "also", "de": "außerdem", "es": "además", "fr": "ensuite", "nl": "daarna"}
_ROUNDS = 10
_LACKING_SHARE = 1 / 3


class Labelled(NamedTuple):
    text: str
    intents: frozenset[str]
    """Empty if it is out of domain."""
    written: bool = False


class Dialogue(NamedTuple):
    language: str
    content: Content
    turns: Sequence[Labelled]

    def lacking(self) -> "Dialogue":
        """Without some of its intents, so that their turns are near misses."""
        intents = self.content.texts_by_intent()
        names = sorted(intents)
        gone = random.Random(" ".join(names)).sample(names, round(len(names) * _LACKING_SHARE))
        content = Content.of({name: own for name, own in intents.items() if name not in gone})
        turns = [one._replace(intents=one.intents.difference(gone)) for one in self.turns]
        return Dialogue(self.language, content, turns)


def dialogues(corpus: Path) -> Iterator[Dialogue]:
    bots = [bot for bot in read_bots(corpus / "bots", lambda _: True) if bot.held_out]
    written = _read(corpus / "turns", {bot.name: bot for bot in bots})
    for bot in bots:
        peers = [one for one in bots if one.language == bot.language]
        # Most real bots have small talk, so one that has none borrows the most there is.
        small_talk = _small_talk(bot) or max(map(_small_talk, peers), key=len)
        content = Content.of({one.name: one.tidy for one in (*small_talk, *bot.intents)})
        strays = [one.text for peer in peers for one in written[peer.name] if not one.intents]
        unrelated = [text for peer in peers for text in peer.off_topic]
        turns = [
            *written[bot.name],
            *_run_on(written[bot.name]),
            *_own(bot),
            *_composed(bot, small_talk, strays, unrelated),
        ]
        yield Dialogue(bot.language, content, turns)


def _read(folder: Path, bots: dict[str, WrittenBot]) -> dict[str, list[Labelled]]:
    turns: dict[str, list[Labelled]] = defaultdict(list)
    for file in sorted(folder.glob("*.txt")):
        bot = None
        for line in lines(file):
            intents = frozenset(line.key.split()) - {"none"}
            if line.key == "bot" and line.items[0] in bots:
                bot = bots[line.items[0]]
            elif bot and intents <= {intent.name for intent in bot.intents}:
                texts = (text.replace("\\n", "\n") for text in line.items)
                turns[bot.name] += (Labelled(text, intents, written=True) for text in texts)
            else:
                raise line.error("a held-out bot, then some of its intents or none")
    return turns


def _small_talk(bot: WrittenBot) -> list[WrittenIntent]:
    return [intent for intent in bot.intents if intent.stance == "social"]


def _statements(story: str) -> list[str]:
    sentences = shape.sentences if (shape := outline(story)) else ()
    texts = (story[own[0].start : own[-1].end] for own in sentences)
    return [text for text in texts if text.endswith(".")]


def _run_on(turns: Sequence[Labelled]) -> Iterator[Labelled]:
    """The long ones again, as dictated or typed in haste."""
    for text, intents, _ in turns:
        if len(text.encode()) >= LONG_MESSAGE_BYTES and len(intents) < 2:
            yield Labelled(" ".join(re.sub(r"[.,!?¿¡]", " ", text).lower().split()), intents)


def _own(bot: WrittenBot) -> Iterator[Labelled]:
    """The bot's single messages, some of which have two clauses."""
    yield from (Labelled(text, frozenset()) for text in bot.off_topic)
    for intent in bot.intents:
        yield from (Labelled(text, frozenset([intent.name])) for text in intent.everyday)


def _composed(
    bot: WrittenBot,
    small_talk: Sequence[WrittenIntent],
    strays: Sequence[str],
    unrelated: Sequence[str],
) -> Iterator[Labelled]:
    """`strays` are turns, and `unrelated` are short messages, that fit no intent of some bot."""
    rng = random.Random(bot.name)
    stories = [text for text in strays if len(text.encode()) >= LONG_MESSAGE_BYTES]
    asides = [text for story in stories for text in _statements(story)]
    asking = [intent for intent in bot.intents if intent.stance not in ("social", "decline")]
    both, also = _AND.get(bot.language), _ALSO.get(bot.language)
    joints = [". ", ", "]
    joints += [f" {both} "] * 4 + [f", {both} "] * 2 if both else []
    joints += [" but "] * (bot.language == "en")
    joints += [f". {also} ", f", {also} ", f" {both} {also} "] if also else []

    def said(intent: WrittenIntent) -> str:
        phrases = [text for text in intent.everyday if " " in text] or intent.everyday
        return rng.choice(phrases).rstrip(".")

    def at_length(intent: WrittenIntent) -> str:
        return rng.choice(sorted(intent.everyday, key=len)[-3:]).rstrip(".")

    def turn(text: str, *intents: WrittenIntent) -> Labelled:
        return Labelled(text, frozenset(intent.name for intent in intents))

    for _ in range(_ROUNDS):
        one, other, third = rng.sample(asking, 3)
        stray = rng.choice(bot.off_topic)
        yield turn(said(one) + rng.choice(joints) + said(other), one, other)
        yield turn(said(third) + rng.choice(joints) + said(one), third, one)
        two = at_length(one) + rng.choice(joints) + at_length(other)
        yield turn(two + rng.choice(joints) + at_length(third), one, other, third)
        if one.refusals:
            refusal = rng.choice(one.refusals).rstrip(".")
            yield turn(f"{refusal}, {said(other)}", other)
            if len(asides) >= 2:
                yield turn(f"{refusal}, {min(rng.sample(asides, 2), key=len)}")
        # The same thing said twice, and a request beside one that the bot does not have.
        yield turn(". ".join(said(other) for _ in range(rng.choice([2, 2, 4]))), other)
        yield turn(rng.choice(joints).join(rng.sample([said(third), stray], 2)), third)
        for intent in (one, other):
            two_texts = [rng.choice(intent.tidy).rstrip("."), rng.choice(unrelated)]
            yield turn(rng.choice(joints).join(rng.sample(two_texts, 2)), intent)
        if small_talk:
            social = rng.choice(small_talk)
            text, intents = rng.choice([(said(one), [one]), (stray, []), (said(social), [social])])
            yield turn(rng.choice([". ", ", "]).join(rng.sample([said(social), text], 2)), *intents)
        if len(asides) >= 3:
            yield turn(rng.choice(stories))
            text, intents = rng.choice([(said(other), [other])] * 3 + [(stray, [])])
            story = rng.sample(asides, rng.choice([2, 3]))
            story.insert(rng.randrange(len(story) + 1), f"{text}.")
            yield turn(" ".join(story), *intents)
