"""The HTTP port: the Connect API, Rasa's, the console, metrics and a health check."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import grpc
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from intentd_server.access.keyring import Keyring, is_loopback
from intentd_server.api.connect import Connect, error_response
from intentd_server.api.decoding import Decoder
from intentd_server.api.gateway import SERVICE, Gateway
from intentd_server.api.listening import DEFAULT_HTTP_PORT, Listening
from intentd_server.api.metrics import Metrics
from intentd_server.api.rasa.routes import RasaRoutes
from intentd_server.api.status import status_of
from intentd_server.domain.errors import PermissionDeniedError, ServiceError, SetupError
from intentd_server.domain.key import ALL_BOTS
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)

_CONSOLE = Path(__file__).parents[1] / "console"
_OPENAPI = Path(__file__).with_name("openapi.json")
# Not from the system's table, which on some machines calls JavaScript plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES |= {".svg": "image/svg+xml", ".json": "application/json"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@asynccontextmanager
async def serving_http(
    gateway: Gateway,
    decoder: Decoder,
    metrics: Metrics,
    threads: Threads,
    listening: Listening,
    grace: float,
) -> AsyncIterator[str]:
    """Serve until the block ends, then let running calls finish. Yields the URL."""
    app = web.Application(middlewares=[_same_origin(gateway.keyring)])
    app.router.add_post(
        f"/{SERVICE.full_name}/{{method}}", Connect(gateway, decoder, metrics, threads).handle
    )
    app.add_routes(RasaRoutes(gateway, metrics).routes())
    app.router.add_get("/metrics", partial(_metrics, gateway.keyring, metrics))
    app.router.add_get("/healthz", _health)
    app.router.add_get("/openapi.json", partial(_file, _OPENAPI))
    app.router.add_get("/", partial(_file, _CONSOLE / "index.html"))
    for path in _CONSOLE.rglob("*.*"):
        app.router.add_get(
            f"/console/{path.relative_to(_CONSOLE).as_posix()}", partial(_file, path)
        )

    # aiohttp's own log would quote malformed requests, and those may hold keys or text.
    silent = logging.Logger("http", logging.CRITICAL + 1)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=silent,
        handler_cancellation=True,
        shutdown_timeout=grace,
        auto_decompress=False,  # Connect does, in bounded steps and with its own errors.
    )
    await runner.setup()
    try:
        await _bind(runner, listening)
        yield f"http{'s' * bool(listening.tls)}://{listening.address(runner.addresses[0][1])}/"
    finally:
        await runner.cleanup()


async def _bind(runner: web.AppRunner, listening: Listening) -> None:
    context = listening.tls.context() if listening.tls else None
    for port in (DEFAULT_HTTP_PORT, 0) if listening.http_port is None else (listening.http_port,):
        with suppress(OSError):
            await web.TCPSite(runner, listening.host.strip("[]"), port, ssl_context=context).start()
            return
        if listening.http_port is None:
            logger.warning("Port %d is taken, so HTTP gets a free one; see --http-port", port)
    raise SetupError(
        f"Cannot listen on {listening.address(port)}. If another program has the port, choose one "
        "with --http-port."
    )


def _same_origin(keyring: Keyring) -> Middleware:
    """Without keys, being on this machine is the only credential, and a browser lends it to pages.

    Host stops a page whose name was pointed at loopback, and Origin any other page.
    """

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not keyring.required:
            own = f"{request.scheme}://{request.host}"
            name = re.sub(r":\d+$", "", request.host.lower())
            if not is_loopback(name) or request.headers.get("Origin", own) != own:
                text = "A server without keys answers only localhost, and only its own pages."
                return error_response(grpc.StatusCode.PERMISSION_DENIED, text)
        return await handler(request)

    return check


async def _metrics(keyring: Keyring, metrics: Metrics, request: web.Request) -> web.Response:
    try:
        key = await keyring.authenticate(request.headers.get("Authorization", ""))
        if ALL_BOTS not in key.bots:
            raise PermissionDeniedError("Metrics cover all bots, so they need a key that does.")
    except ServiceError as error:
        return error_response(*status_of(error), error)
    return web.Response(body=metrics.text(), headers={"Content-Type": "text/plain; version=0.0.4"})


async def _health(_request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _file(path: Path, _request: web.Request) -> web.FileResponse:
    kind = f"{_TYPES[path.suffix]}; charset=utf-8"
    return web.FileResponse(path, headers=_PAGE_HEADERS | {"Content-Type": kind})
