"""The peers' side of `benchmarks.speed`, in their own environment: a line of JSON in, one out."""

import json
import os
import sys
import tempfile
from functools import cache
from typing import Any

from datasets import Dataset
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import FastEmbedEncoder, HuggingFaceEncoder
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.peers import MODEL, SETFIT_ITERATIONS
from benchmarks.timing import seconds

ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
Intents = dict[str, list[str]]
_routers: dict[str, IndexedRouter] = {}


@cache
def _encoder(kind: str) -> Any:
    if kind == "torch":
        return HuggingFaceEncoder(name=MODEL, device="cpu")
    source = ModelSource(hf=ONNX_MODEL)
    TextEmbedding.add_custom_model(ONNX_MODEL, PoolingType.MEAN, True, source, dim=384)
    return FastEmbedEncoder(name=ONNX_MODEL)


def teach(kind: str, intents: Intents) -> float:
    encoder, routes = _encoder(kind), [Route(name=n, utterances=own) for n, own in intents.items()]
    return seconds(lambda: _routers.update({kind: IndexedRouter(encoder, routes)}))


def classify(kind: str, texts: list[str]) -> list[float]:
    return [seconds(_routers[kind], text) for text in texts]


def encode(texts: list[str]) -> float:
    return seconds(_encoder("fastembed"), texts)


def setfit(intents: Intents) -> float:
    rows = Dataset.from_list([{"text": t, "label": n} for n, own in intents.items() for t in own])
    model = SetFitModel.from_pretrained(MODEL, device="cpu")
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"batch_size": 32, "num_iterations": SETFIT_ITERATIONS, "save_strategy": "no"}
        arguments = TrainingArguments(output_dir=scratch, report_to="none", **settings)
        return seconds(Trainer(model=model, args=arguments, train_dataset=rows).train)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The libraries print progress.
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        call = {"teach": teach, "classify": classify, "encode": encode, "setfit": setfit}[name]
        print(json.dumps(call(*arguments)), file=answers, flush=True)
