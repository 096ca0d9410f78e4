"""Files that a release wrote open whole in every later one. Never change or remove them.

Each folder holds one run of `toy`, stopped at its cap, in the formats of the version in its name.
`expected.json` has what that release made of it.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from deepexhaustive.tensors import FORMAT_VERSIONS

from deepexhaustive import Tagger, train
from deepexhaustive.scoring.counts import count
from deepexhaustive.training import record
from deepexhaustive.training.record import Record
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
    job = toy.job(**expected["settings"])
    job = replace(job, vectors=open_vectors(folder / "vectors.safetensors"))
    history = toy.train(job, folder).history
    assert [epoch.f for epoch in history[:-1]] == expected["dev_f"]
    assert history[-1].loss == pytest.approx(expected["next_loss"], rel=1e-2)
