"""Training a stance head on an encoder's token states."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from tqdm import tqdm

from intentd_server.arrays import STANCES, Halves
from intentd_server.encoders.head import Head
from intentd_server.training.actions import ACTIONS, codebook
from intentd_server.training.sentences import Sentence

_LEARNING_RATE, _WEIGHT_DECAY = 2e-3, 0.1
_INPUT_DROPOUT = 0.3
_SMOOTHING = 0.05
_BATCH, _BATCHES_PER_STEP = 32, 4
_NO_ACTION = -100
_TEXTS_IN_MEMORY = 4_096


class Labels(NamedTuple):
    stances: Tensor
    """(N, stances): which are right."""
    actions: Tensor

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        stances = [[stance in one.stances for stance in STANCES] for one in sentences]
        actions = [ACTIONS.index(one.action) if one.action else _NO_ACTION for one in sentences]
        return cls(torch.tensor(stances), torch.tensor(actions))


def quick_products() -> torch.autocast:
    """In bfloat16 a step takes a third of the time, but only on a processor that has it."""
    return torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))


def head_loss(head: Head, states: Tensor, labels: Labels, rows: list[int]) -> Tensor:
    """The sum over the rows of -log P(a right stance) - log P(the action)."""
    with quick_products():
        stance, action = head.logits(states)
    right = stance.log_softmax(dim=1).masked_fill(~labels.stances[rows], -torch.inf)
    actions = labels.actions[rows]
    missed = cross_entropy(action, actions, reduction="sum", label_smoothing=_SMOOTHING)
    return missed - right.logsumexp(dim=1).sum()


def new_head(inputs: int) -> Head:
    return Head(inputs, torch.from_numpy(codebook()))


def same_length(lengths: Iterable[int], size: int, rng: random.Random) -> list[list[int]]:
    """Shuffled batches of rows that need no padding."""
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[length].append(row)
    batches = []
    for rows in by_length.values():
        rng.shuffle(rows)
        batches += [rows[at : at + size] for at in range(0, len(rows), size)]
    rng.shuffle(batches)
    return batches


def descend(
    optimiser: torch.optim.Optimizer, lengths: Sequence[int], epochs: int, seed: int, name: str
) -> Iterator[list[int]]:
    """Give batches to take gradients of, and step after every few, on a one-cycle schedule.

    A batch has one length, and so a bias. A step over several has little.
    """
    rng = random.Random(seed)
    batches = [batch for _ in range(epochs) for batch in same_length(lengths, _BATCH, rng)]
    peaks = [group["lr"] for group in optimiser.param_groups]
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    for done, batch in enumerate(tqdm(batches, desc=name, unit="batch", mininterval=2), 1):
        yield batch
        if done % _BATCHES_PER_STEP == 0:
            progress = done / len(batches)
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * min(progress / 0.05, (1 - progress) / 0.95)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()


def train_head(
    sentences: Sequence[Sentence], states: Mapping[str, Halves], epochs: int, seed: int
) -> Head:
    torch.manual_seed(seed)
    inputs = [states[one.text] for one in sentences]
    head, labels = new_head(inputs[0].shape[1]), Labels.of(sentences)
    optimiser = torch.optim.AdamW(
        head.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    for rows in descend(optimiser, list(map(len, inputs)), epochs, seed, "Training the head"):
        batch = torch.from_numpy(np.array([inputs[row] for row in rows])).float()
        # The same features of every token, which takes a tenth of the random numbers.
        kept = torch.rand(len(rows), 1, batch.shape[2]) >= _INPUT_DROPOUT
        loss = head_loss(head, batch * (kept / (1 - _INPUT_DROPOUT)), labels, rows)
        torch.autograd.backward(loss)
    return head.eval()


def purposes(head: Head, states: Iterable[tuple[str, Halves]]) -> dict[str, Halves]:
    read: dict[str, Halves] = {}
    waiting = iter(states)
    while some := list(islice(waiting, _TEXTS_IN_MEMORY)):
        for rows in same_length((len(tokens) for _, tokens in some), _BATCH, random.Random(0)):
            texts, batch = zip(*(some[row] for row in rows), strict=True)
            with torch.inference_mode():
                found = head(torch.from_numpy(np.array(batch)).float()).half().numpy()
            read.update(zip(texts, found, strict=True))
    return read


def report(sentences: Sequence[Sentence], read: Mapping[str, Halves]) -> str:
    """By source, in %: refusals found, others taken for one, right stances, and right sides."""
    hits: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    sides = dict(zip(ACTIONS, codebook()[:, -1], strict=True))
    for one in sentences:
        own, purpose = hits[f"{one.source}, {one.language}"], read[one.text]
        stance = STANCES[purpose[: len(STANCES)].argmax()]
        if one.stances == ("refusal",):
            own["refusals found"].append(stance == "refusal")
        elif "refusal" not in one.stances:
            own["false refusals"].append(stance == "refusal")
        if len(one.stances) == 1:
            own["stance"].append(stance in one.stances)
        if one.action and sides[one.action]:
            own["side of the action"].append(purpose[-1] * sides[one.action] > 0)
    return "\n".join(
        f"  {source}: " + ", ".join(f"{n} {100 * np.mean(own[n]):.1f}" for n in sorted(own))
        for source, own in sorted(hits.items())
    )
