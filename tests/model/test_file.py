import pickle

import numpy as np
import pytest
from safetensors.numpy import save

from deepexhaustive import Error, Tagger
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime import tensors
from deepexhaustive.vectors.loading import open_vectors
from tests import toy


@pytest.fixture
def saved(toy_model):
    return SavedModel.load(toy_model / MODEL_NAME)


def test_a_model_is_saved_again_byte_for_byte(saved, toy_model, tmp_path):
    saved.save(tmp_path / "copy", embed_vectors=True)
    assert (tmp_path / "copy").read_bytes() == (toy_model / MODEL_NAME).read_bytes()


def test_a_compact_model_is_close(saved, tmp_path):
    saved.save(tmp_path / "compact", embed_vectors=True, compact=True)
    for name, weights in SavedModel.load(tmp_path / "compact").weights.items():
        np.testing.assert_allclose(weights, saved.weights[name], atol=0.02)


def test_runs_hold_only_trained_rows_and_notice_changed_vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"w{k} {' 0.5' * 20}\n".replace("  ", " ") for k in range(20_000)))
    toy.train(toy.job(epochs=1, table=open_vectors(path)), tmp_path, embed_vectors=False)
    for name in (MODEL_NAME, CHECKPOINT_NAME):
        assert (tmp_path / name).stat().st_size < 20_000 * 20
    assert Tagger.load(tmp_path).types == ("DNA", "protein")
    path.write_text("other 1 2\n")
    with pytest.raises(Error, match="has changed"):
        Tagger.load(tmp_path)


@pytest.mark.parametrize("kind", ["empty", "truncated", "pickle", "foreign", "checkpoint"])
def test_other_files_get_one_line(cli, toy_model, tmp_path, kind):
    content = {
        "empty": b"",
        "truncated": (toy_model / MODEL_NAME).read_bytes()[:-50],
        "pickle": pickle.dumps({"weights": 1}),
        "foreign": save({"weight": np.ones(3)}),
        "checkpoint": (toy_model / CHECKPOINT_NAME).read_bytes(),
    }
    (tmp_path / "bad").write_bytes(content[kind])
    for result in (
        cli("info", tmp_path / "bad"),
        cli("tag", "--model", tmp_path / "bad", input="a"),
    ):
        assert result.exit_code == 1
        (line,) = result.stderr.splitlines()
        assert "bad: not a" in line


def test_a_wrong_shape_is_not_broadcast(saved, tmp_path):
    with tensors.open_tensors(saved.path, "model") as (header, arrays):
        arrays["weights/output/b"] = np.zeros(1, np.float32)
    tensors.save_tensors(tmp_path / "bad", "model", header, arrays)
    with pytest.raises(Error, match="output/b has shape"):
        Tagger.load(tmp_path / "bad")


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(tensors.FORMAT_VERSIONS, "model", 99)
        saved.save(tmp_path / "new", embed_vectors=True)
    with pytest.raises(Error, match="upgrade"):
        Tagger.load(tmp_path / "new")


def test_info_describes_the_model(cli, toy_model):
    shown = " ".join(cli("info", toy_model).stdout.split())
    for fact in ("format version 3", "types DNA, protein", "data toy#", "f 100", "max_region 4"):
        assert fact in shown
