"""Measure the feedback loop: `python -m benchmarks.feedback DATA [--split valid] [PART...]`.

The data sets' own labels stand in for the reviewer.
"""

import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path
from statistics import mean, median, stdev

import click

from benchmarks.accuracy import weights_for
from benchmarks.datasets import Row, Split, Task, few_shot, full, grouped
from benchmarks.running import judge, percent, table, teach
from benchmarks.timing import seconds
from intentd import Client
from intentd_server.domain.limits import CAPTURED_MESSAGES, MESSAGES_PER_BATCH
from intentd_server.evaluation.metrics import score
from intentd_server.review.recorder import message_id
from tests.harness.server import LocalServer

SEEDS = range(5)
TRAFFIC, LABELS, PAGE = 3_000, 300, 50
LEFT_OUT, SUGGESTIONS, PURITY = 10, 15, 0.7


def watched(client: Client, task: Task, traffic: Sequence[str]) -> str:
    bot = teach(client, task, None, None)
    client.upsert_intents(bot, capture=True, max_messages=CAPTURED_MESSAGES)
    for start in range(0, len(traffic), MESSAGES_PER_BATCH):
        client.classify_batch(bot, traffic[start : start + MESSAGES_PER_BATCH])
    client.upsert_intents(bot, capture=False)  # The scoring that follows is not traffic.
    return bot


def rows_of(task: Task) -> list[Row]:
    return [(text, name) for name, texts in task.intents.items() for text in texts]


def labelling(client: Client, data: Path, split: Split) -> str:
    """From 2 examples per intent, label 300 of 3,000 training rows, a page of 50 at a time."""
    whole, results = full(data, "BANKING77", split), []
    for seed in SEEDS:
        rng = random.Random(seed)
        start = {name: rng.sample(texts, 2) for name, texts in whole.intents.items()}
        traffic = rng.sample(
            [row for row in rows_of(whole) if row[0] not in start[row[1]]], TRAFFIC
        )
        task, gold = Task("start", start, whole.messages), {message_id(t): y for t, y in traffic}

        bot, other = watched(client, task, [t for t, _ in traffic]), teach(client, task, None, None)
        figures = [score(judge(client, bot, task)).accuracy]
        client.upsert_intents(other, grouped(traffic[:LABELS]), mode="append")
        for _ in range(LABELS // PAGE):
            page = client.list_messages(bot, limit=PAGE).messages
            client.label_messages(bot, {message.id: gold[message.id] for message in page})
        results.append(figures + [score(judge(client, b, task)).accuracy for b in (other, bot)])
    cells = [f"{percent(mean(own))} ± {percent(stdev(own))}" for own in zip(*results, strict=True)]
    return table(("Before", "300 in random order", "300 in the inbox's order"), [cells], labels=0)


def suggesting(client: Client, data: Path, split: Split) -> str:
    """Leave intents out of a 10-shot bot, and send it the whole split, out-of-scope rows too."""
    whole, rows = few_shot(data, "CLINC150", 10, split), []
    gold = {message_id(text): name for text, name in whole.messages}
    for seed in SEEDS:
        missing = random.Random(seed).sample(sorted(whole.intents), LEFT_OUT)
        task = Task("partial", {n: t for n, t in whole.intents.items() if n not in missing}, [])
        bot, found = watched(client, task, [text for text, _ in whole.messages]), {}
        for suggestion in client.suggest_intents(bot, limit=SUGGESTIONS):
            ((name, count),) = Counter(map(gold.get, suggestion.message_ids)).most_common(1)
            if name in missing and count >= PURITY * len(suggestion.message_ids):
                found.setdefault(name, (suggestion.name, count / len(suggestion.message_ids)))
        example = next((f"`{own}` for `{name}`" for name, (own, _) in found.items()), "")
        purity = percent(mean(share for _, share in found.values()))
        rows.append([str(seed), example, f"{len(found)} of {LEFT_OUT}", purity])
    return table(("Seed", "The first name proposed", "Recovered", "Mean purity"), rows, labels=2)


def timing(client: Client, data: Path, split: Split) -> str:
    task = few_shot(data, "CLINC150", 5, split)
    # Half of the traffic is another bot's, so that there is plenty to group.
    sources = [text for name in ("CLINC150", "BANKING77") for text, _ in rows_of(full(data, name))]
    endings = "", " please", " thanks", " today", " now", " again"
    distinct = {message_id(text + end): text + end for end, text in product(endings, sources)}
    bot = watched(client, task, list(islice(distinct.values(), CAPTURED_MESSAGES)))
    total = client.list_messages(bot).total

    def change() -> None:
        client.upsert_intents(bot, {"other": [f"example {random.random()}"]})

    figures = {"Open the inbox": [], "The same after a change": [], "Suggest after a change": []}
    for _ in range(5):
        client.list_messages(bot)
        figures["Open the inbox"].append(seconds(client.list_messages, bot))
        change()
        figures["The same after a change"].append(seconds(client.list_messages, bot))
        figures["Suggest after a change"].append(seconds(client.suggest_intents, bot))
    rows = [[name, f"{median(own):.2f} s"] for name, own in figures.items()]

    # In pairs of turns, each long enough to bear the writes of its own messages.
    client.upsert_intents(bot, capture=True)
    changes = []
    for pair in range(20):
        texts, medians = [text for text, _ in task.messages[pair % 8 :: 8]], {}
        for capture in (True, False) if pair % 2 else (False, True):
            medians[capture] = median(
                seconds(client.classify, bot, t, capture=capture) for t in texts
            )
            client.get_traffic(bot)  # It writes what is still unwritten.
        changes.append(medians[True] / medians[False] - 1)
    spread = stdev(changes) / len(changes) ** 0.5
    name = "What capturing adds to the median `Classify`, with its standard error"
    rows.append([name, f"{mean(changes):+.1%} ± {spread:.1%}"])
    return table((f"With {total:,} captured messages", "Time"), rows)


PARTS = {"labelling": labelling, "suggesting": suggesting, "timing": timing}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--split", default="test", type=click.Choice(["valid", "test"]))
def main(data: Path, parts: tuple[str, ...], split: Split) -> None:
    for part in parts or PARTS:
        options = [] if part == "timing" else ["--remember-texts", "20000"]
        if part == "suggesting":  # The shipped spaces and gates saw CLINC150.
            options += ["--spaces", f"english={weights_for(data, 'english', 'CLINC150')}"]
        with (
            tempfile.TemporaryDirectory() as scratch,
            LocalServer(Path(scratch), *options) as server,
            server.client() as client,
        ):
            click.echo(f"{PARTS[part](client, data, split)}\n")


if __name__ == "__main__":
    main()
