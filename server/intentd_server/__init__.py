"""The intentd server and command line. Programs use the `intentd` SDK, or `LocalClient`."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from intentd_server.local import LocalClient

__all__ = ["LocalClient"]

# Libraries read these when they are imported, and every process of ours comes through here first.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    # Else transformers asks a service on the hub to convert a model that has no safetensors.
    DISABLE_SAFETENSORS_CONVERSION="1",
)
# conda's numpy multiplies with MKL, whose digits otherwise depend on where a row lies in memory.
os.environ.setdefault("MKL_CBWR", "AUTO")


def __getattr__(name: str) -> "type[LocalClient]":
    """Only on demand, since the command line starts here too and needs none of the server."""
    if name != "LocalClient":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from intentd_server.local import LocalClient

    return LocalClient
