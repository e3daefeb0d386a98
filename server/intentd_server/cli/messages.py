"""`intentd classify` and `intentd chat`."""

import math
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from intentd import Client, IntentdError, Result
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import printable, say, say_json

explain_option = option("--explain", is_flag=True, help="Show the nearest examples.")


@click.command()
@click.argument("bot")
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@option("--allow", multiple=True, metavar="INTENT", help="Choose only among these. Repeatable.")
@option("--top-k", type=click.IntRange(1), help="How many candidates to rank in the JSON.")
@option("--threshold", type=click.FloatRange(0, 1), help="Reject answers below this confidence.")
@explain_option
@json_option
@with_client
def classify(
    client: Client,
    *,
    bot: str,
    texts: tuple[str, ...],
    allow: tuple[str, ...],
    top_k: int | None,
    threshold: float | None,
    explain: bool,
    as_json: bool,
) -> None:
    """Say which intent each TEXT has. With --json, print one object per line."""
    results = client.stream_classify(
        bot,
        texts,
        allowed_intents=allow or None,
        top_k=top_k,
        explain=explain,
        confidence_threshold=threshold,
    )
    for text, result in zip(texts, results, strict=True):
        if isinstance(result, IntentdError):
            raise result
        if as_json:
            fields: dict[str, Any] = {"text": text, **asdict(result)}
            say_json(fields | {"psi": result.psi if math.isfinite(result.psi) else None})
        else:
            _show(f"{text} -> ", result)


@click.command()
@click.argument("bot")
@explain_option
@with_client
def chat(client: Client, *, bot: str, explain: bool) -> None:
    """Classify each line that you type, over one stream. Updates to BOT show at once."""
    client.get_bot(bot, examples=False)  # Fail now, not after the first line.
    prompt = "> " if sys.stdin.isatty() else ""
    if prompt:
        click.echo(f"Talking to {bot}. Ctrl-D ends the chat.", err=True)
    click.echo(prompt, nl=False, err=True)
    for result in client.stream_classify(bot, _lines(), explain=explain):
        if isinstance(result, IntentdError):
            click.echo(f"Error: {printable(str(result))}", err=True)
        else:
            _show("", result)
        click.echo(prompt, nl=False, err=True)


def _lines() -> Iterator[str]:
    # A reader of our own: at exit Python aborts if a thread is still waiting on sys.stdin.
    with open(
        sys.stdin.fileno(), encoding="utf-8-sig", errors="surrogateescape", closefd=False
    ) as f:
        for line in f:
            yield line.rstrip("\n")


def _show(prefix: str, result: Result) -> None:
    if result.intent is not None:
        verdict = f"{result.intent} ({result.confidence:.0%})"
    elif result.ranking:
        verdict = f"out of domain (nearest: {result.ranking[0].intent}, {result.confidence:.0%})"
    else:
        verdict = "out of domain"
    if result.close_call and len(result.ranking) > 1:
        verdict += f", or {result.ranking[1].intent} ({result.ranking[1].confidence:.0%})"
    if result.truncated:
        verdict += " [the end was cut off]"
    if result.unknown_intents:
        verdict += f" [no such intent: {', '.join(result.unknown_intents)}]"
    say(prefix + verdict)
    for near in result.nearest_examples:
        say(f"    {near.similarity:.2f}  {near.text}  [{near.intent or 'out of domain'}]")
