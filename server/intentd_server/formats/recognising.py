"""Every format that we read, and what marks a file as one of its own."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from intentd_server.formats import bot_file
from intentd_server.formats.draft import Draft
from intentd_server.formats.languages import by_file_name
from intentd_server.formats.platforms import (
    amazon,
    botpress,
    dialogflow,
    intents_json,
    lu,
    microsoft,
    nlpjs,
    snips,
    watson,
    wit,
)
from intentd_server.formats.platforms.rasa import project as rasa
from intentd_server.formats.source import Source

Test = Callable[[Source], bool]


class Project(NamedTuple):
    """A format of several files, which are read together. The rest of its folder is left out."""

    name: str
    marks: Test
    """Whether the file has its examples. It goes by paths and text, and parses nothing."""
    accompanies: Test
    """Whether the file is another part of such a project."""
    read: Callable[[Sequence[Source], Draft], None]


class Document(NamedTuple):
    """A format of one file."""

    name: str
    marks: Test
    read: Callable[[Source, Draft], None]
    language: Callable[[Source], Any] = lambda source: ""
    """Of files in several languages, only one language's are read."""
    is_export: bool = True
    is_loose: bool = False
    """Other data may look like it, so it does not count beside a platform's export."""


def _json(shape: Callable[[dict[str, Any]], object]) -> Test:
    """The file is a JSON object for which this test holds, without a missing or odd part."""

    def marks(source: Source) -> bool:
        document = source.document
        try:
            return isinstance(document, dict) and bool(shape(document))
        except (LookupError, TypeError, AttributeError):
            return False

    return marks


def _field(key: str) -> Callable[[Source], Any]:
    return lambda source: source.document.get(key)


PROJECTS = (
    Project("Dialogflow ES", dialogflow.is_es, dialogflow.accompanies_es, dialogflow.read_es),
    Project("Dialogflow CX", dialogflow.is_cx, dialogflow.accompanies_cx, dialogflow.read_cx),
    Project("Lex V2", amazon.is_lex, amazon.accompanies_lex, amazon.read_lex),
    Project("Rasa", rasa.is_data, rasa.accompanies, rasa.read),
    Project("Wit", wit.is_data, wit.accompanies, wit.read),
    Project("Botpress", botpress.is_data, botpress.accompanies, botpress.read_project),
    Project("Snips", snips.is_yaml, lambda source: False, snips.read_yaml_files),
    Project("LUIS", lu.is_lu, lambda source: False, lu.read),
)
# Many have the key `intents`, so the more particular come first.
DOCUMENTS = (
    Document("Alexa", _json(amazon.is_alexa), amazon.read_alexa, by_file_name),
    Document("Lex V1", _json(amazon.is_lex_v1), amazon.read_lex_v1, amazon.lex_v1_language),
    Document("CLU", _json(microsoft.is_clu), microsoft.read_clu),
    Document("LUIS", _json(microsoft.is_luis), microsoft.read_luis, _field("culture")),
    Document("NLP.js", _json(nlpjs.is_corpus), nlpjs.read, nlpjs.language),
    Document("Snips", _json(snips.is_dataset), snips.read_dataset, _field("language")),
    Document("Botpress", _json(botpress.is_input), botpress.read_input, _field("language")),
    Document("Watson", _json(watson.is_skill), watson.read, watson.language),
    # Its configuration and its domain have some of a bot file's keys.
    Document("Rasa", rasa.is_setup, rasa.refuse_setup, is_export=False),
    Document("intentd", bot_file.is_bot_file, bot_file.read_bot_file, is_export=False),
    Document(
        "intents.json",
        intents_json.has_intents,
        intents_json.read,
        by_file_name,
        is_export=False,
        is_loose=True,
    ),
)
_PLATFORMS = {one.name for one in PROJECTS} | {one.name for one in DOCUMENTS if one.is_export}
KNOWN = (
    "The formats are tables, bot files, intents.json, and the exports of "
    f"{', '.join(sorted(_PLATFORMS))}."
)
