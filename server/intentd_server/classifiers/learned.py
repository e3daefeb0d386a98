"""What meta-training produces for one encoder, and its safetensors file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from intentd_server.arrays import Floats, Halves
from intentd_server.classifiers.gate import Gate
from intentd_server.errors import SetupError

SHIPPED = Path(__file__).with_name("weights")
# Raise it when the tensors, or the features that the gates read, change their meaning.
_FORMAT = "1"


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

    @property
    def dimension(self) -> int:
        return len(self.classifier)


@dataclass(frozen=True)
class Learned:
    spaces: Spaces
    gates: dict[str, Gate]
    """By method."""
    weights_digest: str
    """Of the model that it was trained for; empty if it was not."""

    @property
    def trained(self) -> bool:
        return bool(self.weights_digest)

    @classmethod
    def shipped(cls, weights_digest: str) -> Self | None:
        for path in sorted(SHIPPED.glob("*.safetensors")):
            with safe_open(path, "numpy") as file:
                if file.metadata()["weights_digest"] == weights_digest:
                    return cls.read(path)
        return None

    @classmethod
    def untrained(cls, samples: Halves, dimension: int) -> Self:
        """Identity spaces, a centre from a few `samples`, and another encoder's gates."""
        identity = np.eye(dimension, dtype=np.float32)
        centre = samples.mean(axis=0, dtype=np.float32)
        spaces = Spaces(identity, identity, centre, np.zeros(dimension, dtype=np.float32))
        gates = cls.read(SHIPPED / "english.safetensors").gates
        # Its first two features, psi and noise, mean nothing without trained spaces.
        return cls(spaces, gates | {"adaptive": gates["adaptive"].ignoring(2)}, "")

    @classmethod
    def read(cls, path: Path) -> Self:
        remedy = "Make the file with this release's `intentd meta-train`."
        try:
            with safe_open(path, "numpy") as file:
                about = file.metadata() or {}
                if about.get("format") != _FORMAT:
                    raise SetupError(f"{path} does not hold spaces in format {_FORMAT}. {remedy}")

                def part(owner: str, kind: type[Spaces | Gate]) -> list[Floats]:
                    names = (f"{owner}.{field.name}" for field in fields(kind))
                    return [file.get_tensor(name).astype(np.float32) for name in names]

                gates = {method: Gate(*part(method, Gate)) for method in about["methods"].split()}
                return cls(Spaces(*part("spaces", Spaces)), gates, about["weights_digest"])
        except (OSError, SafetensorError) as error:
            raise SetupError(f"Cannot read {path} ({error}). {remedy}") from error

    def write(self, path: Path) -> None:
        tensors = {
            # The two matrices are nearly all of the file, and half precision is plenty for them.
            f"spaces.{name}": array.astype(np.float16 if array.ndim == 2 else np.float32, order="C")
            for name, array in vars(self.spaces).items()
        }
        for method, gate in self.gates.items():
            tensors |= {f"{method}.{n}": np.ascontiguousarray(a) for n, a in vars(gate).items()}
        about = {"format": _FORMAT, "weights_digest": self.weights_digest}
        draft = path.with_name(f"{path.name}.partial")
        draft.write_bytes(save(tensors, about | {"methods": " ".join(self.gates)}))
        draft.replace(path)
