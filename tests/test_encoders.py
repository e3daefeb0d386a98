import asyncio
import random
import unicodedata

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

from intentd_server.arrays import PURPOSE_WIDTH
from intentd_server.domain.errors import SetupError
from intentd_server.encoders import export, torch_model
from intentd_server.encoders.adapter import Adapter, adapter_files
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.encoders.torch_runner import open_on_device
from intentd_server.encoders.vocabulary import for_folded_text
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.text.folding import encoder_input, fold, says_nothing
from intentd_server.weights_file import SHIPPED
from tests.conftest import CACHE
from tests.harness.server import LocalServer


@given(st.text("aAßẞıİiIéÉñøŁσςΣёЁйｆ①'’´ 好がㄱ한कि\u0301👍🏿?"))
def test_folding_ignores_case_and_normal_form_and_is_settled(text):
    folded = fold(text)
    for form in ("NFC", "NFD"):
        assert fold(unicodedata.normalize(form, text)) == folded
    assert fold(text.upper()) == fold(text.lower()) == fold(folded) == folded


@pytest.mark.parametrize(("one", "other"), [("が", "か"), ("कि", "क"), ("й", "и"), ("ก่", "ก")])
def test_marks_that_make_another_letter_stay(one, other):
    assert fold(one) != fold(other)


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("  HOW  much ?!? ", "how much?"),
        ("¿Qué día?", "que dia?"),
        ("thanks 🙏🏽!", "thanks"),
        ("👍🏿👍", "thumbs up sign"),
        ("👎", "thumbs down sign"),
        ("...", "..."),
    ],
)
def test_what_the_encoder_sees(text, seen):
    assert encoder_input(text) == seen


def test_a_lone_letter_says_nothing_but_a_lone_character_or_digit_may():
    assert [says_nothing(t) for t in ("z?", "- -", "ж", "好", "7", "ok")] == [True] * 3 + [
        False
    ] * 3


def test_folded_text_finds_the_likeliest_cased_piece():
    pieces = [("<unk>", 0.0), ("uber", -9.0), ("Über", -2.0), ("x", -1.0)]
    tokenizer = for_folded_text(Tokenizer(models.Unigram(pieces, unk_id=0)))
    assert tokenizer.encode("uberx").ids == [2, 3]


def test_int8_agrees_with_torch_and_cuts_where_it_does(english):
    texts = ["can i pay by invoice", "the blue one, size 42", "why " * 254, "why " * 255]
    model = torch_model.load(BUILT_IN["english"])
    torch_model.adapt(model, Adapter.for_model(english.manifest.weights_digest, adapter_files()))
    expected = model.encode(texts)
    vectors, cut, *_ = zip(*english.embed(texts), strict=True)
    assert (np.array(vectors)[:, :384] * expected).sum(axis=1).min() > 0.97
    assert (english.manifest.precision, cut) == ("int8", (False, False, False, True))


def some_texts(count):
    rng = random.Random(0)
    words = ["where", "is", "my", "order", "42", "cancel", "the", "blue", "überweisung"]
    return [" ".join(rng.choices(words, k=rng.choice([1, 2, 3, 9, 40]))) for _ in range(count)]


def test_an_embedding_has_the_same_digits_alone_in_a_batch_and_on_two_cores():
    encoder = open_exported(asyncio.run(exported(BUILT_IN["english"], CACHE)), cores=2, remember=9)
    texts = some_texts(60)
    alone = [
        encoder.on_two_threads.embed_verbatim([encoder_input(text)])[0].vector for text in texts
    ]
    for _ in range(2):  # The second time, some are remembered.
        np.testing.assert_array_equal(encoder.vectors(texts), alone)


@pytest.mark.parametrize("device", ["cpu:0", "cuda"])
def test_a_torch_device_agrees_with_onnx_and_ignores_batch_mates(english, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    encoder, texts = open_on_device(BUILT_IN["english"], device), [*some_texts(12), "why " * 300]
    together = encoder.embed(texts, layers=True)
    for text, ours, onnx in zip(texts, together, english.embed(texts, layers=True), strict=True):
        np.testing.assert_array_equal(ours.vector, encoder.vectors([text])[0])
        views, purposes = np.split(np.array([ours.vector, onnx.vector], "f4"), [-PURPOSE_WIDTH], 1)
        assert views[0] @ views[1] > 1.95  # Two unit vectors each.
        np.testing.assert_allclose(*purposes, atol=0.2)
        assert (ours.truncated, ours.layers.shape) == (onnx.truncated, onnx.layers.shape)
    assert encoder.manifest.weights_digest == english.manifest.weights_digest
    assert encoder.fingerprint != english.fingerprint


def test_a_missing_device_is_explained():
    with pytest.raises(SetupError, match="--device cuda:99"):
        open_on_device(BUILT_IN["english"], "cuda:99")


@pytest.mark.filterwarnings("ignore")  # The tracer's, which the export's own process hides too.
def test_a_model_that_fails_the_int8_check_runs_in_fp32(tiny_model, tmp_path, monkeypatch):
    int8 = open_exported(asyncio.run(exported(str(tiny_model), tmp_path / "cache")))
    monkeypatch.setattr(export, "PARITY", export.PARITY | {"fixed": 1.1, "by token": 1.1})
    manifest = export.export(str(tiny_model), tmp_path)
    assert (int8.manifest.precision, manifest.precision, manifest.parity) == ("int8", "fp32", 1)
    assert manifest.weights_digest == int8.manifest.weights_digest
    assert open_exported(tmp_path).fingerprint != int8.fingerprint

    monkeypatch.undo()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    export.export(str(tiny_model), elsewhere)
    assert open_exported(elsewhere).fingerprint == int8.fingerprint


@pytest.mark.parametrize(
    ("alias", "width"),
    [("english", 384), ("multilingual", 384), ("accurate", 768), ("distiluse", 512)],
)
def test_spaces_ship_for_every_built_in_encoder(alias, width):
    learned = MetaWeights.read(SHIPPED / f"{alias}.safetensors")
    assert learned.spaces.classifier.shape == (width, 256 if width <= 512 else width)
    assert learned.spaces.detector.shape == (width, max(width, 512))
    assert learned.replies
    assert learned.gates["adaptive"].shifts.any(axis=(1, 2)).all()
    assert learned.spaces.has_purpose == (alias != "distiluse")
    assert set(learned.gates) == {"adaptive", "prototype"}


def test_a_prompt_stands_before_every_text(tiny_options, tiny_model, tmp_path):
    options = *tiny_options, "--add-encoder", f"prompted={tiny_model}"
    env = {"INTENTD_ENCODER_PROMPT": "prompted=a cat"}
    with LocalServer(tmp_path, *options, env=env) as server, server.client() as client:
        client.upsert_intents("given", {"pet": ["dog"]}, encoder="prompted", method="prototype")
        client.upsert_intents("typed", {"pet": ["a cat dog"]}, encoder="tiny", method="prototype")
        assert client.classify("given", "owl").psi == client.classify("typed", "a cat owl").psi
