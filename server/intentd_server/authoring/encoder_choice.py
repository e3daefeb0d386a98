"""Which examples an encoder can read, and the encoder of a bot that names none."""

from functools import cache
from itertools import compress

import regex

from intentd_server.domain.content import Content, Row
from intentd_server.encoders.catalog import default_alias
from intentd_server.encoders.encoder import Encoder
from intentd_server.text.folding import fold

# Their vocabulary spells other scripts letter by letter, or not at all.
ENGLISH_ONLY = ("english", "accurate")

# Of an example's letters. Chinese needs few of them beside a brand's name, so half is too many.
_OTHER_LETTERS = 1 / 4
# Of a bot's examples. A few foreign greetings should not cost an English bot its better encoder.
_OTHER_EXAMPLES = 1 / 10
# Of a vocabulary. An English one has a few hundred lone letters of other scripts.
_OTHER_WORDS = 1 / 10

_LETTER = regex.compile(r"\p{L}")
_OTHER_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")


def automatic_encoder(language: str, content: Content) -> str:
    alias = default_alias(language)
    if alias in ENGLISH_ONLY:
        examples = content.example_count - len(content.out_of_domain)
        if len(in_other_scripts(content)) > _OTHER_EXAMPLES * examples:
            return "multilingual"
    return alias


def is_english(language: str) -> bool:
    return default_alias(language) in ENGLISH_ONLY


@cache
def reads_only_latin(encoder: Encoder) -> bool:
    """Judged by its vocabulary, for a model that the operator added."""
    words = encoder.common_words()
    return sum(map(_in_other_script, words)) <= _OTHER_WORDS * len(words)


def in_other_scripts(content: Content) -> list[Row]:
    """The intents' examples that are not in Latin. Out-of-domain ones need not be understood."""
    foreign, intents = content.measured(_in_other_script), content.intents.items()
    return [(text, name) for name, one in intents for text in compress(one.texts, foreign[name])]


def _in_other_script(text: str) -> bool:
    if text.isascii() or not _OTHER_LETTER.search(text):
        return False
    text = fold(text)  # Styled letters, such as bold ones, reach an encoder as Latin.
    others = len(_OTHER_LETTER.findall(text))
    return others > 0 and others >= _OTHER_LETTERS * len(_LETTER.findall(text))
