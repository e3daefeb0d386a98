"""`intentd meta-train`."""

import os
from pathlib import Path

import click

from intentd_server.cli.options import (
    FILE,
    FILE_OR_FOLDER,
    add_encoder_option,
    cache_option,
    option,
    prompt_option,
)
from intentd_server.cli.serve import check_aliases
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
@option(
    "--corpus",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Mock bots and grammars, as in the project's `corpus` folder.",
)
@option("--sentences", type=FILE, help="Real sentences to add to the corpus, as JSON lines.")
@option("--language", multiple=True, help="Use only this much of the corpus. Repeatable.")
@option(
    "--teacher",
    multiple=True,
    metavar="ALIAS[=LANGUAGE,…]",
    help="Tune the encoder on the corpus, towards this one. Repeatable.",
)
@option("--tune-epochs", default=3, type=click.IntRange(1), help="Passes with the teachers.")
@option(
    "--head-epochs",
    default=0,
    type=click.IntRange(0),
    help="Passes for a new stance head. 0 keeps the shipped one.",
)
@option("--new-replies", is_flag=True, help="Train a reply head, even if one ships for it.")
@option("--steps", default=600, type=click.IntRange(0), help="Most episodes for each space.")
@option("--mock-bots", default=600, type=click.IntRange(10), help="Episodes for the gates.")
@option("--seed", default=0, type=click.IntRange(0), help="Seeds every random choice.")
@cache_option
@add_encoder_option
@prompt_option
def meta_train(
    *,
    paths: tuple[Path, ...],
    encoder: str,
    output: Path,
    exclude: Path | None,
    skip_source: tuple[str, ...],
    per_source: int,
    corpus: Path | None,
    sentences: Path | None,
    language: tuple[str, ...],
    teacher: tuple[str, ...],
    tune_epochs: int,
    head_epochs: int,
    new_replies: bool,
    steps: int,
    mock_bots: int,
    seed: int,
    cache_dir: Path,
    added_encoders: dict[str, str],
    prompts: dict[str, str],
) -> None:
    """Train an encoder's spaces and gates, and on request its adapter, for `serve --spaces`.

    PATHS are files or folders: the meta-dataset's JSON, your own YAML bot files, or both.
    """
    import torch

    from intentd_server.encoders.adapter import Adapter, adapter_files
    from intentd_server.training import meta_dataset, pipeline
    from intentd_server.training.adapting import AdaptedEncoder, Base, Teacher, tuned, with_new_head
    from intentd_server.training.written_corpus import WrittenCorpus

    models = {**BUILT_IN, **added_encoders}
    languages_taught = {alias: own for alias, _, own in (one.partition("=") for one in teacher)}
    check_aliases([encoder, *languages_taught, *prompts], models)
    if not corpus and (teacher or head_epochs or new_replies or sentences or language):
        raise click.UsageError("Give --corpus too: an adapter is trained on it.")
    if teacher and not head_epochs:
        raise click.UsageError("Tuned layers need a new stance head. Add --head-epochs 4.")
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
    usable = meta_dataset.all_but(excluded)
    intents = meta_dataset.clean((i for i in intents if i.source not in skip_source), usable)
    intents = meta_dataset.cap_sources(intents, per_source, seed)
    written = WrittenCorpus(corpus, sentences, language, usable) if corpus else None
    data = pipeline.Data(intents, written, usable)

    torch.set_num_threads(1)  # The same result on any number of cores.
    bases = {
        alias: Base.of(models[alias], cache_dir, prompts.get(alias))
        for alias in (encoder, *languages_taught)
    }
    base = bases[encoder]
    adapter = Adapter.for_model(base.weights_digest, adapter_files())
    if written and teacher:
        teachers = [
            Teacher(bases[alias], own.split(",") if own else ())
            for alias, own in languages_taught.items()
        ]
        adapter = tuned(base, teachers, written, tune_epochs, seed)
    if written and head_epochs:
        adapter = with_new_head(base, adapter, written, head_epochs, seed)
    adapted = AdaptedEncoder(base, adapter)
    learned = pipeline.meta_train(data, adapted, steps, mock_bots, seed, new_replies=new_replies)
    learned.write(output, adapted.adapter.tensors)
    click.echo(f"Wrote {output}. Serve with --spaces {encoder}={output}")
