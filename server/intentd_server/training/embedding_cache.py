"""Embeddings kept on disk between training runs, since they are most of a run's time."""

import sqlite3
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from intentd_server.arrays import Halves
from intentd_server.cpu import usable_cores
from intentd_server.encoders.encoder import Encoder

_COMMIT_EVERY = 500


def embed_all(encoder: Encoder, texts: Iterable[str], cache: Path) -> dict[str, Halves]:
    """Map each text to its embedding. An interrupted run keeps what it has computed."""
    wanted = dict.fromkeys(texts)
    path = cache / "embeddings" / f"{encoder.fingerprint}.db"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS embeddings (text TEXT PRIMARY KEY, vector BLOB)")
        vectors = {
            text: np.frombuffer(blob, dtype=np.float16)
            for text, blob in db.execute("SELECT text, vector FROM embeddings")
            if text in wanted
        }
        missing = [text for text in wanted if text not in vectors]
        progress = tqdm(total=len(missing), desc="Embedding", unit="text", disable=not missing)
        with ThreadPoolExecutor(usable_cores()) as pool, progress:
            for start in range(0, len(missing), _COMMIT_EVERY):
                chunk = missing[start : start + _COMMIT_EVERY]
                embedded = pool.map(lambda text: encoder.vectors([text])[0], chunk)
                vectors.update(zip(chunk, embedded, strict=True))
                with db:
                    rows = [(text, vectors[text].tobytes()) for text in chunk]
                    db.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)
                progress.update(len(chunk))
    return vectors
