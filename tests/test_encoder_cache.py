"""A damaged cache is noticed and made again, never served."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from intentd_server.encoders import sealed
from intentd_server.encoders.word_vectors import Glove
from tests.conftest import run_cli

DAMAGE = {
    "half zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "cut": lambda data: data[:-1],
    "cut at a line": lambda data: data.partition(b"\n")[0] + b"\n",
    "empty": lambda _: b"",
    "one bit": lambda data: bytes([data[0] ^ 1]) + data[1:],
    "not text": lambda data: b"\xff" * len(data),
}


@pytest.fixture
def folder(tmp_path):
    with sealed.writing(tmp_path / "sealed") as draft:
        for name in ("a", "b"):
            (draft / name).write_bytes(b"some\nweights\n")
    return tmp_path / "sealed"


@pytest.mark.parametrize("name", ["b", "SHA256SUMS"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_any_damage_to_any_file_shows(folder, name, damage):
    assert sealed.is_intact(folder)
    (folder / name).write_bytes(DAMAGE[damage]((folder / name).read_bytes()))
    assert not sealed.is_intact(folder)


def test_a_lost_file_is_damage_and_a_stray_one_is_not(folder):
    (folder / ".DS_Store").touch()
    assert sealed.is_intact(folder)
    (folder / "a").unlink()
    assert not sealed.is_intact(folder)


def test_prepare_exports_damaged_weights_again(tiny_options, tmp_path):
    prepared = run_cli("prepare", "tiny", *tiny_options)
    *added, cache = tiny_options
    own = shutil.copytree(cache, tmp_path / "cache")
    weights = own / "encoders" / Path(prepared.stdout.strip()).name / "model.weights"
    whole = weights.read_bytes()
    weights.write_bytes(DAMAGE["half zeroed"](whole))
    ran = run_cli("prepare", "tiny", *added, own)
    assert (ran.returncode, "are damaged" in ran.stderr) == (0, True)
    assert weights.read_bytes() == whole


def test_a_damaged_index_of_word_vectors_is_made_again(tmp_path):
    (file := tmp_path / "glove.txt").write_text("cat 1 0 2\ndog 0 3 1\n")
    first = Glove.open(file, tmp_path)
    expected = first.vectors("cat dog")
    first.index.write_bytes(DAMAGE["half zeroed"](first.index.read_bytes()))
    np.testing.assert_array_equal(Glove.open(file, tmp_path).vectors("cat dog"), expected)
