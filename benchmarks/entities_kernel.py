"""Fits the constants of the tagger's kernel on simulated bots, and prints them. It takes a minute.

    python -m benchmarks.entities_kernel DATA

It follows the gradient through a copy of the kernel and the ridge regression, from a plain start.
A head that sees only the scores and the marks is trained along with them, and then dropped. Copy
the constants into `nlu/entities/`, and run `benchmarks.entities_roles` and `entities_head`.
"""

import argparse
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from benchmarks.entities_data import Row
from benchmarks.entities_episodes import Episode, encoder_of, episodes
from benchmarks.entities_head import Batch, initial_weights, labelled, loss, without_case
from intentd_server.arrays import Floats
from intentd_server.encoders.probes import PROBES
from intentd_server.nlu.entities import fitting, sentences, table
from intentd_server.nlu.entities.kernel import WIDTH
from intentd_server.nlu.entities.sentences import CASE, FIRST, JOINED, LAST, MARKS
from intentd_server.text.offsets import words

STEPS = 1_200
SIZES = 3, 6, 10, 20, 35, 55
LAYERS = 7


class Constants(NamedTuple):
    """As in `sentences.py`, `kernel.py` and `regression.py`."""

    mix: Tensor
    whitening: Tensor
    word_costs: Tensor
    lead_costs: Tensor
    case_cost: Tensor
    intent_cost: Tensor
    word_share: Tensor
    decay: Tensor
    ridge: Tensor


def start() -> Constants:
    """The free parameters. Early layers say what a word is, and later ones add its context."""
    mix = [[0.0, 0.5, 1.0, 0.5, 0.0, 0.0, 0.0], [-0.5, -0.5, 0.0, 0.5, 0.5, 0.0, 0.0]]
    costs = [0.7, 0.7, 0.3, 0.3, 0.3, 0.3, 0.3], [0.3, 0.3, 0.5, 0.5, 0.3, 0.5, 0.3]
    free = mix, [0.0, 0.0], *costs, 0.5, 0.5, 1.0, 0.5, -1.0
    return Constants(*(torch.tensor(one, requires_grad=True) for one in free))


def bounded(free: Constants) -> Constants:
    """Costs are squares, shares are sigmoids, and the ridge is a power."""
    costs, shares = (one**2 for one in free[2:6]), (one.sigmoid() for one in free[6:8])
    return Constants(free.mix, free.whitening, *costs, *shares, 30**free.ridge + 0.005)


def unit_vectors(own: Constants, layers: Tensor, taught: int) -> Tensor:
    """(layers, N, width) -> (2, N, `WIDTH`), in the `Space` of the first `taught` words."""
    vectors = torch.einsum("vl,lnd->vnd", own.mix, layers)
    spreads = (vectors[:, :taught].var(1, correction=0, keepdim=True) + 1e-12).sqrt() + 0.01
    centred = vectors - vectors[:, :taught].mean(1, keepdim=True)
    kept = spreads.topk(WIDTH, dim=2).indices.expand(-1, vectors.shape[1], -1)
    return normalize((centred * spreads ** -own.whitening[:, None, None]).gather(2, kept), dim=2)


def kernel(own: Constants, vectors: Tensor, marks: Tensor, intents: Tensor, taught: int) -> Tensor:
    """`kernel.kernel` between all words and the first `taught`: (N, taught)."""
    first, last = marks[FIRST], marks[LAST]
    cosines = vectors @ vectors[:, :taught].mT

    def beside(cosines: Tensor, step: int, edge: Tensor) -> Tensor:
        neither, both = (torch.outer(one, one[:taught]) for one in (1 - edge, edge))
        return cosines.roll((step, step), (-2, -1)) * neither + both

    def differ(values: Tensor) -> Tensor:
        return (values[:, None] != values[:taught]).float()

    places, sentence = torch.arange(len(first)), first.cumsum(0)
    back = (places[:, None] - places).clamp(0) * (sentence[:, None] == sentence)
    shares = (back * own.decay.log()).exp() * (back > 0)
    before = normalize(torch.cat([shares @ vectors[0], first[:, None]], 1), dim=1)
    neighbours = *beside(cosines, 1, first), beside(cosines[0], -1, last)
    alike = *cosines, *neighbours, before @ before[:taught].T, 1 - differ(marks[JOINED])
    costs = torch.stack([own.word_costs, own.lead_costs])
    word, lead = torch.einsum("kt,tij->kij", costs, 1 - torch.stack(alike))
    word = word + own.case_cost * differ(marks[CASE]) + own.intent_cost * differ(intents)
    return own.word_share * (-word).exp() + (1 - own.word_share) * (-lead).exp()


