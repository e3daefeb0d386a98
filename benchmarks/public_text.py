"""People's own sentences for adapting an encoder, from sets that no benchmark here is scored on."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

from benchmarks.datasets import tsv
from intentd_server.text.folding import canonical

Row = dict[str, str | bool]
Line = tuple[str, list[str]]

# circa's answers are casual and on every subject, but there are more than a teacher has time for.
_CIRCA_ANSWERS = 4_000
# Turns with these labels may well decline something.
_MAY_DECLINE = {"deny", "dont_know", "end_call"}
_SAYS_MORE = {"yes": "agrees", "no": "declines"}
# These sets' turns may follow a question too.
_MAY_REPLY = re.compile(
    r"\b(yes|yeah?|yep|yup|ok|okay|sure|no|nope|right|correct|fine|good|great|perfect)\b|^.{,25}$",
    re.IGNORECASE,
)
# Widely spoken, and not in the project's corpus.
_MORE_LANGUAGES = (
    "bg", "bn", "ca", "cs", "da", "el", "fa", "fi", "he", "hr", "hu", "ms", "nb", "no", "ro", "sk",
    "sr", "sv", "sw", "ta", "te", "th", "uk",
)  # fmt: skip
_PER_ROUTE = 30


def public_text(data: Path) -> Iterator[Row]:
    """Rows for `meta-train --sentences`. Whether one declines follows from its set's own labels."""
    yield from _requests(data)
    for row in tsv(data / "sgd-yes-no/train.tsv"):
        if row["acts"] in ("NEGATE_INTENT", "AFFIRM_INTENT"):
            yield {"text": row["text"], "declines": row["answer"] == "no"}
    answers = sorted({row["text"] for row in tsv(data / "circa/answers.tsv")})
    yield from ({"text": text} for text in random.Random(0).sample(answers, _CIRCA_ANSWERS))


def write_corpus_files(data: Path, corpus: Path, one_in: int = 1) -> None:
    """Add public replies and routes to a copy of the project's corpus, in its format.

    Of the two large sets of replies, `one_in` so many are taken.
    """
    for name, rows in (_replies(data, one_in) | _routes(data)).items():
        lines = (
            f"{key}: {' | '.join(text.replace('|', ' ') for text in own)}" for key, own in rows
        )
        (corpus / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")


def _replies(data: Path, one_in: int) -> dict[str, list[Line]]:
    files: dict[str, list[Line]] = defaultdict(list)
    for row in tsv(data / "sgd-yes-no/train.tsv")[::one_in]:
        # The shortest may be a plain yes or no, and no label says so.
        if len(row["text"].split()) > 3:
            files["replies/en-sgd"].append((_SAYS_MORE[row["answer"]], [row["text"]]))

    # Most of circa's answers mean nothing without their question. These recur under several.
    uses: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in tsv(data / "circa/answers.tsv"):
        uses[canonical(row["text"])].append(row)
    for text, rows in uses.items():
        answer, *others = {row["answer"] for row in rows}
        if len({row["question"] for row in rows}) > 1 and not others:
            files["replies/en-circa"].append((_SAYS_MORE.get(answer, "neither"), [text]))

    for row in tsv(data / "yes-no-words/cldr.tsv"):
        if row["language"] in _MORE_LANGUAGES:
            files[f"replies/{row['language']}-cldr"].append((row["answer"], [row["text"]]))

    requests = [str(row["text"]) for row in _requests(data) if "declines" in row]
    others = filterfalse(_MAY_REPLY.search, requests[:: 2 * one_in])
    files["replies/en-requests"] = [("neither", list(others))]
    return files


def _routes(data: Path) -> dict[str, list[Line]]:
    """One service of each domain, since the others have the same intents."""
    requests = defaultdict(list)
    for row in tsv(data / "sgd-routing/first_turns.tsv"):
        requests[row["service"], row["intent"]].append(row["text"])
    services: dict[str, str] = {}
    lines: list[Line] = []
    for row in map(json.loads, (data / "sgd-routing/intents.jsonl").read_bytes().splitlines()):
        service = services.setdefault(row["service"].partition("_")[0], row["service"])
        if service == row["service"] and (own := requests[service, row["intent"]]):
            descriptions = [one["description"] for one in (row, *row["variants"])]
            lines += [("route", [row["intent"], *descriptions]), ("requests", own[:_PER_ROUTE])]
    return {"routes/en-sgd": lines}


def _requests(data: Path) -> Iterator[Row]:
    for file in sorted((data / "task-specific-datasets/nlupp/data").glob("*/fold*.json")):
        for row in json.loads(file.read_bytes()):
            yield _request(row["text"], row.get("intents", ()))
    for row in tsv(data / "multidogo/requests.tsv"):
        yield _request(row["text"], [row["intent"]])
    for row in tsv(data / "sgd-routing/first_turns.tsv"):
        if row["split"] == "train":
            yield _request(row["text"], ())


def _request(text: str, labels: list[str] | tuple[()]) -> Row:
    return {"text": text} | ({"declines": False} if _MAY_DECLINE.isdisjoint(labels) else {})
