"""Buttons' payloads, `/name[@confidence][{json}]`, which Rasa leaves to its NLU server."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from intentd_server.domain.limits import INTENT_NAME_CHARACTERS

# Rasa's own pattern, which also ignores whatever follows.
_PAYLOAD = re.compile(r"\s*/(?P<name>[^{@]+)(?:@(?P<confidence>[0-9.]+))?(?P<entities>{.+})?")


class Payload(NamedTuple):
    name: str
    confidence: float
    entities: list[dict[str, Any]]


def read_payload(text: str) -> Payload | None:
    if not (match := _PAYLOAD.match(text)):
        return None
    if not 0 < len(name := match["name"].strip()) <= INTENT_NAME_CHARACTERS:
        return None
    start, end = match.span("entities")
    entities = [
        {"entity": entity, "value": value, "start": start, "end": end}
        for entity, values in _arguments(match["entities"] or "{}").items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return Payload(name, _confidence(match["confidence"] or "1"), entities)


def _arguments(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        json.dumps(arguments := json.loads(text), allow_nan=False)  # Else the reply is no JSON.
        return dict(arguments)
    return {}


def _confidence(text: str) -> float:
    with suppress(ValueError):
        return min(float(text), 1.0)
    return 0.0
