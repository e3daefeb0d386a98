"""Reading a message with the built-in types, and cases of one line each."""

from datetime import datetime
from zoneinfo import ZoneInfo

from intentd_server.domain.entity_limits import BUILTINS
from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE
from intentd_server.nlu.entities.builtin.recognizer import Recognizer

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 9, 10, tzinfo=BERLIN)  # A Tuesday


def standing(text, language="en", kinds=BUILTINS, now=NOW):
    """What a bot reports with no other evidence: the longest readings, and then the surest."""
    found = Recognizer(language, kinds).candidates(text, now)
    chosen = []
    for one in sorted(found, key=lambda one: (one.start - one.end, -one.confidence)):
        is_clear = all(one.end <= other.start or other.end <= one.start for other in chosen)
        if one.confidence >= STANDS_ALONE and is_clear:
            chosen.append(one)
    return sorted(chosen, key=lambda one: one.start)


def brief(value):
    """A value without this year, whole minutes' seconds, and Berlin's winter offset."""
    if isinstance(value, dict):
        return " ".join(map(brief, value.values()))
    return str(value).removeprefix("2027-").removesuffix(":00+01:00")


def read(text, *arguments, **options):
    return ", ".join(
        f"{one.kind} {brief(one.value)}" for one in standing(text, *arguments, **options)
    )


def cases(language, table):
    rows = [line.split("=>") for line in table.strip().splitlines()]
    return [(language, text.strip(), expected.strip()) for text, expected in rows]
