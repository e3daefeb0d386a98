"""Options that several commands share, and the INTENTD_… variables that set options."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from intentd import Client, Tls
from intentd_server.encoders.catalog import default_cache

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)

# A variable outlives the command that it was set for. So a switch has one only if it is listed
# here as unable to delete anything, or to skip a question.
_HARMLESS_SWITCHES = {"--append", "--dry-run", "--explain", "--json", "--tls"}


def option(flag: str, *names: str, **settings: Any) -> Callable[[F], F]:
    settings.setdefault("show_default", True)
    if settings.get("is_flag") and flag not in _HARMLESS_SWITCHES:
        return click.option(flag, *names, **settings)
    variable = "INTENTD_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


def by_alias(_context: click.Context, _option: object, values: tuple[str, ...]) -> dict[str, str]:
    """Read a repeated ALIAS=VALUE option."""
    pairs = {}
    for value in values:
        alias, _, target = value.partition("=")
        if not alias or not target:
            raise click.BadParameter(f"{value!r} is not of the form ALIAS=VALUE.")
        pairs[alias] = target
    return pairs


def _added_encoders(
    context: click.Context, option: object, values: tuple[str, ...]
) -> dict[str, str]:
    if "auto" in (models := by_alias(context, option, values)):
        raise click.BadParameter("`auto` lets a bot's language choose. Take another alias.")
    return models


json_option = option("--json", "as_json", is_flag=True, help="Print JSON.")
store_option = option(
    "--store", default="intentd.db", help="An SQLite file, or a postgresql:// URL."
)
cache_option = option(
    "--cache-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=default_cache,
    show_default="the user's cache folder",
    help="Where exported encoders are kept.",
)
add_encoder_option = option(
    "--add-encoder",
    "added_encoders",
    multiple=True,
    callback=_added_encoders,
    metavar="ALIAS=MODEL",
    help="Offer a sentence-transformers model, by hub name or folder. Repeatable.",
)


class _Line(click.types.StringParamType):
    """A variable holds several of these one to a line, since each may have spaces."""

    envvar_list_splitter = "\n"


def _prompts(context: click.Context, option: object, values: tuple[str, ...]) -> dict[str, str]:
    # Shells and YAML lose a closing space so easily that it is always added.
    return {alias: f"{text.strip()} " for alias, text in by_alias(context, option, values).items()}


prompt_option = option(
    "--encoder-prompt",
    "prompts",
    multiple=True,
    type=_Line(),
    callback=_prompts,
    metavar="ALIAS=TEXT",
    help="What an added encoder expects before each text, such as `query:`. Repeatable.",
)


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Add the connection options, and call the command with a client first."""

    @option("--address", default="localhost:50051", help="The server, as host:port.")
    @option("--api-key", help="An API key. The variable keeps it out of `ps`.")
    @option("--tls", is_flag=True, help="Connect with TLS.")
    @option("--tls-ca", type=FILE, help="Connect with TLS, trusting this PEM certificate.")
    @option("--client-cert", type=FILE, help="For mutual TLS, your PEM certificate.")
    @option("--client-key", type=FILE, help="Its PEM private key.")
    @wraps(command)
    def run(address: str, api_key: str | None, tls: bool, **own: Any) -> None:
        files = [own.pop(name) for name in ("tls_ca", "client_cert", "client_key")]
        roots, chain, key = (file and file.read_bytes() for file in files)
        pems = Tls(root_certificates=roots, certificate_chain=chain, private_key=key)
        security = pems if any(files) else tls
        with Client(address, api_key=api_key, tls=security, retries=3) as client:
            command(client, **own)

    return run
