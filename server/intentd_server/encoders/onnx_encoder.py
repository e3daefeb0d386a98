"""Sentence embeddings from an exported model, on ONNX Runtime."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from intentd_server.arrays import Halves, unit
from intentd_server.encoders.cache import MODEL_FILE, TOKENIZER_FILE, Manifest
from intentd_server.text import NORMALISATION_VERSION, encoder_input

_COMMON_ENTRIES = 30_000


class Embedding(NamedTuple):
    vector: Halves
    """Two unit vectors, end to end: the text's meaning, then its wording.

    The meaning is the model's sentence embedding, `Manifest.dimension` wide. The wording is the
    mean of its inner layers, which keep what the last layer was trained to discard. Half precision
    rounds far less than int8 does, and halves the store.
    """
    truncated: bool


class OnnxModel:
    """A tokenizer and a graph. Threads may share one.

    Each text gets a run of its own, on the caller's thread. Dynamic int8 takes its scales from
    all that is in a run, so in a batch one caller's text would move another's embedding.
    """

    def __init__(self, folder: Path, prompt: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / MODEL_FILE, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._prompt = prompt

    def run(self, text: str) -> Embedding:
        tokens = self._tokenizer.encode(self._prompt + text)
        outputs = self._session.run(None, {"ids": np.array([tokens.ids], dtype=np.int64)})
        vector = np.concatenate([unit(output[0]) for output in outputs]).astype(np.float16)
        return Embedding(vector, bool(tokens.overflowing))

    def is_word(self, word: str) -> bool:
        """Whether the vocabulary has it in one piece, and so it is probably no typo."""
        return len(self._tokenizer.encode(word, add_special_tokens=False)) == 1

    def common_words(self) -> list[str]:
        """The words among the vocabulary's first entries, which are its most frequent."""
        first = range(min(self._tokenizer.get_vocab_size(), _COMMON_ENTRIES))
        pieces = {self._tokenizer.decode([number]).strip() for number in first}
        return sorted(piece for piece in pieces if piece.isalpha() and len(piece.encode()) > 2)


class Encoder:
    """An exported model behind our text normalisation, which can remember recent texts."""

    def __init__(self, folder: Path, remember: int = 0) -> None:
        self.manifest = Manifest.read(folder)
        identity = f"{self.manifest.files_digest} {self.manifest.prompt} {NORMALISATION_VERSION}"
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        model = OnnxModel(folder, self.manifest.prompt)
        self._run = lru_cache(remember)(model.run)
        self.is_word = model.is_word
        self.common_words = model.common_words

    def embed(self, text: str) -> Embedding:
        return self._run(encoder_input(text))
