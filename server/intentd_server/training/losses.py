"""Equations 1 to 7 of Bavard AI's paper. K intents, M dimensions; inputs are in the space."""

import torch
from torch import Tensor

from intentd_server.nlu.intents.spaces import ALPHA


def prototypes(support: Tensor, labels: Tensor) -> Tensor:
    """c_k = the mean of intent k's support vectors. (S, M), (S,) -> (K, M)."""
    members = torch.nn.functional.one_hot(labels).T.to(support.dtype)
    return members @ support / members.sum(dim=1, keepdim=True)


def phi(points: Tensor, centroids: Tensor) -> Tensor:
    """Euclidean distance, not squared. (N, M), (K, M) -> (N, K)."""
    squared = points.square().sum(1, keepdim=True) + centroids.square().sum(1)
    # The root has no gradient at 0, and rounding can go below it.
    return (squared - 2 * points @ centroids.T).clamp_min(1e-12).sqrt()


def psi(points: Tensor, centroids: Tensor) -> Tensor:
    """psi(o, C) = min_k phi(o, c_k). (N, M), (K, M) -> (N,)."""
    return phi(points, centroids).amin(dim=1)


def prototypical_loss(queries: Tensor, labels: Tensor, centroids: Tensor) -> Tensor:
    """The mean of -log softmax_k(-phi(q, c_k)) at each query's own intent."""
    return torch.nn.functional.cross_entropy(-phi(queries, centroids), labels)


def margin_loss(queries: Tensor, labels: Tensor, outliers: Tensor, centroids: Tensor) -> Tensor:
    """mean exp(phi(q, c_k) - alpha) + mean exp(alpha - psi(o, C)).

    An outlier farther than 2 alpha adds nothing, but still counts in the mean's |O|.
    """
    own = phi(queries, centroids).gather(1, labels[:, None])
    nearest = psi(outliers, centroids)
    outside = torch.exp(ALPHA - nearest) * (nearest <= 2 * ALPHA)
    return torch.exp(own - ALPHA).mean() + outside.mean()
