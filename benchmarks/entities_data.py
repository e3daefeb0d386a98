"""Public data sets with annotated entities, as bots with labelled messages."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from intentd import Example, Span

SNIPS_INTENTS = (
    *("AddToPlaylist", "BookRestaurant", "GetWeather", "PlayMusic"),
    *("RateBook", "SearchCreativeWork", "SearchScreeningEvent"),
)


class Row(NamedTuple):
    text: str
    intent: str
    spans: tuple[tuple[int, int, str], ...]
    expected: tuple[str, ...] = ()
    """The slots that the bot had asked for."""


class Task(NamedTuple):
    name: str
    examples: Sequence[Row]
    messages: Sequence[Row]
    language: str = "en"

    def intents(self) -> dict[str, list[Example]]:
        intents = defaultdict(list)
        for row in self.examples:
            intents[row.intent].append(Example(row.text, [Span(*span) for span in row.spans]))
        return dict(intents)


def snips(data: Path, shots: int | None, split: str = "test") -> Task:
    """The first rows of each intent, or all. `valid` is each intent's last 100 training rows."""
    examples, messages = [], []
    for intent in SNIPS_INTENTS:
        everything = snips_rows(data, intent, "train_{}_full")
        own = snips_rows(data, intent, "train_{}")[:shots] if shots else everything
        if split == "test":
            messages += snips_rows(data, intent, "validate_{}")
        else:
            messages += everything[-100:]
            own = [row for row in own if row not in everything[-100:]]
        examples += own
    return Task(f"SNIPS, {f'first {shots}' if shots else 'all'}", examples, messages)


def restaurants(data: Path, split: str = "test") -> Task:
    """128 examples of one intent. `valid` is the last 1,000 of all the training rows."""
    examples = restaurant_rows(data, "train_6")
    if split == "test":
        messages = restaurant_rows(data, "test")
    else:
        messages = [r for r in restaurant_rows(data, "train_0")[-1000:] if r not in examples]
    return Task("Restaurants-8k, 128", examples, messages)


def xsid(data: Path, language: str, split: str = "test") -> Task:
    """Taught `valid`. For validation, a quarter of those rows is held out."""
    rows = xsid_rows(data, language, "valid")
    if split == "test":
        return Task(f"xSID {language}", rows, xsid_rows(data, language, "test"), language)
    taught = [row for number, row in enumerate(rows) if number % 4]
    return Task(f"xSID {language}", taught, rows[::4], language)


def hwu64(data: Path, split: str = "test") -> Task:
    rows = hwu64_rows(data, "train")
    if split == "test":
        return Task("HWU64, all", rows, hwu64_rows(data, "test"))
    return Task("HWU64, all", [row for n, row in enumerate(rows) if n % 10], rows[::10])


def snips_rows(data: Path, intent: str, file: str) -> list[Row]:
    raw = (data / f"snips/{intent}/{file.format(intent)}.json").read_bytes()
    rows = []
    # One file has an emoji as two surrogates.
    content = raw.decode(errors="surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16")
    for row in json.loads(content)[intent]:
        text, spans = "", []
        for part in row["data"]:
            if "entity" in part:
                spans.append((len(text), len(text) + len(part["text"]), part["entity"]))
            text += part["text"]
        rows.append(trimmed(text, intent, spans))
    return rows


def restaurant_rows(data: Path, file: str) -> list[Row]:
    rows = []
    for row in json.loads((data / f"restaurant8k/{file}.json").read_bytes()):
        spans = [
            (label["valueSpan"].get("startIndex", 0), label["valueSpan"]["endIndex"], label["slot"])
            for label in row.get("labels", ())
        ]
        asked = tuple(row.get("context", {}).get("requestedSlots", ()))
        rows.append(trimmed(row["userInput"]["text"], "book", spans)._replace(expected=asked))
    return rows


def hwu64_rows(data: Path, split: str) -> list[Row]:
    content = json.loads((data / f"hwu64-entities/fold1_{split}.json").read_bytes())
    return [
        trimmed(
            row["text"],
            row["intent"],
            [(one["start"], one["end"], one["entity"]) for one in row.get("entities", ())],
        )
        for row in content["rasa_nlu_data"]["common_examples"]
    ]


def xsid_rows(data: Path, language: str, split: str) -> list[Row]:
    content = (data / f"xsid/data/xSID-0.7/{language}.{split}.conll").read_text(encoding="utf-8")
    rows = []
    for block in content.strip().split("\n\n"):
        about = dict(re.findall(r"^# (text|intent) = (.*)$", block, flags=re.MULTILINE))
        tokens = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        text, spans, end = about["text"], [], 0
        if "".join(text.split()) != "".join(token[1] for token in tokens):
            text = " ".join(token[1] for token in tokens)
        for _, token, _, tag, *_ in tokens:
            start = text.index(token, end)
            end = start + len(token)
            if tag.startswith("I-") and spans and spans[-1][2] == tag[2:]:
                spans[-1] = spans[-1][0], end, tag[2:]
            elif tag != "O":
                spans.append((start, end, tag[2:]))
        rows.append(trimmed(text, about["intent"], spans))
    return rows


def trimmed(text: str, intent: str, spans: Iterable[tuple[int, int, str]]) -> Row:
    """Without the spaces at a span's edges, and without a span that overlaps an earlier one."""
    kept: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(spans):
        value = text[start:end]
        start += len(value) - len(value.lstrip())
        if value.strip() and (not kept or start >= kept[-1][1]):
            kept.append((start, start + len(value.strip()), kind))
    return Row(text, intent, tuple(kept))
