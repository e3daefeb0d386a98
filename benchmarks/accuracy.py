"""Measure every method and encoder through the SDK, and rewrite the tables in docs/accuracy.md.

`python -m benchmarks.accuracy DATA [ENCODER...] [--only SOURCE]`. The tables are written from
benchmarks/results, where what is not measured again keeps the figures of its last run.
"""

import hashlib
import json
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import mean

import click
import numpy as np
from tqdm import tqdm

from benchmarks import conversation, report
from benchmarks.datasets import Task, all_tasks, home_tasks, turn_tasks
from benchmarks.refit import OVERLAPPING, refit
from benchmarks.running import ask, judged, teach
from intentd import Result
from intentd_server.encoders.adapter import Adapter
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.evaluation.metrics import Judged, score
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.methods import CLOSED_FORMS
from intentd_server.weights_file import SHIPPED
from tests.harness.server import LocalServer

WORK = Path(__file__).with_name(".work")
RESULTS = Path(__file__).with_name("results")
SOURCES = (
    "conversation", "sgd-yes-no", "ToolE", "HINT3", "BANKING77", "BANKING77-OOS", "Home", "xSID",
    *OVERLAPPING,
)  # fmt: skip


def weights_for(data: Path, encoder: str, variant: str) -> Path:
    """Weights beside the shipped ones: a refit without a source, or `raw` for identity spaces."""
    shipped = SHIPPED / f"{encoder}.safetensors"
    digest = hashlib.sha256(shipped.read_bytes()).hexdigest()[:12]
    if (file := WORK / "weights" / digest / f"{variant}.safetensors").exists():
        return file
    file.parent.mkdir(parents=True, exist_ok=True)
    if variant in OVERLAPPING:
        refit(data, encoder, file, without=variant)
        return file
    learned = MetaWeights.read(shipped)
    identity = np.eye(learned.spaces.dimension, dtype=np.float32)
    spaces = replace(learned.spaces, classifier=identity, detector=identity)
    adapter = Adapter.for_model(learned.weights_digest, [shipped])
    replace(learned, spaces=spaces).write(file, adapter.tensors)
    return file


def measure(
    data: Path, encoder: str, tasks: list[Task], sources: Collection[str]
) -> Iterator[report.Record]:
    # Many tasks share their messages. Remembering embeddings changes no answer.
    options = ["--remember-texts", "50000"]
    for alias in ("raw", *(source for source in OVERLAPPING if source in sources)):
        file = weights_for(data, encoder, alias)
        options += ["--add-encoder", f"{alias}={BUILT_IN[encoder]}", "--spaces", f"{alias}={file}"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), *options) as server,
        server.client() as client,
    ):
        if encoder in report.CONVERSATION_ENCODERS and "conversation" in sources:
            for cases in ("conversation", "reports"):
                counts = conversation.score(client, encoder, cases)
                yield {"system": "cases", "encoder": encoder, "task": cases, "counts": counts}
        by_default = home_tasks(data, report.HOME_ENCODERS.get(encoder, ())) + turn_tasks(data)
        chosen = [task for task in tasks + by_default if task.source in sources]
        for task in tqdm(chosen, desc=encoder, unit="bot"):
            alias = task.source if task.source in OVERLAPPING else encoder
            methods = ["adaptive"] if task in by_default else CLOSED_FORMS
            systems = {method: (alias, method) for method in methods}
            if task.source in report.SPACES_SOURCES:
                systems["raw"] = "raw", "prototype"
            for system, settings in systems.items():
                bot = teach(client, task, *settings)
                results = ask(client, bot, task)
                refused = {"refused": refused_share(task, results)}
                yield record(system, encoder, task, judged(task, results)) | refused
                client.delete_bot(bot)


def refused_share(task: Task, results: list[Result]) -> float:
    """Of the messages that have an intent, those that were rejected as refusals."""
    pairs = zip(task.messages, results, strict=True)
    return mean(r.out_of_domain and bool(r.refused_intent) for (_, gold), r in pairs if gold)


def peer_records(tasks: list[Task]) -> Iterator[report.Record]:
    for folder in sorted((WORK / "peers").glob("*")):
        for task in tasks:
            # A data set counts only once all of its draws are there.
            files = {
                t.draw: folder / f"{t.name} {t.draw}.json" for t in tasks if t.name == task.name
            }
            if not all(file.exists() for file in files.values()):
                continue
            answers = json.loads(files[task.draw].read_bytes())
            pairs = zip(task.messages, answers, strict=True)
            own = [Judged(gold, best, True, p, -p) for (_, gold), (best, p) in pairs]
            yield record(folder.name, "english", task, own)


def record(system: str, encoder: str, task: Task, answers: list[Judged]) -> report.Record:
    return {"system": system, "encoder": encoder, "task": task.name, **asdict(score(answers))}


def save(name: str, records: Sequence[report.Record]) -> None:
    """One JSON object a line. New records replace those of the same system and task."""
    file, new = RESULTS / f"{name}.jsonl", {(one["system"], one["task"]) for one in records}
    kept = [one for one in _saved([file]) if (one["system"], one["task"]) not in new]
    RESULTS.mkdir(exist_ok=True)
    file.write_text("".join(f"{json.dumps(one)}\n" for one in (*kept, *records)))


def _saved(files: Sequence[Path]) -> list[report.Record]:
    lines = (line for file in files if file.exists() for line in file.read_text().splitlines())
    return list(map(json.loads, lines))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("encoders", nargs=-1, type=click.Choice(list(BUILT_IN)))
@click.option("--only", multiple=True, type=click.Choice(SOURCES), help="Repeatable.")
@click.option("--tables-only", is_flag=True, help="Measure nothing of ours.")
def main(data: Path, encoders: tuple[str, ...], only: tuple[str, ...], tables_only: bool) -> None:
    tasks = list(all_tasks(data))
    for encoder in () if tables_only else encoders or BUILT_IN:
        save(encoder, list(measure(data, encoder, tasks, only or SOURCES)))
    if peers := list(peer_records(tasks)):
        save("peers", peers)
        files = sorted(WORK.glob("peers/*/settings.json"))
        settings = {file.parent.name: json.loads(file.read_bytes()) for file in files}
        (RESULTS / "peer-settings.json").write_text(json.dumps(settings, indent=1) + "\n")
    report.write(_saved([RESULTS / f"{name}.jsonl" for name in (*BUILT_IN, "peers")]), tasks, data)


if __name__ == "__main__":
    main()
