"""Meta-training from start to end: utterances and an encoder in, spaces and gates out."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from intentd_server.arrays import Floats
from intentd_server.classifiers.examples import texts_to_embed
from intentd_server.classifiers.learned import Learned, Spaces
from intentd_server.classifiers.model import METHODS
from intentd_server.encoders.encoder import Encoder
from intentd_server.errors import InvalidInputError
from intentd_server.training.embedding_cache import embed_all
from intentd_server.training.episodes import Corpus
from intentd_server.training.gates import fit_gate, observe
from intentd_server.training.meta_dataset import MetaIntent, split_domains
from intentd_server.training.mock_bots import sample_bot
from intentd_server.training.spaces import CLASSIFIER, DETECTOR, Split, scale_to_alpha, train_space
from intentd_server.training.variants import SMALL_TALK, Variants

logger = logging.getLogger(__name__)

_RANDOM_PHRASES = 3_000


def meta_train(
    intents: Sequence[MetaIntent], encoder: Encoder, cache: Path, steps: int, bots: int, seed: int
) -> Learned:
    """Train the spaces for at most `steps` episodes each, then the gates on `bots` mock bots."""
    torch.set_num_threads(1)  # The same result on any number of cores; the matrices are small.
    training, *validation = hold_out(intents, seed)
    corpus = Corpus(intents)
    variants = Variants.of(corpus)
    rng = np.random.default_rng(seed)
    mock_bots = [sample_bot(corpus, variants, rng) for _ in range(bots)]
    taught = (text for bot in mock_bots for text in texts_to_embed(bot.content))
    phrases = _random_phrases(encoder.common_words(), seed)
    vectors = embed_all(encoder, [*corpus.texts, *variants.texts(), *taught, *phrases], cache)

    def meanings(texts: Iterable[str]) -> Floats:
        width = encoder.manifest.dimension
        return np.array([vectors[text][:width] for text in texts], dtype=np.float32)

    def split(part: Sequence[MetaIntent]) -> Split:
        own = Corpus(part)
        return Split(own, torch.from_numpy(meanings(own.texts)))

    train, checks = split(training), [split(part) for part in validation]
    broad = torch.from_numpy(meanings(phrases))
    classifier = train_space(CLASSIFIER, broad, train, checks, steps, seed)
    detector = train_space(DETECTOR, broad, train, checks, steps, seed)
    ordinary = chain(variants.terse.values(), variants.wordy.values(), *SMALL_TALK.values())
    spaces = Spaces(
        classifier,
        scale_to_alpha(detector, checks, seed),
        centre=np.mean([vectors[text] for text in corpus.texts], axis=0, dtype=np.float32),
        noise=_discriminant(meanings(ordinary), meanings(variants.noise)),
    )

    gates = {}
    for method, kind in METHODS.items():
        progress = tqdm(mock_bots, desc=f"Training the {method} gate", unit="bot")
        traffic = [observe(bot, method, vectors, spaces) for bot in progress if bot.messages]
        gates[method] = fit_gate(traffic, kind.MEANING_FEATURES)
    return Learned(spaces, gates, encoder.manifest.weights_digest)


def _random_phrases(words: Sequence[str], seed: int) -> list[str]:
    """Texts on every subject that the encoder knows, whose principal axes start the spaces.

    The corpus's own axes drop the subjects that it lacks: distiluse lost 2 points on banking.
    """
    rng = random.Random(seed)
    return [" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(_RANDOM_PHRASES)]


def _discriminant(first: Floats, second: Floats) -> Floats:
    """Fisher's direction, scaled so that the second mean lies 1 beyond the first."""
    gap = second.mean(axis=0) - first.mean(axis=0)
    scatter = np.cov(first.T) + np.cov(second.T)
    direction = np.linalg.solve(scatter + np.eye(len(gap)) * np.trace(scatter) / len(gap), gap)
    scaled: Floats = (direction / (direction @ gap)).astype(np.float32)
    return scaled


def hold_out(intents: Sequence[MetaIntent], seed: int) -> list[list[MetaIntent]]:
    """Give the training set, the held-out domains and, of three sources or more, the smallest.

    Domains of one source share its style, so only another source shows whether a space has
    learned that style and nothing else.
    """
    sizes = Counter(intent.source for intent in intents for _ in intent.texts)
    source = min(sizes, key=sizes.__getitem__) if len(sizes) >= 3 else None
    parts = [*split_domains([intent for intent in intents if intent.source != source], seed)]
    if source:
        parts.append([intent for intent in intents if intent.source == source])
    for part in parts:
        if len(part) < 2:
            raise InvalidInputError(
                f"{part[0].domain} has only one usable intent, and an episode needs two. "
                "Add intents to it, or leave it out."
            )
    held = sorted({intent.domain for part in parts[1:] for intent in part})
    logger.info("Training on %d intents; held out: %s", len(parts[0]), ", ".join(held))
    return parts
