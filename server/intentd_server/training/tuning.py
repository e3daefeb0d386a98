"""Fine-tuning an encoder, once for all bots, towards a teacher and on labelled sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from intentd_server.arrays import Floats
from intentd_server.encoders import torch_model
from intentd_server.encoders.head import tapped
from intentd_server.text.folding import encoder_input
from intentd_server.training.head_training import (
    Labels,
    descend,
    head_loss,
    new_head,
    quick_products,
)
from intentd_server.training.sentences import ROUTES, Sentence

# Raise it when the same input would give other layers. Cached ones are then not used.
TUNING_VERSION = 2
_LEARNING_RATE, _HEAD_LEARNING_RATE = 2e-4, 1e-3
# How far a message's target moves from the teacher's embedding towards its intent's prototype.
_PULL, _LOOSE_PULL = 0.6, 1.5
_CHOICE_WEIGHT, _ROUTE_WEIGHT, _HEAD_WEIGHT = 0.05, 0.2, 0.05
_SHARPNESS = 20.0


def tune(
    model: SentenceTransformer,
    sentences: Sequence[Sentence],
    student: Floats,
    teachers: Sequence[Mapping[str, Floats]],
    prompt: str,
    epochs: int,
    seed: int,
) -> None:
    """Change the model's layers in place. `student` is its embeddings of the sentences so far.

    There are three losses: the cosine to the target, the choice among the prototypes of the
    sentence's own bot, and a throw-away head's, which makes the layers keep stance and action.
    """
    torch.manual_seed(seed)
    tokenizer = torch_model.tokenizer_of(model)
    ids = [tokenizer.encode(prompt + encoder_input(one.text)).ids for one in sentences]
    # The kernel takes the centre away, and in some models it is most of every embedding.
    centre = torch.from_numpy(student.mean(axis=0))
    teacher = torch.zeros(student.shape)
    for known in teachers:
        rows = [row for row, one in enumerate(sentences) if one.text in known]
        teacher[rows] += _aligned(np.array([known[sentences[r].text] for r in rows]), student[rows])
    teacher = normalize(teacher, dim=1)
    prototypes, own, rivals = _prototypes(sentences, teacher)
    pulls = torch.tensor([[_LOOSE_PULL if one.loose else _PULL] for one in sentences])
    targets = normalize(teacher + pulls * prototypes[own], dim=1)
    weights = torch.tensor(
        [_ROUTE_WEIGHT if s.bot == ROUTES else _CHOICE_WEIGHT for s in sentences]
    )
    labels = Labels.of(sentences)

    model.requires_grad_(False)
    layers = [w.requires_grad_() for w in torch_model.tunable(model)]
    head = new_head(tapped(_run(model, ids[:1])[1]).shape[2])
    optimiser = torch.optim.AdamW(layers, _LEARNING_RATE, weight_decay=0, fused=True)
    optimiser.add_param_group({"params": head.parameters(), "lr": _HEAD_LEARNING_RATE})
    for rows in descend(optimiser, list(map(len, ids)), epochs, seed, "Tuning the encoder"):
        meanings, states = _run(model, [ids[row] for row in rows])
        meanings = normalize(meanings - centre, dim=1)
        logits = (_SHARPNESS * meanings @ prototypes.T).masked_fill(~rivals[own[rows]], -torch.inf)
        loss = (
            -(meanings * targets[rows]).sum()
            + weights[rows] @ cross_entropy(logits, own[rows], reduction="none")
            + _HEAD_WEIGHT * head_loss(head, tapped(states), labels, rows)
        )
        torch.autograd.backward(loss)
    model.requires_grad_(False)


def _aligned(teacher: Floats, student: Floats) -> Tensor:
    """Rotate the teacher's embeddings onto the student's (orthogonal Procrustes).

    So the student learns the teacher's cosines with no layer between them to hide its errors.
    """
    centred = teacher - teacher.mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ student, full_matrices=False)
    return normalize(torch.from_numpy(centred @ (left @ right)), dim=1)


def _run(model: SentenceTransformer, ids: list[list[int]]) -> tuple[Tensor, list[Tensor]]:
    with quick_products():
        meanings, layers = torch_model.hidden_states(model, torch.tensor(ids))
    return normalize(meanings.float(), dim=1), layers


def _prototypes(sentences: Sequence[Sentence], teacher: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Give each intent's prototype, each sentence's intent, and which intents share a bot.

    Intent 0 is a zero vector with no rivals, for the sentences that have none.
    """
    numbers: Mapping[tuple[str | None, str | None], int] = defaultdict(lambda: len(numbers))
    assert numbers[None, None] == 0
    own = torch.tensor([numbers[one.bot, one.intent] for one in sentences])
    counted = torch.tensor([bool(one.bot) and one.stances != ("refusal",) for one in sentences])
    sums = torch.zeros(len(numbers), teacher.shape[1]).index_add(0, own, teacher * counted[:, None])
    bots = np.array([bot or "" for bot, _ in numbers])
    return normalize(sums, dim=1), own, torch.from_numpy(bots[:, None] == bots)
