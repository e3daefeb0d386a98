"""Fitting a lesson's tagger in closed form, and counting what else its examples show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from intentd_server.arrays import Floats, Ints
from intentd_server.domain.content import Example
from intentd_server.nlu.entities import roles
from intentd_server.nlu.entities.lessons import Lesson
from intentd_server.nlu.entities.regression import solve
from intentd_server.nlu.entities.sentences import CASE, DIGIT, LENGTH, LETTER, SPLIT
from intentd_server.nlu.entities.table import GUESS, Reading, Row, Table
from intentd_server.nlu.entities.tagger import LABEL_FACTS, Tagger, frequency, word_code

Pair = tuple[int, str | None]
"""A label and a role."""


def fit(
    lesson: Lesson, guesses: Sequence[Example], readings: Mapping[str, Reading], mix: Floats
) -> Tagger:
    """`guesses` are further examples, of no intent."""
    labels = sorted({span.type for example in lesson.all_examples for span in example.spans})
    numbers, intents = {label: n for n, label in enumerate(labels)}, len(lesson.examples)
    rows = [
        Row.of(intent, example, readings[example.text], numbers)
        for intent, own in enumerate([guesses, *lesson.examples.values()], GUESS)
        for example in own
        if readings[example.text].words
    ]
    table, taught = Table(rows, len(labels)), [row for row in rows if row.intent != GUESS]
    landmarks, weights = solve(table)
    steps = np.abs(weights).max(axis=1) / np.float32(2**15 - 1) + np.float32(1e-12)
    pairs = list(dict.fromkeys(span[2:] for row in taught for span in row.spans))
    return Tagger(
        list(lesson.examples),
        labels,
        [(labels[label], role) for label, role in pairs],
        mix,
        *table.space,
        *table.words.take(landmarks),
        np.stack([table.tags, table.begins, table.ends]).take(landmarks, axis=1).astype(np.int32),
        np.rint(weights / steps[:, None]).transpose(0, 2, 1).astype(np.int16, order="C"),
        steps,
        _label_facts(table, taught, intents),
        transitions(taught, len(labels)),
        _repeats(taught, len(labels)),
        _outside(taught),
        _role_counts(taught, pairs, intents),
        _role_weights(table, pairs),
    )


def _label_facts(table: Table, rows: Sequence[Row], intents: int) -> Floats:
    having, labels = np.zeros((intents, table.labels)), table.labels
    for row in rows:
        for label in {span.label for span in row.spans}:
            having[row.intent, label] += 1
    own = table.intents != GUESS
    examples = np.bincount([row.intent for row in rows], minlength=intents)
    sizes = np.bincount(table.tags[own], minlength=labels)[:labels]
    facts = np.empty((intents, labels, LABEL_FACTS), np.float32)
    facts[..., 0] = having / np.maximum(examples, 1)[:, None]
    facts[..., 1] = frequency(having.sum(axis=0))
    averaged = table.begins, *table.marks[[CASE, DIGIT, LETTER, LENGTH, SPLIT]]
    for column, values in enumerate(averaged, 2):
        sums = np.bincount(table.tags[own], values[own], labels)[:labels]
        facts[..., column] = sums / np.maximum(sizes, 1)
    return facts


def transitions(rows: Sequence[Row], labels: int) -> Floats:
    steps = Counter[tuple[int, int]]()
    for row in rows:
        path, reached = [labels], 0
        for first, last, label, _ in row.spans:
            path += [labels] * (first - reached) + [label]
            reached = last + 1
        steps.update(pairwise(path + [labels] * (len(row.reading.words) - reached + 1)))
    counts = np.zeros((labels + 1, labels + 1), np.float32)
    for step, count in steps.items():
        counts[step] = count
    prior = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * len(counts))
    likelihood = (counts + 0.3 * prior) / (counts.sum(axis=1, keepdims=True) + 0.3)
    return np.asarray(np.log(likelihood / prior))


def _repeats(rows: Sequence[Row], labels: int) -> Floats:
    spans = [span.label for row in rows for span in row.spans]
    firsts = [label for row in rows for label in {span.label for span in row.spans}]
    total, once = (np.bincount(np.array(own, int), minlength=labels) for own in (spans, firsts))
    return np.asarray(-np.log((total - once + 0.2) / (total + 2)), np.float32)


def _outside(rows: Sequence[Row]) -> Ints:
    everywhere, inside = set[str](), set[str]()
    for row in rows:
        own = [word.folded for word in row.reading.words]
        everywhere.update(own)
        inside.update(word for span in row.spans for word in own[span.first : span.last + 1])
    return np.array(sorted(map(word_code, everywhere - inside)), np.int64)


def _role_counts(rows: Sequence[Row], pairs: Sequence[Pair], intents: int) -> Ints:
    counts, numbers = np.zeros((intents, len(pairs)), np.int64), {p: n for n, p in enumerate(pairs)}
    for row in rows:
        own = [numbers[span[2:]] for span in row.spans]
        for number in own:
            counts[row.intent, number] = max(counts[row.intent, number], own.count(number))
    return counts


def _role_weights(table: Table, pairs: Sequence[Pair]) -> Floats:
    contested = [label for label, count in Counter(pair[0] for pair in pairs).items() if count > 1]
    width = 3 * (table.words.levels.shape[2] + 1) if contested else 0
    weights = np.zeros((len(pairs), width), np.float32)
    for label in contested:
        numbers = {role: number for number, (own, role) in enumerate(pairs) if own == label}
        classes = {role: place for place, role in enumerate(numbers)}
        contexts, wanted, counts = [], list[int](), Counter[str | None]()
        for start, size, row in zip(table.starts, table.sizes, table.rows, strict=True):
            spans = [span for span in row.spans if span.label == label and row.intent != GUESS]
            if any(counts[span.role] < roles.MOST_SPANS / len(numbers) for span in spans):
                vectors = table.words.take(np.arange(start, start + size)).unit_vectors()[0]
                contexts.append(
                    roles.contexts(row.reading.words, vectors, [span[:2] for span in spans])
                )
                wanted += (classes[span.role] for span in spans)
                counts.update(span.role for span in spans)
        fitted = roles.fit(np.vstack(contexts), np.array(wanted), len(numbers))
        weights[list(numbers.values())] = fitted
    return weights
