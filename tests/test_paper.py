"""Bavard AI's equations against values worked out separately, and its sampler."""

from math import exp, log

import numpy as np
import pytest
import torch

from intentd_server.nlu.intents.spaces import ALPHA, PrototypeIndex
from intentd_server.training import losses
from intentd_server.training.episodes import Corpus, sample_episode
from intentd_server.training.meta_dataset import (
    MetaIntent,
    all_but,
    cap_sources,
    clean,
    split_domains,
)

CENTROIDS = torch.tensor([[0.0, 0.0], [3.0, 4.0]])


def test_prototypes_are_means():
    support = torch.tensor([[1.0, 0.0], [3.0, 4.0], [-1.0, 0.0]])
    assert torch.equal(losses.prototypes(support, torch.tensor([0, 1, 0])), CENTROIDS)


def test_phi_and_psi_are_not_squared_in_training_or_in_serving():
    points = torch.tensor([[3.0, 0.0], [6.0, 8.0]])
    assert losses.phi(points, CENTROIDS).tolist() == [[3, 4], [10, 5]]
    assert losses.psi(points, CENTROIDS).tolist() == [3, 5]
    doubled = PrototypeIndex(2 * np.eye(2, dtype=np.float32), CENTROIDS.numpy())
    assert doubled.phi(points.numpy()).tolist() == [[6, 8], [20, 10]]
    assert doubled.psi(points.numpy()).tolist() == [6, 10]


def test_prototypical_loss():
    # Distances (3, 4) with intent 0, and (10, 5) with intent 0.
    queries, labels = torch.tensor([[3.0, 0.0], [6.0, 8.0]]), torch.tensor([0, 0])
    expected = (log(1 + exp(-1)) + log(1 + exp(5))) / 2
    assert float(losses.prototypical_loss(queries, labels, CENTROIDS)) == pytest.approx(expected)


def test_margin_loss_with_its_cut_off_at_two_alpha():
    # The queries lie 1 and 4 from their own prototypes; the second is nearer to the other one.
    queries, labels = torch.tensor([[1.0, 0.0], [3.0, 0.0]]), torch.tensor([0, 1])
    # psi is 0.5, 2.25 and 2.35. Only the last is beyond 2.3.
    outliers = torch.tensor([[0.0, 0.5], [-2.25, 0.0], [-2.35, 0.0]], requires_grad=True)
    loss = losses.margin_loss(queries, labels, outliers, CENTROIDS)
    assert ALPHA == 1.15
    assert loss.item() == pytest.approx((exp(-0.15) + exp(2.85)) / 2 + (exp(0.65) + exp(-1.1)) / 3)
    loss.backward()
    assert (outliers.grad.abs().sum(dim=1) > 0).tolist() == [True, True, False]


def test_a_query_on_its_prototype_has_a_finite_gradient():
    query = CENTROIDS[1:].clone().requires_grad_()
    losses.prototypical_loss(query, torch.tensor([1]), CENTROIDS).backward()
    assert query.grad.isfinite().all()


def intents(source, domains, per_domain, examples):
    return [
        MetaIntent(
            source,
            f"{source}{d}",
            str(i),
            tuple(f"{source} {d} x {i} x {n}" for n in range(examples)),
        )
        for d in range(domains)
        for i in range(per_domain)
    ]


def episodes(made, count):
    corpus, rng = Corpus(made), np.random.default_rng(0)
    owners = [intent for intent in made for _ in intent.texts]
    return owners, [sample_episode(corpus, rng) for _ in range(count)]


@pytest.mark.parametrize(("per_domain", "domains_used"), [(40, 1), (15, 2), (10, 3)])
def test_the_sampler_follows_section_2_3(per_domain, domains_used):
    owners, drawn = episodes(intents("a", 8, per_domain, 20), 30)
    shots = set()
    for episode in drawn:
        taught = {owners[row] for row in episode.support}
        held_out = {owners[row] for row in episode.near}
        assert (len(taught), len(held_out), taught & held_out) == (20, 10, set())
        for label in range(20):
            support = episode.support[episode.support_labels == label]
            rows = [*support, *episode.query[episode.query_labels == label]]
            assert (len({owners[row] for row in rows}), len(set(rows)), len(rows)) == (1, 20, 20)
            shots.add(len(support))
        used = {intent.domain for intent in taught | held_out}
        assert len(used) == domains_used
        assert used.isdisjoint(owners[row].domain for row in episode.far)
        assert len(episode.out_of_domain) == len(episode.query)
        assert len(episode.near) - len(episode.far) in (0, 1)
    assert shots == set(range(2, 11))


def test_small_intents_and_corpora_still_give_whole_episodes():
    _, drawn = episodes(intents("a", 1, 6, 3), 5)
    for episode in drawn:
        assert np.bincount(episode.support_labels).tolist() == [2] * 4
        assert (len(episode.query), len(episode.near), len(episode.far)) == (4, 4, 0)


def test_a_huge_source_gets_no_more_episodes_than_a_small_one():
    owners, drawn = episodes(intents("huge", 20, 30, 3) + intents("small", 1, 30, 3), 200)
    assert 80 < sum(owners[episode.support[0]].source == "small" for episode in drawn) < 120


def test_a_tenth_of_the_domains_is_held_out_across_sources():
    made = intents("a", 30, 2, 3) + intents("b", 9, 2, 3) + intents("c", 1, 2, 3)
    training, validation = split_domains(made, seed=1)
    held = {intent.domain for intent in validation}
    assert (len(held), {intent.source for intent in validation}) == (4, {"a", "b"})
    assert held.isdisjoint(intent.domain for intent in training)
    assert len(training) + len(validation) == len(made)
    assert split_domains(made, seed=1) == (training, validation) != split_domains(made, seed=2)


def test_excluded_sentences_match_without_case_or_punctuation():
    kept = MetaIntent("s", "d", "kept", ("What's up?", "one", "ONE!", "two", "three", " "))
    too_small = MetaIntent("s", "d", "gone", ("whats up", "one", "two"))
    (left,) = clean([kept, too_small], all_but(["WHATS  UP"]))
    assert left.texts == ("ONE!", "two", "three")


def test_sources_are_capped_by_whole_intents():
    capped = cap_sources(intents("a", 5, 4, 10) + intents("b", 1, 2, 10), limit=50, seed=0)
    assert [intent.source for intent in capped] == ["a"] * 5 + ["b"] * 2
