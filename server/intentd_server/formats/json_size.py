"""Sizing JSON up before it is parsed: two bytes of it can become seventy in memory."""

from collections.abc import Iterable
from dataclasses import dataclass

from intentd_server.domain.errors import InvalidInputError

# A million rows with a few columns each, or a platform's export of the largest bot.
MAX_VALUES = 8_000_000
MAX_CONTAINERS = 3_000_000


@dataclass
class JsonCount:
    values: int = 0
    containers: int = 0


def check_json_size(
    name: str,
    pieces: Iterable[str],
    most_values: int = MAX_VALUES,
    most_containers: int = MAX_CONTAINERS,
    before: JsonCount | None = None,
) -> None:
    """Count the commas and brackets outside strings, one piece of the text at a time.

    Texts that are given the same `before` share the limits.
    """
    total = before or JsonCount()
    values, containers, in_string, escape = total.values, total.containers, 0, ""
    for piece in pieces:
        plain = (escape + piece).replace("\\\\", "").replace('\\"', "")
        escape = "\\" * plain.endswith("\\")
        parts = plain.split('"')
        structure = "".join(parts[in_string::2])
        in_string = (in_string + len(parts) - 1) % 2
        values += structure.count(",")
        containers += structure.count("{") + structure.count("[")
        if values > most_values or containers > most_containers:
            raise InvalidInputError(
                f"{name} brings the input over {most_values:,} JSON values, or over "
                f"{most_containers:,} objects and arrays, which is the limit. Split it."
            )
    total.values, total.containers = values, containers
