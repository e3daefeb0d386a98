"""`intentd history`, `diff`, `promote`, `rollback` and `unlabel`."""

from datetime import datetime

import click

from intentd import Client, LabelMove
from intentd_server.cli.diffs import say_diff
from intentd_server.cli.options import json_option, option, with_client
from intentd_server.cli.output import say, say_json, say_table

expect_option = option(
    "--if-at",
    "expected",
    type=click.IntRange(0),
    metavar="REVISION",
    help="Fail unless what is to move is at this revision. 0 means a new label.",
)


@click.command()
@click.argument("bot")
@option("--limit", default=20, type=click.IntRange(0), help="How many. 0 shows all.")
@json_option
@with_client
def history(client: Client, *, bot: str, limit: int, as_json: bool) -> None:
    """List BOT's revisions, newest first, with their labels and notes."""
    revisions = client.list_revisions(bot, limit=limit or None)
    if as_json:
        say_json(revisions)
        return
    say_table(
        ("REVISION", "WRITTEN", "AUTHOR", "LABELS", "NOTE", "CHANGE"),
        (
            (
                one.revision,
                f"{datetime.fromtimestamp(one.written_at):%Y-%m-%d %H:%M}",
                one.author or "-",
                ", ".join(one.labels) or "-",
                _shortened(one.note) or "-",
                one.summary,
            )
            for one in revisions
        ),
    )
    shown = {one.revision for one in revisions}
    for label, revision in client.list_labels(bot).items():
        if revision not in shown:
            say(f"{label} is at revision {revision}, which is not shown.")


@click.command()
@click.argument("bot")
@click.argument("revisions", nargs=-1, metavar="[BEFORE [AFTER]]")
@json_option
@with_client
def diff(client: Client, *, bot: str, revisions: tuple[str, ...], as_json: bool) -> None:
    """Show how two revisions of BOT differ, each a label or a number.

    AFTER is by default the newest, and BEFORE the one before it. So `diff shop production` shows
    what a promotion would release.
    """
    bot, named = _split(bot, *revisions)
    if len(named) > 2:
        raise click.UsageError("Give at most two revisions.")
    found = client.diff_bot(bot, *named)
    if as_json:
        say_json(found)
    else:
        say(f"{bot}, from revision {found.before_revision} to {found.after_revision}")
        say_diff(found)


@click.command()
@click.argument("bot")
@click.argument("label")
@click.argument("revision", required=False)
@expect_option
@json_option
@with_client
def promote(
    client: Client,
    *,
    bot: str,
    label: str,
    revision: str | None,
    expected: int | None,
    as_json: bool,
) -> None:
    """Point LABEL at a REVISION of BOT: a number, another label, or by default the newest.

    BOT@LABEL then answers from it. The model is ready before the label moves.
    """
    bot, named = _split(bot, revision)
    if len(named) > 1:
        raise click.UsageError("Give the revision once.")
    moved = client.set_label(bot, label, *named, expected_revision=expected)
    _say_move(f"{bot}@{label}", moved, as_json=as_json)


@click.command()
@click.argument("bot")
@click.argument("target", required=False, metavar="LABEL|REVISION")
@expect_option
@json_option
@with_client
def rollback(
    client: Client, *, bot: str, target: str | None, expected: int | None, as_json: bool
) -> None:
    """Undo the last move of BOT's LABEL, or return BOT itself to a REVISION's content.

    The first can be repeated to go further back. The second makes a new revision, and moves no
    label.
    """
    bot, named = _split(bot, target)
    if len(named) != 1:
        raise click.UsageError("Name one label to move back, or one revision to return to.")
    if named[0].isdecimal():
        result = client.restore_revision(bot, int(named[0]), expected_revision=expected)
        if as_json:
            say_json(result)
        else:
            say(f"{bot} has the content of revision {named[0]}, at revision {result.revision}.")
    else:
        moved = client.rollback_label(bot, named[0], expected_revision=expected)
        _say_move(f"{bot}@{named[0]}", moved, as_json=as_json)


@click.command()
@click.argument("bot")
@click.argument("label")
@option("--yes", is_flag=True, help="Do not ask first.")
@with_client
def unlabel(client: Client, *, bot: str, label: str, yes: bool) -> None:
    """Remove a LABEL of BOT. Its revision stays."""
    revision = client.get_bot(f"{bot}@{label}", examples=False).revision
    if not yes:
        click.confirm(f"Calls to {bot}@{label} will fail. Remove the label?", abort=True)
    client.delete_label(bot, label)
    say(f"Removed {label}, which was at revision {revision}.")


def _shortened(note: str) -> str:
    start = note.partition("\n")[0][:60]
    return start + "…" * (start != note.rstrip("\n"))


def _split(name: str, *more: str | None) -> tuple[str, list[str]]:
    """Give the bot's id and the revisions named, each of which may also be written BOT@REVISION."""
    bot, *own = name.split("@", 1)
    named = [one.removeprefix(f"{bot}@") for one in (*own, *more) if one is not None]
    if "" in named:  # As from a script's unset variable. It must not come to mean the newest.
        raise click.UsageError("A revision is empty. Give a label or a number.")
    return bot, named


def _say_move(name: str, moved: LabelMove, *, as_json: bool) -> None:
    if as_json:
        say_json(moved)
    elif moved.previous_revision == moved.revision:
        say(f"{name} stays at revision {moved.revision}.")
    else:
        before = f" (was {moved.previous_revision})" if moved.previous_revision else ""
        say(f"{name} is now at revision {moved.revision}{before}.")
