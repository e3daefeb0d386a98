"""The built-in entity types: their values on public data, and their cost.

    python -m benchmarks.builtin_types DATA

DATA holds `task-specific-datasets` (PolyAI's NLU++) and `recognizers-text` (Microsoft's cases).
The grammar was developed against the Recognizers cases and folds 0 to 9 of NLU++.
"""

import json
import math
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from benchmarks.running import percent, table
from intentd import Client, EntityType
from intentd_server.domain.entity_limits import BUILTINS
from intentd_server.nlu.entities.builtin.candidate import STANDS_ALONE, Candidate
from intentd_server.nlu.entities.builtin.recognizer import Recognizer
from tests.harness.server import LocalServer

NLUPP_NOW = datetime(2022, 3, 15, 9, tzinfo=UTC)
FOLDS = {"0 to 9, developed against": range(10), "10 to 19, held out": range(10, 20)}
# The Recognizers types that have a counterpart. `set`, a recurrence, has none.
KINDS = {
    **{kind: kind for kind in ("number", "duration", "date", "time", "datetime")},
    "currency": "money",
    **dict.fromkeys(("daterange", "timerange", "datetimerange"), "period"),
}

Row = dict[str, Any]


def nlupp_rows(data: Path, folds: range) -> list[Row]:
    root = data / "task-specific-datasets/nlupp/data"
    files = [root / domain / f"fold{n}.json" for domain in ("banking", "hotels") for n in folds]
    return [row for file in files for row in json.loads(file.read_bytes())]


def nlupp_outcomes(row: Row, entities: Sequence[Any]) -> Iterator[tuple[str, bool]]:
    """A label is right if an entity of its type overlaps it and has its value."""
    slots = {
        name: slot for name, slot in row.get("slots", {}).items() if name[:4] in ("date", "time")
    }

    def overlaps(entity: Any, slot: Row) -> bool:
        return entity.start < slot["span"][1] and slot["span"][0] < entity.end

    for name, slot in slots.items():
        if isinstance(slot.get("value"), dict):
            kind, label = name[:4], slot["value"]
            values = [one.value for one in entities if one.type == kind and overlaps(one, slot)]
            if kind == "date":
                yield "date", "{year:04}-{month:02}-{day:02}".format(**label) in values
            else:
                hour, rest = label["hour"], f":{label['minute']:02}:00"
                yield "time", f"{hour:02}{rest}" in values
                yield "either half", f"{hour:02}{rest}" in values or f"{hour + 12}{rest}" in values
    for entity in entities:
        yield "labelled", any(overlaps(entity, slot) for slot in slots.values())


def spans_alone(row: Row) -> Iterator[Row]:
    """Each labelled date as a message of its own, with no tense and no other end to go by."""
    for name, slot in row.get("slots", {}).items():
        if name.startswith("date") and "value" in slot:
            text = f"on {slot['text']}" if slot["text"][0].isdigit() else slot["text"]
            yield {"text": text, "slots": {name: slot | {"span": [0, len(text)]}}}


def nlupp(client: Client, data: Path) -> str:
    types = {kind: EntityType(builtin=kind) for kind in ("date", "time")}
    intents = {"book": ["book a room"], "balance": ["show my balance"]}
    client.upsert_intents("nlupp", intents, entities=types, language="en-GB")
    lines = []
    for name, folds in FOLDS.items():
        outcomes = defaultdict(list)
        for row in nlupp_rows(data, folds):
            entities = client.classify("nlupp", row["text"], now=NLUPP_NOW).entities
            for column, is_right in nlupp_outcomes(row, entities):
                outcomes[column].append(is_right)
            for alone in spans_alone(row):
                entities = client.classify("nlupp", alone["text"], now=NLUPP_NOW).entities
                found = nlupp_outcomes(alone, entities)
                outcomes["alone"] += [is_right for column, is_right in found if column == "date"]
        columns = ("date", "alone", "time", "either half", "labelled")
        lines.append([name, *(_share(outcomes[column]) for column in columns)])
    header = [
        "NLU++ folds",
        "Dates",
        "Dates, span alone",
        "Times",
        "Times, a.m. or p.m.",
        "Found where a label is",
    ]
    return table(header, lines)


