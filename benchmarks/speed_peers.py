"""The peers' side of `benchmarks.speed`, in their own environment: a line of JSON in, one out."""

import asyncio
import json
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import grpc
import uvloop
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import FastEmbedEncoder

from benchmarks.timing import seconds
from intentd.v1 import intent_service_pb2 as pb
from intentd.v1 import intent_service_pb2_grpc as stubs

ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = {"fp32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
Intents = dict[str, list[str]]
_routers: dict[str, IndexedRouter] = {}


@cache
def _model(weights: str) -> str:
    name, source = f"{ONNX_MODEL}-{weights}", ModelSource(hf=ONNX_MODEL)
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, 384, FILES[weights])
    return name


@cache
def _encoder(weights: str, threads: int) -> FastEmbedEncoder:
    return FastEmbedEncoder(name=_model(weights), threads=threads)


def teach(weights: str, threads: int, intents: Intents) -> float:
    encoder = _encoder(weights, threads)
    routes = [Route(name=name, utterances=own) for name, own in intents.items()]
    return seconds(
        lambda: _routers.update({f"{weights}-{threads}": IndexedRouter(encoder, routes)})
    )


def classify(router: str, texts: list[str]) -> list[float]:
    return [seconds(_routers[router], text) for text in texts]


def encode(weights: str, threads: int, size: int, texts: list[str]) -> float:
    """Sorted by length, so that a batch has little padding."""
    model = _encoder(weights, threads)._client
    return seconds(lambda: list(model.embed(sorted(texts, key=len), batch_size=size)))


def setfit(intents: Intents) -> float:
    from benchmarks import peers

    rows = [{"text": text, "label": name} for name, own in intents.items() for text in own]
    return seconds(peers.setfit, rows, 2e-5, 5)


class Servicer(stubs.IntentServiceServicer):
    """Our `Classify` and nothing else. The bot's id names the router, and how many threads call it.

    With none, it runs on the event loop.
    """

    async def Classify(self, request: Any, _context: object) -> pb.ClassifyResponse:
        name, threads = request.bot_id.split(".")
        router, loop = _routers[name], asyncio.get_running_loop()
        if threads == "0":
            choice = router(request.text)
        else:
            choice = await loop.run_in_executor(_pool(int(threads)), router, request.text)
        return pb.ClassifyResponse(intent=choice.name, confidence=choice.confidence)


_pool = cache(ThreadPoolExecutor)


def serve() -> str:
    """Start a server on the same gRPC library and event loop as ours, and give its address."""
    address = Future[str]()

    async def run() -> None:
        server = grpc.aio.server()
        stubs.add_IntentServiceServicer_to_server(Servicer(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        address.set_result(f"127.0.0.1:{port}")
        await server.wait_for_termination()

    threading.Thread(target=uvloop.run, args=(run(),), daemon=True).start()
    return address.result()


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The libraries print progress.
    calls = {call.__name__: call for call in (teach, classify, encode, setfit, serve)}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(calls[name](*arguments)), file=answers, flush=True)
    os._exit(0)  # The server's thread has no other end.
