"""Putting the server together, starting it and stopping it."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from intentd_server.access.keyring import check_exposure
from intentd_server.api.decoding import Decoder
from intentd_server.api.gateway import Gateway, Quotas
from intentd_server.api.grpc_server import serving_grpc
from intentd_server.api.http_server import serving_http
from intentd_server.api.listening import Listening
from intentd_server.api.metrics import Metrics
from intentd_server.api.tracing import TracingConfig, running_tracing
from intentd_server.app import ServiceConfig, running_service
from intentd_server.nlu.warming import warm_up
from intentd_server.store.opening import is_url
from intentd_server.threads import tune_process


@dataclass(frozen=True)
class ServerConfig:
    listening: Listening
    store: str = field(repr=False)
    service: ServiceConfig
    quotas: Quotas
    grace_seconds: float
    tracing: TracingConfig


@asynccontextmanager
async def running_server(config: ServerConfig) -> AsyncIterator[tuple[str, str]]:
    """Serve until the block ends, then let running calls finish. Yields the address and the URL."""
    listening, grace = config.listening, config.grace_seconds
    check_exposure(listening.host, config.service.api_key, has_keys=_exists(config.store))
    if listening.tls:
        listening.tls.context()
    tune_process()
    async with AsyncExitStack() as stack:
        tracing = await stack.enter_async_context(running_tracing(config.tracing))
        service = await stack.enter_async_context(running_service(config.store, config.service))
        service.threads.switch_sooner_beside_long_jobs()
        if loaded := next(iter(service.encoders.loaded.values()), None):
            await service.threads.quick.run(warm_up, loaded.encoder, loaded.learned)
        gateway = Gateway(service, service.keyring, config.quotas, tracing)
        decoder = Decoder(service.threads)
        metrics = Metrics(service, gateway)
        # A full collection would walk all that was imported, and stall every call meanwhile.
        gc.freeze()
        http, rpc = AsyncExitStack(), AsyncExitStack()
        # Side by side, so that the two together keep to the grace period.
        stack.push_async_callback(lambda: asyncio.gather(rpc.aclose(), http.aclose()))
        calls = serving_grpc(gateway, decoder, metrics, listening, grace)
        address = await rpc.enter_async_context(calls)
        pages = serving_http(gateway, decoder, metrics, service.threads, listening, grace)
        yield address, await http.enter_async_context(pages)


def _exists(store: str) -> bool:
    """So that a refusal leaves no new file behind."""
    return is_url(store) or Path(store).expanduser().exists()
