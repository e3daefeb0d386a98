"""Several requests, second requests and time against length: `python -m benchmarks.turns DATA`."""

import json
import re
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import click

from benchmarks.datasets import Split, Task, few_shot
from benchmarks.running import ask, percent, table, teach
from benchmarks.timing import seconds
from intentd import Client
from tests.harness.server import LocalServer

SHOTS = 10
LENGTHS = (250, 500, 1_000, 2_000, 4_000)
TIMED_MESSAGES = 15


def mixsnips(data: Path, split: Split) -> Task:
    """Each intent's first SNIPS examples. A message's label is its intents, joined by `#`."""
    intents = {}
    for folder in sorted(path for path in (data / "snips").iterdir() if path.is_dir()):
        rows = json.loads((folder / f"train_{folder.name}.json").read_bytes())[folder.name]
        intents[folder.name] = ["".join(one["text"] for one in row["data"]) for row in rows[:SHOTS]]
    file = data / "mixsnips" / ("dev.txt" if split == "valid" else "test.txt")
    blocks = map(str.splitlines, re.split(r"\n\n+", file.read_text(encoding="utf-8").strip()))
    messages = [(" ".join(one.split()[0] for one in block[:-1]), block[-1]) for block in blocks]
    return Task("MixSNIPS", intents, [(text, label.strip()) for text, label in messages])


def exact_sets(client: Client, task: Task) -> str:
    bot = teach(client, task, None, None)
    right, total = Counter[str](), Counter[str]()
    for (_, label), result in zip(task.messages, ask(client, bot, task), strict=True):
        wanted = set(str(label).split("#"))
        for row in (str(len(wanted)), "Any number"):
            total[row] += 1
            right[row] += {request.intent for request in result.requests} == wanted
    rows = ([row, f"{total[row]:,}", percent(right[row] / total[row])] for row in sorted(total))
    return table(("MixSNIPS: requests", "Messages", "Exactly the right set, %"), rows)


def second_requests(client: Client, tasks: list[Task]) -> str:
    rows = []
    for task in tasks:
        results = ask(client, teach(client, task, None, None), task)
        labelled = list(zip(results, (label for _, label in task.messages), strict=True))
        shares = (
            mean(len(result.requests) > 1 for result in results),
            mean(result.ranking[0].intent == label for result, label in labelled if label),
            mean(result.intent == label for result, label in labelled),
        )
        rows.append([task.name, *map(percent, shares)])
    return table(("Bot", "A second request, %", "Best intent right, %", "Verdict right, %"), rows)


def time_by_length(client: Client, task: Task) -> str:
    """Long messages are runs of the task's own. None repeats, since the server remembers texts."""
    bot, rows = teach(client, task, None, None), []
    sentences = cycle(f"{text.rstrip('.?!')}." for text, _ in task.messages)
    for length in (None, *LENGTHS):
        texts = [
            " ".join(islice(sentences, length // 25))[:length] if length else next(sentences)
            for _ in range(TIMED_MESSAGES)
        ]
        size = median(map(len, texts))
        time = 1000 * median(seconds(partial(client.classify, bot, text)) for text in texts)
        rows.append([f"{size:,.0f}", f"{time:.1f}", f"{100 * time / size:.1f}"])
    return table(("Characters", "Median, ms", "Per 100 characters"), rows, labels=0)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", type=click.Choice(["valid", "test"]), default="test", show_default=True)
@click.option("--only", type=click.Choice(["accuracy", "time"]))
def main(data: Path, split: Split, only: str | None) -> None:
    tasks = [few_shot(data, name, SHOTS, split) for name in ("BANKING77", "CLINC150", "HWU64")]
    with TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
        client = server.client()
        if only != "time":
            click.echo(exact_sets(client, mixsnips(data, split)) + "\n")
            click.echo(second_requests(client, tasks) + "\n")
        if only != "accuracy":
            click.echo(time_by_length(client, few_shot(data, "CLINC150", 5, split)))


if __name__ == "__main__":
    main()
