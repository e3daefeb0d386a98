"""Obuchowski and Lew's tables, and a served capsule bot: `python -m benchmarks.capsule DATA`."""

import asyncio
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median, stdev

import click
import torch

from benchmarks.datasets import Task, corpus, few_shot, full
from benchmarks.running import judge, percent, table, teach
from benchmarks.timing import p99, seconds
from intentd import Client
from intentd_server.arrays import Floats
from intentd_server.cpu import usable_cores
from intentd_server.encoders.catalog import BUILT_IN, default_cache
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.opening import open_encoder
from intentd_server.encoders.word_vectors import Glove, word_vectors
from intentd_server.evaluation.metrics import score
from intentd_server.training.capsule_training import lessons, predict, train
from tests.harness.server import LocalServer

SEEDS = range(5)
CACHE = default_cache()
NETWORKS = {"`capsule`": True, "The same network without capsules": False}
# Their paper's Tables 1 and 2, in %: AskUbuntu, WebApp and ATIS.
PUBLISHED = {
    "Paper: Transformer-Capsule, on GloVe": (98, 92, 98.89),
    "Paper: Subword Semantic Hashing": (94, 85, None),
    "Paper: Watson": (92, 83, None),
    "Paper: LUIS": (90, 81, None),
    "Paper: Botfuel": (90, 80, None),
    "Paper: Rasa": (86, 74, None),
    "Paper: Recast": (86, 75, None),
    "Paper: Dialogflow": (85, 80, None),
    "Paper: Snips": (83, 78, None),
    "Paper: WAIS": (None, None, 98.61),
    "Paper: Capsule-NLU": (None, None, 95.0),
}


@cache
def _source(glove: Path | None) -> Encoder | Glove:
    if glove:
        return Glove.open(glove, CACHE)
    return asyncio.run(open_encoder(BUILT_IN["english"], CACHE, "int8", "cpu"))


def accuracy(task: Task, glove: Path | None, capsules: bool, seed: int) -> float:
    """A test label that the training set lacks counts as a mistake."""
    torch.set_num_threads(1)

    def vectors(texts: list[str]) -> list[Floats]:
        return [word_vectors(_source(glove), [text])[0] for text in texts]

    network = train(lessons(task.intents, vectors), seed=seed, capsules=capsules)
    texts, names = [text for text, _ in task.messages], sorted(task.intents)
    chosen = predict(network, [torch.from_numpy(own) for own in vectors(texts)]).argmax(dim=1)
    return mean(names[n] == gold for n, (_, gold) in zip(chosen, task.messages, strict=True))


def tables(client: Client, data: Path, glove: Path | None) -> str:
    """With one label per sentence, the paper's micro F1 is accuracy."""
    tasks = corpus(data, "AskUbuntu"), corpus(data, "WebApplications"), full(data, "ATIS")
    rows = []
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        runs = {
            name: [pool.map(partial(accuracy, task, glove, capsules), SEEDS) for task in tasks]
            for name, capsules in NETWORKS.items()
        }
        for name, by_task in runs.items():
            spreads = ((mean(own), stdev(own), max(own)) for own in map(list, by_task))
            rows.append([name, *("{} ± {} ({})".format(*map(percent, own)) for own in spreads)])
    for method in ("adaptive", "prototype"):
        judged = (judge(client, teach(client, task, None, method), task) for task in tasks)
        rows.append([f"`{method}`", *(percent(score(own).accuracy) for own in judged)])
    rows += [[name, *(f"{v:g}" if v else "–" for v in own)] for name, own in PUBLISHED.items()]
    return table(("System", "AskUbuntu", "WebApp", "ATIS"), rows)


def serving(client: Client, data: Path, _glove: Path | None) -> str:
    """Train through the server, while another bot answers a message every 50 ms or so."""
    rows = []
    for task in (full(data, "ATIS"), few_shot(data, "BANKING77", 10), full(data, "BANKING77")):
        adaptive, texts = teach(client, task, None, "adaptive"), [t for t, _ in task.messages]
        start, meanwhile = time.perf_counter(), []
        capsule = teach(client, task, None, "capsule")
        for text in cycle(texts):
            if client.get_bot(capsule, examples=False).training.state in ("ready", "failed"):
                break
            meanwhile.append(seconds(client.classify, adaptive, text))
            time.sleep(0.05)
        client.wait_until_trained(capsule)
        trained, bots = time.perf_counter() - start, (capsule, adaptive)
        latencies = zip(
            *([seconds(client.classify, b, t) for b in bots] for t in texts[:500]), strict=True
        )
        scores = [score(judge(client, bot, task)) for bot in bots]
        rows.append(
            [
                task.name,
                f"{trained:.0f}",
                f"{1000 * p99(meanwhile):.0f}",
                " / ".join(f"{1000 * median(own):.1f}" for own in latencies),
                " / ".join(percent(own.accuracy) for own in scores),
                " / ".join(f"{own.calibration_error:.3f}" for own in scores),
            ]
        )
    header = "Bot", "Train, s", "Another bot's p99, ms", "Median, ms", "Accuracy", "ECE"
    return table(header, rows)


PARTS = {"tables": tables, "serving": serving}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--glove", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(data: Path, parts: tuple[str, ...], glove: Path | None) -> None:
    _source(glove)  # Prepared once, before the workers all try to.
    options = ["--glove", str(glove)] if glove else []
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), *options) as server,
        server.client() as client,
    ):
        for part in parts or PARTS:
            click.echo(f"{PARTS[part](client, data, glove)}\n")


if __name__ == "__main__":
    main()
