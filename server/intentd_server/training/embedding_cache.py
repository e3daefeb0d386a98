"""Embeddings kept on disk between training runs, since they are most of a run's time."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from intentd_server.arrays import Halves
from intentd_server.cpu import usable_cores
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.taps import tapped_layers
from intentd_server.text.folding import encoder_input

_COMMIT_EVERY = 512

_Compute = Callable[[Sequence[str]], list[Halves]]


class EmbeddingCache:
    """Texts' vectors, or the token states that a stance head learns from.

    They are kept under what the encoder reads, so they outlast a change of normalisation. An
    interrupted run keeps what it has computed.
    """

    def __init__(self, encoder: Encoder, cache: Path) -> None:
        self._encoder = encoder
        identity = f"{encoder.manifest.files_digest} {encoder.manifest.prompt}"
        self._path = (
            cache / "embeddings" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.db"
        )
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    def vectors(self, texts: Iterable[str]) -> dict[str, Halves]:
        return {text: rows[0] for text, rows in self._read("vectors", self._vectors, texts)}

    def states(self, texts: Iterable[str]) -> Iterator[tuple[str, Halves]]:
        """Each is (tokens, width): the tapped layers side by side."""
        return self._read("states", self._states, texts)

    def _read(
        self, table: str, compute: _Compute, texts: Iterable[str]
    ) -> Iterator[tuple[str, Halves]]:
        inputs = {text: encoder_input(text) for text in dict.fromkeys(texts)}
        with closing(sqlite3.connect(self._path, timeout=60)) as db:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table} (input TEXT PRIMARY KEY, rows, bytes)")
            has = f"SELECT 1 FROM {table} WHERE input = ?"
            new = (key for key in set(inputs.values()) if not db.execute(has, (key,)).fetchone())
            # Texts of a similar length share their batches more often.
            self._add(db, table, compute, sorted(new, key=len))
            query = f"SELECT rows, bytes FROM {table} WHERE input = ?"
            for text, key in inputs.items():
                rows, blob = db.execute(query, (key,)).fetchone()
                yield text, np.frombuffer(blob, np.float16).reshape(rows, -1)

    def _add(
        self, db: sqlite3.Connection, table: str, compute: _Compute, inputs: Sequence[str]
    ) -> None:
        size = self._encoder.batch_size
        progress = tqdm(total=len(inputs), desc="Embedding", unit="text", disable=not inputs)
        with ThreadPoolExecutor(usable_cores()) as pool, progress:
            for start in range(0, len(inputs), _COMMIT_EVERY):
                chunk = inputs[start : start + _COMMIT_EVERY]
                batches = (chunk[at : at + size] for at in range(0, len(chunk), size))
                arrays = chain.from_iterable(pool.map(compute, batches))
                rows = [
                    (key, len(one), one.tobytes()) for key, one in zip(chunk, arrays, strict=True)
                ]
                with db:
                    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", rows)
                progress.update(len(chunk))

    def _vectors(self, inputs: Sequence[str]) -> list[Halves]:
        return [one.vector[None] for one in self._encoder.embed_verbatim(inputs)]

    def _states(self, inputs: Sequence[str]) -> list[Halves]:
        states = []
        for embedding in self._encoder.embed_verbatim(inputs, layers=True):
            layers = embedding.layers
            assert layers is not None
            states.append(
                np.hstack([layers[n] for n in tapped_layers(len(layers) - 1)], dtype="f2")
            )
        return states
