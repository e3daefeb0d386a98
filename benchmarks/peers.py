"""Record the answers of semantic-router and SetFit: `python -m benchmarks.peers DATA FOLDER`.

This runs in the peers' own environment. Each gets our `english` model and the intent names as
examples, and its settings are chosen on validation data. Finished tasks are not run again.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

from datasets import Dataset
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder
from sentence_transformers import SentenceTransformer
from setfit import SetFitModel, Trainer, TrainingArguments
from sklearn.linear_model import LogisticRegression

from benchmarks.datasets import Task, all_tasks, few_shot, hint3

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
Answers = list[tuple[str, float]]
Settings = dict[str, Any]

ROUTER_GRID = [{"top_k": 1, "aggregation": "max"}] + [
    {"top_k": k, "aggregation": how} for k in (3, 5, 10) for how in ("mean", "sum")
]
# More pairs per example would take hours on two cores, so the search is over the step size.
SETFIT_ITERATIONS = 5
SETFIT_GRID = [{"rate": rate, "C": c} for rate in (2e-5, 6e-5, 2e-4) for c in (1, 10, 100)]

_vectors: dict[str, list[float]] = {}


@cache
def _encoder() -> SentenceTransformer:
    return SentenceTransformer(MODEL, device="cpu")


class RememberingEncoder(DenseEncoder):
    """Embeds each text once, however many settings are tried."""

    def __call__(self, docs: list[str]) -> list[list[float]]:
        if new := [text for text in docs if text not in _vectors]:
            _vectors.update(zip(new, _encoder().encode(new).tolist(), strict=True))
        return [_vectors[text] for text in docs]


def with_names(task: Task) -> dict[str, list[str]]:
    return {
        name: [*texts, re.sub(r"[_/]+", " ", name).lower()] for name, texts in task.intents.items()
    }


def semantic_router(task: Task, grid: list[Settings]) -> list[Answers]:
    encoder = RememberingEncoder(name=MODEL)
    texts = [text for text, _ in task.messages]
    encoder(texts)
    routes = [Route(name=name, utterances=own) for name, own in with_names(task).items()]
    routers = (IndexedRouter(encoder, routes, **settings) for settings in grid)
    return [[(c.name, c.confidence) for c in map(router, texts)] for router in routers]


def setfit(task: Task, grid: list[Settings]) -> list[Answers]:
    rows = [{"text": t, "label": name} for name, own in with_names(task).items() for t in own]

    @cache
    def embeddings(rate: float) -> tuple[Any, Any]:
        model = SetFitModel.from_pretrained(MODEL, device="cpu")
        with tempfile.TemporaryDirectory() as scratch:
            arguments = TrainingArguments(
                output_dir=scratch,
                batch_size=32,
                num_iterations=SETFIT_ITERATIONS,
                body_learning_rate=rate,
                save_strategy="no",
                report_to="none",
            )
            Trainer(model=model, args=arguments, train_dataset=Dataset.from_list(rows)).train()
        return model.encode([r["text"] for r in rows]), model.encode([t for t, _ in task.messages])

    results = []
    for settings in grid:
        examples, messages = embeddings(settings["rate"])
        # SetFit's own head, refitted so that each C does not train the body again.
        head = LogisticRegression(C=settings["C"], max_iter=1000)
        head.fit(examples, [row["label"] for row in rows])
        results.append(
            [(str(head.classes_[p.argmax()]), float(p.max())) for p in head.predict_proba(messages)]
        )
    return results


def accuracy(task: Task, answers: Answers) -> float:
    pairs = zip(task.messages, answers, strict=True)
    return mean(gold == answer for (_, gold), (answer, _) in pairs if gold is not None)


def record(
    peer: Callable[[Task, list[Settings]], list[Answers]],
    grid: list[Settings],
    validation: Iterable[Task],
    tasks: Iterable[Task],
    folder: Path,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (chosen := folder / "settings.json").exists():
        scores = [[accuracy(task, answers) for answers in peer(task, grid)] for task in validation]
        means = [mean(column) for column in zip(*scores, strict=True)]
        print(folder.name, *zip(grid, means, strict=True), sep="\n", flush=True)
        chosen.write_text(json.dumps(grid[means.index(max(means))]))
    for task in tasks:
        if not (path := folder / f"{task.name} {task.draw}.json").exists():
            path.write_text(json.dumps(peer(task, [json.loads(chosen.read_text())])[0]))
            print(folder.name, task.name, task.draw, "done", flush=True)


def main(data: Path, folder: Path) -> None:
    small = [few_shot(data, "HWU64", 5, "valid"), hint3(data, "sofmattress", "valid")]
    wide = [*small, few_shot(data, "BANKING77", 5, "valid"), hint3(data, "curekart", "valid")]
    record(semantic_router, ROUTER_GRID, wide, all_tasks(data), folder / "semantic-router")
    record(setfit, SETFIT_GRID, small, all_tasks(data), folder / "SetFit")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
