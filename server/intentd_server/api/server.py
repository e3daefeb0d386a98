"""Putting the server together, starting it and stopping it."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from intentd_server.access.keyring import Keyring, check_exposure
from intentd_server.api.decoding import Decoder
from intentd_server.api.gateway import Gateway, Quotas
from intentd_server.api.grpc_server import serving_grpc
from intentd_server.api.http_server import serving_http
from intentd_server.api.listening import Listening
from intentd_server.api.metrics import Metrics
from intentd_server.service import ServiceConfig, running_service
from intentd_server.store.opening import described, is_url, open_database
from intentd_server.store.store import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerConfig:
    listening: Listening
    store: str = field(repr=False)
    service: ServiceConfig
    quotas: Quotas
    max_bots: int
    preload: Sequence[str]
    grace_seconds: float
    api_key: str | None = field(repr=False)


@asynccontextmanager
async def running_server(config: ServerConfig) -> AsyncIterator[tuple[str, str]]:
    """Serve until the block ends, then let running calls finish. Yields the address and the URL."""
    listening, grace = config.listening, config.grace_seconds
    check_exposure(listening.host, config.api_key, has_keys=_exists(config.store))
    if listening.tls:
        listening.tls.context()
    async with AsyncExitStack() as stack:
        store = Store(stack.enter_context(open_database(config.store)), config.max_bots)
        logger.info("Bots are stored in %s", described(config.store))
        service = await stack.enter_async_context(running_service(store, config.service))
        keyring = Keyring(store, service.workers, config.api_key, listening.host)
        await keyring.refresh()
        check_exposure(listening.host, config.api_key, has_keys=len(keyring) > 0)
        await service.start(config.preload, keyring.refresh)

        gateway = Gateway(service, keyring, config.quotas)
        decoder = Decoder(service.workers)
        metrics = Metrics(service, gateway)
        # A full collection would walk all that was imported, and stall every call meanwhile.
        gc.freeze()
        http, rpc = AsyncExitStack(), AsyncExitStack()
        # Side by side, so that the two together keep to the grace period.
        stack.push_async_callback(lambda: asyncio.gather(rpc.aclose(), http.aclose()))
        calls = serving_grpc(gateway, decoder, metrics, listening, grace)
        address = await rpc.enter_async_context(calls)
        pages = serving_http(gateway, decoder, metrics, service.workers, listening, grace)
        yield address, await http.enter_async_context(pages)


def _exists(store: str) -> bool:
    """So that a refusal leaves no new file behind."""
    return is_url(store) or Path(store).expanduser().exists()
