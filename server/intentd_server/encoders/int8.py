"""Linear layers in int8 that give a token the same digits whatever else is in the batch.

ONNX Runtime's dynamic quantisation takes one scale from the whole batch, so one caller's text would
move another's embedding. Here a scale is either fixed beforehand, or taken from the token alone.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch

# Full-range weights overflow on AVX2 without VNNI.
_WEIGHT_LIMIT = 64
# GELU stays above -0.17. With a peak of at least this, 32 of the 255 steps cover the negatives.
_LEAST_PEAK, _NEGATIVE_STEPS = 1.2, 32
_GELU_FLOOR = -0.171

Range = tuple[float, float]


class _Multiply(torch.autograd.Function):
    """Round the input to uint8, multiply by int8 weights, and return to floats."""

    @staticmethod
    def forward(_context: Any, tokens: torch.Tensor, *operands: torch.Tensor) -> torch.Tensor:
        step, zero, weight, weight_steps, *bias = operands
        levels = ((tokens / step).round() + zero).clamp(0, 255) - zero
        return levels @ weight.float() * (step * weight_steps) + sum(bias)

    @staticmethod
    def symbolic(graph: Any, tokens: Any, *operands: Any) -> Any:
        step, zero, weight, weight_steps, *bias = operands
        levels = graph.op("QuantizeLinear", tokens, step, zero)
        no_offset = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        inputs = levels, weight, step, weight_steps, zero, no_offset, *bias
        product = graph.op("com.microsoft::MatMulIntegerToFloat", *inputs)
        return product.setType(tokens.type().with_sizes([None, None, weight.type().sizes()[1]]))


_multiply: Callable[..., torch.Tensor] = _Multiply.apply


class Int8Linear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, seen: Range, *, by_token: bool) -> None:
        """`seen` is the range of its inputs in the calibration.

        Scaling `by_token` costs a few more operators, and copes with tokens whose activations are
        huge. Those after the activation function always are.
        """
        super().__init__()
        low, high = seen[0], max(seen[1], 1e-6)
        self.activated = linear.in_features > linear.out_features and seen[0] >= _GELU_FLOOR
        self.by_token = by_token or linear.in_features > linear.out_features
        if self.activated:
            low, high = -_NEGATIVE_STEPS / (255 - _NEGATIVE_STEPS), 1
        elif self.by_token:
            low, high = -128 / 127, 1
        step = (high - low) / 255
        weight = linear.weight.detach()
        steps = weight.abs().amax(dim=1).clamp_min(1e-12) / _WEIGHT_LIMIT
        self.step = torch.nn.Buffer(torch.tensor(step))
        self.zero = torch.nn.Buffer(torch.tensor(round(-low / step), dtype=torch.uint8))
        self.levels = torch.nn.Buffer((weight.T / steps).round().to(torch.int8).contiguous())
        self.steps = torch.nn.Buffer(steps)
        self.bias = torch.zeros_like(steps) if linear.bias is None else linear.bias

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        operands = self.step, self.zero, self.levels, self.steps
        if not self.by_token:
            return _multiply(tokens, *operands, self.bias)
        if self.activated:
            peak = tokens.amax(-1, keepdim=True).clamp_min(_LEAST_PEAK)
        else:
            peak = tokens.abs().amax(-1, keepdim=True).clamp_min(1e-6)
        return _multiply(tokens / peak, *operands) * peak + self.bias


def input_ranges(
    model: torch.nn.Module, samples: Iterable[torch.Tensor]
) -> dict[torch.nn.Module, Range]:
    """Run the samples, and give the range that each linear layer saw among token vectors."""
    ranges: dict[torch.nn.Module, Range] = {}

    def record(linear: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        if inputs[0].ndim == 3:
            low, high = ranges.get(linear, (0.0, 0.0))
            # Computed in 64 bits and rounded to 16, so that every CPU writes the same file.
            own = inputs[0].min().bfloat16().item(), inputs[0].max().bfloat16().item()
            ranges[linear] = min(low, own[0]), max(high, own[1])

    linears = [module for module in model.modules() if type(module) is torch.nn.Linear]
    hooks = [linear.register_forward_pre_hook(record) for linear in linears]
    with torch.no_grad():
        model.double()
        for sample in samples:
            model(sample)
        model.float()
    for hook in hooks:
        hook.remove()
    return ranges
