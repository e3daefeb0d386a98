"""The labelled sentences that an encoder is tuned on, and its stance head trained on."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from intentd_server.arrays import STANCES
from intentd_server.domain.errors import InvalidInputError
from intentd_server.text.folding import name_phrase
from intentd_server.training.actions import ACTIONS
from intentd_server.training.corpus_files import is_held_out, language_of, lines
from intentd_server.training.grammar import Grammar
from intentd_server.training.special_bots import Route
from intentd_server.training.variants import padded
from intentd_server.training.written_bots import WrittenBot, WrittenIntent

ROUTES = "routes"
_ANY_BUT_REFUSAL = tuple(stance for stance in STANCES if stance != "refusal")
_PADDED_SHARE = 0.06
_HELD_OUT_ONE_IN = 10
_DESCRIPTION_REPEATS = 2


class Sentence(NamedTuple):
    text: str
    language: str
    source: str
    stances: tuple[str, ...] = STANCES
    """It has one of these."""
    action: str | None = None
    """What it asks for or refuses, if that is known."""
    bot: str | None = None
    intent: str | None = None
    """The intent that it is about, which a refusal is too."""
    loose: bool = False
    """Whether many of its words are beside the point, as titles and advertising are."""


def from_bots(bots: Sequence[WrittenBot]) -> Iterator[Sentence]:
    for bot in bots:
        rng = random.Random(bot.name)
        in_bot = partial(Sentence, language=bot.language, source="bots")
        yield from (in_bot(text, stances=_ANY_BUT_REFUSAL) for text in bot.off_topic)
        for intent in bot.intents:
            acts = intent.stance == "request" and intent.action in ACTIONS
            own = partial(in_bot, bot=bot.name, intent=intent.name, loose=intent.framed)
            own = partial(own, action=intent.action if acts else None)
            yield own(name_phrase(intent.name), stances=_stances(intent))
            for kind, texts in intent.texts.items():
                stances = ("refusal",) if kind == "refusals" else _stances(intent)
                for text in texts:
                    yield own(text, stances=stances)
                    if bot.language == "en" and rng.random() < _PADDED_SHARE:
                        yield own(padded(text, rng), stances=stances)


def from_routes(routes: Iterable[Route], language: str) -> Iterator[Sentence]:
    """As the intents of one bot, so that each has hundreds of rivals."""
    for route in routes:
        about = language, ROUTES, _ANY_BUT_REFUSAL, None, ROUTES, route.name
        yield from (Sentence(text, *about) for text in route.requests)
        for text in route.descriptions:
            yield from [Sentence(text, *about, loose=True)] * _DESCRIPTION_REPEATS


def _stances(intent: WrittenIntent) -> tuple[str, ...]:
    if intent.stance != "decline":
        return (intent.stance,)
    # "Stop calling me" and "don't call me" share an intent, and only one is a refusal.
    return ("refusal",) if intent.action == "keep" else ("refusal", "request")


def without_marks(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Copies as hasty people type them.

    The bots' refusals are tidier than their everyday messages, and a head would learn that "dont"
    is never one. Other negations are copied too, or it would learn that it always is.
    """
    for one in sentences:
        text = one.text.replace("'", "").replace(",", "")
        negative = one.stances == ("refusal",) or "n't" in one.text
        if one.source == "bots" and negative and text != one.text:
            yield one._replace(text=text)


def from_grammar(grammar: Grammar, count: int, seed: int, *, held_out: bool) -> Iterator[Sentence]:
    for text, stance, action in grammar.sentences(count, seed, held_out=held_out):
        asked = action if stance in ("request", "refusal") else None
        # "Tell me the balance" is a request by its frame, and a question by its verb.
        stances = ("status", "info") if (stance, action) == ("request", "lookup") else (stance,)
        yield Sentence(text, grammar.language, "grammar", stances, asked)


def from_negations(file: Path, *, held_out: bool) -> Iterator[Sentence]:
    """Lines of `STANCE [ACTION]: sentence | sentence`."""
    for line in lines(file):
        stance, _, action = line.key.partition(" ")
        if stance not in STANCES or (action and action not in ACTIONS):
            raise line.error("a stance, and perhaps an action, from the corpus's README")
        for text in line.items:
            if is_held_out(text, _HELD_OUT_ONE_IN) == held_out:
                yield Sentence(text, language_of(file), "negations", (stance,), action or None)


def from_file(file: Path, *, held_out: bool) -> Iterator[Sentence]:
    """Read JSON lines that have `text`, and perhaps `declines`, and a `language` other than en."""
    by_label = {None: STANCES, True: ("refusal",), False: _ANY_BUT_REFUSAL}
    try:
        for row in map(json.loads, filter(bytes.strip, file.read_bytes().splitlines())):
            text = str(row["text"])
            if is_held_out(text, _HELD_OUT_ONE_IN) == held_out:
                language = str(row.get("language", "en"))
                yield Sentence(text, language, "sentences", by_label[row.get("declines")])
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidInputError(
            f"{file}: expected a JSON object on each line, with a text and, if it is known, "
            f"declines as true or false ({type(error).__name__}: {error})."
        ) from error
