"""The network of Obuchowski and Lew's "Transformer-Capsule Model for Intent Detection".

N texts of T words: word vectors, one transformer layer, capsules, flatten, a dense layer.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# The sizes in Obuchowski and Lew's paper.
HEADS, FEED_FORWARD = 12, 300
CAPSULES, CAPSULE_WIDTH, ROUNDS = 100, 15, 4
# Chosen on validation data; docs/capsule.md lists what else was tried.
DROPOUT = 0.1


def squash(vectors: Tensor) -> Tensor:
    """v = |s|^2 / (1 + |s|^2) * s / |s|, along the last axis. The epsilon keeps 0 from NaN."""
    squared = vectors.square().sum(dim=-1, keepdim=True)
    squashed: Tensor = vectors * (squared / (1 + squared) / (squared + 1e-8).sqrt())
    return squashed


def route(votes: Tensor, padding: Tensor, rounds: int = ROUNDS) -> Tensor:
    """Dynamic routing of each word's votes (N, C, T, W) into capsules (N, C, W).

    `padding` (N, 1, T) is 0 at a word and -inf elsewhere. The softmax runs over the words, so a
    capsule is a weighted mean, whatever the length of the text.
    """
    agreement = padding
    for turn in range(rounds):
        capsules = squash((agreement.softmax(dim=2)[:, :, None] @ votes)[:, :, 0])
        if turn < rounds - 1:
            agreement = agreement + (votes * capsules[:, :, None]).sum(dim=3)
    return capsules


class TransformerLayer(nn.Module):
    """It starts as the identity, so that a bot with few examples keeps its word vectors' sense."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_width = -(-width // HEADS)  # Rounded up, for GloVe's 50, 100 and 200.
        self.before_attention, self.before_forward = nn.LayerNorm(width), nn.LayerNorm(width)
        self.joined = nn.Linear(width, 3 * HEADS * self.head_width)
        self.mixed = nn.Linear(HEADS * self.head_width, width)
        self.hidden, self.back = nn.Linear(width, FEED_FORWARD), nn.Linear(FEED_FORWARD, width)
        self.dropout = nn.Dropout(DROPOUT)
        nn.init.xavier_uniform_(self.joined.weight)
        for parameter in (*self.mixed.parameters(), *self.back.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, words: Tensor, padding: Tensor) -> Tensor:
        joined = self.joined(self.before_attention(words))
        heads = joined.reshape(words.shape[0], -1, 3 * HEADS, self.head_width).transpose(1, 2)
        query, key, value = heads.split(HEADS, dim=1)
        scores = query @ key.transpose(2, 3) * self.head_width**-0.5 + padding[:, None]
        attended = (scores.softmax(dim=3) @ value).transpose(1, 2).flatten(2)
        words = words + self.dropout(self.mixed(attended))
        hidden = self.hidden(self.before_forward(words)).relu()
        output: Tensor = words + self.dropout(self.back(hidden))
        return output


class TransformerCapsule(nn.Module):
    def __init__(self, width: int, intents: int, *, capsules: bool = True) -> None:
        """Without `capsules`, the words' votes are only averaged: the same weights, no routing."""
        super().__init__()
        self.capsules = capsules
        self.transformer = TransformerLayer(width)
        self.votes = nn.Linear(width, CAPSULES * CAPSULE_WIDTH, bias=False)
        self.dense = nn.Linear(CAPSULES * CAPSULE_WIDTH, intents)
        self.sharpness = nn.Buffer(torch.ones(()))
        for parameter in self.dense.parameters():
            nn.init.zeros_(parameter)

    def forward(self, words: Tensor, padding: Tensor | None = None) -> Tensor:
        """Logits (N, K) for word vectors (N, T, D). `padding` is as for `route`."""
        if padding is None:
            padding = torch.zeros_like(words[:, None, :, 0])
        words = self.transformer(functional.dropout(words, DROPOUT, self.training), padding)
        if self.capsules:
            votes = self.votes(words).reshape(words.shape[0], -1, CAPSULES, CAPSULE_WIDTH)
            features = route(votes.transpose(1, 2).contiguous(), padding).flatten(1)
        else:
            features = self.votes((padding.softmax(dim=2) @ words)[:, 0])
        logits: Tensor = self.dense(functional.dropout(features, DROPOUT, self.training))
        return logits * self.sharpness
