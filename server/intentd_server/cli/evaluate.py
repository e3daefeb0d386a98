"""`intentd evaluate`."""

from dataclasses import asdict
from pathlib import Path

import click

from intentd import Client, Evaluation, read_files
from intentd_server.cli.files import upsert_arguments
from intentd_server.cli.options import FILE_OR_FOLDER, json_option, option, with_client
from intentd_server.cli.output import counted, say, say_json, say_table, warn, write_file
from intentd_server.cli.reading import with_read_options
from intentd_server.cli.report import advice, headline, html_report, label, percent, suspects
from intentd_server.formats.draft import Draft, ReadOptions
from intentd_server.formats.reading import read_bot

_ROWS_SHOWN = 10


@click.command()
@click.argument("bot")
@option("--test", type=FILE_OR_FOLDER, help="Labelled messages, in any format that import reads.")
@option("--candidate", type=FILE_OR_FOLDER, help="Score this as the bot, without publishing it.")
@option("--report", type=click.Path(dir_okay=False), help="Write a self-contained HTML report.")
@option(
    "--precision",
    default=0.95,
    type=click.FloatRange(0, 1, min_open=True),
    help="Find the threshold that reaches it.",
)
@option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    help="Exit with status 1 if accuracy is lower: a share such as 0.9, or a percentage.",
)
@json_option
@with_read_options
@with_client
def evaluate(
    client: Client,
    *,
    bot: str,
    test: Path | None,
    candidate: Path | None,
    report: str | None,
    precision: float,
    fail_under: float | None,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Score BOT on a test file or, without one, by cross-validation of its own examples."""
    tests = _read(test, reading).rows if test else None
    change = upsert_arguments(_read(candidate, reading).edit("replace_all")) if candidate else None
    result = client.evaluate(bot, tests, candidate=change, precision=precision)
    title = f"{bot} with {candidate.name}" if candidate else f"{bot}, revision {result.revision}"
    if as_json:
        say_json(asdict(result))
    else:
        _summarise(title, result, precision, compared=bool(candidate and result.revision))
    if report:
        write_file(report, html_report(title, result, precision))
        click.echo(f"Wrote {report}", err=True)
    if fail_under is not None:
        least = fail_under / 100 if fail_under > 1 else fail_under
        if round(result.accuracy, 9) < round(least, 9):
            raise click.ClickException(f"Accuracy is {result.accuracy:.2%}, under {least:.2%}.")


def _read(path: Path, reading: ReadOptions) -> Draft:
    draft = read_bot([read_files(path)], reading)
    if not draft.rows:
        raise click.ClickException(f"{path} holds no labelled messages.")
    for warning in draft.warnings(repeats=False):
        warn(f"{path.name}: {warning}")
    return draft


def _summarise(title: str, result: Evaluation, precision: float, *, compared: bool) -> None:
    source = "its own, cross-validated" if result.cross_validated else "from the test file"
    say(f"{title}: {counted(len(result.messages), 'message')}, {source}")
    say("")
    for name, value, meaning in headline(result):
        say(f"  {name:<21}{value:>7}  {meaning}")
    say("")
    say(advice(result, precision))

    def section(heading: str, header: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
        if rows:
            say("")
            say(heading + (f" ({_ROWS_SHOWN} of {len(rows):,})" if len(rows) > _ROWS_SHOWN else ""))
            say_table(header, rows[:_ROWS_SHOWN])

    section(
        "Intents, weakest first",
        ("INTENT", "PRECISION", "RECALL", "F1", "MESSAGES"),
        [
            (i.intent, *map(percent, (i.precision, i.recall, i.f1)), i.support)
            for i in result.intents
        ],
    )
    section(
        "Most confused",
        ("EXPECTED", "ANSWERED", "COUNT"),
        [(label(c.expected), label(c.answered), c.count) for c in result.confusions],
    )
    section(
        "May be mislabelled",
        ("LABEL", "LOOKS LIKE", "CONFIDENCE", "TEXT"),
        [(label(m.expected), m.best, percent(m.confidence), m.text[:80]) for m in suspects(result)],
    )
    section(
        "Answers that would change",
        ("NOW", "THEN", "TEXT"),
        [(label(c.before), label(c.after), c.text[:80]) for c in result.changes],
    )
    say("")
    for note in ["No answer would change."] * (compared and not result.changes) + result.notes:
        say(note)
