"""The spaces and gates that meta-training fits for one encoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from intentd_server import weights_file
from intentd_server.arrays import Floats, Halves
from intentd_server.nlu.intents.gate import Gate
from intentd_server.weights_file import SHIPPED


@dataclass(frozen=True)
class Spaces:
    """D is the width of an embedding's meaning, and V of the whole embedding."""

    classifier: Floats
    """(D, 256): the paper's prototypical classifier."""
    detector: Floats
    """(D, 512): the paper's out-of-domain detector."""
    centre: Floats
    """(V,): the mean embedding of ordinary messages."""
    noise: Floats
    """(D,): the direction in which gibberish lies 1 further than ordinary messages."""
    has_purpose: bool = False
    """Whether the encoder has a stance head, whose output ends each embedding."""

    @property
    def dimension(self) -> int:
        return len(self.classifier)


@dataclass(frozen=True)
class MetaWeights:
    spaces: Spaces
    gates: dict[str, Gate]
    """By method."""
    weights_digest: str
    """Of the model that it was trained for; empty if it was not."""
    adapter_digest: str = ""
    """Of what that model had on top; empty if nothing."""
    prompt: str | None = None
    """What stood before each text; None if the file does not say."""

    @property
    def trained(self) -> bool:
        return bool(self.weights_digest)

    @classmethod
    def shipped(cls, weights_digest: str) -> Self | None:
        for path in sorted(SHIPPED.glob("*.safetensors")):
            if weights_file.about(path)["weights_digest"] == weights_digest:
                return cls.read(path)
        return None

    @classmethod
    def untrained(cls, samples: Halves, dimension: int) -> Self:
        """Identity spaces, a centre from a few `samples`, and another plain encoder's gates."""
        identity = np.eye(dimension, dtype=np.float32)
        centre = samples.mean(axis=0, dtype=np.float32)
        spaces = Spaces(identity, identity, centre, np.zeros(dimension, dtype=np.float32))
        gates = cls.read(SHIPPED / "distiluse.safetensors").gates
        # Its first two features, psi and noise, mean nothing without trained spaces.
        return cls(spaces, gates | {"adaptive": gates["adaptive"].ignoring(2)}, "")

    @classmethod
    def read(cls, path: Path) -> Self:
        def part(owner: str) -> dict[str, Floats]:
            tensors = weights_file.read_tensors(path, f"{owner}.")
            return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}

        about = weights_file.about(path)
        return cls(
            Spaces(**part("spaces"), has_purpose=bool(weights_file.read_tensors(path, "head."))),
            {method: Gate(**part(method)) for method in about["methods"].split()},
            about["weights_digest"],
            about.get("adapter_digest", ""),
            about.get("prompt"),
        )

    def write(self, path: Path, adapter: Mapping[str, NDArray[Any]]) -> None:
        """`adapter` is the tensors of the one that it was fitted on."""
        tensors = dict(adapter)
        for name in ("classifier", "detector", "centre", "noise"):
            array = getattr(self.spaces, name)
            # Half precision is plenty for the two matrices.
            tensors[f"spaces.{name}"] = array.astype(np.float16 if array.ndim == 2 else np.float32)
        for method, gate in self.gates.items():
            tensors |= {f"{method}.{name}": array for name, array in vars(gate).items()}
        about = {"weights_digest": self.weights_digest, "adapter_digest": self.adapter_digest}
        about |= {"methods": " ".join(self.gates), "prompt": self.prompt or ""}
        weights_file.write(path, tensors, about)
