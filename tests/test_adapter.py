"""The parts of an encoder's adapter, and the text that it learns from."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.refit import CORPUS
from intentd_server.arrays import PURPOSE_WIDTH, STANCES
from intentd_server.domain.errors import InvalidInputError
from intentd_server.encoders.adapter import Adapter, packed_delta
from intentd_server.nlu.intents.kernel import Landmarks
from intentd_server.nlu.intents.meta_weights import Spaces
from intentd_server.training.actions import ACTIONS, OPPOSED, codebook
from intentd_server.training.grammar import Grammar
from intentd_server.training.head_training import new_head
from intentd_server.training.meta_dataset import all_but, match_key
from intentd_server.training.written_bots import read_bots
from intentd_server.training.written_corpus import WrittenCorpus
from intentd_server.weights_file import SHIPPED

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 5), st.integers(1, 5))
def test_a_packed_change_is_within_half_a_step_and_touches_no_other_matrix(seed, rows, pairs):
    base, change, other = np.random.default_rng(seed).normal(size=(3, rows, 2 * pairs)).astype("f4")
    adapter = Adapter(packed_delta(base, base + change))
    half_step = np.abs(change).max(axis=1, keepdims=True) / 14
    assert (np.abs(adapter.changed(base) - base - change) <= half_step + 1e-5).all()
    assert adapter.changed(other) is other


def test_opposite_actions_have_opposite_unit_vectors():
    vectors = dict(zip(ACTIONS, codebook(), strict=True))
    np.testing.assert_allclose(np.linalg.norm(codebook(), axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose([vectors[a] @ vectors[b] for a, b in OPPOSED], -1, rtol=1e-6)
    assert vectors["cancel"] @ vectors["delete"] > 0 == vectors["cancel"] @ vectors["pay"]


@given(seeds, st.integers(2, 9))
def test_a_head_ignores_padding(seed, tokens):
    torch.manual_seed(seed)
    head, states = new_head(12).eval(), torch.randn(1, 10, 12)
    with torch.no_grad():
        alone, padded = head(states[:, :tokens]), head(states, torch.arange(10)[None] < tokens)
    np.testing.assert_allclose(alone, padded, atol=1e-5)
    assert float(alone[0, : len(STANCES)].sum()) == pytest.approx(1)


@given(seeds)
def test_the_kernel_with_purposes_is_positive_semidefinite_and_the_same_both_ways(seed):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(12, 8 + PURPOSE_WIDTH)).astype("f2") / 3
    texts = ["".join(rng.choice(list("abc "), 6)) for _ in vectors]
    spaces = Spaces(np.eye(4), np.eye(4), np.zeros(vectors.shape[1], "f4"), np.zeros(4), True)
    landmarks = Landmarks(texts, vectors, spaces)
    kernel = landmarks.compare(texts, vectors).kernel
    np.testing.assert_allclose(kernel, kernel.T, atol=1e-5)
    assert np.linalg.eigvalsh(kernel).min() > -1e-3


@pytest.mark.parametrize("file", sorted((CORPUS / "grammar").iterdir()), ids=lambda f: f.stem)
def test_a_grammar_fills_every_slot_and_holds_sentences_out(file):
    grammar = Grammar.read(file)
    assert set(grammar.verbs) == set(ACTIONS)
    seen, unseen = (
        {match_key(one.text): one.text for one in grammar.sentences(1_000, 0, held_out=held_out)}
        for held_out in (False, True)
    )
    assert unseen
    assert not seen.keys() & unseen.keys()
    assert [text for text in (seen | unseen).values() if set(text) & set("{}~")] == []


def test_excluded_sentences_reach_no_training_text_even_when_generated():
    def texts(excluded):
        corpus = WrittenCorpus(CORPUS, None, ["nl"], all_but(excluded))
        return [one.text for one in corpus.sentences(200, 0)]

    every = texts([])
    excluded = [every[0], every[-1].upper() + "!"]
    assert set(every) - set(texts(excluded)) == {every[0], every[-1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"bot: a\nexamples: x", "line 2: expected bot, then intent"),
        (b"bot: a\nintent: b | request | fly", "line 2: expected NAME"),
        (b"bot: a\noff_topic: play {tune}", "line 2: expected values for {tune}"),
        ("bot: café".encode("latin-1"), "save the file as UTF-8"),
    ],
)
def test_a_faulty_corpus_file_is_explained(tmp_path, content, message):
    (tmp_path / "en.txt").write_bytes(content)
    with pytest.raises(InvalidInputError, match=message):
        read_bots(tmp_path, all_but([]))


def test_frames_are_filled_alike_at_every_reading_and_only_with_usable_texts(tmp_path):
    files = {
        "values": "who: {first} lee | dr no\nfirst: ann | bo",
        "bots": "bot: a\nintent: call | request | contact\nexamples: ring {who} | dial",
    }
    for part, content in files.items():
        (tmp_path / part).mkdir()
        (tmp_path / part / "en.txt").write_text(content)
    (bot,), again = (read_bots(tmp_path / "bots", all_but(["ring dr no"])) for _ in range(2))
    assert [bot] == again
    assert bot.intents[0].framed
    assert {"dial"} < set(bot.intents[0].tidy) <= {"dial", "ring ann lee", "ring bo lee"}


def test_the_gate_meets_no_route_that_the_encoder_learned():
    corpus = WrittenCorpus(CORPUS, None, ["en"], all_but([]))
    learned = {one.intent for one in corpus.sentences(0, 0) if one.source == "routes"}
    assert learned
    assert learned.isdisjoint(route.name for route in corpus.routes(held_out=True))


def test_the_topic_space_learns_from_routes_that_neither_the_encoder_nor_the_gate_meets():
    corpus = WrittenCorpus(CORPUS, None, ["en"], all_but([]))
    learned = {one.text for one in corpus.sentences(0, 0)}
    gated = {text for route in corpus.routes(held_out=True) for text in route.descriptions}
    described = {text for route in corpus.for_topic_space() for text in route.descriptions}
    assert len(described - learned) > 2_000
    assert described.isdisjoint(gated)


def test_what_ships_on_top_of_the_base_models_is_under_25_mb():
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*")) < 25e6
