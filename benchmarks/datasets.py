"""Public data sets as bots with labelled messages. Peers import this too: standard library only."""

import csv
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Split = Literal["valid", "test"]
Row = tuple[str, str | None]
"""A message and its intent; None means out of domain."""

HINT3_BOTS = {"sofmattress": "SOFMattress", "curekart": "Curekart", "powerplay11": "Powerplay11"}
XSID_LANGUAGES = ("de", "ar", "zh", "tr")
HOME_LANGUAGES = ("en", "de", "es", "fr", "it", "nl")
_HOME_INTENTS = {"HassTurnOn": "turn_on", "HassTurnOff": "turn_off", "HassGetState": "get_state"}
_PLAIN = {
    "affirm": ("yes", "yeah", "yes please", "sure", "ok", "correct", "that's right"),
    "deny": ("no", "nope", "no thanks", "not now", "wrong", "that's wrong", "I don't think so"),
}
_TOOLS = 20
DRAWS = 5
CASES = Path(__file__).parents[1] / "tests/cases"


@dataclass(frozen=True)
class Task:
    name: str
    """Draws of one data set share a name, and their figures are averaged."""
    intents: dict[str, list[str]]
    messages: list[Row]
    language: str = "en"
    draw: int = 0
    descriptions: dict[str, str] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.name.split()[0]


def few_shot(data: Path, name: str, shots: int, split: Split = "test") -> Task:
    """BANKING77, CLINC150 or HWU64 with its standard examples. CLINC150 has out-of-scope rows."""
    messages = _lines(data, f"{name}/{split}")
    if name == "CLINC150":
        messages += [(text, None) for text, _ in _lines(data, f"{name}/oos/{split}")]
    return Task(f"{name} {shots}-shot", grouped(_lines(data, f"{name}/train_{shots}")), messages)


def full(data: Path, name: str, split: Split = "test") -> Task:
    """A data set with all of its training rows."""
    intents = grouped(_lines(data, f"{name}/train"))
    return Task(f"{name} full", intents, _lines(data, f"{name}/{split}"))


def corpus(data: Path, name: Literal["AskUbuntu", "WebApplications"]) -> Task:
    """One of Braun et al.'s corpora. Its intent `None` is scored like any other."""
    path = data / f"NLU-Evaluation-Corpora/{name}Corpus.json"
    sentences = json.loads(path.read_bytes())["sentences"]
    train, test = (
        [(row["text"], row["intent"]) for row in sentences if row["training"] == training]
        for training in (True, False)
    )
    return Task(name, grouped(train), test)


def hint3(data: Path, bot: str, split: Split = "test", draw: int = 0) -> Task:
    """A production bot. It has no validation split, so `valid` is a fifth of its training rows."""
    name, train = f"HINT3 {HINT3_BOTS[bot]}", _hint3_rows(data, bot, "train")
    if split == "test":
        return Task(name, grouped(train), _hint3_rows(data, bot, "test"))
    random.Random(0).shuffle(train)
    intents = grouped(row for index, row in enumerate(train) if index % DRAWS != draw)
    return Task(name, intents, [row for row in train[draw::DRAWS] if row[1] in intents], draw=draw)


def banking77_oos(data: Path, draw: int, split: Split = "test") -> Task:
    """50 banking intents at 5-shot. The other 27 intents are the out-of-domain messages."""
    messages = _lines(data, f"BANKING77-OOS/{split}")
    messages += [(text, None) for text, _ in _lines(data, f"BANKING77-OOS/id-oos/{split}")]
    intents = _draw(_lines(data, "BANKING77-OOS/train"), messages, draw)
    return Task("BANKING77-OOS 5-shot", intents, messages, draw=draw)


def xsid(data: Path, language: str, draw: int, split: Split = "test") -> Task:
    """One language at 5-shot, with the bot's language unset. Examples come from `valid`."""
    pool, test = _xsid_rows(data, language, "valid"), _xsid_rows(data, language, "test")
    intents = _draw(pool, test, draw)
    if split == "valid":
        used = {_key(text) for texts in intents.values() for text in texts}
        used |= {_key(text) for text, _ in test}
        test = [row for row in pool if _key(row[0]) not in used]
    return Task(f"xSID {language}", intents, test, language="", draw=draw)


def home_assistant(data: Path, language: str, draw: int) -> Task:
    """Switching on, switching off and asking for a state, at 5-shot."""
    rows = [
        (row["text"], _HOME_INTENTS[row["intent"]])
        for row in _home_rows(data)
        if row["language"] == language and row["intent"] in _HOME_INTENTS
    ]
    intents = _draw(rows, [], draw)
    taught = {_key(text) for texts in intents.values() for text in texts}
    messages = [row for row in rows if _key(row[0]) not in taught]
    return Task(f"Home {language}", intents, messages, language, draw)


