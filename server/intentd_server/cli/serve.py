"""`intentd serve` and `intentd prepare`."""

import asyncio
import logging
import signal
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from intentd_server.cli.options import FILE, add_encoder_option, by_alias, cache_option, option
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


@click.command()
@option("--host", default="127.0.0.1", help="Any address but loopback needs --api-key.")
@option("--port", default=50051, type=click.IntRange(0, 65535), help="0 takes a free port.")
@option("--store", default="intentd.db", help="The SQLite file, which is created if needed.")
@option("--api-key", help="Require this key. The variable keeps it out of `ps`.")
@option("--tls-cert", type=FILE, help="Serve TLS with this PEM certificate chain.")
@option("--tls-key", type=FILE, help="The certificate's PEM private key.")
@cache_option
@add_encoder_option
@option(
    "--spaces",
    multiple=True,
    callback=by_alias,
    metavar="ALIAS=FILE",
    help="Use a file from meta-train for an encoder. Repeatable.",
)
@option(
    "--preload",
    multiple=True,
    default=DEFAULTS,
    metavar="ALIAS",
    help="Load an encoder before serving, or `none`. Others load on first use. Repeatable.",
)
@option("--threads", type=click.IntRange(1), show_default="usable cores", help="Encoder threads.")
@option("--bot-memory", default=2048, type=click.IntRange(0), help="MiB for loaded bots.")
@option(
    "--remember-texts",
    default=0,
    type=click.IntRange(0),
    help="Keep the embeddings of this many recent texts per encoder, shared by all bots.",
)
@option(
    "--max-wait",
    default=0.15,
    type=click.FloatRange(0, min_open=True),
    help="Seconds that a message may queue before it is refused.",
)
@option("--device", default="cpu", help="`cpu` is ONNX Runtime. Any other is torch's, as `cuda`.")
@precision_option
@option("--grace", default=10.0, type=click.FloatRange(0), help="Seconds to finish calls on stop.")
def serve(
    *,
    host: str,
    port: int,
    store: str,
    api_key: str | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    cache_dir: Path,
    added_encoders: dict[str, str],
    spaces: dict[str, str],
    preload: tuple[str, ...],
    threads: int | None,
    bot_memory: int,
    remember_texts: int,
    max_wait: float,
    grace: float,
    device: str,
    precision: str,
) -> None:
    """Run the server."""
    import uvloop

    from intentd_server.api.server import ServerConfig
    from intentd_server.bots.encoder_pool import EncoderConfig
    from intentd_server.cpu import usable_cores

    if bool(tls_cert) != bool(tls_key):
        raise click.UsageError("Give --tls-cert and --tls-key together.")
    models = {**BUILT_IN, **added_encoders}
    preload = tuple(alias for alias in preload if alias != "none")
    check_aliases([*preload, *spaces], models)
    files = {alias: Path(file) for alias, file in spaces.items()}
    config = ServerConfig(
        host=host,
        port=port,
        store=store,
        encoders=EncoderConfig(models, files, cache_dir, remember_texts, precision, device),
        preload=preload,
        threads=threads or usable_cores(),
        memory_budget_bytes=bot_memory * 2**20,
        max_wait_seconds=max_wait,
        grace_seconds=grace,
        api_key=api_key,
        tls=(tls_key, tls_cert) if tls_key and tls_cert else None,
    )
    with suppress(asyncio.CancelledError):
        uvloop.run(_serve_until_signal(config))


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
    async with running_server(config) as address:
        click.echo(f"intentd is serving on {address}")
        try:
            await asyncio.Event().wait()
        finally:
            logger.info("Stopping; running calls have %g s to finish", config.grace_seconds)


@click.command()
@click.argument("aliases", nargs=-1)
@cache_option
@add_encoder_option
@precision_option
def prepare(
    aliases: tuple[str, ...], cache_dir: Path, added_encoders: dict[str, str], precision: str
) -> None:
    """Download and export encoders, so that a server needs no network.

    Without ALIASES: english, multilingual and any that are added.
    """
    models = {**BUILT_IN, **added_encoders}
    check_aliases(aliases, models)
    for alias in aliases or dict.fromkeys([*DEFAULTS, *added_encoders]):
        click.echo(f"{alias}: {asyncio.run(exported(models[alias], cache_dir, precision))}")


def check_aliases(aliases: Iterable[str], models: Mapping[str, str]) -> None:
    for alias in aliases:
        if alias not in models:
            raise click.UsageError(
                f"There is no encoder {alias!r}. Choose from {', '.join(models)}, or add it with "
                f"--add-encoder {alias}=MODEL."
            )
