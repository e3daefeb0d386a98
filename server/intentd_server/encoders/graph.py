"""Rewriting a torch model into the ONNX graph that is quickest for one short, unpadded text."""

from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer

from intentd_server.encoders.torch_model import hidden_states, views

# They differ only in their embeddings. Other architectures keep their traced attention.
_BERT_ATTENTIONS = {"BertSelfAttention", "RobertaSelfAttention", "XLMRobertaSelfAttention"}


class _Embedder(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        meaning, layers = hidden_states(self.model, ids, torch.ones_like(ids))
        return views(meaning, layers.mean(dim=2)), layers


class _Attend(torch.autograd.Function):
    """Attention as ONNX Runtime's own operator, in place of some twenty small ones."""

    @staticmethod
    def forward(_context: Any, joined: torch.Tensor, heads: int) -> torch.Tensor:
        parts = (p.unflatten(2, (heads, -1)).transpose(1, 2) for p in joined.chunk(3, dim=2))
        query, key, value = parts
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value)
        return mixed.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, joined: Any, heads: int) -> Any:
        parts = graph.op("Split", joined, axis_i=2, outputs=3)
        mixed = graph.op("com.microsoft::MultiHeadAttention", *parts, num_heads_i=heads)
        return mixed.setType(joined.type().with_sizes([1, None, None]))


class _FusedAttention(torch.nn.Module):
    """BERT's self-attention with its three projections as one multiplication, and no mask."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        parts = attention.query, attention.key, attention.value
        self.heads: int = attention.num_attention_heads
        self.weight = torch.nn.Parameter(torch.cat([part.weight for part in parts]))
        self.bias = torch.nn.Parameter(torch.cat([part.bias for part in parts]))

    def forward(self, tokens: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        joined = torch.nn.functional.linear(tokens, self.weight, self.bias)
        return _Attend.apply(joined, self.heads), None


class _RowScaledLinear(torch.nn.Module):
    """The same linear map, with each token scaled into [-1, 1] around the multiplication.

    A few tokens have huge activations inside the feed-forward block, and one int8 scale for the
    sentence would round the others away. On all-mpnet-base-v2 this lifts parity from 0.90 to 0.98.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        scale = tokens.abs().amax(-1, keepdim=True).clamp_min(1e-6)
        return (tokens / scale) @ self.linear.weight.T * scale + self.linear.bias


class _HalfEmbedding(torch.nn.Module):
    """A vocabulary table at half the size: it is most of a multilingual model."""

    def __init__(self, table: torch.nn.Embedding) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(table.weight.half(), requires_grad=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding(ids, self.weight).float()


def write_graph(model: SentenceTransformer, sample_ids: list[int], path: Path) -> None:
    """Export in fp32. This changes `model`."""
    for parent in list(model[0].modules()):
        for name, child in list(parent.named_children()):
            if type(child).__name__ in _BERT_ATTENTIONS:
                setattr(parent, name, _FusedAttention(child))
            elif type(child) is torch.nn.Linear:
                if child.in_features > child.out_features and child.bias is not None:
                    setattr(parent, name, _RowScaledLinear(child))
            elif type(child) is torch.nn.Embedding and name == "word_embeddings":
                setattr(parent, name, _HalfEmbedding(child))
    torch.onnx.export(
        _Embedder(model).eval(),
        (torch.tensor([sample_ids]),),
        path,
        input_names=["ids"],
        output_names=["vector", "layers"],
        dynamic_axes={"ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,  # Tracing takes seconds, and ONNX Runtime fuses its graphs well.
    )
