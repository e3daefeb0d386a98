"""Us and the peers in turn: `python -m benchmarks.speed DATA --peers PYTHON [--chart FILE]`."""

import asyncio
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import Any

import click
from matplotlib import pyplot

from benchmarks.datasets import HINT3_BOTS, few_shot, full, hint3
from benchmarks.running import judge, percent, table, teach
from benchmarks.timing import seconds
from intentd import AsyncClient, Client
from intentd_server.evaluation.metrics import score
from tests.harness.server import LocalServer

ROUNDS, CALLERS = 5, 32
SINGLES, LOAD, BATCH = 200, 640, 1_000
# A row's name, our figure, the peer's, and the unit. The ratio is always how much better we are.
ROWS = (
    (
        "Median `Classify`, against semantic-router on fastembed",
        "latency",
        "fastembed latency",
        "ms",
    ),
    ("Median `Classify`, against semantic-router on torch", "latency", "torch latency", "ms"),
    ("32 callers, against fastembed message by message", "unary", "fastembed rate", "a second"),
    ("32 streams, against the same", "streamed", "fastembed rate", "a second"),
    ("`BatchClassify`, against fastembed's encoding alone", "batch", "fastembed batch", "a second"),
    ("Teach 750 examples, against fastembed", "teach", "fastembed teach", "s"),
    ("Teach SOFMattress, against SetFit", "sofmattress", "setfit", "s"),
)
Figures = dict[str, list[float]]


async def unary(client: AsyncClient, bot: str, texts: Iterator[str]) -> None:
    for text in texts:
        await client.classify(bot, text)


async def streamed(client: AsyncClient, bot: str, texts: Iterator[str]) -> None:
    """Like a person, a stream sends its next message only once it has the answer to the last."""
    turn = asyncio.Semaphore(1)

    async def messages() -> AsyncIterator[str]:
        while await turn.acquire() and (text := next(texts, None)):
            yield text

    async for _ in client.stream_classify(bot, messages()):
        turn.release()


def rate(server: LocalServer, caller: Callable[..., Any], bot: str, texts: list[str]) -> float:
    async def run() -> None:
        shared = iter(texts)
        async with AsyncClient(server.address) as client:
            await asyncio.gather(*(caller(client, bot, shared) for _ in range(CALLERS)))

    return len(texts) / seconds(asyncio.run, run())


def measure(data: Path, int8: LocalServer, fp32: LocalServer, peer: Callable[..., Any]) -> Figures:
    task, mattress = few_shot(data, "CLINC150", 5), hint3(data, "sofmattress")
    taught = {text for texts in task.intents.values() for text in texts}
    pool = sorted({t for own in full(data, "CLINC150").intents.values() for t in own} - taught)
    unseen = iter(random.Random(0).sample(pool, len(pool)))
    figures: Figures = defaultdict(list)
    peer("teach", "torch", task.intents)
    for number in range(ROUNDS):
        singles, calls, streams, batch = (
            list(islice(unseen, n)) for n in (SINGLES, LOAD, LOAD, BATCH)
        )
        bot, found = f"round{number}", {}
        found["fastembed teach"] = peer("teach", "fastembed", task.intents)
        for prefix, server in {"fp32 ": fp32, "": int8}.items():
            with server.client() as client:
                client.get_server_info()
                own = {"teach": seconds(client.upsert_intents, bot, task.intents, language="en")}
                own["latency"] = 1000 * median(seconds(client.classify, bot, t) for t in singles)
                if not prefix:
                    times = peer("classify", "fastembed", singles)
                    own |= {
                        "fastembed latency": 1000 * median(times),
                        "fastembed rate": 1 / mean(times),
                    }
                    own["streamed"] = rate(server, streamed, bot, streams)
                    own["sofmattress"] = seconds(teach, client, mattress, None, None)
                    more = ({"alarm": [next(unseen)]} for _ in range(5))
                    own["add"] = 1000 * median(
                        seconds(client.upsert_intents, bot, one, mode="append") for one in more
                    )
                own["unary"] = rate(server, unary, bot, calls)
                own["batch"] = BATCH / seconds(client.classify_batch, bot, batch)
            found |= {prefix + name: value for name, value in own.items()}
        found["fastembed batch"] = BATCH / peer("encode", batch)
        found["torch latency"] = 1000 * median(peer("classify", "torch", singles))
        for name, value in found.items():
            figures[name].append(value)
    figures["setfit"] = [peer("setfit", mattress.intents)] * ROUNDS
    return figures


