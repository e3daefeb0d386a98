"""Training a capsule network on one bot's examples."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from intentd_server.arrays import Floats
from intentd_server.text.folding import name_phrase
from intentd_server.training.capsule_network import TransformerCapsule

# Chosen on validation data; docs/capsule.md lists what else was tried.
BATCH = 32
EPOCHS, FEWEST_STEPS, MOST_STEPS = 8, 80, 10_000
BODY_RATE, DENSE_RATE = 5e-4, 1e-3
WORD_DROPOUT, LABEL_SMOOTHING = 0.1, 0.05
# An example is drawn in proportion to its intent's size to this power.
BALANCE = -0.3

_WARM_UP = 0.1
# Every tenth example of a large intent waits until this share of the steps, to calibrate on.
_CALIBRATE_AT, _HELD_OUT_EVERY, _MOST_HELD_OUT = 0.7, 10, 2_000
# In examples: how strongly the calibration is drawn toward leaving the logits as they are.
_CALIBRATION_PRIOR = 5
_BATCHES_PER_SORT = 16


class Lessons(NamedTuple):
    words: list[Tensor]
    """Each example's word vectors, in half precision."""
    labels: Tensor
    """An index into the intents' sorted names."""
    held_out: Tensor


def lessons(
    intents: Mapping[str, Sequence[str]], word_vectors: Callable[[list[str]], Iterable[Floats]]
) -> Lessons:
    """Sorted, so that the order of upserts has no effect. A name is one more example."""
    texts, labels, held_out = [], [], []
    for label, name in enumerate(sorted(intents)):
        own = sorted(intents[name])
        texts += [*own, name_phrase(name)]
        labels += [label] * (len(own) + 1)
        held_out += [n % _HELD_OUT_EVERY == 0 for n in range(1, len(own) + 1)] + [False]
    words = [torch.from_numpy(vectors).half() for vectors in word_vectors(texts)]
    return Lessons(words, torch.tensor(labels), torch.tensor(held_out))


def train(
    data: Lessons,
    *,
    seed: int = 0,
    capsules: bool = True,
    report: Callable[[float], None] = lambda _: None,
) -> TransformerCapsule:
    """Cross-entropy and Adam, with a rate that rises and then falls to 0."""
    torch.manual_seed(seed)
    network = TransformerCapsule(
        data.words[0].shape[1], int(data.labels.max()) + 1, capsules=capsules
    )
    body = [*network.transformer.parameters(), *network.votes.parameters()]
    groups = [
        {"params": body, "lr": BODY_RATE},
        {"params": network.dense.parameters(), "lr": DENSE_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    steps = min(max(EPOCHS * len(data.words) // BATCH, FEWEST_STEPS), MOST_STEPS)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min((n + 1) / _WARM_UP, (steps - n) / (1 - _WARM_UP)) / steps
    )

    def learn(chances: Tensor, count: int) -> None:
        network.train()
        for rows in _batches(data, chances, count):
            words, padding = padded([data.words[row] for row in rows])
            dropped = torch.rand(padding.shape) < WORD_DROPOUT
            dropped[:, :, 0] = False  # So that no text is left empty.
            logits = network(words, padding.masked_fill(dropped, -torch.inf))
            optimiser.zero_grad()
            cross_entropy(logits, data.labels[rows], label_smoothing=LABEL_SMOOTHING).backward()
            optimiser.step()
            schedule.step()
            report(schedule.last_epoch / steps)

    chances = data.labels.bincount()[data.labels].float() ** BALANCE
    learn(chances * ~data.held_out, first := round(_CALIBRATE_AT * steps))
    sharpness = _sharpness(network, data)
    learn(chances, steps - first)
    network.sharpness.fill_(sharpness)
    return network.eval()


def padded(texts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    words = pad_sequence(list(texts), batch_first=True).float()
    beyond = torch.arange(words.shape[1]) >= torch.tensor([[len(text)] for text in texts])
    return words, torch.where(beyond, -torch.inf, 0.0)[:, None]


def predict(network: TransformerCapsule, texts: Sequence[Tensor]) -> Tensor:
    network.eval()
    with torch.no_grad():
        starts = range(0, len(texts), BATCH)
        return torch.cat([network(*padded(texts[at : at + BATCH])) for at in starts])


def write_onnx(network: TransformerCapsule, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # The tracer's advice is not for the operator.
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, network.votes.in_features),),
            path,
            input_names=["words"],
            output_names=["logits"],
            dynamic_axes={"words": {1: "length"}},
            opset_version=17,
            dynamo=False,
        )


def _batches(data: Lessons, chances: Tensor, count: int) -> Iterator[Tensor]:
    """Random batches whose texts have similar lengths, which halves the work on padding."""
    lengths = torch.tensor([len(words) for words in data.words])
    for drawn in chances.multinomial(count * BATCH, replacement=True).split(
        _BATCHES_PER_SORT * BATCH
    ):
        batches = drawn[lengths[drawn].argsort()].view(-1, BATCH)
        yield from batches[torch.randperm(len(batches))]


def _sharpness(network: TransformerCapsule, data: Lessons) -> float:
    """The factor on the logits that best predicts the held-out examples: temperature scaling."""
    if not len(rows := data.held_out.nonzero()[:, 0]):
        return 1.0
    rows = rows[torch.randperm(len(rows))[:_MOST_HELD_OUT]]
    logits, factors = (
        predict(network, [data.words[row] for row in rows]),
        torch.logspace(-1, 2, 61, 2),
    )
    losses = [cross_entropy(f * logits, data.labels[rows], reduction="sum") for f in factors]
    return float(
        factors[(torch.stack(losses) + _CALIBRATION_PRIOR * factors.log().square()).argmin()]
    )
