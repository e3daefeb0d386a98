"""Trained capsule models, and the recipe that says which one a server can use."""

import numpy as np

from intentd_server.arrays import Embedding, Floats
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.onnx_runner import session
from intentd_server.encoders.word_vectors import Glove, token_vectors

# Raise it when the network's input changes its meaning. Capsule bots then train again.
_INPUT_VERSION = 1


def recipe(encoder: Encoder, glove: Glove | None) -> str:
    return f"{_INPUT_VERSION} {glove.digest if glove else encoder.fingerprint}"


class CapsuleNetwork:
    def __init__(self, model: bytes, glove: Glove | None) -> None:
        self._session = session(model)
        self._glove = glove
        self.reads_layers = glove is None
        self.nbytes = 3 * len(model)  # The runtime keeps the file, and its weights packed.

    def logits(self, text: str, embedding: Embedding) -> Floats:
        words = self._glove.vectors(text) if self._glove else token_vectors(embedding)
        logits: Floats = self._session.run(None, {"words": words[np.newaxis]})[0][0]
        return logits
