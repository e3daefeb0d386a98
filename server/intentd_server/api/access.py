"""Who may call: the API key, and the rule that only loopback may go without one."""

import hmac
import ipaddress
from collections.abc import Awaitable, Callable
from typing import Any

import grpc

from intentd_server.api.status import Context, status_of
from intentd_server.errors import SetupError, UnauthenticatedError

_OPEN_PREFIX = "/grpc.health.v1.Health/"


def check_exposure(host: str, api_key: str | None) -> None:
    if api_key and not (api_key.isascii() and api_key.isprintable() and " " not in api_key):
        raise SetupError("--api-key must be printable ASCII with no spaces, to fit in a header.")
    if not api_key and not _is_loopback(host):
        raise SetupError(
            f"--host {host} lets other machines read and change every bot, so it needs a key. "
            "Set INTENTD_API_KEY to a long random value (`openssl rand -hex 24` makes one)."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class RequireKey(grpc.aio.ServerInterceptor):
    """Refuses every call but health checks, before its request is read, unless it has the key."""

    def __init__(self, api_key: str) -> None:
        self._expected = f"Bearer {api_key}".encode()

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        given = dict(handler_call_details.invocation_metadata).get("authorization", "")
        is_open = handler_call_details.method.startswith(_OPEN_PREFIX)
        if is_open or hmac.compare_digest(str(given).encode(), self._expected):
            return await continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(_refuse)


async def _refuse(_requests: object, context: Context) -> None:
    error = UnauthenticatedError(
        "authorization: the API key is missing or wrong. Pass the server's key as api_key= in the "
        "SDK, as INTENTD_API_KEY to the command line, or as 'authorization: Bearer KEY'."
    )
    await context.abort(*status_of(error))
