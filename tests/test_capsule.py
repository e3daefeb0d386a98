"""The capsule network against known values, and its jobs through a real server."""

import math
import random

import numpy as np
import psutil
import pytest
import torch

from intentd import DeadlineExceededError, TrainingError
from intentd_server.domain.errors import SetupError
from intentd_server.encoders.onnx_runner import session
from intentd_server.encoders.word_vectors import Glove
from intentd_server.training.capsule_network import TransformerCapsule, route, squash
from intentd_server.training.capsule_training import padded, write_onnx
from tests.conftest import SHOP, eventually, run_cli
from tests.harness.server import QuickServer


def test_squash():
    # |(3, 4)| = 5, so its length becomes 25 / 26.
    vectors = torch.tensor([[3.0, 4.0], [0.0, 0.0]], requires_grad=True)
    squashed = squash(vectors)
    torch.testing.assert_close(squashed, torch.tensor([[15 / 26, 20 / 26], [0, 0]]))
    squashed.sum().backward()
    assert vectors.grad.isfinite().all()


def test_routing():
    # One capsule, and two words that vote (2, 0) and (0, 0); a third is padding.
    votes = torch.tensor([[[[2.0, 0.0], [0.0, 0.0], [9.0, 9.0]]]])
    padding = torch.tensor([[[0, 0, -math.inf]]])
    # Round 1: equal weights give s = (1, 0), v = (1/2, 0), and agreements of 1 and 0.
    assert route(votes, padding, rounds=1).flatten().tolist() == pytest.approx([0.5, 0])
    # Round 2: s = 2e / (e + 1) = 1.46212, and v = s^2 / (1 + s^2) = 0.68130.
    assert route(votes, padding, rounds=2).flatten().tolist() == pytest.approx(
        [0.6813, 0], abs=1e-4
    )
    # Round 3: the agreement is 1 + 2 * 0.68130, so s = 1.82786 and v = 0.76964.
    assert route(votes, padding, rounds=3).flatten().tolist() == pytest.approx(
        [0.7696, 0], abs=1e-4
    )


@pytest.mark.parametrize("capsules", [True, False])
def test_padding_changes_nothing_and_onnx_agrees(capsules, tmp_path):
    torch.manual_seed(0)
    network = TransformerCapsule(50, 3, capsules=capsules).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))  # Some start at 0, which hides faults.
    texts = [torch.randn(length, 50) for length in (1, 4, 11)]
    words, padding = padded(texts)
    together = network(words.masked_fill(padding.transpose(1, 2) < 0, 7), padding)
    write_onnx(network, tmp_path / "model.onnx")
    served = session(tmp_path / "model.onnx")
    for text, logits in zip(texts, together, strict=True):
        torch.testing.assert_close(network(text[None])[0], logits, atol=1e-4, rtol=0)
        np.testing.assert_allclose(
            served.run(None, {"words": text[None].numpy()})[0][0], logits, atol=1e-3
        )


def job_of(server, other_than=None):
    def running():
        children = psutil.Process(server.process.pid).children()
        return next((child for child in children if child != other_than), None)

    return eventually(running)


def gone(job):
    try:
        return job.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_life_of_a_job(tmp_path):
    text, joke = "could you send the money back", {"joke": ["say something funny", "any jokes"]}
    with QuickServer(tmp_path, real_encoders=True) as server, server.client() as client:
        client.upsert_intents("shop", SHOP, language="en", method="capsule")
        assert client.classify("shop", text).method == "adaptive"
        with pytest.raises(DeadlineExceededError, match="still"):
            client.wait_until_trained("shop", timeout=0)

        first = job_of(server)
        eventually(lambda: first.nice() == 19)
        first.kill()
        with pytest.raises(TrainingError, match="status -9"):
            client.wait_until_trained("shop")
        assert client.classify("shop", text).intent == "refund"

        assert not client.upsert_intents("shop", method="capsule").changed
        superseded = job_of(server, first)
        client.upsert_intents("shop", joke)
        interrupted = job_of(server, superseded)
        assert gone(superseded)
        before = client.classify("shop", text, explain=True)
        server.kill()
        eventually(lambda: gone(interrupted))

    with QuickServer(tmp_path, real_encoders=True) as server, server.client() as client:
        ran = run_cli("wait", "shop", "--address", server.address)
        assert ran.stdout == "shop answers with capsule at revision 2.\n"
        trained = client.classify("shop", text, explain=True)
        assert (trained.method, trained.intent, trained.revision) == ("capsule", "refund", 2)
        assert (trained.psi, trained.nearest_examples) == (before.psi, before.nearest_examples)
        assert trained.ranking != before.ranking
        assert client.classify_batch("shop", ["hi", text], explain=True)[1] == trained
        assert client.classify("shop", "what is a quasar").out_of_domain
        limited = client.classify("shop", text, allowed_intents=["joke"])
        assert (limited.intent, [c.intent for c in limited.ranking]) == (None, ["joke"])
        assert (
            client.evaluate("shop", [(text, "refund")]).messages[0].confidence == trained.confidence
        )

    with (
        QuickServer(tmp_path, "--training-jobs", "0", real_encoders=True) as server,
        server.client() as client,
    ):
        assert client.classify("shop", text, explain=True) == trained
        client.upsert_intents("shop", confidence_threshold=0.1)  # The same examples.
        assert client.classify("shop", text).method == "capsule"
        client.upsert_intents("shop", {"refund": ["repay me"]}, mode="append")
        assert client.classify("shop", text).method == "adaptive"
        assert client.get_bot("shop").training.state == "queued"


def glove_text(words, width=10):
    rng = random.Random(0)
    rows = ([word, *(f"{rng.gauss(0, 1):.4f}" for _ in range(width))] for word in words)
    return "".join(" ".join(row) + "\n" for row in rows)


def test_a_bot_trains_and_serves_on_a_glove_file(tmp_path):
    words = sorted({word for texts in SHOP.values() for text in texts for word in text.split()})
    (path := tmp_path / "glove.txt").write_text(glove_text([*words[:-3], ". . .", "at name@x.org"]))
    with (
        QuickServer(tmp_path, "--glove", str(path), real_encoders=True) as server,
        server.client() as client,
    ):
        client.upsert_intents("shop", SHOP, language="en", method="capsule")
        assert client.wait_until_trained("shop", timeout=300).training.progress == 1
        answer = client.classify("shop", "can I get my money back")
        assert (answer.method, answer.intent) == ("capsule", "refund")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"),
        lambda text: f"4 10\n{text}\n".encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_a_glove_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    text = glove_text(["Café", ". . .", "n't", "do"])
    (clean := tmp_path / "clean.txt").write_bytes(text.encode())
    (other := tmp_path / "other.txt").write_bytes(saved(text))
    vectors = [Glove.open(path, tmp_path).vectors("cafe don't zzz") for path in (clean, other)]
    np.testing.assert_array_equal(*vectors)
    first = np.array(text.split()[1:11], dtype="f4")
    assert (vectors[0].shape, np.corrcoef(vectors[0][0], first)[0, 1] > 0.95) == ((4, 10), True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1 2\nb 1 x\n", "line 2"),
        (b"PK\xff", "zip"),
    ],
)
def test_a_bad_glove_file_is_explained(tmp_path, content, message):
    (path := tmp_path / "glove.txt").write_bytes(content)
    with pytest.raises(SetupError, match=message):
        Glove.open(path, tmp_path)