@cache
def _single_layers(alias: str) -> Floats:
    """Mixes of one layer each, in pairs as `sentences.read` takes them."""
    samples = encoder_of(alias).embed(PROBES[:-1], layers=True)
    return sentences.layer_mix(samples, np.eye(LAYERS + 1, LAYERS)).reshape(-1, 2, LAYERS)


@cache
def read(alias: str, text: str) -> table.Reading:
    """With each layer in place of the two mixes."""
    (embedding,), own = encoder_of(alias).embed([text], layers=True), words(text)
    pairs = [sentences.read(text, own, embedding, mix) for mix in _single_layers(alias)]
    layers = np.vstack([one.vectors for one in pairs])[:LAYERS].astype(np.float16)
    seen = [own[at] for at in pairs[0].seen]
    return table.Reading(seen, pairs[0]._replace(vectors=layers), embedding.vector)


def batch_of(own: Constants, episode: Episode) -> Batch:
    intents, examples = list(episode.lesson.examples), episode.lesson.examples
    labels = sorted({span.type for one in episode.lesson.all_examples for span in one.spans})

    def rows_of(given: Sequence[Row]) -> list[table.Row]:
        readings = [read(episode.encoder, row.text) for row in given]
        if episode.examples_caseless or episode.messages_caseless:
            readings = list(map(without_case, readings))
        return [
            labelled(row, intents.index(row.intent), reading, labels)
            for row, reading in zip(given, readings, strict=True)
            if reading.words
        ]

    lesson = [Row(e.text, n, tuple(s[:3] for s in e.spans)) for n in intents for e in examples[n]]
    taught, asked = rows_of(lesson), rows_of(episode.messages)
    rows, sizes = taught + asked, [len(row.reading.words) for row in taught + asked]
    count = sum(sizes[: len(taught)])
    layers = torch.cat([torch.from_numpy(row.reading.sentence.vectors) for row in rows], 1).float()
    marks = torch.from_numpy(np.hstack([row.reading.sentence.marks for row in rows]))
    numbers = torch.from_numpy(np.repeat([row.intent for row in rows], sizes))
    targets = torch.zeros(count, 3, len(labels))
    for target, row in zip(targets.split(sizes[: len(taught)]), taught, strict=True):
        for first, last, label, _ in row.spans:
            target[first : last + 1, 0, label] = 1
            target[first, 1, label] = target[last, 2, label] = 1

    vectors = unit_vectors(own, layers, count)
    likeness = kernel(own, vectors, marks, numbers, count)
    weights = torch.linalg.solve(
        likeness[:count] + own.ridge * torch.eye(count), targets.flatten(1)
    )
    scores = (likeness[count:] @ weights).view(-1, 3, len(labels)).mT
    cohesion = 2 * (vectors[1] * vectors[1].roll(1, 0)).sum(1) * (1 - marks[FIRST])
    about = torch.cat([scores.sum(1), cohesion[count:, None], marks.T[count:]], 1)
    parts = (
        scores,
        scores / (scores.abs() + 0.15),
        about[:, None].expand(-1, len(labels), -1),
    )
    features = torch.cat(parts, 2).split(sizes[len(taught) :])
    return Batch.of(features, asked, fitting.transitions(taught, len(labels)))


def fit(data: Path) -> Constants:
    free, weights = start(), initial_weights(10 + len(MARKS))
    optimiser = torch.optim.Adam(
        [{"params": free}, {"params": weights.values()}], betas=(0.9, 0.98)
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [0.015, 0.008], STEPS, pct_start=0.15)
    for episode in islice(episodes(data, SIZES), STEPS):
        optimiser.zero_grad()
        loss(weights, batch_of(bounded(free), episode)).backward()
        torch.nn.utils.clip_grad_norm_([*free, *weights.values()], 3)
        optimiser.step()
        schedule.step()
    return bounded(free)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    for name, value in fit(parser.parse_args().data)._asdict().items():
        print(name, value.detach().double().numpy().round(3 if name == "ridge" else 2).tolist())


if __name__ == "__main__":
    main()
