"""How `adaptive` grows: `python -m benchmarks.scaling DATA [landmarks]`. Linux only."""

import asyncio
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.datasets import full
from benchmarks.running import percent, table
from benchmarks.timing import seconds
from intentd_server.domain.content import Content
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN, default_cache
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.nlu.intents.adaptive import Adaptive
from intentd_server.nlu.intents.examples import Examples, texts_to_embed
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.nlu.intents.regression import MAX_LANDMARKS
from intentd_server.weights_file import SHIPPED
from tests.harness.server import LocalServer

SIZES = ((150, 5), (100, 50), (2_000, 50))
EDITS = 5
HEADER = (
    "Intents",
    "Examples",
    "Teach, s",
    "One more, ms",
    "Settled after, s",
    "Load, s",
    "Median answer, ms",
    "Peak memory, MB",
)


def synthetic(data: Path, intents: int, each: int) -> dict[str, list[str]]:
    """CLINC150's intents, repeated with a product number each until there are enough."""
    source = islice(cycle(full(data, "CLINC150").intents.items()), intents)
    return {
        f"{name}_{n}": [f"{text} for item {n}" for text in texts[:each]]
        for n, (name, texts) in enumerate(source)
    }


def measure(data: Path, intents: int, each: int) -> list[str]:
    bot, messages = synthetic(data, intents, each), full(data, "CLINC150", "valid").messages[::10]
    edited = list(bot)[:EDITS]
    for name in edited:  # The largest bot ends at the limit.
        bot[name].pop()
    with tempfile.TemporaryDirectory() as scratch:
        with (
            LocalServer(Path(scratch), "--preload", "english") as server,
            server.client() as client,
        ):
            teach = seconds(client.upsert_intents, "bot", bot, language="en")
            added = []
            for name, (text, _) in zip(edited, messages, strict=False):
                added.append(seconds(client.upsert_intents, "bot", {name: [text]}, mode="append"))
            # A label waits for the full fit.
            settle = seconds(client.set_label, "bot", "settled", client.get_bot("bot").revision)
            answer = median(seconds(client.classify, "bot", text) for text, _ in messages)
            stored, peak = client.get_bot("bot"), server.memory("VmHWM") // 10**6
        with LocalServer(Path(scratch)) as server, server.client() as client:
            load = seconds(client.classify, "bot", "hello")
    counts = len(stored.intents), stored.example_count
    times = [f"{value:.3g}" for value in (teach, 1000 * median(added), settle, load, 1000 * answer)]
    return [*(f"{count:,}" for count in counts), *times, f"{peak:,}"]


def landmarks_against_exact(data: Path) -> str:
    task, cache = full(data, "BANKING77"), default_cache()
    content = Content.of({name: tuple(texts) for name, texts in task.intents.items()})
    messages = [text for text, _ in task.messages]
    encoder = open_exported(asyncio.run(exported(BUILT_IN["english"], cache)))
    texts = [*texts_to_embed(content), *messages]
    vectors = dict(zip(texts, encoder.vectors(texts), strict=True))
    spaces = MetaWeights.read(SHIPPED / "english.safetensors").spaces
    examples = Examples.of(content, vectors, spaces.dimension)
    rows = []
    for limit in (MAX_LANDMARKS, len(examples.texts)):
        method = Adaptive(examples, spaces, max_landmarks=limit)
        scores = method.evidence(messages, np.array([vectors[text] for text in messages])).scores
        pairs = zip(scores.argmax(axis=1), task.messages, strict=True)
        rows.append([f"{limit:,}", percent(mean(examples.names[i] == y for i, (_, y) in pairs))])
    return table(("Landmarks", "Accuracy on all of BANKING77"), rows, labels=0)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if sys.argv[2:] == ["landmarks"]:
        print(landmarks_against_exact(folder))
    else:
        print(table(HEADER, (measure(folder, *size) for size in SIZES), labels=0))
