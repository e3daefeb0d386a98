"""Rewriting a torch model into the ONNX graph that is quickest for short texts of one length."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import onnx
import torch
from sentence_transformers import SentenceTransformer

from intentd_server.encoders.head import Head, tapped
from intentd_server.encoders.int8 import Int8ByToken, Int8Linear, calibrated, feed_forward
from intentd_server.encoders.torch_model import hidden_states, inner, views

Features = dict[str, torch.Tensor]
Scheme = Literal["fixed", "by token", "fp32"]
"""int8 with fixed scales, int8 with each token's own, or no quantisation."""

# They differ only in how they count positions. Other architectures stay as they are traced.
_BERTS = "Bert", "Roberta", "XLMRoberta"
# The tracer stops at the first, and Attention came with the second. Between them, the operators of
# a transformer only gained types and optional attributes.
_TRACED_OPSET, _OPSET = 20, 23


class _Embedder(torch.nn.Module):
    def __init__(self, model: SentenceTransformer, head: Head | None) -> None:
        super().__init__()
        self.model = model
        self.head = head

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, ...]:
        meaning, layers = hidden_states(self.model, ids)
        purpose = self.head(tapped(layers)) if self.head else None
        # ONNX Runtime orders a sum by the batch's shape. In 64 bits, the order leaves no trace.
        wording = inner(layers).double().sum(dim=1).to(meaning.dtype)
        return views(_unit(meaning), _unit(wording), purpose), *layers


class _Unit(torch.autograd.Function):
    """One operator in place of five."""

    @staticmethod
    def forward(_context: Any, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(rows, dim=1)

    @staticmethod
    def symbolic(graph: Any, rows: Any) -> Any:
        return graph.op("LpNormalization", rows, axis_i=1).setType(rows.type())


_unit: Callable[..., torch.Tensor] = _Unit.apply


class _Attend(torch.autograd.Function):
    """Attention as one operator, in place of some twenty small ones."""

    @staticmethod
    def forward(_context: Any, joined: torch.Tensor, heads: int) -> torch.Tensor:
        parts = (p.unflatten(2, (heads, -1)).transpose(1, 2) for p in joined.chunk(3, dim=2))
        query, key, value = parts
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value)
        return mixed.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, joined: Any, heads: int) -> Any:
        parts = graph.op("Split", joined, axis_i=2, num_outputs_i=3, outputs=3)
        mixed = graph.op("Attention", *parts, q_num_heads_i=heads, kv_num_heads_i=heads)
        return mixed.setType(joined.type().with_sizes([None, None, None]))


_attend: Callable[..., torch.Tensor] = _Attend.apply


