"""Linear layers in int8 that give a token the same digits whatever else is in the batch.

ONNX Runtime's dynamic quantisation takes one scale from the whole batch, so one caller's text would
move another's embedding. Here a scale is either fixed beforehand, or taken from the token alone.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import torch
from torch.nn import Linear

# Full-range weights overflow on AVX2 without VNNI.
_WEIGHT_LIMIT = 64
# GELU stays above -0.17. With a peak of at least this, 32 of the 255 steps cover the negatives.
_LEAST_PEAK, _NEGATIVE_STEPS = 1.2, 32
_GELU_FLOOR = -0.171
# A fixed scale for activations ends here, above all but a few neurons. A neuron is given room for
# this many times its peak in the calibration.
_CEILING, _HEADROOM = 7.0, 1.5
# Past this, the wider block would cost more than scaling by token does.
_MOST_WIDENING = 1.1
# The multiplication works on this many columns at a time.
_COLUMNS = 16


class Seen(NamedTuple):
    """A linear layer's inputs in the calibration."""

    low: float
    highs: torch.Tensor
    """By channel."""

    @property
    def high(self) -> float:
        return max(float(self.highs.max()), 1e-6)

    def activated(self, linear: Linear) -> bool:
        """Whether they come from the activation function of a feed-forward block."""
        return linear.in_features > linear.out_features and self.low >= _GELU_FLOOR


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
    """With a fixed scale: inputs are cut off at `low` and `high`."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, low: float, high: float) -> None:
        super().__init__()
        step = (high - low) / 255
        steps = weight.abs().amax(dim=1).clamp_min(1e-12) / _WEIGHT_LIMIT
        self.step = torch.nn.Buffer(torch.tensor(step))
        self.zero = torch.nn.Buffer(torch.tensor(round(-low / step), dtype=torch.uint8))
        self.levels = torch.nn.Buffer((weight.T / steps).round().to(torch.int8).contiguous())
        self.steps = torch.nn.Buffer(steps)
        self.bias = torch.nn.Buffer(bias)

    @classmethod
    def of(cls, linear: Linear, seen: Seen) -> Self:
        return cls(*_parameters(linear), seen.low, seen.high)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return _multiply(tokens, self.step, self.zero, self.levels, self.steps, self.bias)


class Int8ByToken(Int8Linear):
    """It costs five more operators, and copes with any token whose activations are huge."""

    _activated: bool

    @classmethod
    def of(cls, linear: Linear, seen: Seen) -> Self:
        activated = seen.activated(linear)
        low = -_NEGATIVE_STEPS / (255 - _NEGATIVE_STEPS) if activated else -128 / 127
        made = cls(*_parameters(linear), low, 1)
        made._activated = activated
        return made

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        if self._activated:
            peak = tokens.amax(-1, keepdim=True).clamp_min(_LEAST_PEAK)
        else:
            peak = tokens.abs().amax(-1, keepdim=True).clamp_min(1e-6)
        product = _multiply(tokens / peak, self.step, self.zero, self.levels, self.steps)
        return product * peak + self.bias


def feed_forward(
    up: Linear, up_seen: Seen, down: Linear, down_seen: Seen
) -> tuple[Int8Linear, Int8Linear]:
    """The layers before and after an activation function, both with fixed scales.

    A few neurons reach many times as high as the rest, and a scale for them would blur all others.
    Each gets copies that start where the last is cut off, so that their sum is the whole value.
    """
    copies = (_HEADROOM * down_seen.highs / _CEILING).ceil().long().clamp_min(1)
    if copies.sum() > _MOST_WIDENING * len(copies):
        return Int8Linear.of(up, up_seen), Int8ByToken.of(down, down_seen)
    copies[copies.argmax()] += -copies.sum() % _COLUMNS
    neurons = torch.repeat_interleave(copies)
    starts = _CEILING * (torch.arange(len(neurons)) - (copies.cumsum(0) - copies)[neurons])
    (up_weight, up_bias), (down_weight, down_bias) = _parameters(up), _parameters(down)
    low = -_CEILING * 6 / 249  # Six steps reach down to GELU's least value.
    return (
        Int8Linear(up_weight[neurons], up_bias[neurons] - starts, up_seen.low, up_seen.high),
        Int8Linear(down_weight[:, neurons], down_bias, low, _CEILING),
    )


def _parameters(linear: Linear) -> tuple[torch.Tensor, torch.Tensor]:
    bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias
    return linear.weight.detach(), bias.detach()


def calibrated(
    model: torch.nn.Module, samples: Iterable[torch.Tensor]
) -> dict[torch.nn.Module, Seen]:
    """Run the samples, and give what each linear layer saw among token vectors."""
    seen: dict[torch.nn.Module, Seen] = {}

    def record(linear: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        if inputs[0].ndim == 3:
            # Computed in 64 bits and rounded to 16, so that every CPU writes the same file.
            own = inputs[0].flatten(0, 1).bfloat16().float()
            low, highs = seen.get(linear, (0.0, torch.zeros(1)))
            seen[linear] = Seen(min(low, own.min().item()), highs.maximum(own.amax(dim=0)))

    linears = [module for module in model.modules() if type(module) is Linear]
    hooks = [linear.register_forward_pre_hook(record) for linear in linears]
    with torch.no_grad():
        model.double()
        for sample in samples:
            model(sample)
        model.float()
    for hook in hooks:
        hook.remove()
    return seen
