"""`--retrain` never costs the old model before the new one is whole."""

import errno
import shutil
from itertools import count
from pathlib import Path

import pytest

from deepexhaustive import Error, train
from deepexhaustive.fit import Trainer
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import RECORD_NAME, Record
from tests import toy

SMALL = {"lstm_units": 3, "characters": False, "batch_size": 44, "epochs": 2}
OLD, NEW = toy.job(1, **SMALL), toy.job(2, **SMALL)


@pytest.fixture(autouse=True)
def no_probes(monkeypatch):
    """They would take most of the time, and the code is never edited here."""
    monkeypatch.setattr(Probe, "figures", {"part": {"figure": [1.0]}})
    monkeypatch.setattr(Probe, "is_edited", False)


@pytest.fixture
def old(tmp_path):
    toy.train(OLD, tmp_path / "old")
    return tmp_path / "old"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def fail_at(monkeypatch, number, error):
    """From the given change to the disk on, every one fails."""
    changes = count(1)

    def failing(function):
        def call(path, *arguments, **options):
            if path.name in (CHECKPOINT_NAME, MODEL_NAME, RECORD_NAME) and next(changes) >= number:
                raise error
            return function(path, *arguments, **options)

        return call

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, failing(getattr(Path, name)))


@pytest.mark.parametrize("asks_again", [True, False])
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failure_at_any_point_leaves_a_model_and_a_rerun_ends_the_same(
    old, tmp_path, monkeypatch, error, asks_again
):
    toy.train(NEW, tmp_path / "new")
    models = [(tmp_path / name / MODEL_NAME).read_bytes() for name in ("old", "new")]
    for number in count(1):
        folder = shutil.copytree(old, tmp_path / str(number))
        with monkeypatch.context() as patch:
            fail_at(patch, number, error)
            try:
                toy.train(NEW, folder, retrain=True)
                break
            except type(error):
                pass
        assert (folder / MODEL_NAME).read_bytes() in models
        is_begun = (folder / "retraining" / CHECKPOINT_NAME).exists()
        toy.train(NEW, folder, retrain=asks_again or not is_begun)
        assert (folder / MODEL_NAME).read_bytes() == models[1]
        assert Record.load(folder / RECORD_NAME).seed == 2
        assert not asks_again or contents(folder).keys() == contents(old).keys()
    assert number > 10


@pytest.mark.parametrize("left", [CHECKPOINT_NAME, MODEL_NAME])
def test_a_whole_replacement_is_never_trained_twice(old, monkeypatch, left):
    """As a kill leaves it, while the files of a run that has converged are being copied."""
    job = NEW.changed(patience=1, epochs=60, learning_rate=0.1)
    assert toy.train(job, old / "retraining").converged
    for name in (CHECKPOINT_NAME, MODEL_NAME, RECORD_NAME):
        (old / name).unlink()
    if left == MODEL_NAME:
        shutil.copy(old / "retraining" / MODEL_NAME, old)
    monkeypatch.delattr(Trainer, "step")
    assert toy.train(job, old, retrain=left != MODEL_NAME).seed == 2
    assert (old / RECORD_NAME).exists()


def test_the_old_command_still_finds_its_run_after_an_interrupted_retraining(old):
    before = contents(old)
    toy.train(NEW.changed(epochs=1), old / "retraining")
    assert toy.train(OLD, old).seed == 1
    assert {name: (old / name).read_bytes() for name in before} == before


@pytest.mark.parametrize("name", [CHECKPOINT_NAME, MODEL_NAME, RECORD_NAME])
def test_a_read_only_file_is_refused_before_any_training(old, monkeypatch, name):
    before = contents(old)
    (old / name).chmod(0o444)
    monkeypatch.delattr(Trainer, "step")
    for job, retrain in ((NEW, True), (OLD.changed(epochs=3), False)):
        with pytest.raises(Error, match="is read-only"):
            toy.train(job, old, retrain=retrain)
    assert toy.train(OLD, old).seed == 1
    assert contents(old) == before


@pytest.mark.parametrize("retrain", [True, False])
def test_private_files_stay_private(old, retrain):
    for name in contents(old):
        (old / name).chmod(0o600)
    toy.train(OLD.changed(epochs=3), old, retrain=retrain)
    assert {(old / name).stat().st_mode & 0o777 for name in contents(old)} == {0o600}


def test_a_damaged_run_can_be_replaced(old):
    for name in contents(old):
        (old / name).write_text("damaged")
    with pytest.raises(Error, match="damaged"):
        toy.train(NEW, old)
    assert toy.train(NEW, old, retrain=True).seed == 2


def test_a_lower_cap_neither_replaces_a_model_nor_passes_for_its_own(old, caplog):
    (old / RECORD_NAME).unlink()
    toy.train(OLD.changed(epochs=1), old)
    assert "beyond the cap of 1" in caplog.text
    for name in (CHECKPOINT_NAME, RECORD_NAME):
        (old / name).unlink()
    with pytest.raises(Error, match=r"other epochs \(2, not 1\)"):
        toy.train(OLD.changed(epochs=1), old)
    assert len(toy.train(OLD, old).history) == 2


def test_the_model_to_start_from_is_not_discarded(old):
    start = shutil.copytree(old, old.parent / "new" / "retraining")
    with pytest.raises(Error, match="is the model to start from"):
        train(toy.documents(4), start.parent, init=start, retrain=True)
