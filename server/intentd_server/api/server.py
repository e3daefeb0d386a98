"""Putting the server together, starting it and stopping it."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from intentd.v1 import intent_service_pb2_grpc
from intentd_server import limits
from intentd_server.api.access import RequireKey, check_exposure
from intentd_server.api.servicer import Servicer
from intentd_server.bots.encoder_pool import EncoderConfig, EncoderPool
from intentd_server.bots.evaluator import Evaluator
from intentd_server.bots.loaded import LoadedBots
from intentd_server.bots.reader import Reader
from intentd_server.bots.workers import Workers
from intentd_server.bots.writer import Writer
from intentd_server.errors import SetupError
from intentd_server.store.bot_store import BotStore
from intentd_server.store.database import open_database

logger = logging.getLogger(__name__)

SERVICE_NAME = "intentd.v1.IntentService"

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Otherwise a second server silently shares the port.
    ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
    # The SDK pings every 30 s; by default that would earn it too_many_pings.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.keepalive_permit_without_calls", 1),
)


@dataclass(frozen=True)
class ServerConfig:
    host: str
    port: int
    store: str
    encoders: EncoderConfig
    preload: Sequence[str]
    threads: int
    memory_budget_bytes: int
    max_wait_seconds: float
    grace_seconds: float
    api_key: str | None = field(repr=False)
    tls: tuple[Path, Path] | None
    """The private key and the certificate chain."""


@asynccontextmanager
async def running_server(config: ServerConfig) -> AsyncIterator[str]:
    """Serve until the block ends, then let running calls finish. Yields the address."""
    check_exposure(config.host, config.api_key)
    async with AsyncExitStack() as stack:
        store = BotStore(stack.enter_context(open_database(config.store)))
        workers = Workers(config.threads)
        stack.push_async_callback(workers.close)
        encoders = EncoderPool(config.encoders, config.threads)
        loaded = LoadedBots(store, encoders, workers, config.memory_budget_bytes)
        parts = store, loaded, encoders, workers
        reader = Reader(store, loaded, workers, config.max_wait_seconds)
        stack.callback(reader.queue.close)
        servicer = Servicer(reader, Writer(*parts), Evaluator(*parts), encoders, workers)

        interceptors = [RequireKey(config.api_key)] if config.api_key else []
        server = grpc.aio.server(interceptors=interceptors, options=_OPTIONS)
        intent_service_pb2_grpc.add_IntentServiceServicer_to_server(servicer, server)
        checks = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        await checks.set(SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection(
            (SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME), server
        )

        await _warm_up(encoders, config.preload, store.encoders_in_use())
        address = _bind(server, config)
        await server.start()
        stack.push_async_callback(server.stop, config.grace_seconds)
        stack.push_async_callback(checks.enter_graceful_shutdown)
        yield address


async def _warm_up(encoders: EncoderPool, wanted: Sequence[str], in_use: Sequence[str]) -> None:
    for alias in (*wanted, *encoders.config.spaces):
        await encoders.get(alias)
    for alias in in_use:
        try:
            await encoders.get(alias)
        except SetupError as error:  # The other bots can still be served.
            logger.warning("%s", error)


def _bind(server: grpc.aio.Server, config: ServerConfig) -> str:
    host = f"[{config.host.strip('[]')}]" if ":" in config.host else config.host
    address = f"{host}:{config.port}"
    try:
        if config.tls:
            key, chain = (path.read_bytes() for path in config.tls)
            port = server.add_secure_port(address, grpc.ssl_server_credentials([(key, chain)]))
        else:
            port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise SetupError(
            f"Cannot listen on {address}. If another program has the port, choose one with --port"
            + ("; also check that --tls-key and --tls-cert are a PEM pair." if config.tls else ".")
        ) from error
    return f"{host}:{port}"
