"""The command group, which turns known errors into one line and an exit status."""

import click

from intentd import IntentdError
from intentd_server.cli import (
    backup,
    bots,
    evaluate,
    files,
    keys,
    messages,
    meta_train,
    privacy,
    releases,
    serve,
)
from intentd_server.cli.logs import start_logging
from intentd_server.cli.output import printable
from intentd_server.domain.errors import ServiceError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (IntentdError, ServiceError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="intentd")
def main() -> None:
    """A self-hosted intent service for chatbots."""
    start_logging()


for command in (
    serve.serve,
    serve.prepare,
    files.import_bot,
    files.export,
    evaluate.evaluate,
    releases.history,
    releases.diff,
    releases.promote,
    releases.rollback,
    releases.unlabel,
    messages.classify,
    messages.chat,
    bots.bots,
    bots.delete,
    bots.info,
    bots.wait,
    privacy.messages,
    privacy.erase,
    keys.keys,
    backup.backup,
    backup.restore,
    meta_train.meta_train,
):
    main.add_command(command)
