"""Text normalisation: spellings that mean the same become the same string."""

import unicodedata

import regex

# Part of every encoder's fingerprint. Raise it when `encoder_input` changes.
NORMALISATION_VERSION = 1

# Marks that people leave out when typing: Latin and Greek accents, the dots of ё, Arabic and
# Hebrew vowel points. In other scripts a mark makes another letter, so it stays.
_OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\u0435])[\u0300-\u036f]+|[\u064b-\u0652\u0640\u05b0-\u05bc]"
)
_INVISIBLE = regex.compile(
    r"[\p{Emoji_Modifier}\p{Variation_Selector}\u00ad\u200b\u200d-\u200f\u202a-\u202e\u2060\ufeff]"
)
_PLAIN_FORMS = str.maketrans("‘’‚‛`ʼ“”„‟«»‐‑–—łøđħ", "''''''\"\"\"\"\"\"----lodh")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}|\p{Regional_Indicator}")
_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]")
# With a sharp sign, a letter is a word: C#.
_NOTHING = regex.compile(r"[\p{P}\s]*+(?:[\p{Latin}\p{Cyrillic}\p{Greek}](?!#))?[\p{P}\s]*+")
_WORD_BREAK = regex.compile(r"[\s_./:#-]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_SENTENCE_MARKS = " .!?,¿¡。؟"
_WRAPPING = _SENTENCE_MARKS + "()[]\"'*_"


def fold(text: str) -> str:
    """Drop case, optional accents, letter width, quote style, skin tone and extra spaces."""
    if text.isascii():
        return " ".join(text.lower().replace("`", "'").split())
    # The acute accent stands in for an apostrophe, and NFKD would turn it into a space.
    text = unicodedata.normalize("NFKD", text.replace("\u00b4", "'"))
    # The trip through upper case joins letters that share a capital, such as Turkish dotless i.
    text = unicodedata.normalize("NFKD", text.casefold().upper().lower())
    text = _OPTIONAL_MARKS.sub("", _INVISIBLE.sub("", text)).translate(_PLAIN_FORMS)
    return " ".join(unicodedata.normalize("NFC", text).split())


def canonical(text: str) -> str:
    """Fold, and drop the punctuation around a sentence, unless that is all there is."""
    folded = fold(text)
    return folded.strip(_SENTENCE_MARKS) or folded


def bare(text: str) -> str:
    """Also drop the brackets and quotes around a text, and the repeats in one of marks alone."""
    text = canonical(text)
    if _WORD_CHARACTER.search(text):
        return text.strip(_WRAPPING)
    if "?" in text and not text.strip(_SENTENCE_MARKS):
        return "?"
    return "".join(dict.fromkeys(text.replace(" ", "")))


def says_nothing(text: str) -> bool:
    """Whether it is only spaces, punctuation and at most one letter of an alphabet.

    Encoders place these among greetings and other short words, where they would look like a match.
    """
    return _NOTHING.fullmatch(text) is not None


def name_phrase(name: str) -> str:
    """Spell an intent's name as words: `askPrice` and `ask_price` give "ask price"."""
    return _WORD_BREAK.sub(" ", name).strip().lower() or name


def encoder_input(text: str) -> str:
    """Give the string that an encoder sees.

    Most vocabularies map every emoji to one unknown token. Beside words they are left out; alone
    they are spelled by name, so that thumbs up and thumbs down differ.
    """
    text = fold(text)
    if not _WORD_CHARACTER.search(text):
        names = dict.fromkeys(unicodedata.name(emoji, "") for emoji in _EMOJI.findall(text))
        return " ".join(names).lower().strip() or text
    if not text.isascii():
        text = " ".join(_EMOJI.sub(" ", text).split())
    words = text.rstrip(_SENTENCE_MARKS)
    # Of the closing marks only a question mark carries meaning, and one is enough.
    asks = not {"?", "؟"}.isdisjoint(text[len(words) :])
    return words.lstrip(_SENTENCE_MARKS) + "?" * asks
