"""Meta-train on public data and the project's corpus, with the benchmarks' sentences left out.

`python -m benchmarks.refit DATA [ENCODER...]` rewrites the weights that ship in the package.
`--keep layers` keeps the shipped tuned layers, and `--keep adapters` their stance heads too.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.datasets import reserved_sentences
from benchmarks.public_text import public_text, write_corpus_files
from intentd_server.encoders.adapter import Adapter
from intentd_server.encoders.catalog import BUILT_IN, DEFAULTS
from intentd_server.nlu.intents.meta_weights import SHIPPED_REPLIES, MetaWeights
from intentd_server.training.written_bots import WrittenBot
from intentd_server.weights_file import SHIPPED

# Benchmarks that are also sources of the meta-dataset. Their figures need weights without them.
# No adapter sees the meta-dataset, so only the spaces and gates are fitted again.
OVERLAPPING = ("CLINC150", "HWU64")
META_DATASET = "nlu-meta-dataset/data"
CORPUS = Path(__file__).parents[1] / "corpus"

_ENGLISH_ONLY = ("english", "accurate")
# The slower encoders embed a smaller sample: of each source, and of the corpus's bots and replies.
_SAMPLE, _SMALL_SAMPLE = "--per-source 6000", "--per-source 1500 --mock-bots 360"
_SMALL_ONE_IN = 5
_TUNING = {
    "english": "--teacher accurate --tune-epochs 4",
    "multilingual": (
        "--teacher multilingual --teacher accurate=en "
        "--teacher paraphrase=ar,de,es,fr,it,ja,nl,pl,pt,ru,tr,zh "
        "--add-encoder paraphrase=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 "
        "--tune-epochs 2"
    ),
}
# `distiluse` stays as Bavard AI's paper has it.
_HEAD_EPOCHS = {"english": 4, "multilingual": 3, "accurate": 4, "distiluse": 0}


def refit(
    data: Path, encoder: str, output: Path, without: str | None = None, keep: str = "adapters"
) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        reserved, public = Path(scratch) / "reserved.txt", Path(scratch) / "public.jsonl"
        reserved.write_text("\n".join(reserved_sentences(data)), encoding="utf-8")
        public.write_text("\n".join(map(json.dumps, public_text(data))))
        corpus = shutil.copytree(CORPUS, Path(scratch) / "corpus")
        small = encoder not in DEFAULTS and keep == "adapters"
        write_corpus_files(data, corpus, _SMALL_ONE_IN if small else 1)
        if small:
            _thin_out(corpus / "bots")
        command = [sys.executable, "-m", "intentd_server", "meta-train", data / META_DATASET]
        command += ["--encoder", encoder, "--output", output, "--exclude", reserved]
        command += ["--corpus", corpus, "--sentences", public]
        command += (_SMALL_SAMPLE if small else _SAMPLE).split()
        command += [] if without else ["--new-replies"]
        command += ["--language", "en"] if encoder in _ENGLISH_ONLY else []
        command += _TUNING.get(encoder, "").split() if keep == "nothing" else []
        command += [] if keep == "adapters" else ["--head-epochs", str(_HEAD_EPOCHS[encoder])]
        for source in filter(None, ("HINT3", without)):
            command += ["--skip-source", source]
        subprocess.run(command, check=True)


def _thin_out(folder: Path) -> None:
    """Keep the held-out bots, which the gates need, and a few of the others."""
    for file in folder.glob("*.txt"):
        _, *bots = re.split(r"^(?=bot:)", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        kept = (
            bot
            for number, bot in enumerate(bots)
            if number % _SMALL_ONE_IN == 0 or WrittenBot(bot.split()[1], "").held_out
        )
        file.write_text("".join(kept), encoding="utf-8")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("encoders", nargs=-1, type=click.Choice(list(BUILT_IN)))
@click.option("--keep", type=click.Choice(["nothing", "layers", "adapters"]), default="nothing")
def main(data: Path, encoders: tuple[str, ...], keep: str) -> None:
    for alias in encoders or BUILT_IN:
        refit(data, alias, file := SHIPPED / f"{alias}.safetensors", keep=keep)
        learned = MetaWeights.read(file)
        learned.write_replies(SHIPPED_REPLIES / file.name)
        adapter = Adapter.for_model(learned.weights_digest, [file])
        replace(learned, replies=None).write(file, adapter.tensors)


if __name__ == "__main__":
    main()
