"""`intentd classify` and `intentd chat`."""

import json
import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, BinaryIO

import click

from intentd import Client, IntentdError, Result
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import counted, printable, say, say_json
from intentd_server.cli.reading import encoding_option, text_column_option
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.grids import OUT_OF_DOMAIN_LABEL
from intentd_server.formats.reading import read_messages
from intentd_server.formats.tables import csv_lines

explain_option = option("--explain", is_flag=True, help="Show the nearest examples.")
zone_option = option("--time-zone", help="The writer's, such as Europe/Rome, if not the bot's.")

_COLUMNS = (
    *("text", "intent", "confidence", "nearest", "close_call", "error", "refused_intent"),
    *("requests", "entities"),
)


@click.command()
@click.argument("bot")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@option("--file", type=click.File("rb"), help="Messages, one per line or in a table. - is stdin.")
@encoding_option
@text_column_option
@option("--allow", multiple=True, metavar="INTENT", help="Choose only among these. Repeatable.")
@option("--top-k", type=click.IntRange(1), help="How many candidates to rank in the JSON.")
@option("--threshold", type=click.FloatRange(0, 1), help="Reject answers below this confidence.")
@option(
    "--now",
    type=datetime.fromisoformat,
    metavar="TIME",
    help="When it was written, such as 2027-03-01T19:30+01:00.",
)
@zone_option
@option("--expect", multiple=True, metavar="TYPE", help="An entity just asked for. Repeatable.")
@explain_option
@json_option
@with_client
def classify(
    client: Client,
    *,
    bot: str,
    texts: Sequence[str],
    file: BinaryIO | None,
    encoding: str | None,
    text_column: str | None,
    allow: tuple[str, ...],
    top_k: int | None,
    threshold: float | None,
    now: datetime | None,
    time_zone: str | None,
    expect: tuple[str, ...],
    explain: bool,
    as_json: bool,
) -> None:
    """Say which intent each TEXT has, or label a file of messages as CSV.

    With --json, print one object per line.
    """
    if bool(file) == bool(texts):
        raise click.UsageError("Give either TEXT arguments or --file.")
    if now and not now.tzinfo:
        raise click.BadParameter("Give it an offset, such as +01:00.", param_hint="--now")
    if file:
        reading = ReadOptions(encoding=encoding, text_column=text_column)
        texts = read_messages(file.name, file.read(), reading)
        client.get_bot(bot, examples=False)  # Fail once, not for each message.
    results = client.stream_classify(
        bot,
        texts,
        allowed_intents=allow or None,
        top_k=top_k,
        explain=explain,
        confidence_threshold=threshold,
        capture=not file,
        now=now,
        time_zone=time_zone,
        expected_entities=expect,
    )
    pairs = zip(texts, results, strict=True)
    if file:
        _label(pairs, len(texts), as_json=as_json)
        return
    for text, result in pairs:
        if isinstance(result, IntentdError):
            raise result
        if as_json:
            say_json(_fields(text, result))
        else:
            _show(f"{text} -> ", text, result)


def _fields(text: str, result: Result | IntentdError) -> dict[str, Any]:
    if isinstance(result, IntentdError):
        return {"text": text, "error": str(result)}
    psi = result.psi if math.isfinite(result.psi) else None
    return {"text": text, **vars(result), "psi": psi}


def _label(
    pairs: Iterable[tuple[str, Result | IntentdError]], count: int, *, as_json: bool
) -> None:
    """Print a row for every message, so that a bad one does not shift the rest."""
    from tqdm import tqdm

    def write(*row: str) -> None:
        # A terminal gets nothing that could move its cursor; a file gets the text as it is.
        click.echo(csv_lines([[*map(printable, row)] if on_screen else row]).encode(), nl=False)

    on_screen, failed = sys.stdout.isatty(), 0
    if not as_json:
        write(*_COLUMNS)
    for text, result in tqdm(pairs, total=count, unit="message", disable=on_screen):
        failed += isinstance(result, IntentdError)
        if as_json:
            say_json(_fields(text, result))
        elif isinstance(result, IntentdError):
            write(text, "", "", "", "", str(result), "", "", "")
        else:
            nearest = result.ranking[0].intent if result.ranking else ""
            verdict = result.intent or OUT_OF_DOMAIN_LABEL
            flags = "yes" * result.close_call, "", result.refused_intent or ""
            write(text, verdict, f"{result.confidence:.4f}", nearest, *flags, *_parts(result))
    if failed:
        raise click.ClickException(f"{counted(failed, 'message')} got an error; see the output.")


def _parts(result: Result) -> Iterator[str]:
    """A cell of JSON for its requests, and one for its entities."""
    for parts in (result.requests, result.entities):
        fields = [
            {name: value for name, value in vars(one).items() if name != "entities"}
            | {"confidence": round(one.confidence, 4)}
            for one in parts
        ]
        # A spreadsheet that separates at semicolons would start a cell at one, despite the quotes.
        yield json.dumps(fields, ensure_ascii=False).replace(";", r"\u003b") if fields else ""


@click.command()
@click.argument("bot")
@zone_option
@explain_option
@with_client
def chat(client: Client, *, bot: str, time_zone: str | None, explain: bool) -> None:
    """Classify each line that you type, over one stream. Updates to BOT show at once."""
    client.get_bot(bot, examples=False)  # Fail now, not after the first line.
    prompt = "> " if sys.stdin.isatty() else ""
    if prompt:
        click.echo(f"Talking to {bot}. Ctrl-D ends the chat.", err=True)
    click.echo(prompt, nl=False, err=True)
    sent: deque[str] = deque()
    for result in client.stream_classify(bot, _lines(sent), time_zone=time_zone, explain=explain):
        text = sent.popleft()
        if isinstance(result, IntentdError):
            click.echo(f"Error: {printable(str(result))}", err=True)
        else:
            _show("", text, result)
        click.echo(prompt, nl=False, err=True)


def _lines(sent: deque[str]) -> Iterator[str]:
    # A reader of our own: at exit Python aborts if a thread is still waiting on sys.stdin.
    with open(
        sys.stdin.fileno(), encoding="utf-8-sig", errors="surrogateescape", closefd=False
    ) as f:
        for line in f:
            sent.append(text := line.rstrip("\n"))
            yield text


def _show(prefix: str, text: str, result: Result) -> None:
    if result.intent is not None:
        verdict = f"{result.intent} ({result.confidence:.0%})"
    elif result.ranking:
        verdict = f"out of domain (nearest: {result.ranking[0].intent}, {result.confidence:.0%})"
    else:
        verdict = "out of domain"
    if result.close_call and len(result.ranking) > 1:
        verdict += f", or {result.ranking[1].intent} ({result.ranking[1].confidence:.0%})"
    if result.refused_intent:
        verdict += f" [declines {result.refused_intent}]"
    if result.truncated:
        verdict += " [the end was cut off]"
    if result.unknown_intents:
        verdict += f" [no such intent: {', '.join(result.unknown_intents)}]"
    say(prefix + verdict)
    if len(result.requests) > 1:
        for one in result.requests:
            say(f"    request {one.intent} ({one.confidence:.0%}): {text[one.start : one.end]}")
    for entity in result.entities:
        value = json.dumps(entity.value, ensure_ascii=False)
        role = f" as {entity.role}" if entity.role else ""
        say(f"    entity {entity.type}{role}: {entity.text} = {value}")
    for near in result.nearest_examples:
        say(f"    {near.similarity:.2f}  {near.text}  [{near.intent or 'out of domain'}]")
