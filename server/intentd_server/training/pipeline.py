"""Fitting the spaces and gates of an encoder, whose adapter is settled."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from intentd_server.arrays import Floats
from intentd_server.domain.errors import InvalidInputError
from intentd_server.nlu.intents.examples import texts_to_embed
from intentd_server.nlu.intents.gate import Gate
from intentd_server.nlu.intents.meta_weights import MetaWeights, Spaces
from intentd_server.nlu.intents.methods import CLOSED_FORMS
from intentd_server.nlu.intents.reply_head import ReplyHead
from intentd_server.training.adapting import AdaptedEncoder
from intentd_server.training.episodes import Corpus
from intentd_server.training.gates import Traffic, fit_gate, observe, with_shifts
from intentd_server.training.meta_dataset import MetaIntent, split_domains
from intentd_server.training.mock_bots import MockBot, sample_bot, sample_written_bot
from intentd_server.training.reply_training import report, train_reply_head
from intentd_server.training.spaces import (
    CLASSIFIER,
    DETECTOR,
    Split,
    scale_to_alpha,
    supported_detector,
    train_space,
)
from intentd_server.training.special_bots import (
    described_bots,
    in_a_made_up_language,
    routes_of,
    with_a_foreign_intent,
)
from intentd_server.training.topic_space import topic_space
from intentd_server.training.variants import Variants
from intentd_server.training.written_bots import as_intents
from intentd_server.training.written_corpus import WrittenCorpus

logger = logging.getLogger(__name__)

_RANDOM_PHRASES = 3_000
# Of the mock bots. With fewer, the gate rejects more everyday messages for as many outsiders.
_WRITTEN_SHARE = 0.5
# Further bots: of tools, and of the written bots' intents with their descriptions.
_TOOLS_SHARE, _DESCRIBED_SHARE = 0.6, 0.15
# Their texts are all new to the cache, so they are few and small.
_UNFAMILIAR_SHARE, _SMALL_BOT = 0.06, 12


class Data(NamedTuple):
    intents: Sequence[MetaIntent]
    written: WrittenCorpus | None
    usable: Callable[[str], bool]
    """False for a sentence that is kept for testing."""


class MockBots(NamedTuple):
    usual: Sequence[MockBot]
    described: Sequence[MockBot]
    unfamiliar: Sequence[MockBot]
    mixed: Sequence[MockBot]
    """With one intent in an unfamiliar language."""


def meta_train(
    data: Data, encoder: AdaptedEncoder, steps: int, bots: int, seed: int, *, new_replies: bool
) -> MetaWeights:
    """Train the spaces for at most `steps` episodes each, then the gates on `bots` mock bots."""
    variants = Variants.of(Corpus(data.intents), data.usable)
    mock_bots = sample_bots(data, variants, bots, seed)
    spaces = fit_spaces(data, variants, mock_bots.unfamiliar, encoder, steps, seed)
    gates, base = fit_gates(mock_bots, encoder, spaces), encoder.base
    learned = MetaWeights(spaces, gates, base.weights_digest, encoder.adapter.digest, base.prompt)
    if data.written and (new_replies or not learned.shipped_replies()):
        return replace(learned, replies=fit_replies(data.written, encoder, seed))
    return replace(learned, replies=learned.shipped_replies())


def sample_bots(data: Data, variants: Variants, count: int, seed: int) -> MockBots:
    corpus, rng, chance = Corpus(data.intents), np.random.default_rng(seed), random.Random(seed)
    unseen = [bot for bot in data.written.bots() if bot.held_out] if data.written else []
    written = round(count * _WRITTEN_SHARE) if unseen else 0
    usual = [sample_bot(corpus, variants, rng) for _ in range(count - written)]
    usual += [sample_written_bot(unseen, variants, rng) for _ in range(written)]

    described: list[MockBot] = []
    if routes := data.written and data.written.routes(held_out=True):
        described += described_bots([routes], round(count * _TOOLS_SHARE), chance)
        described += described_bots(map(routes_of, unseen), round(count * _DESCRIBED_SHARE), chance)

    each = 1 + round(count * _UNFAMILIAR_SHARE)
    small = (sample_bot(corpus, variants, rng, _SMALL_BOT) for _ in range(each))
    unfamiliar = [in_a_made_up_language(bot, chance) for bot in small]
    others = data.written.other_languages() if data.written else []
    for bot in chance.sample(others, min(each, len(others))):
        same_language = [one for one in others if one.language == bot.language]
        unfamiliar.append(sample_written_bot(same_language, variants, rng))
    hosts = [bot for bot in usual if len(bot.content.intents) <= _SMALL_BOT] or usual
    mixed = [with_a_foreign_intent(chance.choice(hosts), bot, chance) for bot in unfamiliar * 2]
    groups = usual, described, unfamiliar, mixed
    return MockBots(*([bot.only(data.usable) for bot in group] for group in groups))


def fit_spaces(
    data: Data,
    variants: Variants,
    unfamiliar: Sequence[MockBot],
    encoder: AdaptedEncoder,
    steps: int,
    seed: int,
) -> Spaces:
    def vectors(texts: Sequence[str]) -> Floats:
        found = encoder.vectors(texts)
        return np.array([found[text] for text in texts], dtype=np.float32)

    def meanings(texts: Sequence[str]) -> Floats:
        return vectors(texts)[:, : encoder.served.manifest.dimension].copy()

    training, *validation = hold_out(data.intents, seed)
    written = data.written.bots() if data.written else []
    unseen = [bot for bot in written if bot.held_out]
    training += as_intents(bot for bot in written if not bot.held_out)
    tidy = len(validation)
    validation += [as_intents(unseen)] if len(unseen) > 1 else []
    corpora = map(Corpus, (training, *validation))
    train, *checks = (Split(each, torch.from_numpy(meanings(each.texts))) for each in corpora)
    phrases = _random_phrases(encoder.served.common_words(), seed)
    broad = meanings(list(filter(data.usable, phrases)))
    classifier = train_space(CLASSIFIER, torch.from_numpy(broad), train, checks, steps, seed)
    detector = train_space(DETECTOR, torch.from_numpy(broad), train, checks, steps, seed)
    # Tuning draws tidy sentences together, so that they alone would make alpha too strict.
    for_alpha = checks if encoder.adapter.deltas else checks[:tidy]

    ordinary, noise = meanings(variants.ordinary()), meanings(variants.noise)
    # Gibberish is not a language: a bot may well ask for a code.
    known = np.vstack([train.meanings.numpy()[::4], ordinary, broad, *[noise] * 5])
    strange = meanings([text for bot in unfamiliar for text in bot.content.texts()])
    direction = _discriminant(known, strange)
    spaces = Spaces(
        classifier,
        scale_to_alpha(supported_detector(detector, checks, seed), for_alpha, seed),
        centre=vectors(train.corpus.texts).mean(axis=0),
        noise=_discriminant(ordinary, noise),
        has_purpose=bool(encoder.adapter.head),
        unfamiliar=np.append(direction, -known.mean(axis=0) @ direction),
    )
    if not (routes := data.written and data.written.for_topic_space()):
        return spaces
    found = encoder.vectors(text for route in routes for text in route.texts)
    topic, origins = topic_space(routes, found, spaces.dimension, seed)
    return replace(spaces, topic=topic, topic_origins=origins)


def fit_gates(bots: MockBots, encoder: AdaptedEncoder, spaces: Spaces) -> dict[str, Gate]:
    vectors = encoder.vectors(text for group in bots for bot in group for text in _texts(bot))

    def traffic(group: Sequence[MockBot], method: str = "adaptive") -> list[Traffic]:
        progress = tqdm(group, desc=f"Training the {method} gate", unit="bot")
        return [observe(bot, method, vectors, spaces) for bot in progress if bot.messages]

    gates = {method: fit_gate(traffic(bots.usual, method), method) for method in CLOSED_FORMS}
    special = traffic(bots.described), traffic([*bots.unfamiliar, *bots.mixed])
    return gates | {"adaptive": with_shifts(gates["adaptive"], *special)}


def fit_replies(corpus: WrittenCorpus, encoder: AdaptedEncoder, seed: int) -> ReplyHead | None:
    """Report on a tenth that is held out, then fit again: that tenth has everyday words too."""
    training, held_out = (corpus.replies(seed, held_out=part) for part in (False, True))
    if not training:
        return None
    vectors = encoder.vectors(one.text for one in training + held_out)
    first = train_reply_head(training, vectors, seed)
    logger.info("The reply head, on held-out texts:\n%s", report(first, held_out, vectors))
    training += [one for one in held_out if not one.source.endswith("bots")]
    return train_reply_head(training, vectors, seed)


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