def yes_no(data: Path, draw: int) -> Task:
    """Real replies to an offer or a confirmation, for five of the plainest examples each."""
    rng = random.Random(draw)
    intents = {name: [first, *rng.sample(rest, 4)] for name, (first, *rest) in _PLAIN.items()}
    rows = tsv(data / "sgd-yes-no/test.tsv")
    messages: list[Row] = [(r["text"], "affirm" if r["answer"] == "yes" else "deny") for r in rows]
    return Task("sgd-yes-no", intents, messages, draw=draw)


def toole(data: Path, draw: int) -> Task:
    """Twenty tools, with only their descriptions. The other tools' queries are out of domain."""
    rng, tools = random.Random(draw), tsv(data / "toole/tools.tsv")
    chosen = {row["tool"]: row["description"] for row in rng.sample(tools, _TOOLS)}
    queries = tsv(data / "toole/queries.tsv")
    own: list[Row] = [(row["text"], row["tool"]) for row in queries if row["tool"] in chosen]
    others = rng.sample([row["text"] for row in queries if row["tool"] not in chosen], len(own))
    messages = own + [(text, None) for text in others]
    intents: dict[str, list[str]] = {name: [] for name in chosen}
    return Task("ToolE", intents, messages, draw=draw, descriptions=chosen)


def turn_tasks(data: Path) -> list[Task]:
    return [kind(data, draw) for kind in (yes_no, toole) for draw in range(DRAWS)]


def all_tasks(data: Path, split: Split = "test") -> Iterator[Task]:
    for name in ("BANKING77", "CLINC150", "HWU64"):
        for shots in (5, 10):
            yield few_shot(data, name, shots, split)
    for draw in range(DRAWS if split == "valid" else 1):
        yield from (hint3(data, bot, split, draw) for bot in HINT3_BOTS)
    yield from (banking77_oos(data, draw, split) for draw in range(DRAWS))
    for language in XSID_LANGUAGES:
        yield from (xsid(data, language, draw, split) for draw in range(DRAWS))


def home_tasks(data: Path, languages: Iterable[str]) -> list[Task]:
    return [home_assistant(data, language, draw) for language in languages for draw in range(DRAWS)]


def reserved_sentences(data: Path) -> list[str]:
    """What nothing may be fitted on: every test sentence, and all of HINT3 and BANKING77.

    The conversation cases are among them, with their bots' examples.
    """
    root = data / "Few-Shot-Intent-Detection/Datasets"
    files = {*root.glob("**/test/seq.in"), *root.glob("BANKING77/*/seq.in")}
    texts = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    for bot in HINT3_BOTS:
        for split in ("train", "test"):
            texts += [text for text, _ in _hint3_rows(data, bot, split)]
    for language in ("en", *XSID_LANGUAGES):
        texts += [text for text, _ in _xsid_rows(data, language, "test")]
    texts += [row["text"] for row in _home_rows(data)]
    for file in ("sgd-yes-no/test.tsv", "toole/queries.tsv"):
        texts += [row["text"] for row in tsv(data / file)]
    for name in ("conversation", "reports"):
        for bot in json.loads((CASES / f"{name}.json").read_bytes()):
            texts += [case["text"] for case in bot["cases"]]
            texts += [text for examples in bot["intents"].values() for text in examples]
    behaviour = json.loads((CASES / "behaviour.json").read_bytes())
    texts += [case["text"] for case in (*behaviour["must"], *behaviour["hard"])]
    return sorted({" ".join(text.split()) for text in texts})


def tsv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def grouped(rows: Iterable[Row]) -> dict[str, list[str]]:
    intents = defaultdict(list)
    for text, intent in rows:
        if intent is not None and text.strip():
            intents[intent].append(text)
    return dict(intents)


def _draw(pool: list[Row], messages: list[Row], seed: int, shots: int = 5) -> dict[str, list[str]]:
    scored = {_key(text) for text, _ in messages}
    rng = random.Random(seed)
    intents = grouped(row for row in dict.fromkeys(pool) if _key(row[0]) not in scored)
    return {name: rng.sample(texts, min(shots, len(texts))) for name, texts in intents.items()}


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _lines(data: Path, folder: str) -> list[Row]:
    path = data / "Few-Shot-Intent-Detection/Datasets" / folder
    texts, labels = ((path / f).read_text("utf-8").splitlines() for f in ("seq.in", "label"))
    return list(zip(texts, labels, strict=True))


def _hint3_rows(data: Path, bot: str, split: str) -> list[Row]:
    path = data / f"HINT3/dataset/v1/{split}/{bot}_{split}.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return [
            (row["sentence"], None if row["label"] == "NO_NODES_DETECTED" else row["label"])
            for row in csv.DictReader(file)
        ]


def _xsid_rows(data: Path, language: str, split: str) -> list[Row]:
    content = (data / f"xsid/data/xSID-0.7/{language}.{split}.conll").read_text(encoding="utf-8")
    return re.findall(
        r"^# text = (.*)\n(?:# text-en.*\n)?# intent = (.*)$", content, flags=re.MULTILINE
    )


def _home_rows(data: Path) -> list[dict[str, str]]:
    return list(map(json.loads, (data / "ha-intents/sentences.jsonl").read_bytes().splitlines()))
