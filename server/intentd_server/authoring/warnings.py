"""What in a bot is likely to cause wrong answers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from intentd_server.authoring.edits import canonical_hash
from intentd_server.authoring.encoder_choice import (
    ENGLISH_ONLY,
    in_other_scripts,
    is_english,
    reads_only_latin,
)
from intentd_server.domain.bot import Bot, BotWarning
from intentd_server.domain.content import Content
from intentd_server.domain.errors import quoted
from intentd_server.nlu.model import Model
from intentd_server.serving.building import LoadedBot

MAX_OF_A_KIND = 50
MAX_INTENTS_NAMED = 10
ENOUGH_EXAMPLES = 3


def find_warnings(bot: Bot, loaded: LoadedBot | None) -> tuple[BotWarning, ...]:
    """Check the texts, and the fitted model if there is one."""
    kinds = [_unsuited_encoder(bot, loaded), _shared_texts(bot.content), _few_examples(bot.content)]
    if loaded:
        kinds += [_similar_intents(loaded.model), _untrained_encoder(bot, loaded.model)]
    return tuple(warning for kind in kinds for warning in islice(kind, MAX_OF_A_KIND))


def _unsuited_encoder(bot: Bot, loaded: LoadedBot | None) -> Iterator[BotWarning]:
    language, encoder = bot.settings.language, bot.settings.encoder
    facts = {"encoder": encoder, "language": language}
    chosen_for_script = is_english(language) and not bot.settings.encoder_named
    if encoder == "multilingual" and not chosen_for_script:
        return
    rows = in_other_scripts(bot.content)
    if not (encoder in ENGLISH_ONLY or (rows and loaded and reads_only_latin(loaded.encoder))):
        if rows and chosen_for_script:
            yield BotWarning(
                "language_mismatch",
                f"The language is {language!r}, but the bot has the encoder {encoder!r} for its "
                f"examples in another script, such as {quoted(rows[0][0])}. Correct the language.",
                fields={**facts, "text": rows[0][0]},
            )
    elif rows:
        names = dict.fromkeys(name for _, name in rows if name)
        yield BotWarning(
            "unreadable_examples",
            f"The encoder {encoder!r} knows only the Latin script, so it cannot read "
            f"{len(rows):,} example{'s' * (len(rows) > 1)} in another script, such as "
            f"{quoted(rows[0][0])}. Set the encoder to 'multilingual'.",
            tuple(names)[:MAX_INTENTS_NAMED],
            {"encoder": encoder, "count": str(len(rows)), "text": rows[0][0]},
        )
    elif language and not is_english(language):
        yield BotWarning(
            "language_mismatch",
            f"The encoder {encoder!r} reads only English, but the language is {language!r}. Set "
            "the encoder to 'auto', or correct the language.",
            fields=facts,
        )


def _shared_texts(content: Content) -> Iterator[BotWarning]:
    groups, hashes = content.groups(), list(content.measured(canonical_hash).values())
    bounds = np.cumsum([0, *map(len, hashes)])
    _, which, counts = np.unique(np.concatenate(hashes), return_inverse=True, return_counts=True)
    repeats = np.flatnonzero(counts[which] > 1)
    owners: dict[int, dict[str | None, str]] = defaultdict(dict)
    for row, group in zip(repeats, bounds.searchsorted(repeats, "right") - 1, strict=True):
        name, texts = groups[group]
        owners[which[row]].setdefault(name, texts[row - bounds[group]])
    by_places: dict[tuple[str | None, ...], list[str]] = defaultdict(list)
    for spellings in owners.values():
        if len(spellings) > 1:
            by_places[tuple(spellings)].append(next(iter(spellings.values())))
    for places, (text, *others) in by_places.items():
        names = places[:MAX_INTENTS_NAMED]
        listed = ", ".join("out_of_domain" if n is None else quoted(n) for n in names)
        count = len(others) + 1
        subject = (
            f"{count:,} texts, such as {quoted(text)}, are" if others else f"{quoted(text)} is"
        )
        yield BotWarning(
            "shared_text",
            f"{subject} taught under {listed}. Keep {'each' if others else 'it'} in one place, or "
            "pass allowed_intents to choose between them.",
            tuple(name for name in names if name is not None),
            {"text": text, "count": str(count), "out_of_domain": str(None in places).lower()},
        )


def _few_examples(content: Content) -> Iterator[BotWarning]:
    for name, texts in content.texts_by_intent().items():
        if len(texts) < ENOUGH_EXAMPLES and not content.intents[name].description:
            yield BotWarning(
                "few_examples",
                f"{quoted(name)} has only {len(texts)} example{'s' * (len(texts) > 1)}. Give it "
                f"at least {ENOUGH_EXAMPLES}, in different words.",
                (name,),
                {"count": str(len(texts)), "enough": str(ENOUGH_EXAMPLES)},
            )


def _similar_intents(model: Model) -> Iterator[BotWarning]:
    for first, second in model.intents.similar_intents:
        yield BotWarning(
            "similar_intents",
            f"{quoted(first)} and {quoted(second)} are hard to tell apart. Add examples that "
            "show the difference, or merge them if they mean the same.",
            (first, second),
        )


def _untrained_encoder(bot: Bot, model: Model) -> Iterator[BotWarning]:
    if not model.intents.meta_trained:
        yield BotWarning(
            "untrained_encoder",
            f"The encoder {bot.settings.encoder!r} has no trained spaces, so its confidences and "
            "rejections are unreliable. The operator can run `intentd meta-train` for it.",
            fields={"encoder": bot.settings.encoder},
        )
