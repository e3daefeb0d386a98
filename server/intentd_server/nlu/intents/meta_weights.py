"""The spaces and gates that meta-training fits for one encoder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from intentd_server import weights_file
from intentd_server.arrays import Floats, Halves
from intentd_server.nlu.intents.gate import Gate
from intentd_server.nlu.intents.reply_head import ReplyHead
from intentd_server.weights_file import SHIPPED, read_tensors

# Apart from the large files, which change far less often.
SHIPPED_REPLIES = SHIPPED / "replies"
_HALVED = "classifier", "detector", "topic", "by_word"


@dataclass(frozen=True)
class Spaces:
    """D is the width of an embedding's meaning, and V of the whole embedding."""

    classifier: Floats
    """(D, 256): Bavard AI's prototypical classifier."""
    detector: Floats
    """(D, 512): Bavard AI's out-of-domain detector."""
    centre: Floats
    """(V,): the mean embedding of ordinary messages."""
    noise: Floats
    """(D,): the direction in which gibberish lies 1 further than ordinary messages."""
    has_purpose: bool = False
    """Whether the encoder has a stance head, whose output ends each embedding."""
    unfamiliar: Floats | None = None
    """(D + 1,): a direction and an offset, by which ordinary messages average 0, and those in a
    language that the encoder does not know 1."""
    topic: Floats | None = None
    """(2, D, D): the maps of requests and of descriptions into the space that compares them."""
    topic_origins: Floats | None = None
    """(2, D): the mean request and the mean description, in that space."""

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
    replies: ReplyHead | None = None

    @property
    def trained(self) -> bool:
        return bool(self.weights_digest)

    @classmethod
    def shipped(cls, weights_digest: str) -> Self | None:
        path = weights_file.for_model(weights_digest, sorted(SHIPPED.glob("*.safetensors")))
        return cls.read(path) if path else None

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
        about, has_purpose = weights_file.about(path), bool(read_tensors(path, "head."))
        learned = cls(
            Spaces(**_part(path, "spaces"), has_purpose=has_purpose),
            {method: Gate(**_part(path, method)) for method in about["methods"].split()},
            about["weights_digest"],
            about.get("adapter_digest", ""),
            about.get("prompt"),
        )
        own = _part(path, "replies")
        return replace(learned, replies=ReplyHead(**own) if own else learned.shipped_replies())

    def shipped_replies(self) -> ReplyHead | None:
        """The reply head that ships for the same model, adapter and prompt."""
        files = SHIPPED_REPLIES.glob("*.safetensors")
        same = (file for file in files if self._about.items() <= weights_file.about(file).items())
        return next((ReplyHead(**_part(file, "replies")) for file in same), None)

    def write(self, path: Path, adapter: Mapping[str, NDArray[Any]]) -> None:
        """`adapter` is the tensors of the one that it was fitted on."""
        tensors = {
            **adapter,
            **_tensors("spaces", self.spaces),
            **_tensors("replies", self.replies),
        }
        for method, gate in self.gates.items():
            tensors |= _tensors(method, gate)
        weights_file.write(path, tensors, self._about | {"methods": " ".join(self.gates)})

    def write_replies(self, path: Path) -> None:
        weights_file.write(path, _tensors("replies", self.replies), self._about)

    @property
    def _about(self) -> dict[str, str]:
        digests = {"weights_digest": self.weights_digest, "adapter_digest": self.adapter_digest}
        return digests | {"prompt": self.prompt or ""}


def _part(path: Path, owner: str) -> dict[str, Floats]:
    return {name: own.astype(np.float32) for name, own in read_tensors(path, f"{owner}.").items()}


def _tensors(owner: str, part: Spaces | Gate | ReplyHead | None) -> dict[str, NDArray[Any]]:
    """Half precision is plenty for the large matrices."""
    return {
        f"{owner}.{name}": own.astype(np.float16 if name in _HALVED else np.float32)
        for name, own in (vars(part) if part else {}).items()
        if isinstance(own, np.ndarray)
    }
