"""`intentd evaluate`."""

from pathlib import Path
from typing import Any

import click

from intentd import Client, Evaluation, LabeledText, read_files
from intentd_server.cli import gate
from intentd_server.cli.files import sdk_example, upsert_arguments
from intentd_server.cli.options import FILE_OR_FOLDER, json_option, option, with_client
from intentd_server.cli.output import counted, printable, say, say_json, say_table, warn, write_file
from intentd_server.cli.reading import with_read_options
from intentd_server.cli.report import advice, headline, html_report, label, percent, suspects
from intentd_server.formats.draft import ReadOptions
from intentd_server.formats.reading import Upload, read_tests, read_upload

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
    type=gate.SHARE,
    help="Fail if accuracy is lower: a share such as 0.9, or a percentage.",
)
@option(
    "--intent-floor",
    "intent_floors",
    multiple=True,
    callback=gate.read_floors,
    metavar="[NAME=][MEASURE:]SHARE",
    help="Fail if an intent's F1 is lower: 0.7 for each, or refund=recall:0.9. Repeatable.",
)
@option(
    "--entity-floor",
    "entity_floors",
    multiple=True,
    callback=gate.read_floors,
    metavar="[NAME=][MEASURE:]SHARE",
    help="The same for entity types.",
)
@option("--must-pass", type=FILE_OR_FOLDER, help="Fail unless all of these messages are right.")
@option(
    "--baseline",
    metavar="LABEL",
    help="Fail if a test message that this label or revision gets right is now wrong.",
)
@option("--max-regressions", default=0, type=click.IntRange(0), help="So many of those may be.")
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
    intent_floors: list[gate.Floor],
    entity_floors: list[gate.Floor],
    must_pass: Path | None,
    baseline: str | None,
    max_regressions: int,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Score BOT on a test file or, without one, by cross-validation of its own examples.

    It exits with status 1 if any of the checks that are asked for fails.
    """
    if baseline is not None and not test:
        raise click.UsageError("--baseline compares answers to test messages. Give --test too.")
    tests, required = (_tests(path, reading) if path else None for path in (test, must_pass))
    change = _candidate(candidate, reading) if candidate else None
    result = client.evaluate(bot, tests, candidate=change, precision=precision)

    failures = [
        *gate.accuracy(result, gate.share(fail_under or 0)),
        *gate.floors("intent", {one.intent: one for one in result.intents}, intent_floors),
        *gate.floors("entity type", {one.type: one for one in result.entities}, entity_floors),
    ]
    if required:
        failures += gate.all_right(client.evaluate(bot, required, candidate=change))
    if baseline is not None:
        name = baseline if "@" in baseline else f"{bot.partition('@')[0]}@{baseline}"
        failures += gate.regressions(result, client.evaluate(name, tests), name, max_regressions)

    title = f"{bot} with {candidate.name}" if candidate else f"{bot}, revision {result.revision}"
    if as_json:
        say_json({**vars(result), "failures": failures})
    else:
        _summarise(title, result, precision, compared=bool(candidate and result.revision))
    if report:
        write_file(report, html_report(title, result, precision, failures))
        click.echo(f"Wrote {report}", err=True)
    if failures:
        raise click.ClickException("\n".join(map(printable, failures)))


def _tests(path: Path, reading: ReadOptions) -> list[LabeledText]:
    rows, warnings = read_tests(Upload([read_files(path)], reading))
    _warn(path, warnings)
    return [
        LabeledText(
            sdk_example(row.text, row.spans),
            row.intent,
            allowed_intents=row.allowed_intents,
            expected_entities=row.expected_entities,
        )
        for row in rows
    ]


def _candidate(path: Path, reading: ReadOptions) -> dict[str, Any]:
    edit, warnings, _ = read_upload(Upload([read_files(path)], reading, "replace_all"))
    _warn(path, warnings)
    return upsert_arguments(edit)


def _warn(path: Path, warnings: list[str]) -> None:
    for warning in warnings:
        warn(f"{path.name}: {warning}")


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
        "Entity types, weakest first",
        ("TYPE", "PRECISION", "RECALL", "F1", "ENTITIES"),
        [
            (e.type, *map(percent, (e.precision, e.recall, e.f1)), e.support)
            for e in result.entities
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
