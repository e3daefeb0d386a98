"""Splitting a bot's own examples for cross-validation."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from intentd_server.domain.content import Content, Intent, Row
from intentd_server.domain.labeled_text import LabeledText, labeled_examples
from intentd_server.text.folding import canonical

FOLDS = 5


def folds(content: Content) -> Iterator[tuple[Content, list[LabeledText]]]:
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

    def outside(fold: int, name: str, intent: Intent) -> Intent:
        rest = (one for one in intent.examples if assigned.get((one.text, name)) != fold)
        return replace(intent, examples=tuple(rest))

    rows = labeled_examples(content)
    for fold in sorted(set(assigned.values())):
        intents = {name: outside(fold, name, one) for name, one in content.intents.items()}
        negatives = tuple(text for text in content.out_of_domain if assigned[text, None] != fold)
        taught = replace(content, intents=intents, out_of_domain=negatives)
        yield taught, [row for row in rows if assigned.get((row.text, row.intent)) == fold]
