"""An encoder that opens at once and knows no language: texts are close if they share letters."""

import hashlib

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from intentd_server.encoders.cache import Manifest
from intentd_server.encoders.encoder import Encoder

WIDTH = 128
_BUCKETS = 4_093
_MOST_TOKENS = 1_024


class TrigramRunner:
    """Each run of three bytes has a random vector, and a text has their sum."""

    batch_size = 64

    def __init__(self):
        self._table = np.random.default_rng(0).standard_normal((_BUCKETS, WIDTH), np.float32)

    def run(self, texts, *, layers, threads):
        return [self._output(np.array(ids), layers) for ids in texts]

    def _output(self, ids, layers):
        trigrams = (np.roll(ids, 1) * 263 + ids) * 263 + np.roll(ids, -1)
        states = self._table[trigrams % _BUCKETS]
        total = states.sum(axis=0)
        vector = (total / np.linalg.norm(total)).astype(np.float16)
        return vector, np.stack([self._table[ids], states]) if layers else None


def fake_encoder(model="fake"):
    pieces = ["[CLS]", "[SEP]", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({piece: n for n, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0))
    tokenizer.enable_truncation(_MOST_TOKENS)
    digest = hashlib.sha256(model.encode()).hexdigest()
    return Encoder(Manifest(digest, digest, WIDTH, "int8", 1.0, ""), tokenizer, TrigramRunner())


async def open_fake_encoder(model, *_):
    """In place of `open_encoder`."""
    return fake_encoder(model)
