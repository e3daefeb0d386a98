"""The rest of a name such as "Frankfurt am Main", which examples with short names do not teach.

To a tagger, "am Main" is much like "am Montag". Teaching it such names costs more elsewhere than it
gains, so the endings that are seldom anything else are listed.
"""

import re

_RIVERS_AND_REGIONS = (
    "Main|Rhein|Neckar|Inn|Lech|Harz|Oder|Donau|Elbe|Lahn|Saale|Ruhr|Havel|Mosel|Weser|Tauber"
    "|Weinstraße|Breisgau|Allgäu|Taunus|Rijn|Zee|IJssel"
)
_NAME = r"[A-ZÀ-Þ][^\W\d_]+"
_ENDING = re.compile(
    rf" (?i:(?:am|im|an der|ob der|aan den?|aan) (?:{_RIVERS_AND_REGIONS}))\b"
    rf"| (?:upon|van de[nr]) {_NAME}"
    rf"|-(?:on|upon|under|en|sur|sous|de|du|la|le|les|lès)(?:-(?:la|le|the))?-{_NAME}"
    # As a rule, "de Compostela" only says where something is from.
    rf"|(?P<doubtful> (?:de|del|de la|di|do|da) {_NAME})"
)


def name_end(text: str, start: int, end: int) -> tuple[int, bool] | None:
    """Where a value's name ends if it goes on, and whether that needs the tagger's support."""
    if not (found := _ENDING.match(text, end)):
        return None
    is_doubtful = bool(found["doubtful"])
    return None if is_doubtful and not text[start].isupper() else (found.end(), is_doubtful)
