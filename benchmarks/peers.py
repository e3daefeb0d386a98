"""Record the peers' answers: `python -m benchmarks.peers DATA FOLDER [PROCESSES [PEER...]]`.

This runs in the peers' own environment, on a GPU if there is one. Each gets our `english` model's
base and the intent names as examples. Settings are chosen on validation data: for each data set's
accuracy, and for telling out-of-domain messages. Finished tasks are not run again.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from typing import Any

from datasets import Dataset
from sentence_transformers import SentenceTransformer
from setfit import SetFitModel, Trainer, TrainingArguments
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import Task, all_tasks

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
Answers = list[tuple[str, float]]
"""Each message's best intent, and how sure the peer is that it has one."""
Settings = dict[str, Any]
Peer = Callable[[list[Settings], Task], list[Answers]]

ROUTER_GRID = [{"top_k": 1, "aggregation": "max"}] + [
    {"top_k": k, "aggregation": how} for k in (3, 5, 10) for how in ("mean", "sum")
]
HEAD_GRID = [{"C": c, "score": s} for c in (1, 10, 100, 1_000) for s in ("probability", "logit")]
SETFIT_GRID = [
    {"rate": rate, "iterations": iterations, **head}
    for rate, iterations in ((5e-6, 5), (2e-5, 5), (6e-5, 5), (2e-5, 20), (6e-5, 20))
    for head in HEAD_GRID
]

_vectors: dict[str, list[float]] = {}


@cache
def _encoder() -> SentenceTransformer:
    return SentenceTransformer(MODEL)


def embedded(texts: list[str]) -> list[list[float]]:
    """Embeds each text once, however many settings are tried."""
    if new := [text for text in texts if text not in _vectors]:
        _vectors.update(zip(new, _encoder().encode(new).tolist(), strict=True))
    return [_vectors[text] for text in texts]


def with_names(task: Task) -> dict[str, list[str]]:
    return {
        name: [*texts, re.sub(r"[_/]+", " ", name).lower()] for name, texts in task.intents.items()
    }


def semantic_router(grid: list[Settings], task: Task) -> list[Answers]:
    from semantic_router import IndexedRouter, Route
    from semantic_router.encoders import DenseEncoder

    class RememberingEncoder(DenseEncoder):
        def __call__(self, docs: list[str]) -> list[list[float]]:
            return embedded(docs)

    embedded(texts := [text for text, _ in task.messages])
    routes = [Route(name=name, utterances=own) for name, own in with_names(task).items()]
    routers = (IndexedRouter(RememberingEncoder(name=MODEL), routes, **one) for one in grid)
    return [[(c.name, c.confidence) for c in map(router, texts)] for router in routers]


def regression(grid: list[Settings], task: Task) -> list[Answers]:
    """A logistic regression, on the frozen encoder or else on one that SetFit has tuned."""
    rows = [{"text": t, "label": name} for name, own in with_names(task).items() for t in own]
    texts = [row["text"] for row in rows], [text for text, _ in task.messages]

    @cache
    def embeddings(rate: float, iterations: int) -> list[Any]:
        return list(map(setfit(rows, rate, iterations).encode if rate else embedded, texts))

    @cache
    def scores(rate: float, iterations: int, c: float) -> tuple[list[str], Settings]:
        examples, messages = embeddings(rate, iterations)
        head = LogisticRegression(C=c, max_iter=1000).fit(examples, [row["label"] for row in rows])
        both = {"probability": head.predict_proba, "logit": head.decision_function}
        best = {name: score(messages).max(axis=1).tolist() for name, score in both.items()}
        return head.predict(messages).tolist(), best

    fits = (scores(one.get("rate", 0), one.get("iterations", 0), one["C"]) for one in grid)
    return [
        list(zip(names, best[one["score"]], strict=True))
        for one, (names, best) in zip(grid, fits, strict=True)
    ]


def setfit(rows: list[dict[str, str]], rate: float, iterations: int) -> SetFitModel:
    model = SetFitModel.from_pretrained(MODEL)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            output_dir=scratch,
            batch_size=32,
            num_iterations=iterations,
            body_learning_rate=rate,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        Trainer(model=model, args=arguments, train_dataset=Dataset.from_list(rows)).train()
    return model


def accuracy(task: Task, answers: Answers) -> float:
    pairs = zip(task.messages, answers, strict=True)
    return mean(gold == answer for (_, gold), (answer, _) in pairs if gold is not None)


def auroc(task: Task, answers: Answers) -> float:
    """The same for all settings, if the task has no out-of-domain message."""
    inside = [gold is not None for _, gold in task.messages]
    return 0.5 if all(inside) else roc_auc_score(inside, [score for _, score in answers])


def chosen(pool: Executor, peer: Peer, grid: list[Settings], tasks: list[Task]) -> Settings:
    """The best settings for each data set's accuracy, and for the AUROC of all."""
    results = list(zip(tasks, pool.map(partial(peer, grid), tasks), strict=True))

    def best(measure: Callable[[Task, Answers], float], source: str | None = None) -> Settings:
        own = [(task, answers) for task, answers in results if source in (None, task.source)]
        means = [mean(measure(task, answers[n]) for task, answers in own) for n in range(len(grid))]
        return grid[means.index(max(means))]

    return {task.source: best(accuracy, task.source) for task in tasks} | {"AUROC": best(auroc)}


def record(peer: Peer, settings: Settings, folder: Path, task: Task) -> None:
    if not (path := folder / f"{task.name} {task.draw}.json").exists():
        rejects = any(gold is None for _, gold in task.messages)
        both = peer([settings[task.source], *[settings["AUROC"]] * rejects], task)
        pairs = zip(both[0], both[-1], strict=True)
        path.write_text(json.dumps([(name, score) for (name, _), (_, score) in pairs]))


def main(data: Path, results: Path, processes: int, names: list[str]) -> None:
    validation = [t for t in all_tasks(data, "valid") if not t.draw and "10-shot" not in t.name]
    peers = {
        "semantic-router": (semantic_router, ROUTER_GRID),
        "Logistic regression": (regression, HEAD_GRID),
        "SetFit": (regression, SETFIT_GRID),
    }
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        for name in names or peers:
            peer, grid = peers[name]
            (folder := results / name).mkdir(parents=True, exist_ok=True)
            if not (path := folder / "settings.json").exists():
                path.write_text(json.dumps(chosen(pool, peer, grid, validation)))
            settings = json.loads(path.read_bytes())
            print(name, settings, flush=True)
            list(pool.map(partial(record, peer, settings, folder), all_tasks(data)))


if __name__ == "__main__":
    count, *asked = sys.argv[3:] or ["1"]
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(count), asked)
