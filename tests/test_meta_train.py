import json
import random

import numpy as np
import pytest

from benchmarks.local_server import LocalServer
from intentd_server.bot import Content
from intentd_server.classifiers.learned import Learned
from intentd_server.formats.bot_file import dump_bot_file
from tests.conftest import SHOP, run_cli


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Made-up words: two sources in the meta-dataset's layout, and one bot file."""
    folder, rng = tmp_path_factory.mktemp("corpus"), random.Random(0)

    def examples():
        words = ["".join(rng.choices("abcdefghijklmnop", k=4)) for _ in range(4)]
        return [" ".join(rng.choices(words, k=3)) for _ in range(rng.randint(5, 14))]

    rows = [
        {"origin": origin, "domain": f"d{domain}", "intent": f"i{intent}", "utterance": text}
        for origin in ("one", "two")
        for domain in range(4)
        for intent in range(6)
        for text in examples()
    ]
    (folder / "data.json").write_text(json.dumps(rows))
    own = Content({name: examples() for name in "abc"})
    (folder / "own.yaml").write_text(dump_bot_file({}, own))
    return folder


def test_training_is_seeded_shows_progress_and_can_be_served(corpus, tiny_options, tmp_path):
    files = [tmp_path / f"{n}.safetensors" for n in range(2)]
    for file in files:
        sizes = "--steps", 30, "--mock-bots", 20
        ran = run_cli("meta-train", corpus, "--encoder", "tiny", "-o", file, *sizes, *tiny_options)
        assert ran.returncode == 0, ran.stderr
    assert "Training the detector" in ran.stderr
    first, second = map(Learned.read, files)
    assert np.array_equal(first.spaces.detector, second.spaces.detector)
    assert np.array_equal(first.gates["adaptive"].weight, second.gates["adaptive"].weight)

    spaces = "--spaces", f"tiny={files[0]}"
    with LocalServer(tmp_path, *tiny_options, *spaces) as server, server.client() as client:
        warnings = client.upsert_intents("shop", SHOP, encoder="tiny").warnings
        assert "untrained_encoder" not in [warning.kind for warning in warnings]
        assert client.classify("shop", "can I get a refund now").ranking[0].intent == "refund"
    with pytest.raises(RuntimeError, match="trained for another model"):
        LocalServer(tmp_path, "--spaces", f"english={files[0]}")


def test_too_little_data_is_explained(corpus, tiny_options, tmp_path):
    output = "-o", tmp_path / "out"
    ran = run_cli("meta-train", corpus / "own.yaml", "--encoder", "tiny", *output, *tiny_options)
    assert (ran.returncode, "at least 2 domains" in ran.stderr) == (1, True)
