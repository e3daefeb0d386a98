"""Trains the tagger's head, `weights/tagger-head.npz`, on simulated bots. It takes three minutes.

    python -m benchmarks.entities_head DATA

Each episode fits a real tagger. The loss is that of a conditional random field over the decoder's
spans.
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from benchmarks.entities_data import Row
from benchmarks.entities_episodes import MESSAGES, SHARES, Episode, encoder_of, episodes, example_of
from intentd_server.arrays import Floats
from intentd_server.nlu.entities import head, table
from intentd_server.nlu.entities.sentences import CASE, UNKNOWN_CASE
from intentd_server.nlu.entities.table import Reading
from intentd_server.nlu.entities.tagger import FEATURES, Tagger
from intentd_server.nlu.entities.teacher import Teacher

WIDTHS = 32, 32
EPISODES, EPOCHS = 2_600, 5
SIZES = 1, 2, 3, 5, 5, 8, 10, 10, 15, 25, 40, 70, 100, 170


class Batch(NamedTuple):
    """An episode's messages."""

    features: Tensor
    """(words, messages, labels, features), padded."""
    lengths: Tensor
    gold: Tensor
    """(words, messages, labels, 3)."""
    transitions: Tensor
    gold_transitions: float

    @classmethod
    def of(cls, features: Sequence[Tensor], rows: Sequence[table.Row], transitions: Floats):
        """`transitions` are a tagger's."""
        transitions, outside = head.TRANSITION_WEIGHT * transitions, len(transitions) - 1
        lengths = [len(own) for own in features]
        gold, total = np.zeros((max(lengths), len(rows), outside, 3), np.float16), 0.0
        for own, row, length in zip(gold.swapaxes(0, 1), rows, lengths, strict=True):
            path = [outside] * length
            for first, last, label, _ in reversed(row.spans):
                own[first : last + 1, label, 0] = own[first, label, 1] = own[last, label, 2] = 1
                path[first : last + 1] = [label]
            total += float(sum(transitions[pair] for pair in pairwise([outside, *path, outside])))
        arrays = lengths, gold, transitions
        return cls(pad_sequence(list(features)), *map(torch.tensor, arrays), total)


def labelled(row: Row, intent: int, reading: Reading, labels: Sequence[str]) -> table.Row:
    """A value of a type that was not taught is one more thing that the tagger must pass over."""
    known = row._replace(spans=tuple(span for span in row.spans if span[2] in labels))
    numbers = {label: number for number, label in enumerate(labels)}
    return table.Row.of(intent, example_of(known), reading, numbers)


def without_case(reading: Reading) -> Reading:
    marks = reading.sentence.marks.copy()
    marks[CASE] = UNKNOWN_CASE
    return reading._replace(sentence=reading.sentence._replace(marks=marks))


@cache
def _reading(alias: str, text: str) -> Reading:
    return Teacher.of(encoder_of(alias)).read([text])[0]


def batch_of(episode: Episode) -> Batch:
    def read(text: str, caseless: bool) -> Reading:
        reading = _reading(episode.encoder, text)
        return without_case(reading) if caseless else reading

    teacher, lesson = Teacher.of(encoder_of(episode.encoder)), episode.lesson
    taught = {one: read(one, episode.examples_caseless) for one in teacher.texts_to_read([lesson])}
    tagger = Tagger.from_bytes(teacher.fit(lesson, taught))
    features, rows = [], []
    for row in episode.messages:
        if (reading := read(row.text, episode.messages_caseless)).words:
            sentence, intent = reading.sentence, tagger.intents.index(row.intent)
            own = tagger.features(sentence, tagger.words(sentence, intent), intent, row.expected)
            features.append(torch.tensor(own, dtype=torch.float16))
            rows.append(labelled(row, intent, reading, tagger.labels))
    return Batch.of(features, rows, tagger.transitions)


def log_odds(weights: Mapping[str, Tensor], features: Tensor, lengths: Tensor) -> Tensor:
    """`head.log_odds` for a padded batch."""
    present = (torch.arange(len(features))[:, None] < lengths)[..., None, None]
    hidden = (features @ weights["first"] + weights["first_bias"]).relu() * present
    beside = pad(hidden, (0, 0, 0, 0, 0, 0, 1, 1))
    parts = hidden, beside[:-2], beside[2:], hidden.amax(2, True), hidden.amax(0, True)
    mixed = sum(p @ w for p, w in zip(parts, weights["second"].chunk(len(parts)), strict=True))
    odds = (mixed + weights["second_bias"]).relu() @ weights["last"] + weights["last_bias"]
    return odds + features @ weights["direct"]


def loss(weights: Mapping[str, Tensor], one: Batch) -> Tensor:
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


def initial_weights(features: int) -> dict[str, Tensor]:
    """They pass on the first three features, which are the tagger's scores."""
    torch.manual_seed(0)
    first, second = WIDTHS
    shapes = (features, first), first, (5 * first, second), second, (second, 3), 3, (features, 3)
    weights = {part: torch.zeros(shape) for part, shape in zip(head.PARTS, shapes, strict=True)}
    for part in ("first", "second"):
        weights[part].normal_(std=len(weights[part]) ** -0.5)
    weights["direct"][:3] = 3 * torch.eye(3)
    weights["last_bias"] -= 1.5
    return {part: weight.requires_grad_() for part, weight in weights.items()}


def train(batches: Sequence[Batch], epochs: int = EPOCHS) -> dict[str, np.ndarray]:
    weights = initial_weights(FEATURES)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.008, epochs * len(batches), pct_start=0.1
    )
    for epoch in range(epochs):
        total = 0.0
        for one in random.Random(epoch).sample(batches, len(batches)):
            optimiser.zero_grad()
            (own := loss(weights, one)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 3)
            optimiser.step()
            schedule.step()
            total += own.item()
        print(f"Epoch {epoch + 1}: loss {total / len(batches):.3f}", flush=True)
    return {part: weight.detach().half().numpy() for part, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="*", default=(), choices=sorted({*SHARES} - {"hwu64"}))
    parser.add_argument("--output", type=Path, default=head.HEAD_FILE)
    options = parser.parse_args()
    torch.set_num_threads(1)
    drawn = islice(episodes(options.data, SIZES, options.without), EPISODES)
    np.savez(options.output, **train(list(map(batch_of, drawn))))


if __name__ == "__main__":
    main()
