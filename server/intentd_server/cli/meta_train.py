"""`intentd meta-train`."""

import asyncio
import os
from pathlib import Path

import click

from intentd_server.cli.options import (
    FILE,
    FILE_OR_FOLDER,
    add_encoder_option,
    cache_option,
    option,
)
from intentd_server.cli.serve import check_aliases
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN


@click.command("meta-train")
@click.argument("paths", nargs=-1, required=True, type=FILE_OR_FOLDER)
@option("--encoder", required=True, metavar="ALIAS", help="The encoder to train for.")
@option(
    "--output",
    "-o",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The safetensors file to write.",
)
@option("--exclude", type=FILE, help="Sentences to leave out, one per line, in UTF-8.")
@option("--skip-source", multiple=True, metavar="NAME", help="A source to leave out. Repeatable.")
@option("--per-source", default=12_000, type=click.IntRange(100), help="Most utterances of each.")
@option("--steps", default=600, type=click.IntRange(0), help="Most episodes for each space.")
@option("--mock-bots", default=600, type=click.IntRange(10), help="Episodes for the gates.")
@option("--seed", default=0, type=click.IntRange(0), help="Seeds every random choice.")
@cache_option
@add_encoder_option
def meta_train(
    *,
    paths: tuple[Path, ...],
    encoder: str,
    output: Path,
    exclude: Path | None,
    skip_source: tuple[str, ...],
    per_source: int,
    steps: int,
    mock_bots: int,
    seed: int,
    cache_dir: Path,
    added_encoders: dict[str, str],
) -> None:
    """Train an encoder's spaces and gates, for `serve --spaces`.

    PATHS are files or folders: the meta-dataset's JSON, your own YAML bot files, or both.
    """
    from intentd_server.encoders.onnx_runner import open_exported
    from intentd_server.training import meta_dataset, pipeline

    models = {**BUILT_IN, **added_encoders}
    check_aliases([encoder], models)
    if not os.access(output.parent, os.W_OK):
        raise click.BadParameter(f"cannot write in {output.parent}.", param_hint="--output")
    try:
        excluded = exclude.read_text(encoding="utf-8-sig").splitlines() if exclude else []
    except UnicodeDecodeError:
        raise click.BadParameter("save the file as UTF-8.", param_hint="--exclude") from None

    intents = meta_dataset.load(paths)
    sources = sorted({intent.source for intent in intents})
    if unknown := set(skip_source).difference(sources):
        message = f"{', '.join(sorted(unknown))} is not among {', '.join(sources)}."
        raise click.BadParameter(message, param_hint="--skip-source")
    intents = meta_dataset.clean((i for i in intents if i.source not in skip_source), excluded)
    intents = meta_dataset.cap_sources(intents, per_source, seed)

    model = open_exported(asyncio.run(exported(models[encoder], cache_dir)))
    learned = pipeline.meta_train(intents, model, cache_dir, steps, mock_bots, seed)
    learned.write(output)
    click.echo(f"Wrote {output}. Serve with --spaces {encoder}={output}")
