"""The labelled texts that a reply head learns from: the corpus's replies, alone and combined."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from intentd_server.nlu.intents.reply_head import Kind
from intentd_server.training.corpus_files import is_held_out, language_of, lines
from intentd_server.training.variants import gibberish
from intentd_server.training.written_bots import WrittenBot

ANY_LANGUAGE = "mul"
_KEYS = {
    "yes": (Kind.YES, True),
    "agrees": (Kind.YES, False),
    "no": (Kind.NO, True),
    "declines": (Kind.NO, False),
    "neither": (Kind.OTHER, False),
    "names": (Kind.NAME, False),
    "surnames": (Kind.NAME, False),
}
_PARTS = "introductions", "verdicts", "negated", "good", "bad"
_HELD_OUT_ONE_IN = 10
# For each short reply of a language, so many longer ones are made.
_COMBINATIONS = 6
_NAMES_PER_INTRODUCTION = 25
_BOT_SENTENCES_PER_LANGUAGE = 6_000


class Labelled(NamedTuple):
    text: str
    kind: Kind
    plain: bool | None
    """None if it is not known."""
    source: str


def reply_sentences(
    files: Iterable[Path], bots: Sequence[WrittenBot], seed: int, *, held_out: bool
) -> Iterator[Labelled]:
    """A file with a bare language for a name is the corpus's own. Only those are combined."""
    rng = random.Random(seed)
    own: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        for line in lines(file):
            if line.key not in (*_KEYS, *_PARTS):
                raise line.error(f"one of {', '.join((*_KEYS, *_PARTS))}")
            texts = [text for text in line.items if is_held_out(text, _HELD_OUT_ONE_IN) == held_out]
            if file.stem == language_of(file):
                own[file.stem][line.key] += texts
            if line.key in _KEYS:
                yield from (Labelled(text, *_KEYS[line.key], file.stem) for text in texts)

    symbols = own.pop(ANY_LANGUAGE, defaultdict(list))
    yield from _names(symbols, [one for said in own.values() for one in said["introductions"]], rng)
    for language, said in own.items():
        spoken = [bot for bot in bots if bot.language == language and bot.held_out == held_out]
        others = list(_from_bots(spoken, f"{language} bots"))
        others = rng.sample(others, min(len(others), _BOT_SENTENCES_PER_LANGUAGE))
        yield from others
        yield from _verdicts(said, f"{language} verdicts")
        yield from _combined(said, symbols, others, f"{language} combined", rng)


def _from_bots(bots: Sequence[WrittenBot], source: str) -> Iterator[Labelled]:
    for bot in bots:
        yield from (Labelled(text, Kind.OTHER, False, source) for text in bot.off_topic)
        # The bots' small talk and refusing intents have yes and no among them, unmarked.
        for intent in (one for one in bot.intents if one.stance not in ("social", "decline")):
            yield from (Labelled(text, Kind.NO, False, source) for text in intent.refusals)
            texts = intent.tidy + intent.everyday
            yield from (Labelled(text, Kind.OTHER, False, source) for text in texts)


def _verdicts(said: dict[str, list[str]], source: str) -> Iterator[Labelled]:
    """Every frame with every word, so that the head has to read the negation."""
    crossed = (
        ("verdicts", "good", Kind.YES),
        ("verdicts", "bad", Kind.NO),
        ("negated", "good", Kind.NO),
    )
    for frames, words, kind in crossed:
        for frame, word in product(said[frames], said[words]):
            yield Labelled(frame.replace("{}", word), kind, None, source)


def _combined(
    said: dict[str, list[str]],
    symbols: dict[str, list[str]],
    others: Sequence[Labelled],
    source: str,
    rng: random.Random,
) -> Iterator[Labelled]:
    """The start of a reply decides: "yes, cancel it" agrees, and "no, book it" declines."""
    for short, longer in (("yes", "agrees"), ("no", "declines")):
        kind, _ = _KEYS[short]
        for place, text in enumerate(said[short]):
            # A list starts with its commonest words, and those most often begin a sentence.
            for _ in range(_COMBINATIONS * (4 if place < 8 else 1) if " " not in text else 1):
                joint, chance = rng.choice((", ", " ", ". ")), rng.random()
                if chance < 0.2:
                    again = rng.choice(said[short] + symbols[short])
                    yield Labelled(text + joint + again, kind, True, source)
                elif endings := said[longer] if chance < 0.4 or not others else None:
                    yield Labelled(text + joint + rng.choice(endings), kind, False, source)
                elif others and (rest := rng.choice(others)).kind in (Kind.OTHER, kind):
                    yield Labelled(text + joint + rest.text, kind, False, source)
    for _ in said["neither"]:
        yield Labelled(", ".join(rng.choices(said["neither"], k=2)), Kind.OTHER, False, source)


def _names(
    listed: dict[str, list[str]], introductions: Sequence[str], rng: random.Random
) -> Iterator[Labelled]:
    given, family = listed["names"], listed["surnames"]
    if not (given and family):
        return
    full = [f"{name} {rng.choice(family)}" for name in given * 2]
    full += [f"{rng.choice(family)} {name}" for name in given[::3]]
    yield from (Labelled(name, Kind.NAME, False, "full names") for name in full)
    # Or any word that the encoder does not know would be a name.
    mashed = (text for text in gibberish(rng) if len(text) > 3 and text.isascii())
    yield from (Labelled(text, Kind.OTHER, False, "gibberish") for text in mashed)
    for frame in introductions:
        for name in rng.choices(given + full, k=_NAMES_PER_INTRODUCTION):
            yield Labelled(frame.replace("{}", name), Kind.NAME, False, "introductions")
