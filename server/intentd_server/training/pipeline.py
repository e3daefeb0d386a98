"""Fitting the spaces and gates of an encoder, whose adapter is settled."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from intentd_server.arrays import Floats
from intentd_server.domain.errors import InvalidInputError
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights, Spaces
from intentd_server.nlu.intents.methods import CLOSED_FORMS
from intentd_server.training.adapting import AdaptedEncoder
from intentd_server.training.episodes import Corpus
from intentd_server.training.gates import fit_gate, observe
from intentd_server.training.meta_dataset import MetaIntent, split_domains
from intentd_server.training.mock_bots import MockBot, sample_bot, sample_written_bot
from intentd_server.training.spaces import CLASSIFIER, DETECTOR, Split, scale_to_alpha, train_space
from intentd_server.training.variants import Variants
from intentd_server.training.written_bots import WrittenBot, as_intents

logger = logging.getLogger(__name__)

_RANDOM_PHRASES = 3_000
# Of the mock bots. With more, the gate did worse in cross-validation of HINT3's training rows.
_WRITTEN_SHARE = 0.25


class Data(NamedTuple):
    intents: Sequence[MetaIntent]
    written: Sequence[WrittenBot]
    """Those that the adapter learned from, and the held-out ones."""
    usable: Callable[[str], bool]
    """False for a sentence that is kept for testing."""


def meta_train(
    data: Data, encoder: AdaptedEncoder, steps: int, bots: int, seed: int
) -> MetaWeights:
    """Train the spaces for at most `steps` episodes each, then the gates on `bots` mock bots."""
    training, *validation = hold_out(data.intents, seed)
    unseen = [bot for bot in data.written if bot.held_out]
    training += as_intents(bot for bot in data.written if not bot.held_out)
    validation += [as_intents(unseen)] if len(unseen) > 1 else []
    corpus = Corpus(data.intents)
    variants = Variants.of(corpus, data.usable)
    rng = np.random.default_rng(seed)
    written = round(bots * _WRITTEN_SHARE) if unseen else 0
    mock_bots = [sample_bot(corpus, variants, rng) for _ in range(bots - written)]
    mock_bots += [sample_written_bot(unseen, variants, rng) for _ in range(written)]
    phrases = _random_phrases(encoder.served.common_words(), seed)
    corpora = [Corpus(part) for part in (training, *validation)]
    vectors = encoder.vectors(
        chain(
            phrases,
            variants.ordinary(),
            variants.noise,
            *(each.texts for each in corpora),
            *map(_texts, mock_bots),
        )
    )

    def meanings(texts: Iterable[str]) -> Floats:
        width = encoder.served.manifest.dimension
        return np.array([vectors[text][:width] for text in texts], dtype=np.float32)

    train, *checks = (Split(each, torch.from_numpy(meanings(each.texts))) for each in corpora)
    broad = torch.from_numpy(meanings(phrases))
    classifier = train_space(CLASSIFIER, broad, train, checks, steps, seed)
    detector = train_space(DETECTOR, broad, train, checks, steps, seed)
    spaces = Spaces(
        classifier,
        scale_to_alpha(detector, checks, seed),
        centre=np.mean([vectors[text] for text in train.corpus.texts], axis=0, dtype=np.float32),
        noise=_discriminant(meanings(variants.ordinary()), meanings(variants.noise)),
        has_purpose=bool(encoder.adapter.head),
    )

    gates = {}
    for method, kind in CLOSED_FORMS.items():
        progress = tqdm(mock_bots, desc=f"Training the {method} gate", unit="bot")
        traffic = [observe(bot, method, vectors, spaces) for bot in progress if bot.messages]
        gates[method] = fit_gate(traffic, kind.SPELLING_FEATURES, kind.EXAMPLE_FEATURES)
    base = encoder.base
    return MetaWeights(spaces, gates, base.weights_digest, encoder.adapter.digest, base.prompt)


def _texts(bot: MockBot) -> list[str]:
    return texts_to_embed(bot.content) + [text for text, _ in bot.messages]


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