class _FusedAttention(torch.nn.Module):
    """BERT's self-attention with its three projections as one multiplication, and no mask."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        parts = attention.query, attention.key, attention.value
        self.heads: int = attention.num_attention_heads
        self.joined = torch.nn.Linear(attention.query.in_features, 3 * attention.all_head_size)
        self.joined.weight = torch.nn.Parameter(torch.cat([part.weight for part in parts]))
        self.joined.bias = torch.nn.Parameter(torch.cat([part.bias for part in parts]))

    def forward(self, tokens: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        return _attend(self.joined(tokens), self.heads), None


class _HalfEmbedding(torch.nn.Module):
    """A vocabulary table at half the size: it is most of a multilingual model."""

    def __init__(self, table: torch.nn.Embedding) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(table.weight.half(), requires_grad=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding(ids, self.weight).float()


class _PlainEmbeddings(torch.nn.Module):
    """BERT's embeddings for one segment with no padding, where a position's is a constant."""

    def __init__(self, usual: Any, length: int) -> None:
        super().__init__()
        self.word_embeddings, self.norm = usual.word_embeddings, usual.LayerNorm
        usual.LayerNorm = torch.nn.Identity()
        no_words = torch.zeros(1, length, self.word_embeddings.embedding_dim)
        self.positions = torch.nn.Buffer(usual(inputs_embeds=no_words)[0].detach())

    def forward(self, input_ids: torch.Tensor, **_: Any) -> Any:
        return self.norm(self.word_embeddings(input_ids) + self.positions[: input_ids.shape[1]])


class _PlainPooling(torch.nn.Module):
    """The mean of all tokens, since there is no padding."""

    def forward(self, features: Features, **_: Any) -> Features:
        return features | {"sentence_embedding": features["token_embeddings"].mean(dim=1)}


class Graph:
    """Exports of one model. Making it changes the model."""

    def __init__(
        self, model: SentenceTransformer, head: Head | None, samples: Sequence[list[int]]
    ) -> None:
        """`samples` are the token ids of some texts, for calibrating int8."""
        for parent, name, child in _children(model):
            if type(child).__name__.removesuffix("SelfAttention") in _BERTS:
                setattr(parent, name, _FusedAttention(child))
            elif type(child).__name__.removesuffix("Embeddings") in _BERTS:
                setattr(parent, name, _PlainEmbeddings(child, model.max_seq_length or 512))
        if model[1].pooling_mode == "mean":
            model[1] = _PlainPooling()
        if type(model[-1]).__name__ == "Normalize":
            del model[-1]
        if head:
            head.add_module("attention", _FusedAttention(head.attention))
        self._embedder = _Embedder(model, head).eval()
        self._sample = torch.tensor([samples[0]] * 2)
        with torch.no_grad():
            self._layers = [f"layer{n}" for n in range(len(self._embedder(self._sample)) - 1)]
        self._seen = calibrated(self._embedder, (torch.tensor([ids]) for ids in samples))
        for parent, name, child in _children(model):
            if type(child) is torch.nn.Embedding and name == "word_embeddings":
                setattr(parent, name, _HalfEmbedding(child))
        pooling = model[1]
        pooling.register_forward_pre_hook(_widen)
        pooling.register_forward_hook(_narrow)
        self._linears = [place for place in _children(model) if place[2] in self._seen]
        if head:  # Its first layer is over half of its work. The later ones stay exact.
            self._linears.append((head.read, "0", head.read[0]))

    def write(self, path: Path, scheme: Scheme) -> None:
        quantised = self._quantised(scheme)
        for parent, name, linear in self._linears:
            setattr(parent, name, quantised.get(linear, linear))
        torch.onnx.export(
            self._embedder,
            (self._sample,),
            path,
            input_names=["ids"],
            output_names=["vector", *self._layers],
            dynamic_axes={"ids": {0: "texts", 1: "tokens"}},
            opset_version=_TRACED_OPSET,
            autograd_inlining=False,
            dynamo=False,  # Tracing takes seconds, and ONNX Runtime fuses its graphs well.
        )
        graph = onnx.load(path)
        (standard,) = (one for one in graph.opset_import if not one.domain)
        standard.version = _OPSET
        onnx.save(graph, path)

    def _quantised(self, scheme: Scheme) -> dict[torch.nn.Linear, Int8Linear]:
        if scheme == "fp32":
            return {}
        linears, seen = [linear for _, _, linear in self._linears], self._seen
        kind = Int8ByToken if scheme == "by token" else Int8Linear
        made: dict[torch.nn.Linear, Int8Linear] = {one: kind.of(one, seen[one]) for one in linears}
        for up, down in pairwise(linears if scheme == "fixed" else ()):
            if seen[down].activated(down) and up.out_features == down.in_features:
                made[up], made[down] = feed_forward(up, seen[up], down, seen[down])
        return made


def _widen(_pooling: object, given: tuple[Features]) -> Features:
    return given[0] | {"token_embeddings": given[0]["token_embeddings"].double()}


def _narrow(_pooling: object, _given: object, made: Features) -> Features:
    return made | {"sentence_embedding": made["sentence_embedding"].float()}


def _children(model: SentenceTransformer) -> list[tuple[torch.nn.Module, str, Any]]:
    return [(parent, *child) for parent in model[0].modules() for child in parent.named_children()]
