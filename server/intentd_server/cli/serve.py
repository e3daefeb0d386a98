"""`intentd serve` and `intentd prepare`."""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import click

from intentd_server.cli.logs import start_logging
from intentd_server.cli.options import (
    FILE,
    add_encoder_option,
    by_alias,
    cache_option,
    option,
    prompt_option,
    store_option,
)
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN, DEFAULTS

if TYPE_CHECKING:
    from intentd_server.api.server import ServerConfig

logger = logging.getLogger(__name__)

precision_option = option(
    "--weights",
    "precision",
    default="int8",
    type=click.Choice(["int8", "fp32"]),
    help="Of the encoders' weights on a CPU.",
)
spaces_option = option(
    "--spaces",
    multiple=True,
    callback=by_alias,
    metavar="ALIAS=FILE",
    help="Use a file from meta-train for an encoder. Repeatable.",
)

_PORT = click.IntRange(0, 65535)
_POSITIVE = click.FloatRange(0, min_open=True)


@click.command()
@option("--host", default="127.0.0.1", help="Any address but loopback needs a key.")
@option("--port", default=50051, type=_PORT, help="For gRPC. 0 takes a free port.")
@option("--http-port", type=_PORT, show_default="8080", help="For JSON, the console and metrics.")
@store_option
@option("--api-key", help="An admin key for all bots. The variable keeps it out of `ps`.")
@option("--tls-cert", type=FILE, help="Serve TLS with this PEM certificate chain.")
@option("--tls-key", type=FILE, help="The certificate's PEM private key.")
@option("--tls-client-ca", type=FILE, help="Require callers' certificates, signed by this one.")
@cache_option
@add_encoder_option
@prompt_option
@spaces_option
@option(
    "--preload",
    multiple=True,
    default=DEFAULTS,
    metavar="ALIAS",
    help="Load an encoder before serving, or `none`. Others load on first use. Repeatable.",
)
@precision_option
@option("--device", default="cpu", help="`cpu` is ONNX Runtime. Any other is torch's, as `cuda`.")
@option("--glove", type=FILE, help="Word vectors for capsule bots, in place of their encoder's.")
@option("--threads", type=click.IntRange(1), show_default="usable cores", help="Encoder threads.")
@option(
    "--training-jobs", default=1, type=click.IntRange(0), help="Capsule models trained at once."
)
@option("--bot-memory", default=2048, type=click.IntRange(0), help="MiB for loaded bots.")
@option(
    "--remember-texts",
    default=0,
    type=click.IntRange(0),
    help="Keep the embeddings of this many recent texts per encoder, shared by all bots.",
)
@option("--max-wait", default=0.15, type=_POSITIVE, help="Seconds that a message may queue.")
@option(
    "--rate-limit", type=_POSITIVE, help="Messages and calls a second, for a key with no limit."
)
@option("--max-streams", default=1_000, type=click.IntRange(1), help="Open at once.")
@option("--max-bots", default=1_000_000, type=click.IntRange(0), help="In the store.")
@option("--bot-disk", default=8_192, type=click.IntRange(1), help="MiB of the store for one bot.")
@option("--grace", default=10.0, type=click.FloatRange(0), help="Seconds to finish calls on stop.")
@option("--log-format", default="text", type=click.Choice(["text", "json"]), help="Of the log.")
@option("--slow-call", default=1.0, type=_POSITIVE, help="Log calls that take this many seconds.")
@option(
    "--otlp-endpoint", metavar="URL", help="Send OpenTelemetry spans to this OTLP/HTTP collector."
)
def serve(**given: Any) -> None:
    """Run the server."""
    if sys.platform == "win32":
        raise click.ClickException(
            "The server runs on Linux and macOS. On Windows, run it in WSL or in Docker."
        )
    import uvloop

    start_logging(given["log_format"])
    config = _config(SimpleNamespace(**given))
    with suppress(asyncio.CancelledError):
        uvloop.run(_serve_until_signal(config))


