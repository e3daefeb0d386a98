"""Meta-training the two linear spaces of Bavard AI's paper."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from intentd_server.arrays import Floats
from intentd_server.nlu.intents.spaces import ALPHA
from intentd_server.training.episodes import Corpus, Episode, sample_episode
from intentd_server.training.losses import margin_loss, prototypes, prototypical_loss, psi

logger = logging.getLogger(__name__)

CLASSIFIER_WIDTH, DETECTOR_WIDTH = 256, 512
# The share of unseen domains' messages that fall inside alpha. Chosen by cross-validation of
# HINT3's training rows, with a quarter of the intents as out of domain.
INSIDE_ALPHA = 0.8

_WHITENING_SHRINKAGE = 2.0
_LEARNING_RATE, _SCALE_LEARNING_RATE = 3e-4, 1e-2
_CHECK_EVERY, _PATIENCE = 25, 4
_VALIDATION_EPISODES = 12
_CLEAR_GAIN = 0.02
_PAPER_DIMENSION = 512


@dataclass(frozen=True)
class Split:
    corpus: Corpus
    meanings: Tensor
    """One row for each of the corpus's texts."""

    def centroids(self, episode: Episode, space: Tensor) -> Tensor:
        labels = torch.from_numpy(episode.support_labels)
        return prototypes(self.meanings[episode.support], labels) @ space


def classifier_loss(split: Split, episode: Episode, space: Tensor) -> Tensor:
    queries, labels = split.meanings[episode.query] @ space, torch.from_numpy(episode.query_labels)
    return prototypical_loss(queries, labels, split.centroids(episode, space))


def detector_loss(split: Split, episode: Episode, space: Tensor) -> Tensor:
    queries, labels = split.meanings[episode.query] @ space, torch.from_numpy(episode.query_labels)
    outliers = split.meanings[episode.out_of_domain] @ space
    return margin_loss(queries, labels, outliers, split.centroids(episode, space))


@dataclass(frozen=True)
class Objective:
    name: str
    width: int
    loss: Callable[[Split, Episode, Tensor], Tensor]
    first_scale: float
    """Near the best scale for unit embeddings, so that the steps go into the directions."""
    anchor: float
    """The penalty on the squared distance from the starting point."""
    whitening: float
    """How far the starting point evens out the variance within intents; 0.5 is all the way."""

    def width_for(self, dimension: int) -> int:
        """The paper's widths are for its encoder. A wider one loses too much when it is cut."""
        return self.width if dimension <= _PAPER_DIMENSION else dimension


CLASSIFIER = Objective("classifier", CLASSIFIER_WIDTH, classifier_loss, 18.0, 0.03, 0.5)
DETECTOR = Objective("detector", DETECTOR_WIDTH, detector_loss, 1.4, 0.01, 0.0)


def principal_axes(meanings: Tensor, width: int) -> Tensor:
    """The (D, width) map that best keeps distances; with width >= D it keeps them all."""
    _, axes = torch.linalg.eigh(torch.cov(meanings.T))
    kept = axes.flip(1)[:, :width]
    return torch.nn.functional.pad(kept, (0, width - kept.shape[1]))


def whitening_of(residuals: Tensor, power: float, shrinkage: float) -> Tensor:
    """A (D, D) map that damps the axes along which paraphrases differ, and keeps their spread."""
    variances, axes = torch.linalg.eigh(torch.cov(residuals.T))
    scales = (variances / variances.mean() + shrinkage) ** -power
    whitening: Tensor = axes * scales * (variances.sum() / (variances * scales**2).sum()).sqrt()
    return whitening


def train_space(
    objective: Objective,
    broad: Tensor,
    training: Split,
    validation: Sequence[Split],
    steps: int,
    seed: int,
) -> Floats:
    """Train from the whitened principal axes of `broad`, and keep the step that validates best."""
    rng = np.random.default_rng(seed)
    checks = [(split, episode) for split in validation for episode in _episodes(split, rng)]
    intents = (training.meanings[rows] for rows in training.corpus.rows)
    residuals = torch.cat([own - own.mean(dim=0) for own in intents])
    whitening = whitening_of(residuals, objective.whitening, _WHITENING_SHRINKAGE)
    start = whitening @ principal_axes(broad @ whitening, objective.width_for(len(whitening)))
    shift = torch.zeros_like(start, requires_grad=True)
    log_scale = torch.tensor(objective.first_scale).log().requires_grad_()
    optimiser = torch.optim.Adam([shift], _LEARNING_RATE)
    optimiser.add_param_group({"params": [log_scale], "lr": _SCALE_LEARNING_RATE})

    best, best_loss, best_step = start, np.inf, 0
    with trange(steps + 1, desc=f"Training the {objective.name}", unit="episode") as progress:
        for step in progress:
            space = (start + shift) * log_scale.exp()
            if step % _CHECK_EVERY == 0 or step == steps:
                fixed = space.detach()
                held_out = np.mean([float(objective.loss(*check, fixed)) for check in checks])
                if held_out < best_loss:
                    best, best_loss, best_step = fixed, float(held_out), step
                    progress.set_postfix(best_step=step, held_out_loss=best_loss)
                elif step - best_step >= _PATIENCE * _CHECK_EVERY:
                    break
            loss = objective.loss(training, sample_episode(training.corpus, rng), space)
            optimiser.zero_grad()
            torch.autograd.backward(loss + objective.anchor * shift.square().sum())
            optimiser.step()
    return best.numpy()


def supported_detector(detector: Floats, validation: Sequence[Split], seed: int) -> Floats:
    """The learned detector if every held-out set clearly favours it, and else the raw geometry.

    Those sets' out-of-domain messages are other intents' tidy sentences. A small gain on them does
    not carry over to real traffic.
    """
    rng, raw = np.random.default_rng(seed), np.eye(len(detector), dtype=np.float32)
    raw = np.pad(raw, ((0, 0), (0, max(0, DETECTOR_WIDTH - len(raw)))))
    gains = [
        np.mean([_auroc(split, one, detector) - _auroc(split, one, raw) for one in episodes])
        for split in validation
        for episodes in [_episodes(split, rng)]
    ]
    logger.info("The detector's gain in AUROC on held-out sets: %s", np.round(gains, 4))
    return detector if min(gains) >= _CLEAR_GAIN else raw


def _auroc(split: Split, episode: Episode, detector: Floats) -> float:
    space = torch.from_numpy(detector)
    inside, outside = (
        psi(split.meanings[rows] @ space, split.centroids(episode, space))
        for rows in (episode.query, episode.out_of_domain)
    )
    return float((inside[:, None] < outside).float().mean())


def scale_to_alpha(detector: Floats, validation: Sequence[Split], seed: int) -> Floats:
    """Stretch the detector so that alpha keeps INSIDE_ALPHA of unseen domains' messages.

    The margin loss weighs a false rejection like a false match, and left alone it turns away a
    third of in-domain messages. The paper tunes alpha; we keep its value and tune the scale.
    """
    rng, space = np.random.default_rng(seed), torch.from_numpy(detector)
    distances = [
        psi(split.meanings[episode.query] @ space, split.centroids(episode, space))
        for split in validation
        for episode in _episodes(split, rng)
    ]
    return detector * (ALPHA / float(torch.cat(distances).quantile(INSIDE_ALPHA)))


def _episodes(split: Split, rng: np.random.Generator) -> list[Episode]:
    return [sample_episode(split.corpus, rng) for _ in range(_VALIDATION_EPISODES)]
