"""`intentd bots`, `intentd delete`, `intentd wait` and `intentd info`."""

import sys
from dataclasses import asdict

import click

from intentd import Client
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import counted, say, say_json, say_table
from intentd_server.domain import limits


@click.command()
@option("--prefix", default="", help="Only ids that start with this.")
@json_option
@with_client
def bots(client: Client, *, prefix: str, as_json: bool) -> None:
    """List the server's bots."""
    found = client.list_bots(prefix=prefix)
    if as_json:
        say_json([asdict(bot) for bot in found])
    elif not found:
        say("No bots. Create one with `intentd import BOT FILE`.")
    else:
        say_table(
            ("BOT", "REVISION", "INTENTS", "EXAMPLES", "LANGUAGE", "ENCODER", "METHOD"),
            (
                (
                    b.id,
                    b.revision,
                    b.intent_count,
                    b.example_count,
                    b.language or "-",
                    b.encoder,
                    b.method,
                )
                for b in found
            ),
        )


@click.command()
@click.argument("bot")
@option("--yes", is_flag=True, help="Do not ask first.")
@with_client
def delete(client: Client, *, bot: str, yes: bool) -> None:
    """Delete BOT, with its examples, revisions, labels and captured messages."""
    limits.check_bot_id(bot)  # Before the question, which would read as if a label could go.
    found = client.get_bot(bot, examples=False)
    if not yes:
        click.confirm(
            f"Delete {bot} and its {counted(found.example_count, 'example')}?", abort=True
        )
    client.delete_bot(bot, expected_revision=found.revision)
    say(f"Deleted {bot}.")


@click.command()
@click.argument("bot")
@with_client
def wait(client: Client, *, bot: str) -> None:
    """Show a capsule BOT's training until its model answers. Fails if the training does."""
    with click.progressbar(length=100, label=f"Training {bot}", file=sys.stderr) as bar:
        found = client.wait_until_trained(
            bot, on_progress=lambda training: bar.update(round(100 * training.progress) - bar.pos)
        )
    say(f"{bot} answers with {found.method} at revision {found.revision}.")


@click.command()
@json_option
@with_client
def info(client: Client, *, as_json: bool) -> None:
    """Show the server's version, encoders and limits. Fails if it is not serving."""
    server = client.get_server_info()
    if as_json:
        say_json(asdict(server))
        return
    say(f"intentd {server.version}; methods: {', '.join(server.methods)}")
    say("")
    say_table(
        ("ENCODER", "MODEL", "LOADED"),
        ((e.alias, e.model, e.precision or "-") for e in server.encoders),
    )
    say("")
    say_table(("LIMIT", "VALUE"), ((name, f"{value:,}") for name, value in server.limits.items()))
