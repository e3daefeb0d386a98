"""Simulated bots, on which the entity tagger's constants and head are fitted.

An episode teaches a few training rows of a public data set, and asks about other training rows.
"""

import asyncio
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks import entities_data as sets
from benchmarks.entities_data import Row
from intentd_server.domain.content import Example, Span
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN, default_cache
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.nlu.entities.lessons import Lesson

MESSAGES = 20
SHARES = {"snips": 6, "restaurants": 2.5, "xsid": 1, "xsid other": 3, "hwu64": 4, "nlu++": 1.5}
LANGUAGES = "de", "it", "tr", "zh"
ROWS_PER_POOL = 260
# HWU64's types that other data sets have under another name.
COMMON = {"date", "time", "timeofday", "person", "place_name", "artist_name", "song_name"}
NO_ANSWERS = (
    *("hang on", "no clue", "why?", "forget it", "yeah", "nope", "go back", "any", "hmm", "later"),
    *("i'd rather not say", "does it matter", "what do you mean", "let me think", "that's wrong"),
    *("start again", "good question", "whatever works", "i already told you", "bye", "sure thing"),
)


class Pool(NamedTuple):
    """Rows that one bot could have."""

    source: str
    encoder: str
    rows: Sequence[Row]


class Episode(NamedTuple):
    encoder: str
    lesson: Lesson
    messages: Sequence[Row]
    examples_caseless: bool
    messages_caseless: bool
    """Some teams and some users type no capitals."""


@cache
def encoder_of(alias: str) -> Encoder:
    return open_exported(asyncio.run(exported(BUILT_IN[alias], default_cache())))


def example_of(row: Row) -> Example:
    return Example(row.text, tuple(Span(*span) for span in row.spans))


def episodes(data: Path, sizes: Sequence[int], without: Sequence[str] = ()) -> Iterator[Episode]:
    """Without end, and always the same. Each has one of those numbers of examples."""
    rng, by_source = random.Random(0), defaultdict(list)
    for pool in pools(data):
        if pool.source not in without:
            by_source[pool.source].append(pool)
    everyday = [row for pool in by_source["hwu64"] for row in pool.rows]
    while True:
        (source,) = rng.choices(list(by_source), [SHARES[one] for one in by_source])
        pool = rng.choice(by_source[source])
        own = {kind for row in pool.rows for _, _, kind in row.spans} | COMMON
        strays = [row for row in rng.sample(everyday, 40) if not {s[2] for s in row.spans} & own]
        rows = rng.sample(pool.rows, len(pool.rows))
        lesson = _lesson([row for row in rows[MESSAGES:] if row.spans][: rng.choice(sizes)])
        asked = [row for row in rows[:MESSAGES] if row.intent in lesson.examples]
        messages = _turns(asked, strays, lesson, rng)
        yield Episode(pool.encoder, lesson, messages, rng.random() < 0.15, rng.random() < 0.15)


def _lesson(rows: Sequence[Row]) -> Lesson:
    intents = defaultdict(list)
    for row in rows:
        intents[row.intent].append(example_of(row))
    return Lesson("", {name: tuple(own) for name, own in intents.items()})


def _turns(rows: list[Row], strays: Sequence[Row], lesson: Lesson, rng: random.Random) -> list[Row]:
    """With what a conversation adds: questions just asked, curt replies, and other subjects."""
    labels = sorted({span.type for example in lesson.all_examples for span in example.spans})

    def asking(row: Row, chance: float) -> Row:
        if row.expected or rng.random() > chance:
            return row
        return row._replace(expected=(rng.choice([s[2] for s in row.spans] or labels),))

    def bare(row: Row) -> Row:
        return _part(row, *rng.choice(row.spans)[:2])

    intent, marked = rng.choice(list(lesson.examples)), [row for row in rows if row.spans]
    # Many examples show how users speak, but a few do not.
    curt, stray = marked[2:3] if len(lesson.all_examples) <= 10 else [], rng.choice(strays)
    if stray.spans:  # A value of some other subject, which nobody asked for.
        nothing = Row(bare(stray).text, intent, ())
    else:
        nothing = asking(Row(stray.text, intent, ()), 0.3)
    return [
        *(asking(row, 0.05) for row in rows),
        *(asking(bare(row), 0.7) for row in marked[:2]),
        *(_part(row, row.spans[0][0], len(row.text)) for row in curt),  # "Rome to Oslo"
        asking(Row(rng.choice(NO_ANSWERS), intent, ()), 0.8),
        nothing,
    ]


def _part(row: Row, start: int, end: int) -> Row:
    spans = [(a - start, b - start, kind) for a, b, kind in row.spans if start <= a and b <= end]
    return Row(row.text[start:end], row.intent, tuple(spans))


def pools(data: Path) -> Iterator[Pool]:
    """Without any test sentence, nor the rows that `benchmarks.entities --split valid` asks."""
    tasks = [sets.hwu64(data, split) for split in ("valid", "test")]
    for split in ("valid", "test"):
        tasks += sets.snips(data, 1, split), sets.restaurants(data, split)
        tasks += (sets.xsid(data, language, split) for language in ("en", *LANGUAGES))
    reserved = {_key(row.text) for task in tasks for row in task.messages}

    def grouped(source: str, encoder: str, rows: Sequence[Row], by=lambda _: 0) -> Iterator[Pool]:
        groups = defaultdict(list)
        for row in random.Random(0).sample(rows, len(rows)):
            if _key(row.text) not in reserved:
                groups[by(row.intent)].append(row)
        for own in groups.values():
            if sum(bool(row.spans) for row in own[:ROWS_PER_POOL]) > 2 * MESSAGES:
                yield Pool(source, encoder, own[:ROWS_PER_POOL])

    def topic(intent: str) -> str:
        return "weather" if "weather" in intent else "alarm" if "/" in intent else "media"

    for number, intent in enumerate(sets.SNIPS_INTENTS):
        rows = sets.snips_rows(data, intent, "train_{}_full")
        yield from grouped("snips", "english", rows)
        yield from grouped("snips", "multilingual", rows[:150] if number % 2 else [])
    rows = sets.restaurant_rows(data, "train_0")
    for encoder, own in (("english", rows[:3000]), ("multilingual", rows[3000:6000])):
        yield from grouped("restaurants", encoder, own)
    yield from grouped("xsid", "english", sets.xsid_rows(data, "en", "valid"), topic)
    for language in LANGUAGES:
        yield from grouped(
            "xsid other", "multilingual", sets.xsid_rows(data, language, "valid"), topic
        )
    yield from grouped(
        "hwu64", "english", sets.hwu64_rows(data, "train"), lambda i: i.split("_")[0]
    )
    for domain in ("banking", "hotels"):
        yield from grouped("nlu++", "english", nlupp_rows(data, domain))


def nlupp_rows(data: Path, domain: str) -> list[Row]:
    """Those with slots, from the folds that `benchmarks.builtin_types` does not hold out."""
    folder = data / "task-specific-datasets/nlupp/data" / domain
    return [
        sets.trimmed(one["text"], domain, [(*v["span"], k) for k, v in one["slots"].items()])
        for fold in range(10)
        for one in json.loads((folder / f"fold{fold}.json").read_bytes())
        if "slots" in one
    ]


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
