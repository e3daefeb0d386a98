"""Meta-train on the public meta-dataset, with the benchmarks' sentences left out.

`python -m benchmarks.refit DATA [ENCODER...]` rewrites the weights that ship in the package.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.datasets import reserved_sentences
from intentd_server.classifiers.learned import SHIPPED
from intentd_server.encoders.catalog import BUILT_IN

# Benchmarks that are also sources of the meta-dataset. Their figures need weights without them.
OVERLAPPING = ("CLINC150", "HWU64")
META_DATASET = "nlu-meta-dataset/data"


def refit(data: Path, encoder: str, output: Path, without: str | None = None) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        reserved = Path(scratch) / "reserved.txt"
        reserved.write_text("\n".join(reserved_sentences(data)), encoding="utf-8")
        command = [sys.executable, "-m", "intentd_server", "meta-train", data / META_DATASET]
        command += ["--encoder", encoder, "--output", output, "--exclude", reserved]
        for source in filter(None, ("HINT3", without)):
            command += ["--skip-source", source]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    for alias in sys.argv[2:] or BUILT_IN:
        refit(Path(sys.argv[1]), alias, SHIPPED / f"{alias}.safetensors")
