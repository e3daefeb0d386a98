"""`intentd import` and `intentd export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from intentd import Client, WriteResult
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import counted, say, say_json, say_settings_changed, warn, write_file
from intentd_server.cli.reading import INPUT, read_input, with_read_options
from intentd_server.domain import limits
from intentd_server.domain.bot import AUTO, Settings
from intentd_server.domain.content import Content, Intent, plain
from intentd_server.domain.edit import Edit, Mode
from intentd_server.formats import exporting
from intentd_server.formats.draft import DEFAULT_SETTINGS, ReadOptions
from intentd_server.formats.reading import Upload, read_upload

_SAME_IN_SDK = ("out_of_domain", "mode", "metadata", "keep_examples", *DEFAULT_SETTINGS)


@click.command("import")
@click.argument("bot")
@click.argument("paths", nargs=-1, required=True, type=INPUT)
@option("--encoder", help="An encoder's alias, or auto, in place of the file's.")
@option("--method", help="A method, in place of the file's.")
@option(
    "--replace",
    is_flag=True,
    help="Delete the bot's examples that the files lack, and reset what a bot file leaves out.",
)
@option("--append", is_flag=True, help="Keep the bot's examples that the files lack.")
@option("--dry-run", is_flag=True, help="Only read the files. This needs no server.")
@json_option
@with_read_options
@with_client
def import_bot(
    client: Client,
    *,
    bot: str,
    paths: tuple[Path, ...],
    reading: ReadOptions,
    replace: bool,
    append: bool,
    dry_run: bool,
    as_json: bool,
    encoder: str | None,
    method: str | None,
) -> None:
    """Teach BOT from files, folders or zips. `-` is standard input.

    Reads Rasa, Dialogflow ES and CX, Watson, LUIS, CLU, Lex V2, Alexa and NLP.js exports; CSV,
    TSV, xlsx and JSON Lines; and intentd's own bot files. Only the examples leave this machine.
    """
    if replace and append:
        raise click.UsageError("Give --replace or --append, not both.")
    limits.check_bot_id(bot)
    mode: Mode | None = "append" if append else "replace_all" if replace else None
    upload = Upload([read_input(path) for path in paths], reading, mode, encoder, method)
    edit, warnings, formats = read_upload(upload)

    intents = {name: [one.text for one in own] for name, own in edit.intents.items()}
    negatives = edit.out_of_domain or ()
    summary = (
        f"Read {counted(len(intents), 'intent')}, "
        f"{counted(sum(map(len, intents.values())), 'example')} and {len(negatives):,} out of "
        f"domain ({', '.join(formats)})."
    )
    report: dict[str, Any]
    language, result = edit.language or None, None
    if dry_run:
        report = {"intents": intents, "out_of_domain": negatives, "language": language}
    else:
        result = client.upsert_intents(bot, **upsert_arguments(edit))
        warnings += map(str, result.warnings)
        summary += f" {bot} {_describe(result)}."
        chosen = result.created or any(one.name == "language" for one in result.settings_changed)
        if chosen and not language and edit.encoder in (None, AUTO):
            warnings.append(
                "The files name no language, so the bot has the multilingual encoder. If it is "
                "English, import again with --language en for better answers."
            )
        if result.changed and client.get_bot(bot, examples=False).training:
            summary += f" Its capsule model is training; `intentd wait {bot}` shows how far."
        report = asdict(result)

    if as_json:
        say_json(report | {"warnings": warnings})
    else:
        for warning in warnings:
            warn(warning)
        say(summary)
        if result:
            say_settings_changed(result)


def upsert_arguments(edit: Edit) -> dict[str, Any]:
    """An import's edit as the SDK's keywords, which an evaluation's candidate takes too."""
    return {
        "intents": {name: [one.text for one in own] for name, own in edit.intents.items()},
        **{name: getattr(edit, name) for name in _SAME_IN_SDK},
    }


def _describe(result: WriteResult) -> str:
    if not result.changed:
        return f"is unchanged at revision {result.revision}"
    changes = f"{result.examples_added:,} added, {result.examples_removed:,} removed"
    return f"is now at revision {result.revision} ({changes})"


@click.command()
@click.argument("bot")
@option(
    "--output",
    "-o",
    default="-",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The file to write.",
)
@option(
    "--format",
    "kind",
    type=click.Choice(exporting.FORMATS),
    show_default="csv for a .csv file, else yaml",
    help="Only yaml, our own bot file, keeps everything.",
)
@with_client
def export(client: Client, *, bot: str, output: str, kind: str | None) -> None:
    """Write BOT as a bot file, Rasa YAML or CSV."""
    found = client.get_bot(bot)
    intents = {n: Intent(plain(own), found.metadata.get(n, {})) for n, own in found.intents.items()}
    content = Content(intents, tuple(found.out_of_domain))
    kind = kind or ("csv" if output.lower().endswith(".csv") else "yaml")
    settings = Settings(
        found.language or "",
        found.encoder,
        found.method,
        found.confidence_threshold,
        encoder_named=found.encoder_named,
    )
    text, notes = exporting.export(settings, content, kind)
    for note in notes:
        warn(note)
    write_file(output, text)
