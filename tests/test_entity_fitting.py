"""The tagger's compiled loops against the torch copies through which their numbers are fitted."""

import numpy as np
import torch

from benchmarks import entities_head, entities_kernel
from intentd_server.nlu.entities import head, kernel, sentences
from intentd_server.nlu.entities.tagger import FEATURES
from intentd_server.nlu.entities.teacher import Teacher

TEXTS = "a ticket from Rome to Oslo", "Paris", "we're 4, at 7pm", "I need THE next train to Bonn"


def test_the_kernel_is_the_one_that_is_fitted(english):
    read = [one.sentence for one in Teacher.of(english).read(TEXTS)]
    vectors, marks = (np.hstack([one[part] for one in read]) for part in (1, 2))
    intents = np.repeat([0, 0, 1, 1], [len(one.seen) for one in read])
    words = kernel.Words.of(vectors, marks, intents, kernel.Space.of(vectors))
    _, likeness = kernel.compared(*words, *words, True)

    costs = kernel._WORD_COSTS, kernel._LEAD_COSTS, kernel._CASE_COST, kernel._INTENT_COST
    values = np.eye(2), kernel._WHITENING[:, 0], *costs, kernel._WORD_SHARE, kernel.DECAY, 0
    own = entities_kernel.Constants(*(torch.tensor(one).float() for one in values))
    units = entities_kernel.unit_vectors(own, torch.tensor(vectors), len(intents))
    copy = entities_kernel.kernel(own, units, *map(torch.tensor, (marks, intents)), len(intents))
    np.testing.assert_allclose(likeness, copy, atol=0.015)


def test_the_head_is_the_one_that_is_trained():
    features = np.random.default_rng(0).random((5, 3, FEATURES), np.float32)
    weights = {part: torch.tensor(one).float() for part, one in np.load(head.HEAD_FILE).items()}
    copy = entities_head.log_odds(weights, torch.tensor(features)[:, None], torch.tensor([5]))
    np.testing.assert_allclose(head.log_odds(features), copy[:, 0], atol=1e-3)


def test_marks_of_spelling(english):
    (reading,) = Teacher.of(english).read(["Can I fly to ÅRE or Éze at 7pm"])
    marks = reading.sentence.marks
    assert marks[sentences.CASE].tolist() == [0, 0, 0, 0, 2, 0, 1, 0, 0, 0]
    assert marks[[sentences.DIGIT, sentences.JOINED], -3:].tolist() == [[0, 1, 0], [0, 0, 1]]
