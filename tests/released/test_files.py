"""Files that a release wrote open whole in every later one. Never change or remove them.

Each folder holds one run of `toy`, stopped at its cap, in the formats of the version in its name.
`expected.json` has what that release made of it.
"""

import json
import shutil
from pathlib import Path

import pytest

from deepexhaustive import Error, Tagger, train
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.metrics import count
from deepexhaustive.model.heads.hidden import HiddenHead
from deepexhaustive.runs import record
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.tensors import FORMAT_VERSIONS
from deepexhaustive.sample import fixed_scores
from deepexhaustive.vectors.loading import open_vectors
from tests import toy

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("format-*")), ids=lambda path: path.name)
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "run")


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def test_the_newest_format_has_its_files():
    assert (HERE / f"format-{max(record.FORMAT_VERSION, *FORMAT_VERSIONS.values())}").is_dir()


@pytest.mark.parametrize("engine", ["stock", "fused"])
def test_the_model_tags_as_it_did(folder, expected, engine):
    mentions = Tagger.load(folder, device="cpu", engine=engine).tag(expected["text"])
    assert [[m.start, m.end, m.type, m.score] for m in mentions] == [
        [*span, pytest.approx(score, abs=1e-3)] for *span, score in expected["mentions"]
    ]


def test_the_model_can_be_fine_tuned(folder, tmp_path):
    tagger = train(toy.documents(20), tmp_path / "new", init=folder, epochs=1, device="cpu")
    assert tagger.types == ("DNA", "protein")


def test_the_record_gives_the_scores_that_it_did(folder, expected):
    opened = Record.load(folder / "record.json.xz")
    test = opened.predictions["test"]
    assert [epoch.f for epoch in opened.history] == expected["dev_f"]
    assert count(test.gold, test.mentions()).f == expected["test_f"]


def test_the_checkpoint_goes_on_as_it_would_have(folder, expected):
    job = toy.job(table=open_vectors(folder / "vectors.safetensors"), **expected["settings"])
    history = toy.train(job, folder).history
    assert [epoch.f for epoch in history[:-1]] == expected["dev_f"]
    assert history[-1].loss == pytest.approx(expected["next_loss"], rel=1e-2)


def test_the_finished_run_is_reused_in_silence(folder, expected, caplog):
    settings = expected["settings"] | {"epochs": len(expected["dev_f"])}
    job = toy.job(table=open_vectors(folder / "vectors.safetensors"), **settings)
    before = (folder / "model.safetensors").read_bytes()
    toy.train(job, folder)
    assert (folder / "model.safetensors").read_bytes() == before
    assert not caplog.messages


@pytest.mark.parametrize("engine", ["stock", "fused"])
def test_the_probe_gives_the_figures_that_format_2_stored(engine):
    """Other probes would call every stored run and model edited, or miss an edit."""
    folder = HERE / "format-2"
    settings = json.loads((folder / "expected.json").read_bytes())["settings"]
    job = toy.job(table=open_vectors(folder / "vectors.safetensors"), **settings)
    saved = SavedModel.load(folder / "model.safetensors")
    assert saved.origin.behaviour
    assert Probe(job, choose_engine(engine)).matches(saved.origin)
    assert fixed_scores(saved.network(), saved.encoder) == pytest.approx(saved.scores, abs=1e-4)


def test_an_edited_head_refuses_the_model_and_the_run(folder, expected, monkeypatch):
    forward = HiddenHead.forward
    monkeypatch.setattr(HiddenHead, "forward", lambda self, h, fits: forward(self, 1.1 * h, fits))
    with pytest.raises(Error, match="computes other scores"):
        Tagger.load(folder)
    job = toy.job(table=open_vectors(folder / "vectors.safetensors"), **expected["settings"])
    with pytest.raises(Error, match="other model or training code"):
        toy.train(job, folder)
