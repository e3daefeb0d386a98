"""Us and the peers in turn: `python -m benchmarks.speed DATA --peers PYTHON`.

It prints the table, and rewrites the chart and the raw figures.
"""

import asyncio
import json
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click
from matplotlib import pyplot

from benchmarks.datasets import few_shot, full, hint3
from benchmarks.running import table, teach
from benchmarks.timing import calls_a_second, seconds
from intentd import Client
from intentd_server import LocalClient
from tests.harness.server import LocalServer

ROUNDS = 5
SINGLES, TURN, LOAD, BATCH = 200, 25, 640, 1_000
CHART = Path(__file__).parents[1] / "docs/speed.svg"
RESULTS = Path(__file__).with_name("results") / "speed.json"
WEIGHTS = "fp32", "int8"
SETUPS = [(weights, threads) for weights in WEIGHTS for threads in (1, 2)]
# Behind the server: the encoder's threads, and those that call it.
SERVED = "1.2", "1.4", "2.0", "2.2"
BATCH_SIZES = 16, 64
# ONNX Runtime's threads spin for a while after the peer's last run, and would slow whoever is next.
PAUSE_SECONDS = 0.1

Figures = dict[str, list[float]]
"""By "measure system set-up", a value for each round."""


class Row(NamedTuple):
    title: str
    ours: str
    theirs: str
    unit: str


ROWS = (
    Row("One message through the SDK", "single sdk", "single", "ms"),
    Row("One message through `LocalClient`", "single local", "single", "ms"),
    Row("32 callers, the peer behind a gRPC server", "load sdk", "load", "a second"),
    Row("Batches, against fastembed's encoding alone", "batch sdk", "batch", "a second"),
    Row("Teach 750 examples", "teach sdk", "teach", "s"),
)


def measure(data: Path, server: LocalServer, local: Client, peer: Callable[..., Any]) -> Figures:
    task, mattress = few_shot(data, "CLINC150", 5), hint3(data, "sofmattress")
    taught = {text for texts in task.intents.values() for text in texts}
    pool = sorted({t for own in full(data, "CLINC150").intents.values() for t in own} - taught)
    unseen = iter(random.Random(0).sample(pool, len(pool)))
    client, address = server.client(), peer("serve")
    local.upsert_intents("bot", task.intents, language="en")

    def latencies(texts: list[str]) -> Iterator[tuple[str, float]]:
        """In short turns, so that all meet the same noise."""
        times = defaultdict(list)
        for start in range(0, len(texts), TURN):
            some = texts[start : start + TURN]
            for name, own in {"sdk": client, "local": local}.items():
                times[name] += [seconds(own.classify, "bot", text) for text in some]
            for weights, threads in SETUPS:
                times[f"{weights} {threads}"] += peer("classify", f"{weights}-{threads}", some)
                time.sleep(PAUSE_SECONDS)
        return ((f"single {name}", 1000 * median(own)) for name, own in times.items())

    def one_round(singles: list[str], calls: list[str], batch: list[str]) -> Iterator[Any]:
        yield "teach sdk", seconds(client.upsert_intents, "bot", task.intents, language="en")
        for weights, threads in SETUPS:
            yield f"teach {weights} {threads}", peer("teach", weights, threads, task.intents)
        yield from latencies(singles)
        yield "load sdk", asyncio.run(calls_a_second(server.address, "bot", calls))
        for weights in WEIGHTS:
            for how in SERVED:
                rate = asyncio.run(calls_a_second(address, f"{weights}-{how}", calls))
                yield f"load {weights} {how}", rate
        yield "batch sdk", len(batch) / seconds(client.classify_batch, "bot", batch)
        for weights in WEIGHTS:
            for size in BATCH_SIZES:
                yield (
                    f"batch {weights} {size}",
                    len(batch) / peer("encode", weights, 2, size, batch),
                )
        client.delete_bot("bot")

    figures: Figures = defaultdict(list)
    for _ in range(ROUNDS):
        for name, value in one_round(*(list(islice(unseen, n)) for n in (SINGLES, LOAD, BATCH))):
            figures[name].append(value)
            time.sleep(PAUSE_SECONDS)
    figures["sofmattress sdk"] = [seconds(teach, client, mattress, None, None)]
    return figures | {"sofmattress setfit": [peer("setfit", mattress.intents)]}


def at_its_best(figures: Figures, row: Row, weights: str) -> list[float]:
    setups = [own for name, own in figures.items() if name.startswith(f"{row.theirs} {weights} ")]
    return (max if row.unit == "a second" else min)(setups, key=median)


def report(figures: Figures) -> str:
    def against(row: Row, weights: str) -> tuple[str, str]:
        theirs = at_its_best(figures, row, weights)
        pairs = zip(figures[row.ours], theirs, strict=True)
        ratios = [own / other if row.unit == "a second" else other / own for own, other in pairs]
        return _shown(theirs), f"{median(ratios):.2f}× ({min(ratios):.2f}–{max(ratios):.2f})"

    rows = [
        [
            row.title,
            row.unit,
            _shown(figures[row.ours]),
            *against(row, "int8"),
            *against(row, "fp32"),
        ]
        for row in ROWS
    ]
    header = "Measure", "Unit", "intentd", "Peer in int8", "Ratio", "Peer in fp32", "Ratio"
    ours, setfit = (_shown(figures[f"sofmattress {name}"]) for name in ("sdk", "setfit"))
    return (
        f"{table(header, rows, labels=2)}\n\nSOFMattress is taught in {ours} s; SetFit {setfit} s."
    )


def _shown(values: list[float]) -> str:
    return f"{value:,.0f}" if (value := median(values)) >= 100 else f"{value:.3g}"


def draw(figures: Figures) -> None:
    titles = "One message, ms", "In process, ms", "32 callers, a second", "Batches, a second"
    pyplot.rcParams["svg.fonttype"] = "none"
    chart, axes = pyplot.subplots(1, len(ROWS), figsize=(12, 2.6), layout="constrained")
    for axis, row, title in zip(axes, ROWS, (*titles, "Teach 750 examples, s"), strict=True):
        values = figures[row.ours], *(at_its_best(figures, row, one) for one in ("int8", "fp32"))
        heights, colours = list(map(median, values)), ["#4f5bd5", "#99a", "#ccd"]
        bars = axis.bar(["intentd", "peer, int8", "peer, fp32"], heights, color=colours)
        axis.bar_label(bars, list(map(_shown, values)))
        axis.set(title=title, yticks=[], ylim=(0, 1.15 * max(heights)))
        axis.spines[["left", "top", "right"]].set_visible(False)
    chart.savefig(CHART, metadata={"Date": None})


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peers", required=True, help="The Python of the peers' environment.")
def main(data: Path, peers: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(LocalServer(folder, "--preload", "english"))
        command, pipe = [peers, "-m", "benchmarks.speed_peers"], subprocess.PIPE
        process = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))

        def peer(*call: object) -> Any:
            print(json.dumps(call), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        figures = measure(data, server, stack.enter_context(LocalClient()), peer)
    click.echo(report(figures))
    draw(figures)
    rounded = {name: [float(f"{value:.4g}") for value in own] for name, own in figures.items()}
    RESULTS.write_text(json.dumps(rounded, indent=1) + "\n")


if __name__ == "__main__":
    main()
