"""Writing a bot as a file."""

from typing import NamedTuple

from intentd_server.domain.bot import Settings
from intentd_server.domain.content import Content
from intentd_server.domain.errors import InvalidInputError, quoted
from intentd_server.formats.bot_file import dump_bot_file, stated
from intentd_server.formats.platforms.rasa.writing import dump_rasa
from intentd_server.formats.tables import dump_csv

FORMATS = ("yaml", "rasa", "csv")


class Export(NamedTuple):
    text: str
    notes: list[str]
    """What the format could not keep."""


def export(settings: Settings, content: Content, format: str = "") -> Export:
    """The default is our own bot file, the only format that keeps everything."""
    if format in ("", "yaml"):
        return Export(dump_bot_file(stated(settings), content), [])
    if format not in FORMATS:
        raise InvalidInputError(
            f"format {quoted(format)} is unknown. Choose from: {', '.join(FORMATS)}."
        )
    text, notes = dump_rasa(content) if format == "rasa" else (dump_csv(content), [])
    lost = "Settings and metadata"
    examples = (example for intent in content.intents.values() for example in intent.examples)
    if format == "csv" and (
        content.descriptions or content.entities or any(example.spans for example in examples)
    ):
        lost = "Descriptions, entities, settings and metadata"
    return Export(text, [*notes, f"{lost} are not written; the yaml format has them."])
