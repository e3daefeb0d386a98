"""Trains the tagger's head, `weights/tagger-head.npz`, on simulated bots. It takes two minutes.

    python -m benchmarks.entities_head DATA

Each episode fits a real tagger to a few training rows of a public data set, and asks it about
other training rows. The loss is that of a conditional random field over the decoder's spans.
"""

import argparse
import asyncio
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from benchmarks import entities_data as sets
from benchmarks.entities_data import Row
from intentd_server.domain.content import Example, Span
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.nlu.entities import head, table
from intentd_server.nlu.entities.lessons import Lesson
from intentd_server.nlu.entities.sentences import CASE, UNKNOWN_CASE
from intentd_server.nlu.entities.table import Reading
from intentd_server.nlu.entities.tagger import FEATURES, Tagger
from intentd_server.nlu.entities.teacher import Teacher

WIDTHS = 32, 32
EPISODES, EPOCHS, MESSAGES = 2_600, 4, 20
SIZES = 1, 2, 3, 5, 5, 8, 10, 10, 15, 25, 40, 70, 100, 170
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
    features: Tensor
    """(words, messages, labels, features), padded."""
    lengths: Tensor
    gold: Tensor
    """(words, messages, labels, 3)."""
    transitions: Tensor
    gold_transitions: float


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
        files = sorted((data / f"task-specific-datasets/nlupp/data/{domain}").glob("fold*.json"))
        rows = [
            sets.trimmed(one["text"], domain, [(*v["span"], k) for k, v in one["slots"].items()])
            for file in files
            for one in json.loads(file.read_bytes())
            if "slots" in one
        ]
        yield from grouped("nlu++", "english", rows)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


class Reader:
    """A teacher that remembers what it has read."""

    def __init__(self, alias: str) -> None:
        folder = asyncio.run(exported(BUILT_IN[alias], user_cache_path("intentd")))
        self.teacher = Teacher(open_exported(folder))
        self._known: dict[str, Reading] = {}

    def read(self, texts: Sequence[str], lower: bool) -> dict[str, Reading]:
        new = [text for text in texts if text not in self._known]
        self._known.update(zip(new, self.teacher.read(new), strict=True))
        return {text: _lowered(self._known[text]) if lower else self._known[text] for text in texts}


def _lowered(reading: Reading) -> Reading:
    marks = reading.sentence.marks.copy()
    marks[CASE] = UNKNOWN_CASE
    return reading._replace(sentence=reading.sentence._replace(marks=marks))


def _example(row: Row) -> Example:
    return Example(row.text, tuple(Span(*span) for span in row.spans))


def episode(
    pool: Pool, strays: Sequence[Row], reader: Reader, rng: random.Random
) -> Episode | None:
    """Some teams and some users type no capitals, and some messages are off the subject."""
    rows = rng.sample(pool.rows, len(pool.rows))
    intents = defaultdict(list)
    for row in [row for row in rows[MESSAGES:] if row.spans][: rng.choice(SIZES)]:
        intents[row.intent].append(_example(row))
    taught = {name: tuple(own) for name, own in intents.items()}
    lesson, teacher = Lesson("", taught), reader.teacher
    readings = reader.read(teacher.texts_to_read([lesson]), rng.random() < 0.15)
    tagger = Tagger.from_bytes(teacher.fit(lesson, readings))
    asked = _turns([row for row in rows[:MESSAGES] if row.intent in taught], strays, tagger, rng)
    return _asked(tagger, asked, reader.read([row.text for row in asked], rng.random() < 0.15))


def _turns(rows: list[Row], strays: Sequence[Row], tagger: Tagger, rng: random.Random) -> list[Row]:
    """With what a conversation adds: questions just asked, bare values, and replies with none."""

    def asking(row: Row, chance: float) -> Row:
        if row.expected or rng.random() > chance:
            return row
        return row._replace(expected=(rng.choice([s[2] for s in row.spans] or tagger.labels),))

    def bare(row: Row) -> Row:
        start, end, kind = rng.choice(row.spans)
        return Row(row.text[start:end], row.intent, ((0, end - start, kind),))

    intent, marked = rng.choice(tagger.intents), [row for row in rows if row.spans]
    stray = rng.choice(strays)
    if stray.spans:  # A value of some other subject, which nobody asked for.
        nothing = Row(bare(stray).text, intent, ())
    else:
        nothing = asking(Row(stray.text, intent, ()), 0.3)
    return [
        *(asking(row, 0.05) for row in rows),
        *(asking(bare(row), 0.7) for row in marked[:2]),
        asking(Row(rng.choice(NO_ANSWERS), intent, ()), 0.8),
        nothing,
    ]