def _config(given: SimpleNamespace) -> "ServerConfig":
    from intentd_server.api.gateway import Quotas
    from intentd_server.api.listening import Listening, Tls
    from intentd_server.api.server import ServerConfig
    from intentd_server.api.tracing import TracingConfig
    from intentd_server.app import ServiceConfig
    from intentd_server.cpu import usable_cores
    from intentd_server.serving.encoder_pool import EncoderConfig

    pems = given.tls_key, given.tls_cert, given.tls_client_ca
    if any(pems) and not all(pems[:2]):
        raise click.UsageError("For TLS, give --tls-cert and --tls-key together.")
    models = {**BUILT_IN, **given.added_encoders}
    preload = tuple(alias for alias in given.preload if alias != "none")
    check_aliases([*preload, *given.spaces, *given.prompts], models)
    encoders = EncoderConfig(
        models=models,
        spaces={alias: Path(file) for alias, file in given.spaces.items()},
        cache=given.cache_dir,
        remembered_texts=given.remember_texts,
        precision=given.precision,
        device=given.device,
        glove=given.glove,
        prompts=given.prompts,
    )
    threads, budget = given.threads or usable_cores(), given.bot_memory * 2**20
    return ServerConfig(
        listening=Listening(
            given.host, given.port, given.http_port, Tls(*pems) if any(pems) else None
        ),
        store=given.store,
        service=ServiceConfig(
            encoders,
            threads,
            budget,
            given.max_wait,
            given.training_jobs,
            given.max_bots,
            preload,
            given.host,
            given.api_key,
            given.bot_disk * 2**20,
        ),
        quotas=Quotas(given.rate_limit, given.max_streams),
        grace_seconds=given.grace,
        tracing=TracingConfig(given.slow_call, given.otlp_endpoint),
    )


async def _serve_until_signal(config: "ServerConfig") -> None:
    from intentd_server.api.server import running_server

    task = asyncio.current_task()
    assert task is not None

    def stop() -> None:
        # Cancelling also ends a start-up that is still downloading. A wrapper such as make may
        # pass on a signal that we already had, and that must not cut the drain short.
        if not task.cancelling():
            task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        task.get_loop().add_signal_handler(number, stop)
    async with running_server(config) as (address, url):
        click.echo(f"intentd is serving on {address}\nThe console is at {url}")
        try:
            await asyncio.Event().wait()
        finally:
            logger.info("Stopping; running calls have %g s to finish", config.grace_seconds)


@click.command()
@click.argument("aliases", nargs=-1)
@cache_option
@add_encoder_option
@spaces_option
@precision_option
def prepare(
    aliases: tuple[str, ...],
    cache_dir: Path,
    added_encoders: dict[str, str],
    spaces: dict[str, str],
    precision: str,
) -> None:
    """Download, export and compile, so that a server starts quickly and needs no network.

    Without ALIASES: english, multilingual and any that are added.
    """
    models = {**BUILT_IN, **added_encoders}
    check_aliases([*aliases, *spaces], models)
    for alias in aliases or dict.fromkeys([*DEFAULTS, *added_encoders, *spaces]):
        own_weights = Path(spaces[alias]) if alias in spaces else None
        folder = asyncio.run(exported(models[alias], cache_dir, precision, own_weights))
        click.echo(f"{alias}: {folder}")
    _compile(folder)


def _compile(folder: Path) -> None:
    from intentd_server.encoders.onnx_runner import open_exported
    from intentd_server.nlu.intents.meta_weights import MetaWeights
    from intentd_server.nlu.warming import warm_up

    encoder = open_exported(folder)
    if weights := MetaWeights.shipped(encoder.manifest.weights_digest):
        warm_up(encoder, weights)


def check_aliases(aliases: Iterable[str], models: Mapping[str, str]) -> None:
    for alias in aliases:
        if alias not in models:
            raise click.UsageError(
                f"There is no encoder {alias!r}. Choose from {', '.join(models)}, or add it with "
                f"--add-encoder {alias}=MODEL."
            )
