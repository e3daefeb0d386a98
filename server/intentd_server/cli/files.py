"""`intentd import` and `intentd export`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import intentd
from intentd import Client, WriteResult
from intentd_server.cli.diffs import say_diff
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import (
    counted,
    printable,
    say,
    say_json,
    say_settings_changed,
    warn,
    write_file,
)
from intentd_server.cli.reading import INPUT, read_input, with_read_options
from intentd_server.domain import limits
from intentd_server.domain.bot import AUTO
from intentd_server.domain.content import Span
from intentd_server.domain.edit import Edit, Mode
from intentd_server.formats.draft import DEFAULT_SETTINGS, ReadOptions
from intentd_server.formats.exporting import FORMATS
from intentd_server.formats.reading import Upload, read_upload

_SAME_IN_SDK = "out_of_domain", "mode", "metadata", "descriptions", "keep_examples"
_NO_ACCESS = intentd.UnavailableError, intentd.AuthenticationError, intentd.PermissionDeniedError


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
@option("--note", help="Kept with the revision, such as a commit id.")
@option("--dry-run", is_flag=True, help="Change nothing. With a server, show what would change.")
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
    note: str | None,
    dry_run: bool,
    as_json: bool,
    encoder: str | None,
    method: str | None,
) -> None:
    """Teach BOT from files, folders or zips. `-` is standard input.

    Reads Rasa (YAML, Markdown, JSON), Dialogflow ES and CX, Watson, LUIS (JSON, .lu), CLU, Lex V1
    and V2, Alexa, Wit, Snips, Botpress and NLP.js exports; intents.json; CSV, TSV, xlsx and JSON
    Lines; and intentd's own bot files. Only what the bot is taught leaves this machine.
    """
    if replace and append:
        raise click.UsageError("Give --replace or --append, not both.")
    limits.check_bot_id(bot)
    mode: Mode | None = "append" if append else "replace_all" if replace else None
    upload = Upload([read_input(path) for path in paths], reading, mode, encoder, method)
    edit, warnings, formats = read_upload(upload)
    arguments: dict[str, Any] = upsert_arguments(edit) | {"note": note}
    result = _tried(client, bot, arguments) if dry_run else client.upsert_intents(bot, **arguments)
    if result and not dry_run:
        warnings += [*map(str, result.warnings), *_language_warning(edit, result)]

    if as_json and dry_run:
        say_json(_content(edit) | {"warnings": warnings, "diff": result and result.diff})
    elif as_json and result:
        say_json(vars(result) | {"warnings": warnings})
    else:
        for warning in warnings:
            warn(warning)
        summary = f"Read {_counts(edit)} ({', '.join(formats)})."
        if result and not dry_run:
            say(f"{summary} {bot} {_outcome(client, bot, result)}")
            say_settings_changed(result)
        elif result and result.diff is not None:
            against = "is new" if result.created else f"is at revision {result.revision}"
            say(f"{summary} {bot} {against}.")
            say_diff(result.diff)
        else:
            say(summary)


def upsert_arguments(edit: Edit) -> dict[str, Any]:
    """An import's edit as the SDK's keywords, which an evaluation's candidate takes too."""
    types = {name: intentd.EntityType(**vars(one)) for name, one in (edit.entities or {}).items()}
    return {
        "intents": {
            name: [sdk_example(one.text, one.spans) for one in own]
            for name, own in edit.intents.items()
        },
        "entities": None if edit.entities is None else types,
        **{name: getattr(edit, name) for name in (*_SAME_IN_SDK, *DEFAULT_SETTINGS)},
    }


def sdk_example(text: str, spans: Iterable[Span]) -> str:
    return intentd.Example(text, [intentd.Span(*span) for span in spans]) if spans else text


def _tried(client: Client, bot: str, arguments: dict[str, Any]) -> WriteResult | None:
    """A dry run, which also checks files where there is no server to ask."""
    try:
        return client.upsert_intents(bot, **arguments, dry_run=True)
    except intentd.ConflictError:
        warn("This would delete from the bot, so the import itself needs --replace or --append.")
        arguments["keep_examples"] = False
        return client.upsert_intents(bot, **arguments, dry_run=True)
    except _NO_ACCESS as error:
        cause = "no server answers" if isinstance(error, intentd.UnavailableError) else error
        click.echo(printable(f"The files are not compared with the bot: {cause}"), err=True)
        return None


def _language_warning(edit: Edit, result: WriteResult) -> list[str]:
    chosen = result.created or any(one.name == "language" for one in result.settings_changed)
    if not chosen or edit.language or edit.encoder not in (None, AUTO):
        return []
    return [
        "The files name no language, so the bot has the multilingual encoder. If it is English, "
        "import again with --language en for better answers."
    ]


def _content(edit: Edit) -> dict[str, Any]:
    return {
        "intents": {name: [one.text for one in own] for name, own in edit.intents.items()},
        "out_of_domain": edit.out_of_domain or (),
        "language": edit.language or None,
        "descriptions": {name: text for name, text in edit.descriptions.items() if text},
        "entities": edit.entities or {},
        "spans": {
            name: annotated
            for name, own in edit.intents.items()
            if (annotated := [sdk_example(one.text, one.spans) for one in own if one.spans])
        },
    }


def _counts(edit: Edit) -> str:
    counts = [counted(len(edit.intents), "intent")]
    counts.append(counted(sum(map(len, edit.intents.values())), "example"))
    if edit.entities:
        counts.append(counted(len(edit.entities), "entity type"))
    return f"{', '.join(counts)} and {len(edit.out_of_domain or ()):,} out of domain"


def _outcome(client: Client, bot: str, result: WriteResult) -> str:
    if not result.changed:
        return f"is unchanged at revision {result.revision}."
    changes = f"{result.examples_added:,} added, {result.examples_removed:,} removed"
    text = f"is now at revision {result.revision} ({changes})."
    if client.get_bot(bot, examples=False).training:
        text += f" Its capsule model is training; `intentd wait {bot}` shows how far."
    return text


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
    type=click.Choice(FORMATS),
    show_default="csv for a .csv file, else yaml",
    help="Only yaml, our own bot file, keeps everything.",
)
@with_client
def export(client: Client, *, bot: str, output: str, kind: Any) -> None:
    """Write BOT, or BOT@LABEL, as a bot file, Rasa YAML or CSV."""
    kind = kind or ("csv" if output.lower().endswith(".csv") else "yaml")
    exported = client.export_bot(bot, format=kind)
    for note in exported.notes:
        warn(note)
    write_file(output, exported.text)
