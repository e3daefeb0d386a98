"""Meta-training the space in which a request is compared with a description."""

import random
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from tqdm import trange

from intentd_server.arrays import Floats, Halves
from intentd_server.nlu.intents.topics import NAME_WEIGHT
from intentd_server.text.folding import name_phrase
from intentd_server.training.spaces import whitening_of
from intentd_server.training.special_bots import Route

# Chosen on held-out routes.
_WHITENING, _SHRINKAGE = 0.5, 3.0
_SHARPNESS, _ANCHOR = 20.0, 0.01
_STEPS, _ROUTES_A_STEP, _LEARNING_RATE = 200, 512, 3e-3


def topic_space(
    routes: Sequence[Route], vectors: Mapping[str, Halves], dimension: int, seed: int
) -> tuple[Floats, Floats]:
    """Give `Spaces.topic` and its origins.

    Both maps start by damping what parts a request from its description. Then each is moved, at a
    cost, so that a request picks its own route among hundreds. Measured from their own means, long
    requests and long descriptions are no longer all alike.
    """

    def meanings(texts: Iterable[str]) -> Tensor:
        return torch.from_numpy(np.array([vectors[text][:dimension] for text in texts], "f4"))

    gaps = [meanings(one.requests) - meanings(one.descriptions).mean(dim=0) for one in routes]
    start = whitening_of(torch.cat(gaps), _WHITENING, _SHRINKAGE)
    requests = meanings(text for route in routes for text in route.requests)
    descriptions = meanings(text for route in routes for text in route.descriptions)
    means = torch.stack([requests.mean(dim=0), descriptions.mean(dim=0)])[:, None]
    shifts = torch.zeros(2, dimension, dimension, requires_grad=True)

    def placed(side: int, texts: Iterable[str]) -> Tensor:
        return normalize((meanings(texts) - means[side]) @ (start + start @ shifts[side]))

    rng, optimiser = random.Random(seed), torch.optim.Adam([shifts], _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in trange(_STEPS, desc="Training the topic space", unit="step"):
        some = rng.sample(routes, min(len(routes), _ROUTES_A_STEP))
        asked = placed(0, (rng.choice(one.requests) for one in some))
        described = placed(1, (rng.choice(one.descriptions) for one in some))
        named = placed(1, (name_phrase(one.name) for one in some))
        logits = _SHARPNESS * asked @ normalize(described + NAME_WEIGHT * named).T
        loss = cross_entropy(logits, torch.arange(len(some))) + _ANCHOR * shifts.square().sum()
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
    maps = start + start @ shifts.detach()
    return maps.numpy(), (means @ maps)[:, 0].numpy()