def _share(outcomes: Sequence[bool]) -> str:
    return f"{percent(statistics.mean(outcomes))} of {len(outcomes)}"


def is_listed(found: Candidate, result: Row) -> bool:
    """Whether the value is one of the readings that a Recognizers result lists."""
    resolution, value = result["resolution"], found.value
    if found.kind in ("number", "money"):
        amount = value["amount"] if found.kind == "money" else value
        expected = float(resolution["value"].replace(",", "."))
        # They count cents as a currency of their own.
        is_cents = resolution.get("unit", "").lower().startswith(("cent", "pen"))
        return math.isclose(amount, expected / 100 if is_cents else expected)
    if found.kind == "duration":
        return any(float(one["value"]) == value for one in resolution["values"])
    if found.kind == "period":
        return any(_same_period(value, one) for one in resolution["values"])
    return any(value[:19].replace("T", " ") == one["value"] for one in resolution["values"])


def _same_period(ours: Row, theirs: Row) -> bool:
    """Their ranges of days include or exclude a bound by turns, so either is taken."""

    def same(side: str) -> bool:
        one, other = ours[side], theirs.get(side)
        if one is None or other is None:
            return one == other
        if len(one) == len(other) == 10:
            return abs(datetime.fromisoformat(one) - datetime.fromisoformat(other)) <= timedelta(1)
        return one[:19].replace("T", " ").endswith(other)

    return same("start") and same("end")


def recognizers_outcomes(data: Path) -> Iterator[tuple[Row, Row, list[Candidate], bool]]:
    for line in (data / "recognizers-text/cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        now = datetime.fromisoformat(case["now"] or "2016-11-07")
        for result in case["results"]:
            resolution = result["resolution"] or {}
            values = [one.get("value") for one in resolution.get("values", [resolution])]
            is_resolved = "not resolved" not in values and (any(values) or "values" in resolution)
            if result["type"] in KINDS and is_resolved:
                recognizer = Recognizer(case["language"], [KINDS[result["type"]]])
                candidates = recognizer.candidates(case["text"], now.replace(tzinfo=UTC))
                found = [one for one in candidates if one.confidence >= STANDS_ALONE]
                yield case, result, found, any(is_listed(one, result) for one in found)


def recognizers(data: Path) -> str:
    outcomes = defaultdict(list)
    for case, result, _, is_right in recognizers_outcomes(data):
        outcomes[KINDS[result["type"]], case["language"]].append(is_right)
    languages = ("en", "de", "es", "fr")
    lines = [
        [f"`{kind}`", *(_share(outcomes[kind, language]) for language in languages)]
        for kind in dict.fromkeys(KINDS.values())
    ]
    return table(["Recognizers, developed against", *languages], lines)


def cost(data: Path) -> str:
    """CPU time of one message with all twelve types: the best of three passes."""
    recognizer = Recognizer("en-GB", BUILTINS)

    def milliseconds(text: str) -> float:
        start = time.thread_time()
        recognizer.candidates(text, NLUPP_NOW)
        return (time.thread_time() - start) * 1e3

    rows = nlupp_rows(data, range(20))
    passes = [[milliseconds(row["text"]) for row in rows] for _ in range(3)]
    best = list(map(min, *passes))
    groups = {
        "All": best,
        "With a slot": [t for t, row in zip(best, rows, strict=True) if row.get("slots")],
    }
    lines = [
        [name, *(f"{statistics.quantiles(times, n=100)[place]:.3f}" for place in (49, 98))]
        for name, times in groups.items()
    ]
    return table(["NLU++ messages", "Median, ms", "99th percentile, ms"], lines)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    click.echo(f"{recognizers(data)}\n\n{cost(data)}\n")
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
        click.echo(nlupp(server.client(), data))


if __name__ == "__main__":
    main()
