"""What a bot or a request may hold, and the checks that say so."""

import re
from collections.abc import Iterable, Mapping

from intentd_server.domain.content import Content, Intent
from intentd_server.domain.errors import InvalidInputError, quoted

INTENTS_PER_BOT = 2_000
EXAMPLES_PER_BOT = 100_000
TEXT_BYTES_PER_BOT = 64 * 2**20
EXAMPLE_CHARACTERS = 4_096
INTENT_NAME_CHARACTERS = 200
METADATA_CHARACTERS = 4_096
MESSAGES_PER_BATCH = 1_000
REQUEST_ID_CHARACTERS = 128
STREAM_ID_CHARACTERS = 4_096
CAPTURED_MESSAGES = 100_000
RETENTION_DAYS = 365
LABELS_PER_BOT = 100
NOTE_CHARACTERS = 1_000
# A bot at the limits, with room for its names and the framing.
REQUEST_BYTES = 80 * 2**20

PUBLISHED = {
    "intents_per_bot": INTENTS_PER_BOT,
    "examples_per_bot": EXAMPLES_PER_BOT,
    "text_bytes_per_bot": TEXT_BYTES_PER_BOT,
    "example_characters": EXAMPLE_CHARACTERS,
    "intent_name_characters": INTENT_NAME_CHARACTERS,
    "metadata_characters": METADATA_CHARACTERS,
    "messages_per_batch": MESSAGES_PER_BATCH,
}

BOT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_LANGUAGE = re.compile(r"([A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4})?")


def check_bot_id(bot_id: str) -> None:
    if "@" in bot_id:
        raise InvalidInputError(
            f"bot_id {quoted(bot_id)} names a label or revision, and this call is for a whole bot. "
            "Leave out the '@' and what follows it.",
            "bad_bot_id",
        )
    if not BOT_ID.fullmatch(bot_id):
        raise InvalidInputError(
            f"bot_id {quoted(bot_id)} is not valid. Use 1 to 128 ASCII letters, digits, '.', '_' "
            "and '-', starting with a letter or digit.",
            "bad_bot_id",
        )


def check_language(language: str) -> None:
    if not _LANGUAGE.fullmatch(language):
        raise InvalidInputError(
            f"language {quoted(language)} is not a language tag. Use one such as 'en' or 'pt-BR'.",
            "bad_language",
        )


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InvalidInputError(f"confidence_threshold is {threshold}. Give a value from 0 to 1.")


def check_range(value: int | None, most: int, field: str) -> None:
    if value is not None and not 1 <= value <= most:
        message = f"{field} is {value:,}. Give a value from 1 to {most:,}."
        raise InvalidInputError(message, "out_of_range", value=value, most=most)


def check_no_nul(text: str, field: str) -> None:
    if "\0" in text:
        raise InvalidInputError(f"{field} contains a NUL character. Remove it.")


def check_count(count: int, limit: int, field: str, unit: str, remedy: str) -> None:
    if count > limit:
        message = f"{field} has {count:,} {unit}; the limit is {limit:,}. {remedy}"
        raise InvalidInputError(message, "over_limit", count=count, limit=limit, unit=unit)


def check_text(text: str, limit: int, field: str) -> None:
    check_count(len(text), limit, field, "characters", "Shorten it.")
    check_no_nul(text, field)
    if not text.strip():
        raise InvalidInputError(f"{field} is blank. Give it some text, or leave it out.")


def check_name(name: str, field: str) -> None:
    check_text(name, INTENT_NAME_CHARACTERS, f"{field}: the intent name {quoted(name)}")


def check_examples(texts: Iterable[str], field: str) -> None:
    for index, text in enumerate(texts):
        check_text(text, EXAMPLE_CHARACTERS, f"{field}[{index}]")


def check_size(content: Content) -> None:
    field, remedy = "intents: the bot", "Remove some, or split the bot."
    check_count(len(content.intents), INTENTS_PER_BOT, field, "intents", remedy)
    check_count(content.example_count, EXAMPLES_PER_BOT, field, "examples", remedy)
    size = sum(intent.derived(_text_bytes) for intent in content.intents.values())
    size += sum(len(text.encode()) for text in content.out_of_domain)
    check_count(size, TEXT_BYTES_PER_BOT, field, "bytes of examples", remedy)


def _text_bytes(intent: Intent) -> int:
    return sum(len(text.encode()) for text in intent.texts)


def check_content(content: Content) -> None:
    check_size(content)
    for name, texts in content.texts_by_intent().items():
        check_name(name, "intents")
        check_examples(texts, f"intents[{quoted(name)}]")
    check_examples(content.out_of_domain, "out_of_domain")
    for name, entries in content.metadata.items():
        check_metadata(name, entries)
    for name, description in content.descriptions.items():
        check_description(name, description)


def check_description(name: str, description: str) -> None:
    if description:
        check_text(description, EXAMPLE_CHARACTERS, f"descriptions[{quoted(name)}]")


def check_metadata(name: str, entries: Mapping[str, str]) -> None:
    text, field = "".join(f"{k}={v}" for k, v in entries.items()), f"metadata[{quoted(name)}]"
    check_count(len(text), METADATA_CHARACTERS, field, "characters", "Shorten it.")
    check_no_nul(text, field)
