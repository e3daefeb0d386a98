import asyncio
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from benchmarks.refit import CORPUS
from intentd_server.domain.content import Content
from intentd_server.encoders.adapter import Adapter
from intentd_server.encoders.cache import exported
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.formats.bot_file import dump_bot_file
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.training.adapting import AdaptedEncoder, Base
from tests.conftest import SHOP, run_cli
from tests.harness.server import QuickServer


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
    own = Content.of({name: examples() for name in "abc"})
    (folder / "own.yaml").write_text(dump_bot_file({}, own))
    return folder


def test_training_is_seeded_shows_progress_and_can_be_served(corpus, tiny_options, tmp_path):
    files = [tmp_path / f"{n}.safetensors" for n in range(2)]
    for file in files:
        sizes = "--steps", 30, "--mock-bots", 20
        ran = run_cli(
            "meta-train", corpus, "--encoder", "tiny", "-o", file, *sizes, *tiny_options, fresh=True
        )
        assert ran.returncode == 0, ran.stderr
    assert "Training the detector" in ran.stderr
    first, second = map(MetaWeights.read, files)
    assert np.array_equal(first.spaces.detector, second.spaces.detector)
    assert np.array_equal(first.gates["adaptive"].weight, second.gates["adaptive"].weight)

    spaces = "--spaces", f"tiny={files[0]}"
    with (
        QuickServer(tmp_path, *tiny_options, *spaces, real_encoders=True) as server,
        server.client() as client,
    ):
        warnings = client.upsert_intents("shop", SHOP, encoder="tiny").warnings
        assert "untrained_encoder" not in [warning.kind for warning in warnings]
        assert client.classify("shop", "can I get a refund now").ranking[0].intent == "refund"
    with pytest.raises(RuntimeError, match="trained for another model"):
        QuickServer(tmp_path, "--spaces", f"english={files[0]}", real_encoders=True)
    with pytest.raises(RuntimeError, match="the same --encoder-prompt"):
        QuickServer(
            tmp_path, *tiny_options, *spaces, "--encoder-prompt", "tiny=query:", real_encoders=True
        )


def test_an_adapter_is_trained_from_a_seed_and_served_as_it_was_trained(
    corpus, tiny_options, tiny_model, tmp_path
):
    for part, lines in {"bots": 120, "grammar": 0, "replies": 5}.items():
        (tmp_path / part).mkdir()
        some = (CORPUS / part / "nl.txt").read_text("utf-8").splitlines()[:lines]
        (tmp_path / part / "nl.txt").write_text("\n".join(some), "utf-8")
    cache, files = Path(tiny_options[-1]), [tmp_path / f"{n}.safetensors" for n in range(2)]
    options = "--corpus", tmp_path, "--teacher", "tiny=nl", "--tune-epochs", 1, "--head-epochs", 1
    for file in files:
        shutil.rmtree(cache / "tuned", ignore_errors=True)
        sizes = "--steps", 5, "--mock-bots", 10
        command = "meta-train", corpus, "--encoder", "tiny", "-o", file
        ran = run_cli(*command, *options, *sizes, *tiny_options, fresh=True)
        assert ran.returncode == 0, ran.stderr
    first, second = map(MetaWeights.read, files)
    assert first.adapter_digest == second.adapter_digest != ""
    assert np.array_equal(first.replies.by_word, second.replies.by_word)

    served = open_exported(asyncio.run(exported(str(tiny_model), cache, own_weights=files[0])))
    adapter = Adapter.for_model(first.weights_digest, files)
    assert adapter.deltas
    trained = AdaptedEncoder(Base.of(str(tiny_model), cache), adapter).vectors(SHOP["refund"])
    np.testing.assert_allclose(served.vectors(SHOP["refund"]), [*trained.values()], atol=2e-3)


def test_weights_of_format_1_still_serve_their_plain_model(tiny_options, tiny_model, tmp_path):
    plain = open_exported(asyncio.run(exported(str(tiny_model), Path(tiny_options[-1]))))
    learned = MetaWeights.untrained(np.array(plain.vectors(SHOP["refund"])), 32)
    parts = {"spaces": learned.spaces, **learned.gates}
    tensors = {
        f"{owner}.{name}": value
        for owner, part in parts.items()
        for name, value in vars(part).items()
        if isinstance(value, np.ndarray) and name not in ("shifts", "unfamiliar")
    }
    about = {"weights_digest": plain.manifest.weights_digest, "methods": "adaptive prototype"}
    save_file(tensors, file := tmp_path / "old.safetensors", {"format": "1", **about})
    options = *tiny_options, "--spaces", f"tiny={file}"
    with QuickServer(tmp_path, *options, real_encoders=True) as server, server.client() as client:
        warnings = client.upsert_intents("shop", SHOP, encoder="tiny").warnings
        assert "untrained_encoder" not in [warning.kind for warning in warnings]
        assert client.classify("shop", "can I get a refund now").ranking[0].intent == "refund"


def test_too_little_data_is_explained(corpus, tiny_options, tmp_path):
    output = "-o", tmp_path / "out"
    ran = run_cli("meta-train", corpus / "own.yaml", "--encoder", "tiny", *output, *tiny_options)
    assert (ran.returncode, "at least 2 domains" in ran.stderr) == (1, True)
