"""Fitting a lesson's tagger in closed form: kernel ridge regression from words onto their tags."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from intentd_server.arrays import Floats, Halves, Ints, Mask
from intentd_server.domain.content import Example
from intentd_server.nlu.entities.kernel import Words, kernel, many_cosines
from intentd_server.nlu.entities.lessons import Label, Lesson, labels_in
from intentd_server.nlu.entities.sentences import CASE, DIGIT, LENGTH, LETTER, SPLIT, Sentence
from intentd_server.nlu.entities.tagger import LABEL_FACTS, Tagger, word_code
from intentd_server.nlu.intents.ridge import inverse_root, times_transposed
from intentd_server.text.offsets import Word

# Fitted with the kernel: the ridge, and the power of its spread that divides each dimension.
_RIDGE, _WHITENING = 0.025, np.array([[0.45], [-0.45]], np.float32)
# Our guesses give way to the team's own examples.
_GUESS_RIDGE = 0.15
# A word of an unannotated example counts as outside if its labels' scores add up to less.
_PLAIN_SCORE = 0.35
# A large lesson keeps a quarter of its words as landmarks, within these bounds.
_LEAST_LANDMARKS, _MOST_LANDMARKS = 1_000, 1_600
_CHUNK_WORDS = 1_000
_NO_INTENT = -1


class Reading(NamedTuple):
    words: Sequence[Word]
    """Those that the encoder saw."""
    sentence: Sentence
    vector: Halves


class _Row(NamedTuple):
    intent: int
    reading: Reading
    spans: list[tuple[int, int, int]]
    """The first word, the last word and the label."""

    @property
    def annotated(self) -> bool:
        return self.intent != _NO_INTENT and bool(self.spans)


class _Table:
    """All of a lesson's N words, sentence after sentence."""

    def __init__(self, rows: Sequence[_Row], labels: int) -> None:
        sizes = [len(row.reading.words) for row in rows]
        self.starts = np.cumsum([0, *sizes])
        self.marks = np.hstack([row.reading.sentence.marks for row in rows])
        self.intents = np.repeat([row.intent for row in rows], sizes)
        vectors = np.hstack([row.reading.sentence.vectors for row in rows])
        sample = vectors[:, :: 1 + vectors.shape[1] // _CHUNK_WORDS]
        self.scaling = np.stack([sample.mean(axis=1), (sample.std(axis=1) + 0.01) ** -_WHITENING])
        self.words = Words.of(vectors, self.marks, self.intents, self.scaling)
        self.ridges = np.where(self.intents == _NO_INTENT, _GUESS_RIDGE, _RIDGE).astype(np.float32)
        self.known: Mask = np.repeat([r.annotated or r.intent == _NO_INTENT for r in rows], sizes)
        self.tags, self.edges = np.full(sum(sizes), labels), np.zeros((2, sum(sizes)), bool)
        for start, row in zip(self.starts.tolist(), rows, strict=False):
            for first, last, label in row.spans:
                self.tags[start + first : start + last + 1] = label
                self.edges[0, start + first] = self.edges[1, start + last] = True
        self._labels = np.arange(labels)

    def targets(self, which: Ints) -> Floats:
        """(words, 3 L): inside, begins, ends."""
        inside = self.tags[which, None] == self._labels
        parts = inside, *(inside & edge[which, None] for edge in self.edges)
        return np.hstack(parts, dtype=np.float32)

    def words_of(self, rows: Ints) -> Ints:
        chosen = np.zeros(len(self.starts) - 1, bool)
        chosen[rows] = True
        return np.flatnonzero(np.repeat(chosen, np.diff(self.starts)))

    def within(self, rows: Ints, most: int) -> Ints:
        """The first of the rows, up to about so many words."""
        return rows[: 1 + np.cumsum(np.diff(self.starts)[rows]).searchsorted(most)]

    def chunks(self, rows: Ints) -> Iterator[Ints]:
        while len(rows):
            yield self.words_of(part := self.within(rows, _CHUNK_WORDS))
            rows = rows[len(part) :]


class _Landmarks:
    def __init__(self, table: _Table, rows: Ints) -> None:
        self.table, self.which = table, table.words_of(rows)
        self.words = table.words.take(self.which)
        self._vectors = self.words.unit_vectors()

    def kernels(self, which: Ints, cases: Sequence[bool]) -> list[Floats]:
        own = self.words if which is self.which else self.table.words.take(which)
        vectors = self._vectors if which is self.which else own.unit_vectors()
        cosines = many_cosines(vectors, self._vectors)
        return [kernel(cosines, own.facts, self.words.facts, cased) for cased in cases]

    def exact(self, among: Floats) -> Floats:
        """W = (K + ridge)^-1 Y on the landmarks whose tags are known, and 0 for the others."""
        used = np.flatnonzero(self.table.known[self.which])
        system = among.copy() if len(used) == len(among) else among[used][:, used]
        system[np.diag_indices(len(used))] += self.table.ridges[self.which[used]]
        whiten, targets = inverse_root(system), self.table.targets(self.which[used])
        weights = np.zeros((len(among), targets.shape[1]), np.float32)
        weights[used] = whiten.T @ (whiten @ targets)
        return weights


def fit(
    lesson: Lesson, guesses: Sequence[Example], readings: Mapping[str, Reading], mix: Floats
) -> Tagger:
    """`guesses` are further examples, of no intent, whose every value is marked."""
    labels = labels_in(lesson.all_examples)
    numbers = {label: number for number, label in enumerate(labels)}
    rows = [
        _Row(intent, readings[one.text], word_spans(one, readings[one.text].words, numbers))
        for intent, own in enumerate([guesses, *lesson.examples.values()], _NO_INTENT)
        for one in own
        if readings[one.text].words
    ]
    table, annotated = _Table(rows, len(labels)), [row for row in rows if row.annotated]
    cases = (False, True) if table.marks[CASE].any() else (False,)
    if len(table.tags) <= _LEAST_LANDMARKS:
        landmarks, weights = _fit_small(table, cases)
    else:
        landmarks, weights = _fit_large(table, cases, rows)
    stacked = np.stack(weights).transpose(0, 2, 1)
    steps = np.abs(stacked).max(axis=2) / np.float32(2**15 - 1) + np.float32(1e-12)
    return Tagger(
        list(lesson.examples),
        labels,
        mix,
        table.scaling,
        *landmarks.words,
        np.where(table.known, table.tags, -1)[landmarks.which],
        np.rint(stacked / steps[:, :, None]).astype(np.int16, order="C"),
        np.ascontiguousarray(steps),
        _label_facts(table, rows, len(lesson.examples), len(labels)),
        _transitions(annotated, len(labels)),
        _repeats(annotated, len(labels)),
        _outside(annotated),
    )


def word_spans(
    example: Example, own: Sequence[Word], numbers: Mapping[Label, int]
) -> list[tuple[int, int, int]]:
    """A span that cuts a word takes all of it, unless an earlier span has."""
    spans, at = [], 0
    for span in example.spans:
        while at < len(own) and own[at].end <= span.start:
            at += 1
        first = at
        while at < len(own) and own[at].start < span.end:
            at += 1
        if first < at:
            spans.append((first, at - 1, numbers[span.type, span.role]))
    return spans


def _fit_small(table: _Table, cases: Sequence[bool]) -> tuple[_Landmarks, list[Floats]]:
    landmarks = _Landmarks(table, np.arange(len(table.starts) - 1))
    kernels = landmarks.kernels(landmarks.which, cases)
    if not table.known.all():
        table.known |= _plain(kernels[0] @ landmarks.exact(kernels[0]))
    return landmarks, [landmarks.exact(among) for among in kernels]


def _plain(scores: Floats) -> Mask:
    """An example without spans may have values that nobody marked. Those must teach nothing."""
    return np.asarray(scores[:, : scores.shape[1] // 3].sum(axis=1) < _PLAIN_SCORE)


def _fit_large(
    table: _Table, cases: Sequence[bool], rows: Sequence[_Row]
) -> tuple[_Landmarks, list[Floats]]:
    """A first fit on a sample finds the hard sentences, which then join it as landmarks."""
    most = int(np.clip(len(table.tags) // 4, _LEAST_LANDMARKS, _MOST_LANDMARKS))
    shuffled = np.random.default_rng(0).permutation(len(rows)).tolist()
    each_label = {label: row for row in shuffled for _, _, label in rows[row].spans}
    guesses = [number for number, row in enumerate(rows) if row.intent == _NO_INTENT]
    order = [*each_label.values(), *guesses, *(row for row in shuffled if rows[row].spans)]
    sample = table.within(np.array(list(dict.fromkeys(order))), most // 2)
    first = _Landmarks(table, sample)
    weights = first.exact(first.kernels(first.which, [False])[0])

    errors = np.zeros(len(table.tags), np.float32)
    for which in table.chunks(others := np.setdiff1d(shuffled, sample)):
        scores = first.kernels(which, [False])[0] @ weights
        table.known[which] |= _plain(scores)
        errors[which] = np.square(scores - table.targets(which)).sum(axis=1) * table.known[which]
    hardness = np.add.reduceat(errors, table.starts[:-1]) / np.diff(table.starts)
    ranked = np.concatenate([sample, others[np.argsort(-hardness[others], kind="stable")]])
    landmarks = _Landmarks(table, table.within(ranked, most))
    return landmarks, _nystrom(landmarks, cases, ranked)


def _nystrom(landmarks: _Landmarks, cases: Sequence[bool], rows: Ints) -> list[Floats]:
    """Ridge regression on the features L^-1 k(word, landmarks), where L L^T is their own kernel."""
    table, size = landmarks.table, len(landmarks.which)
    identity = np.eye(size, dtype=np.float32)
    own = landmarks.kernels(landmarks.which, cases)
    whitens = [inverse_root(among + np.float32(_RIDGE / 4) * identity) for among in own]
    grams, moments = [identity.copy() for _ in cases], [np.float32(0) for _ in cases]
    for which in table.chunks(rows):
        scale = (table.known[which] / np.sqrt(table.ridges[which]))[:, None]
        targets = table.targets(which) * scale
        for case, likeness in enumerate(landmarks.kernels(which, cases)):
            features = times_transposed(likeness, whitens[case]) * scale
            grams[case] += features.T @ features
            moments[case] += features.T @ targets
    factors = map(inverse_root, grams)
    return [w.T @ (f.T @ (f @ m)) for w, f, m in zip(whitens, factors, moments, strict=True)]


def _label_facts(table: _Table, rows: Sequence[_Row], intents: int, labels: int) -> Floats:
    having, examples = np.zeros((intents, labels)), np.zeros((intents, 1))
    for row in rows:
        if row.annotated:
            having[row.intent, list({label for _, _, label in row.spans})] += 1
            examples[row.intent] += 1
    own = table.intents != _NO_INTENT
    tags = table.tags[own]
    sizes = np.bincount(tags, minlength=labels + 1)[:labels] + 1e-6

    def mean(values: Floats | Mask) -> Floats:
        return np.asarray(np.bincount(tags, values[own], labels + 1)[:labels] / sizes, np.float32)

    facts = np.empty((intents, labels, LABEL_FACTS), np.float32)
    facts[..., 0] = having / np.maximum(examples, 1)
    facts[..., 1] = np.log1p(np.minimum(having.sum(axis=0), 100)) / 3
    facts[..., 2] = mean(table.edges[0])
    for column, mark in enumerate((CASE, DIGIT, LETTER, LENGTH, SPLIT), 3):
        facts[..., column] = mean(table.marks[mark])
    return facts


def _transitions(rows: Sequence[_Row], labels: int) -> Floats:
    counts = np.zeros((labels + 1, labels + 1))
    for row in rows:
        path, reached = [labels], 0
        for first, last, label in row.spans:
            path += [labels] * (first - reached) + [label]
            reached = last + 1
        path += [labels] * (len(row.reading.words) - reached + 1)
        for pair in pairwise(path):
            counts[pair] += 1
    prior = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * len(counts))
    likelihood = (counts + 0.3 * prior) / (counts.sum(axis=1, keepdims=True) + 0.3)
    return np.log(likelihood / prior).astype(np.float32)


def _repeats(rows: Sequence[_Row], labels: int) -> Floats:
    spans, repeated = np.zeros(labels), np.zeros(labels)
    for row in rows:
        seen = set()
        for _, _, label in row.spans:
            spans[label] += 1
            repeated[label] += label in seen
            seen.add(label)
    return -np.log((repeated + 0.2) / (spans + 2)).astype(np.float32)


def _outside(rows: Sequence[_Row]) -> Ints:
    everywhere, inside = set[str](), set[str]()
    for row in rows:
        own = [word.folded for word in row.reading.words]
        everywhere.update(own)
        inside.update(word for first, last, _ in row.spans for word in own[first : last + 1])
    return np.array(sorted(map(word_code, everywhere - inside)), np.int64)
