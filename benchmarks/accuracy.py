"""Measure every method and encoder through the SDK, and rewrite the tables in docs/accuracy.md.

`python -m benchmarks.accuracy DATA [ENCODER...]`. Encoders that are not named keep the figures of
their last run, and so do the peers unless `benchmarks.peers` has left their answers.
"""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from statistics import mean

import numpy as np
from tqdm import tqdm

from benchmarks import conversation, report
from benchmarks.datasets import Task, all_tasks, home_tasks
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


def variant_files(data: Path, encoder: str) -> dict[str, Path]:
    """Weights beside the shipped ones: refits without a source, and identity spaces."""
    shipped = SHIPPED / f"{encoder}.safetensors"
    folder = WORK / "weights" / hashlib.sha256(shipped.read_bytes()).hexdigest()[:12]
    files = {name: folder / f"{name}.safetensors" for name in (*OVERLAPPING, "raw")}
    for source in OVERLAPPING:
        if not files[source].exists():
            refit(data, encoder, files[source], without=source)
    learned = MetaWeights.read(shipped)
    identity = np.eye(learned.spaces.dimension, dtype=np.float32)
    spaces = replace(learned.spaces, classifier=identity, detector=identity)
    adapter = Adapter.for_model(learned.weights_digest, [shipped])
    replace(learned, spaces=spaces).write(files["raw"], adapter.tensors)
    return files


def measure(data: Path, encoder: str, tasks: list[Task]) -> Iterator[report.Record]:
    # Many tasks share their messages. Remembering embeddings changes no answer.
    options = ["--remember-texts", "50000"]
    for alias, file in variant_files(data, encoder).items():
        options += ["--add-encoder", f"{alias}={BUILT_IN[encoder]}", "--spaces", f"{alias}={file}"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalServer(Path(scratch), *options) as server,
        server.client() as client,
    ):
        if encoder in report.CONVERSATION_ENCODERS:
            counts = conversation.score(client, english=encoder)
            yield {"system": "conversation", "encoder": encoder, "task": "", "counts": counts}
        home = home_tasks(data, report.HOME_ENCODERS.get(encoder, ()))
        for task in tqdm(tasks + home, desc=encoder, unit="bot"):
            alias = task.source if task.source in OVERLAPPING else encoder
            methods = ["adaptive"] if task in home else CLOSED_FORMS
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


def main(data: Path, encoders: list[str]) -> None:
    tasks = list(all_tasks(data))
    for encoder in encoders or BUILT_IN:
        records = list(measure(data, encoder, tasks))
        (WORK / f"{encoder}.json").write_text(json.dumps(records))
    saved = [r for alias in BUILT_IN for r in json.loads((WORK / f"{alias}.json").read_bytes())]
    report.write([*saved, *peer_records(tasks)], tasks, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
