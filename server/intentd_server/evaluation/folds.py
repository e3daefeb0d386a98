"""Splitting a bot's own examples for cross-validation."""

import zlib
from collections.abc import Iterator
from itertools import count

from intentd_server.domain.bot import Content, Row, Texts
from intentd_server.text.folding import canonical

FOLDS = 5


def folds(content: Content) -> Iterator[tuple[Content, list[Row]]]:
    """Yield what to teach and what to test, so that every intent is taught in every fold.

    Spellings of one text stay together within an intent, or they would answer for each other.
    An intent with only one distinct text is never tested.
    """
    turns = count()
    assigned: dict[Row, int] = {}
    for name, texts in content.groups():
        keys = {text: canonical(text) for text in texts}
        distinct = sorted(set(keys.values()), key=lambda key: (zlib.crc32(key.encode()), key))
        if len(distinct) > 1 or name is None:
            fold_of = {key: next(turns) % FOLDS for key in distinct}
            assigned |= {(text, name): fold_of[key] for text, key in keys.items()}

    def outside(fold: int, name: str | None, texts: Texts) -> Texts:
        return tuple(text for text in texts if assigned.get((text, name)) != fold)

    for fold in sorted(set(assigned.values())):
        intents = {name: outside(fold, name, texts) for name, texts in content.intents.items()}
        taught = Content(intents, outside(fold, None, content.out_of_domain))
        yield taught, [row for row, own in assigned.items() if own == fold]