def _asked(tagger: Tagger, rows: Sequence[Row], readings: Mapping[str, Reading]) -> Episode | None:
    numbers = {label: number for number, label in enumerate(tagger.labels)}
    transitions, outside = head.TRANSITION_WEIGHT * tagger.transitions, len(numbers)
    features, golds, total = [], [], 0.0
    for row in rows:
        words, sentence, _ = readings[row.text]
        if not words:
            continue
        # A value of a type that was not taught is one more thing that the tagger must pass over.
        known = row._replace(spans=tuple(span for span in row.spans if span[2] in numbers))
        gold, path = np.zeros((len(words), outside, 3), np.float16), [outside] * len(words)
        marked = table.Row.of(0, _example(known), readings[row.text], numbers).spans
        for first, last, label, _ in reversed(marked):
            gold[first : last + 1, label, 0] = gold[first, label, 1] = gold[last, label, 2] = 1
            path[first : last + 1] = [label]
        total += sum(transitions[pair] for pair in pairwise([outside, *path, outside]))
        golds.append(torch.tensor(gold))
        intent = tagger.intents.index(row.intent)
        own = tagger.features(sentence, tagger.words(sentence, intent), intent, row.expected)
        features.append(torch.tensor(own, dtype=torch.float16))
    if len(features) < 2:
        return None
    lengths = torch.tensor([len(own) for own in features])
    padded = pad_sequence(features), lengths, pad_sequence(golds)
    return Episode(*padded, torch.tensor(transitions), float(total))


def log_odds(weights: Mapping[str, Tensor], features: Tensor, lengths: Tensor) -> Tensor:
    """`head.log_odds` for a padded batch."""
    present = (torch.arange(len(features))[:, None] < lengths)[..., None, None]
    hidden = (features @ weights["first"] + weights["first_bias"]).relu() * present
    beside = pad(hidden, (0, 0, 0, 0, 0, 0, 1, 1))
    parts = hidden, beside[:-2], beside[2:], hidden.amax(2, True), hidden.amax(0, True)
    mixed = sum(p @ w for p, w in zip(parts, weights["second"].chunk(len(parts)), strict=True))
    odds = (mixed + weights["second_bias"]).relu() @ weights["last"] + weights["last_bias"]
    return odds + features @ weights["direct"]


def loss(weights: Mapping[str, Tensor], one: Episode) -> Tensor:
    """Minus the log-probability of the right spans, by the forward algorithm."""
    odds, count = log_odds(weights, one.features.float(), one.lengths), len(one.lengths)
    within = torch.full(odds.shape[1:3], -1e4)
    between, totals = pad(within, (0, 1)), []
    for inside, begins, ends in (word.unbind(2) for word in odds):
        entering = (between[:, :, None] + one.transitions).logsumexp(1)
        within = torch.logaddexp(within, entering[:, :-1] + begins) + inside
        totals.append(between := torch.cat([within + ends, entering[:, -1:]], 1))
    final = torch.stack(totals)[one.lengths - 1, torch.arange(count)] + one.transitions[:, -1]
    return (final.logsumexp(1).sum() - (odds * one.gold).sum() - one.gold_transitions) / MESSAGES


def train(episodes: list[Episode], epochs: int = EPOCHS) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    first, second = WIDTHS
    shapes = (FEATURES, first), first, (5 * first, second), second, (second, 3), 3, (FEATURES, 3)
    weights = {part: torch.zeros(shape) for part, shape in zip(head.PARTS, shapes, strict=True)}
    for part in ("first", "second"):
        weights[part].normal_(std=len(weights[part]) ** -0.5)
    weights["direct"][:3] = 3 * torch.eye(3)  # To start with, the tagger's scores as they are.
    weights["last_bias"] -= 1.5
    optimiser = torch.optim.AdamW([w.requires_grad_() for w in weights.values()], weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.008, epochs * len(episodes), pct_start=0.1
    )
    for epoch in range(epochs):
        total = 0.0
        for one in random.Random(epoch).sample(episodes, len(episodes)):
            optimiser.zero_grad()
            (own := loss(weights, one)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 3)
            optimiser.step()
            schedule.step()
            total += own.item()
        print(f"Epoch {epoch + 1}: loss {total / len(episodes):.3f}", flush=True)
    return {part: weight.detach().half().numpy() for part, weight in weights.items()}


def simulate(data: Path, without: Sequence[str] = ()) -> Iterator[tuple[str, Episode]]:
    rng, by_source = random.Random(0), defaultdict(list)
    for pool in pools(data):
        if pool.source not in without:
            by_source[pool.source].append(pool)
    everyday = [row for pool in by_source["hwu64"] for row in pool.rows]
    readers = {alias: Reader(alias) for alias in ("english", "multilingual")}
    for source in rng.choices(list(by_source), [SHARES[one] for one in by_source], k=EPISODES):
        pool = rng.choice(by_source[source])
        own = {kind for row in pool.rows for _, _, kind in row.spans}
        strays = [
            row
            for row in rng.sample(everyday, 40)
            if not {s[2] for s in row.spans} & (own | COMMON)
        ]
        if one := episode(pool, strays, readers[pool.encoder], rng):
            yield source, one


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="*", default=(), choices=sorted({*SHARES} - {"hwu64"}))
    parser.add_argument("--output", type=Path, default=head.HEAD_FILE)
    options = parser.parse_args()
    torch.set_num_threads(1)
    np.savez(options.output, **train([one for _, one in simulate(options.data, options.without)]))


if __name__ == "__main__":
    main()
