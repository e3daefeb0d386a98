import asyncio
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models

from intentd_server.classifiers.learned import SHIPPED, Learned
from intentd_server.encoders import export
from intentd_server.encoders.cache import exported
from intentd_server.encoders.catalog import BUILT_IN
from intentd_server.encoders.onnx_runner import open_exported
from intentd_server.encoders.vocabulary import for_folded_text
from intentd_server.text import encoder_input, fold, says_nothing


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
    expected = SentenceTransformer(BUILT_IN["english"], device="cpu").encode(texts)
    vectors, cut, _ = zip(*english.embed(texts), strict=True)
    assert (np.array(vectors)[:, :384] * expected).sum(axis=1).min() > 0.97
    assert (english.manifest.precision, cut) == ("int8", (False, False, False, True))


@pytest.mark.filterwarnings("ignore")  # The tracer's, which the export's own process hides too.
def test_a_model_that_fails_the_int8_check_runs_in_fp32(tiny_model, tmp_path, monkeypatch):
    int8 = open_exported(asyncio.run(exported(str(tiny_model), tmp_path / "cache")))
    monkeypatch.setattr(export, "INT8_PARITY", 1.1)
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
    learned = Learned.read(SHIPPED / f"{alias}.safetensors")
    assert learned.spaces.classifier.shape == (width, 256)
    assert learned.spaces.detector.shape == (width, 512)
    assert set(learned.gates) == {"adaptive", "prototype"}
