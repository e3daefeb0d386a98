"""Measure a running server on BANKING77 and HINT3: `python -m benchmarks.quick DATA`."""

import time
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import click

from benchmarks.datasets import HINT3_BOTS, Task, few_shot, full, hint3
from benchmarks.running import judge, percent, table, teach
from benchmarks.timing import seconds
from intentd import Client
from intentd_server.cli.options import with_client
from intentd_server.evaluation.metrics import score

TIMED_MESSAGES = 300
SMALL_UPSERTS = 7
HEADER = ("Bot", "Accuracy", "In-scope accepted", "Out-of-domain recall", "Teach, s")


def small_upsert(client: Client, data: Path, encoder: str, method: str | None) -> float:
    """The median time to teach a new bot 8 intents of 10 examples, none seen before."""
    intents = list(full(data, "BANKING77").intents.items())
    times = []
    for turn in range(SMALL_UPSERTS + 1):
        own = {name: texts[:10] for name, texts in intents[8 * turn : 8 * turn + 8]}
        start = time.perf_counter()
        bot = teach(client, Task("small", own, []), encoder, method)
        times.append(time.perf_counter() - start)
        client.delete_bot(bot)
    return median(times[1:])  # The first may have loaded the encoder.


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--encoder", default="english", show_default=True)
@click.option("--method", help="By default, the server's.")
@with_client
def main(client: Client, data: Path, encoder: str, method: str | None) -> None:
    upsert = small_upsert(client, data, encoder, method)
    tasks = [few_shot(data, "BANKING77", shots) for shots in (5, 10)]
    rows = []
    for task in [*tasks, *(hint3(data, name) for name in HINT3_BOTS)]:
        start = time.perf_counter()
        bot = teach(client, task, encoder, method)
        taught = time.perf_counter() - start
        try:
            sample = task.messages[:: max(1, len(task.messages) // TIMED_MESSAGES)]
            latencies = [1000 * seconds(partial(client.classify, bot, text)) for text, _ in sample]
            scores = score(judge(client, bot, task))
        finally:
            client.delete_bot(bot)
        shares = scores.accuracy, scores.in_scope_accepted, scores.out_of_domain_recall
        times = taught, median(latencies), quantiles(latencies, n=100)[-1]
        rows.append([task.name, *map(percent, shares), *(f"{t:.1f}" for t in times)])
    click.echo(table((*HEADER, "Median, ms", "p99, ms"), rows))
    click.echo(f"\nTeaching a new bot 80 examples takes {upsert:.2f} s at the median.")


if __name__ == "__main__":
    main()
