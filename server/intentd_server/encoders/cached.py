"""An encoder that looks among known embeddings before it computes one."""

from collections.abc import Mapping, Sequence

from intentd_server.arrays import Embedding, Halves
from intentd_server.encoders.encoder import Encoder
from intentd_server.text.folding import fold


class CachedEncoder:
    def __init__(self, encoder: Encoder, vectors: Mapping[str, Halves]) -> None:
        self._encoder = encoder
        self._vectors = {fold(text): vector for text, vector in vectors.items()}
        self.is_word = encoder.is_word

    def embed(self, texts: Sequence[str], *, layers: bool = False) -> list[Embedding]:
        stored = {} if layers else self._vectors
        new = iter(self._encoder.embed([t for t in texts if t not in stored], layers=layers))
        return [Embedding(stored[text], False) if text in stored else next(new) for text in texts]
