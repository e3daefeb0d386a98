"""Rasa's default pipeline beside us: `python -m benchmarks.rasa.compare DATA RASA [FOLDER]`.

RASA is the folder of Rasa's environment. Both answer in the shape of Rasa's `/model/parse`, with
their own default rejection. Rasa's models are kept in FOLDER, and are not trained again.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

from benchmarks import entities_data
from benchmarks.datasets import CASES, HINT3_BOTS, hint3
from benchmarks.rasa.play import ENVIRONMENT
from benchmarks.running import percent, table
from benchmarks.timing import seconds
from intentd import Example, Span
from intentd_server.api.rasa.replies import FALLBACK
from tests.harness.server import LocalServer

PEER = Path(__file__).with_name("peer.py")
RESULTS = Path(__file__).parents[1] / "results/rasa.json"
Json = dict[str, Any]


class Case(NamedTuple):
    text: str
    right: list[str | None]
    spans: tuple[tuple[int, int, str], ...] = ()


class Bot(NamedTuple):
    group: str
    name: str
    language: str
    intents: dict[str, list[Any]]
    cases: list[Case]


def bots(data: Path) -> Iterator[Bot]:
    for task in (hint3(data, name) for name in HINT3_BOTS):
        cases = [Case(text, [gold]) for text, gold in task.messages]
        yield Bot("HINT3, three bots", task.name, "en", task.intents, cases)
    for shots in (10, 70):
        snips = entities_data.snips(data, shots)
        cases = [Case(row.text, [row.intent], row.spans) for row in snips.messages]
        yield Bot(snips.name, f"SNIPS {shots}", "en", snips.intents(), cases)
    for number, bot in enumerate(json.loads((CASES / "conversation.json").read_bytes())):
        # Rasa's API can neither narrow the intents nor report several.
        fit = [case for case in bot["cases"] if not {"allowed", "all"} & case.keys()]
        cases = [Case(case["text"], case["right"]) for case in fit]
        name = f"conversation {number}"
        yield Bot("Conversation, eight bots", name, bot["language"], bot["intents"], cases)


def scored(bot: Bot, replies: list[Json]) -> Json:
    by_text = {reply["text"].strip(): reply for reply in replies}
    counts: dict[str, list[bool]] = defaultdict(list)
    found, gold = set(), set()
    for number, case in enumerate(bot.cases):
        reply = by_text[case.text.strip()]
        intent = None if (name := reply["intent"]["name"]) == FALLBACK else name
        counts["right"].append(intent in case.right)
        counts["wrong"].append(intent is not None and intent not in case.right)
        if None not in case.right:
            names = (one["name"] for one in reply.get("intent_ranking", ()))
            counts["best"].append(next((n for n in names if n != FALLBACK), None) in case.right)
        found |= {(number, one["start"], one["end"], one["entity"]) for one in reply["entities"]}
        gold |= {(number, *span) for span in case.spans}
    f1 = 2 * len(found & gold) / (len(found) + len(gold)) if gold else None
    return {name: mean(own) for name, own in counts.items()} | {"f1": f1}


def rasa(bot: Bot, python: Path, folder: Path, timed: bool) -> Json:
    def run(step: str) -> bytes:
        with (folder / "log").open("a") as log:
            command = python, "-I", PEER, step, folder
            return subprocess.check_output(command, env=ENVIRONMENT, stderr=log)

    if not (folder / "answers.json").exists():
        examples = [_rasa_example(one, name) for name, own in bot.intents.items() for one in own]
        messages = [case.text for case in bot.cases]
        task = {"language": bot.language, "examples": examples, "messages": messages}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "task.json").write_text(json.dumps(task))
        run("train")
    answers = json.loads((folder / "answers.json").read_bytes())
    figures = scored(bot, answers["replies"]) | {"training": answers["seconds"]}
    return figures | (json.loads(run("time").splitlines()[-1]) if timed else {})


def _rasa_example(example: str, intent: str) -> Json:
    spans: list[Span] = list(example.spans) if isinstance(example, Example) else []
    entities = [
        {"start": s.start, "end": s.end, "entity": s.type, "value": example[s.start : s.end]}
        for s in spans
    ]
    return {"text": str(example), "intent": intent, "entities": entities}


def ours(bot: Bot) -> Json:
    encoder = "english" if bot.language == "en" else "multilingual"
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), "--preload", encoder) as server,
        server.client() as client,
    ):
        cpu_times = psutil.Process(server.process.pid).cpu_times
        before = sum(cpu_times()[:2])
        client.upsert_intents("bot", bot.intents, language=bot.language)
        training = sum(cpu_times()[:2]) - before
        connection, replies = HTTPConnection(urlsplit(server.url).netloc), []

        def parse(text: str) -> None:
            connection.request("POST", "/rasa/bot/model/parse", json.dumps({"text": text}))
            replies.append(json.load(connection.getresponse()))

        latency = median(seconds(parse, case.text) for case in bot.cases)
        costs = {"training": training, "latency": latency, "memory": server.memory("VmHWM")}
    return scored(bot, replies) | costs


def row(group: str, system: str, own: list[Json]) -> list[str]:
    shares = [
        "–" if own[0][name] is None else percent(mean(one[name] for one in own))
        for name in ("best", "right", "wrong", "f1")
    ]
    training, first = mean(one["training"] for one in own), own[0]
    costs = f"{training:.3g}", f"{1000 * first['latency']:.1f}", f"{first['memory'] / 1e6:,.0f}"
    return [group, system, *shares, *costs]


def main(data: Path, environment: Path, folder: Path) -> None:
    figures: dict[str, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for bot in bots(data):
        own, python = figures[bot.group], environment.absolute() / "bin/python"
        own["Rasa"].append(rasa(bot, python, folder.absolute() / bot.name, timed=not own["Rasa"]))
        own["intentd"].append(ours(bot))
    RESULTS.write_text(json.dumps(figures, indent=1) + "\n")
    header = "Data", "System", "Best intent", "Right", "Wrong", "Entity F1"
    rows = (row(group, *pair) for group, own in figures.items() for pair in own.items())
    print(table((*header, "Training, CPU s", "Message, ms", "Memory, MB"), rows, labels=2))


if __name__ == "__main__":
    *given, work = [*sys.argv[1:], "benchmarks/.work/rasa"][:3]
    main(*map(Path, given), Path(work))
