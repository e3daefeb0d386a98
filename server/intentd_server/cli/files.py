"""`intentd import` and `intentd export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from intentd import Client, WriteResult
from intentd_server import limits
from intentd_server.cli.options import FILE_OR_FOLDER, json_option, option, with_client
from intentd_server.cli.output import counted, say, say_json, warn
from intentd_server.formats.bot_file import SETTINGS, BotFile, dump_bot_file, read_bot_files


@click.command("import")
@click.argument("bot")
@click.argument("paths", nargs=-1, required=True, type=FILE_OR_FOLDER)
@option("--language", help="A tag such as en, in place of the file's.")
@option("--encoder", help="An encoder's alias, in place of the file's.")
@option("--method", help="A method, in place of the file's.")
@option("--replace", is_flag=True, help="Delete the bot's examples that the files lack.")
@option("--append", is_flag=True, help="Keep the bot's examples that the files lack.")
@option("--dry-run", is_flag=True, help="Only read the files. This needs no server.")
@json_option
@with_client
def import_bot(
    client: Client,
    *,
    bot: str,
    paths: tuple[Path, ...],
    replace: bool,
    append: bool,
    dry_run: bool,
    as_json: bool,
    **settings: str | None,
) -> None:
    """Teach BOT from YAML bot files, or folders of them."""
    if replace and append:
        raise click.UsageError("Give --replace or --append, not both.")
    limits.check_bot_id(bot)
    limits.check_language(settings["language"] or "")
    read = read_bot_files(file for path in paths for file in _files_in(path))
    read.settings |= {name: value for name, value in settings.items() if value is not None}
    if not read.intents and not append:
        raise click.ClickException("The files hold no intents. Add some under `intents:`.")

    examples = sum(map(len, read.intents.values())) + len(read.out_of_domain)
    summary = f"Read {counted(len(read.intents), 'intent')} and {counted(examples, 'example')}."
    report: dict[str, Any]
    if dry_run:
        language = read.settings.get("language")
        report = {
            "intents": read.intents,
            "out_of_domain": read.out_of_domain,
            "language": language,
        }
    else:
        result = _upload(client, bot, read, replace=replace, append=append)
        read.warnings += map(str, result.warnings)
        summary += f" {bot} {_describe(result)}."
        report = asdict(result)

    if as_json:
        say_json(report | {"warnings": read.warnings})
    else:
        for warning in read.warnings:
            warn(warning)
        say(summary)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in {".yaml", ".yml"}
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


def _upload(client: Client, bot: str, read: BotFile, *, replace: bool, append: bool) -> WriteResult:
    arguments: dict[str, Any] = read.settings | {
        "out_of_domain": read.out_of_domain,
        "mode": "append" if append else "replace_all",
    }
    if not (replace or append):
        plan = client.upsert_intents(bot, read.intents, dry_run=True, **arguments)
        if plan.examples_removed:
            raise click.ClickException(
                f"{bot} has {counted(plan.examples_removed, 'example')} that the files lack, so "
                "nothing was changed. Pass --replace to delete those, or --append to keep them."
            )
        arguments["expected_revision"] = plan.revision  # Nobody may add one in between.
    return client.upsert_intents(bot, read.intents, **arguments)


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
@with_client
def export(client: Client, *, bot: str, output: str) -> None:
    """Write BOT as a YAML bot file."""
    found = client.get_bot(bot)
    settings = {name: value for name in SETTINGS if (value := getattr(found, name)) is not None}
    text = dump_bot_file(BotFile(settings, found.intents, found.out_of_domain))
    try:
        with click.open_file(output, "wb", atomic=True) as file:
            file.write(text.encode())
    except OSError as error:
        raise click.FileError(output, error.strerror) from error
