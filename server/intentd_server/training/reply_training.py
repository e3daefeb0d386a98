"""Fitting an encoder's reply head."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional

from intentd_server.arrays import Halves
from intentd_server.nlu.intents.reply_head import BUCKETS, Kind, ReplyHead, buckets
from intentd_server.text.folding import fold
from intentd_server.training.reply_sentences import Labelled

# Chosen on the held-out tenth of the texts.
_EPOCHS, _BATCH = 20, 256
_VECTOR_RATE, _WORD_RATE, _DECAY = 0.002, 0.05, 0.05
# Of the loss, by `Kind`, however many languages there are.
_KIND_SHARES = 0.38, 0.25, 0.25, 0.12
# A text loses all of its words this often, so that the embedding learns to answer alone.
_WORDLESS_SHARE, _WORD_DROPOUT = 0.35, 0.2


def train_reply_head(
    texts: Sequence[Labelled], vectors: Mapping[str, Halves], seed: int
) -> ReplyHead:
    """A group of one source and kind counts as the root of its size, so small languages count."""
    generator = torch.Generator().manual_seed(seed)
    inputs = torch.from_numpy(np.array([vectors[one.text] for one in texts], dtype=np.float32))
    mean, spread = inputs.mean(dim=0), inputs.std(dim=0) + 0.02
    inputs = (inputs - mean) / spread
    hashed = [torch.tensor(buckets(fold(one.text))) for one in texts]
    words = torch.nn.utils.rnn.pad_sequence(hashed, batch_first=True, padding_value=BUCKETS)
    kinds = torch.tensor([one.kind for one in texts])
    plain = torch.tensor([float(one.plain or 0) for one in texts])
    known = torch.tensor([one.plain is not None for one in texts])
    sizes = Counter((one.source, one.kind) for one in texts)
    weights = torch.tensor([(sizes[one.source, one.kind] + 50) ** -0.5 for one in texts])
    weights *= (torch.tensor(_KIND_SHARES) / kinds.bincount(weights, len(Kind)))[kinds]
    weights /= weights.mean()

    by_vector = torch.zeros(inputs.shape[1], len(Kind) + 1, requires_grad=True)
    by_word = torch.zeros(BUCKETS + 1, len(Kind) + 1, requires_grad=True)
    optimiser = torch.optim.AdamW([by_word], _WORD_RATE, weight_decay=_DECAY, eps=1e-4)
    optimiser.add_param_group({"params": [by_vector], "lr": _VECTOR_RATE, "weight_decay": 1.0})
    batches = [
        rows
        for _ in range(_EPOCHS)
        for rows in torch.randperm(len(texts), generator=generator).split(_BATCH)
    ]
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for rows in batches:
        kept = torch.rand(words[rows].shape, generator=generator) > _WORD_DROPOUT
        kept &= torch.rand(len(rows), 1, generator=generator) > _WORDLESS_SHARE
        kept[:, 0] = True  # The length.
        outputs = inputs[rows] @ by_vector + functional.embedding_bag(
            words[rows].where(kept, BUCKETS), by_word, mode="sum", padding_idx=BUCKETS
        )
        loss = functional.cross_entropy(outputs[:, :-1], kinds[rows], reduction="none")
        loss += known[rows] * functional.binary_cross_entropy_with_logits(
            outputs[:, -1], plain[rows], reduction="none"
        )
        optimiser.zero_grad()
        torch.autograd.backward((loss * weights[rows]).mean())
        optimiser.step()
        schedule.step()

    scaled = by_vector.detach() / spread[:, None]
    return ReplyHead(scaled.numpy(), by_word.detach()[:-1].numpy(), (-mean @ scaled).numpy())


def report(head: ReplyHead, texts: Sequence[Labelled], vectors: Mapping[str, Halves]) -> str:
    """For each source: the share that gets its kind, and that gets yes for no or no for yes."""
    read: dict[str, list[tuple[Kind, Kind]]] = defaultdict(list)
    for one in texts:
        read[one.source].append((one.kind, head.read(fold(one.text), vectors[one.text]).kind))
    rows = []
    for source, pairs in sorted(read.items()):
        right = sum(kind == found for kind, found in pairs) / len(pairs)
        reversed_ = sum({*pair} == {Kind.YES, Kind.NO} for pair in pairs) / len(pairs)
        rows.append(f"{source:16}{len(pairs):6} texts {right:7.1%} right {reversed_:6.1%} reversed")
    return "\n".join(rows)