def ratios(figures: Figures, ours: str, theirs: str, unit: str) -> list[float]:
    pairs = zip(figures[ours], figures[theirs], strict=True)
    return [own / other if unit == "a second" else other / own for own, other in pairs]


def report(figures: Figures) -> str:
    def figure(name: str) -> str:
        return f"{median(figures[name]):.3g}" if name in figures else "–"

    rows = []
    for name, ours, theirs, unit in ROWS:
        own = ratios(figures, ours, theirs, unit)
        spread = f"{median(own):.3g}× ({min(own):.3g}–{max(own):.3g})"
        rows.append([name, unit, figure(ours), figure(theirs), spread, figure(f"fp32 {ours}")])
    rows.append(["Add one example, until it is served", "ms", figure("add"), "–", "–", "–"])
    return table(("Measure", "Unit", "intentd", "Peer", "Ratio", "intentd in fp32"), rows, labels=2)


def draw(figures: Figures, path: Path) -> None:
    panels = {
        "One message, ms": ("latency", "fastembed latency"),
        "Messages a second": ("unary", "fastembed rate"),
        "In batches, a second": ("batch", "fastembed batch"),
        "Teach 750 examples, s": ("teach", "fastembed teach"),
    }
    pyplot.rcParams["svg.fonttype"] = "none"
    chart, axes = pyplot.subplots(1, len(panels), figsize=(10, 2.6), layout="constrained")
    for axis, (title, names) in zip(axes, panels.items(), strict=True):
        heights = [median(figures[name]) for name in names]
        bars = axis.bar(
            ["intentd", "semantic-router\non fastembed"], heights, color=["#4f5bd5", "#aab"]
        )
        axis.bar_label(bars, fmt="%.3g")
        axis.set(title=title, yticks=[], ylim=(0, 1.15 * max(heights)))
        axis.spines[["left", "top", "right"]].set_visible(False)
    chart.savefig(path, metadata={"Date": None})


def against_fp32(data: Path, clients: dict[str, Client]) -> str:
    tasks = [few_shot(data, name, 5) for name in ("BANKING77", "CLINC150", "HWU64")]
    tasks += [hint3(data, bot) for bot in HINT3_BOTS]
    rows = []
    for name, client in clients.items():
        own = [
            score(judge(client, teach(client, task, None, None), task)).accuracy for task in tasks
        ]
        rows.append([name, *map(percent, own), f"{100 * mean(own):.2f}"])
    return table(("Weights", *(task.name for task in tasks), "Mean"), rows)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peers", required=True, help="The Python of the peers' environment.")
@click.option("--chart", default="docs/speed.svg", type=click.Path(path_type=Path))
def main(data: Path, peers: str, chart: Path) -> None:
    with ExitStack() as stack:
        servers = {}
        for weights in ("int8", "fp32"):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = LocalServer(folder, "--preload", "english", "--weights", weights)
            servers[weights] = stack.enter_context(server)
        command, pipe = [peers, "-m", "benchmarks.speed_peers"], subprocess.PIPE
        process = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))

        def peer(*call: object) -> Any:
            print(json.dumps(call), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        figures = measure(data, *servers.values(), peer)
        click.echo(f"{report(figures)}\n")
        draw(figures, chart)
        click.echo(against_fp32(data, {name: server.client() for name, server in servers.items()}))


if __name__ == "__main__":
    main()
