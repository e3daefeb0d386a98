"""A text as one vector per word, for the capsule network: from its encoder, or from GloVe."""

import hashlib
import math
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import regex

from intentd_server.arrays import Embedding, Floats, unit
from intentd_server.domain.errors import SetupError
from intentd_server.encoders import sealed
from intentd_server.encoders.encoder import Encoder
from intentd_server.text.folding import fold

MAX_WORDS = 64
# A word, a clitic such as "n't" or "'s", or any other mark: Common Crawl's vectors are split so.
_WORD = regex.compile(r"\w+?(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\p{Han}|[^\W\p{Han}]+|\S")
_POSITION_WEIGHT = 0.25


def token_vectors(embedding: Embedding) -> Floats:
    """An encoder's layers (L, T, H) as (T, H): their mean, each at the same scale."""
    assert embedding.layers is not None
    mixed: Floats = _scaled(_scaled(embedding.layers[:, :MAX_WORDS]).sum(axis=0))
    return mixed


def _scaled(vectors: Floats) -> Floats:
    """To a root mean square of 1, which is what the network's initial weights expect."""
    return unit(vectors) * np.float32(math.sqrt(vectors.shape[-1]))


class Glove:
    """A GloVe text file, copied once into an index on disk: Common Crawl's has 2 million words."""

    def __init__(self, index: Path) -> None:
        self.index = index
        self._db = sqlite3.connect(
            f"{index.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._lock = threading.Lock()
        self.digest, self._width = self._db.execute("SELECT digest, width FROM about").fetchone()

    @classmethod
    def open(cls, path: Path, cache: Path) -> "Glove":
        identity = f"{path.resolve()} {path.stat().st_mtime_ns}"
        index = cache / "glove" / hashlib.sha256(identity.encode()).hexdigest()[:16] / "words.db"
        try:
            if not sealed.is_intact(index.parent):
                with sealed.writing(index.parent) as draft:
                    _write_index(path, draft / index.name)
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"Cannot index {path} in {index.parent}: {error}.") from error
        return cls(index)

    def vectors(self, text: str) -> Floats:
        """(words, width), with each word's position added."""
        words = _WORD.findall(fold(text))[:MAX_WORDS] or ["."]
        angles = np.arange(len(words))[:, None] / 10_000 ** np.linspace(0, 1, self._width)
        positions = np.sin(angles + np.arange(self._width) % 2 * np.pi / 2).astype(np.float32)
        vectors = _scaled(np.array([self._vector(word) for word in words]))
        vectors += _POSITION_WEIGHT * positions
        return vectors

    def _vector(self, word: str) -> Floats:
        with self._lock:
            row = self._db.execute("SELECT vector FROM words WHERE word = ?", (word,)).fetchone()
        if row:
            return np.frombuffer(row[0], "<f2").astype(np.float32)
        # A bot's own terms are often unknown, and each should still be told from the others.
        own = np.random.RandomState(zlib.crc32(word.encode()))
        return np.asarray(own.standard_normal(self._width), dtype=np.float32)


def word_vectors(source: Encoder | Glove, texts: Sequence[str]) -> list[Floats]:
    if isinstance(source, Glove):
        return [source.vectors(text) for text in texts]
    return [token_vectors(embedding) for embedding in source.embed(texts, layers=True)]


def _write_index(path: Path, index: Path) -> None:
    with closing(sqlite3.connect(index)) as db, db:
        db.execute("CREATE TABLE words (word TEXT NOT NULL UNIQUE, vector BLOB)")
        db.execute("CREATE TABLE about (digest TEXT, width INTEGER)")
        # Files run from frequent to rare, so of "The" and "the" the usual one is kept.
        db.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", _entries(path))
        if not (first := db.execute("SELECT length(vector) / 2 FROM words").fetchone()):
            raise SetupError(f"--glove {path} holds no vectors.")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        db.execute("INSERT INTO about VALUES (?, ?)", (digest, first[0]))


def _entries(path: Path) -> Iterator[tuple[str, bytes]]:
    width, number = 0, 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                fields = line.rstrip().split(" ")
                # word2vec and fastText put the counts of words and columns first.
                if not line.strip() or (number == 1 and len(fields) == 2):
                    continue
                # A token may hold spaces, so the numbers are counted from the end.
                width = width or len(fields) - 1
                vector = np.array(fields[-width:], dtype=np.float32)
                if not (0 < width < len(fields) and np.isfinite(vector).all()):
                    raise ValueError
                yield fold(" ".join(fields[:-width])), unit(vector).astype("<f2").tobytes()
    except UnicodeDecodeError:
        raise SetupError(f"--glove {path} is not UTF-8 text. Unpack it, if it is a zip.") from None
    except ValueError:
        raise SetupError(
            f"--glove {path}, line {number}: expected a word, then {width or 'its'} numbers, "
            "with a space between each."
        ) from None
