"""What meta-training adds to a base model: changes to its layers, and a stance head.

An adapter is part of a weights file, beside the spaces and gates that were fitted on it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from intentd_server.arrays import Floats
from intentd_server.weights_file import SHIPPED, about, for_model, read_tensors

Tensors = Mapping[str, NDArray[Any]]

# Four bits. A change is so much smaller than its weight that int8 inference rounds more.
_LEVELS = 7


@dataclass(frozen=True)
class Adapter:
    deltas: Tensors = field(default_factory=dict)
    """Named after a digest of the matrix that they change, since libraries rename tensors."""
    head: Tensors = field(default_factory=dict)

    @classmethod
    def for_model(cls, weights_digest: str, files: Sequence[Path]) -> Self:
        """From the file that was trained for these weights; empty if none was."""
        file = for_model(weights_digest, files)
        return cls(read_tensors(file, "delta."), read_tensors(file, "head.")) if file else cls()

    @property
    def tensors(self) -> Tensors:
        parts = {"delta": self.deltas, "head": self.head}
        return {f"{part}.{name}": own[name] for part, own in parts.items() for name in sorted(own)}

    @property
    def digest(self) -> str:
        whole = hashlib.sha256()
        for name, tensor in (tensors := self.tensors).items():
            whole.update(name.encode() + tensor.tobytes())
        return whole.hexdigest()[:16] if tensors else ""

    def changed(self, matrix: Floats) -> Floats:
        if (levels := self.deltas.get(f"{(name := _name(matrix))}.levels")) is None:
            return matrix
        both = np.stack([levels >> 4, levels & 15], axis=2).reshape(matrix.shape)
        changed: Floats = matrix + (both - np.float32(_LEVELS)) * self.deltas[f"{name}.steps"]
        return changed


def packed_delta(base: Floats, tuned: Floats) -> Tensors:
    """The entries of `Adapter.deltas` that take one matrix to the other."""
    if not (delta := tuned - base).any():
        return {}
    steps = np.abs(delta).max(axis=1, keepdims=True) / _LEVELS + np.float32(1e-12)
    levels = (np.rint(delta / steps) + _LEVELS).astype(np.uint8)
    name = _name(base)
    return {f"{name}.levels": levels[:, ::2] << 4 | levels[:, 1::2], f"{name}.steps": steps}


def adapter_files(own: Path | None = None) -> list[Path]:
    """Where a model's adapter may be: in the operator's `own` file, or else in a shipped one."""
    shipped = [file for file in sorted(SHIPPED.glob("*.safetensors")) if adapter_digest(file)]
    # A file that kept the shipped adapter shares its export.
    if own is None or adapter_digest(own) in map(adapter_digest, shipped):
        return shipped
    return [own] if adapter_digest(own) else []


def adapter_digest(file: Path) -> str:
    return about(file).get("adapter_digest", "")


def _name(matrix: Floats) -> str:
    return hashlib.sha256(matrix.tobytes()).hexdigest()[:16]
