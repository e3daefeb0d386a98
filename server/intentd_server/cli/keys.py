"""`intentd keys`."""

from dataclasses import asdict
from datetime import datetime

import click

from intentd import Client
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import say, say_json, say_table, warn
from intentd_server.domain.key import ALL_BOTS, ROLES


@click.group()
def keys() -> None:
    """Create, list and revoke API keys. From the first one on, every call needs a key."""


@keys.command()
@click.argument("name")
@option("--role", required=True, type=click.Choice(ROLES), help="Each may do more than the last.")
@option(
    "--bots",
    multiple=True,
    default=[ALL_BOTS],
    help="A bot's id, or a prefix that ends in a dot, such as `acme.`. Repeatable.",
)
@option("--key-rate", type=click.FloatRange(0, min_open=True), help="Messages and calls a second.")
@option("--key-max-bots", type=click.IntRange(0), help="The most bots within its reach.")
@json_option
@with_client
def create(
    client: Client,
    *,
    name: str,
    role: str,
    bots: tuple[str, ...],
    key_rate: float | None,
    key_max_bots: int | None,
    as_json: bool,
) -> None:
    """Make a key for NAME and print its secret, which cannot be shown again."""
    first = not client.list_keys()
    key, secret = client.create_key(
        name, role=role, bots=bots, rate_limit=key_rate, max_bots=key_max_bots
    )
    if first and (role != "admin" or ALL_BOTS not in bots):
        warn("Every call now needs a key. To manage keys, give the server INTENTD_API_KEY.")
    if as_json:
        say_json(asdict(key) | {"secret": secret})
    else:
        say(secret)


@keys.command("list")
@json_option
@with_client
def list_keys(client: Client, *, as_json: bool) -> None:
    """List the keys, without their secrets."""
    found = client.list_keys()
    if as_json:
        say_json([asdict(key) for key in found])
    elif not found:
        say("No keys. Create one with `intentd keys create NAME --role admin`.")
    else:
        rows = (
            (
                key.id,
                key.name,
                "revoked" if key.revoked else key.role,
                " ".join(key.bots),
                f"{key.rate_limit:g}" if key.rate_limit else "-",
                key.made_by or "-",
                datetime.fromtimestamp(key.created_at).date(),
            )
            for key in found
        )
        say_table(("ID", "NAME", "ROLE", "BOTS", "RATE", "MADE BY", "CREATED"), rows)


@keys.command()
@click.argument("key_id", metavar="ID")
@with_client
def revoke(client: Client, *, key_id: str) -> None:
    """End the key with this ID, its open streams, and for a tenant's key those that it made."""
    client.revoke_key(key_id)
    say(f"Revoked {key_id}.")
