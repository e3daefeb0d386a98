"""The closed-form fit against plain, slow ways to compute the same thing."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intentd_server.domain.content import Content
from intentd_server.nlu.intents.adaptive import Adaptive
from intentd_server.nlu.intents.examples import Examples, texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.ngrams import NgramIndex
from intentd_server.nlu.intents.ridge import NUGGET, Rows, fit_exact, fit_ridge
from intentd_server.text.folding import canonical, name_phrase


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("intentd_server.nlu.intents.ridge._LAPACK_ROWS", 7)


def problem(seed, count=30):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 4))
    kernel = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 4).astype(np.float32)
    return Rows(kernel, rng.integers(3, size=count), rng.uniform(0.05, 0.3, count).astype("f4"))


def exact(rows, keep):
    system = (rows.kernel + np.diag(rows.ridge + NUGGET))[np.ix_(keep, keep)]
    return np.linalg.solve(system, np.eye(3)[rows.labels[keep]])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("solve", [fit_exact, lambda rows, classes: fit_ridge(rows, [], classes)])
def test_with_every_row_a_landmark_it_is_the_exact_solve(seed, solve):
    rows, everything = problem(seed), np.arange(30)
    fit = solve(rows, 3)
    np.testing.assert_allclose(fit.weights, exact(rows, everything), atol=2e-3)
    for row in everything:
        rest = np.delete(everything, row)
        refitted = rows.kernel[row, rest] @ exact(rows, rest)
        np.testing.assert_allclose(fit.left_out[row], refitted, atol=2e-3)


def test_other_rows_count_as_in_the_normal_equations_however_they_are_chunked():
    rows = problem(0, 90)
    first, *others = (
        Rows(rows.kernel[p, :20], rows.labels[p], rows.ridge[p])
        for p in np.split(np.arange(90), [20, 45])
    )
    design = rows.kernel[:, :20] + NUGGET * np.eye(90, 20)
    weighted = design.T / rows.ridge
    expected = np.linalg.solve(weighted @ design + design[:20], weighted @ np.eye(3)[rows.labels])
    np.testing.assert_allclose(fit_ridge(first, others, 3).weights, expected, atol=5e-3)


def test_thousands_of_identical_rows_do_not_break_the_solve():
    count = 1_500
    rows = Rows(np.ones((count, count), "f4"), np.arange(count) % 2, np.full(count, 0.1, "f4"))
    np.testing.assert_allclose(fit_ridge(rows, [], 2).weights.sum(axis=0), 0.5, atol=0.02)


texts = st.text("abc 好👍", max_size=12)


@given(st.lists(texts, min_size=1, max_size=24), st.lists(texts, min_size=1, max_size=3))
def test_ngram_cosines_agree_with_sets_of_substrings(indexed, messages):
    def grams(text):
        padded = f" {canonical(text)} "
        return {padded[i : i + n] for n in range(2, 6) for i in range(len(padded) - n + 1)}

    def vector(text):
        counts = {gram: sum(gram in grams(other) for other in indexed) for gram in grams(text)}
        idf = {gram: 1 + math.log((1 + len(indexed)) / (1 + n)) for gram, n in counts.items()}
        return {gram: value / math.hypot(*idf.values()) for gram, value in idf.items()}

    vector = cache(vector)
    expected = [
        [sum(value * vector(b).get(gram, 0) for gram, value in vector(a).items()) for b in indexed]
        for a in messages
    ]
    index = NgramIndex.of(indexed)
    np.testing.assert_allclose(index.compare(messages)[0], expected, atol=1e-5)


def test_a_bot_with_more_examples_than_landmarks_still_tells_its_intents_apart(english):
    things = ("card", "loan", "order", "flight", "ticket", "room", "phone", "policy")
    frames = {
        "cancel": ("cancel my {}", "stop the {}", "I don't want this {}"),
        "price": ("how much is a {}", "price of the {}", "{} cost"),
        "status": ("where is my {}", "any news on the {}", "track this {}"),
    }
    intents = {n: tuple(f.format(t) for f in own for t in things) for n, own in frames.items()}
    content = Content.of(intents, ("nice weather",))
    vectors = {text: english.vectors([text])[0] for text in texts_to_embed(content)}
    spaces = MetaWeights.shipped(english.manifest.weights_digest).spaces
    method = Adaptive(Examples.of(content, vectors, spaces.dimension), spaces, max_landmarks=16)
    messages = ["please cancel the booking", "what does a parcel cost", "where is the parcel"]
    evidence = method.evidence(messages, np.array(english.vectors(messages)))
    assert evidence.scores.argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("ask_price", "ask price"),
        ("faq/PINReset", "faq pin reset"),
        ("askPrice", "ask price"),
        ("__", "__"),
    ],
)
def test_names_are_read_as_words(name, phrase):
    assert name_phrase(name) == phrase
