import lzma
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from deepexhaustive.errors import Error
from deepexhaustive.metrics import Epoch
from deepexhaustive.model.engine import STOCK
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.record import RECORD_NAME, Record, predictions_as_json
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import ALLOWED, Allowed
from tests import toy

KILLED_WHILE_SAVING = """
import os, signal, sys
from pathlib import Path
from tests import toy
left = int(sys.argv[2])
def fsync(descriptor):
    global left
    left -= 1
    if not left:
        os.ftruncate(descriptor, 100)
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = fsync
toy.train(toy.job(**toy.TUNED), Path(sys.argv[1]))
"""


def outcome(folder):
    record = Record.load(folder / RECORD_NAME)
    return (
        (folder / MODEL_NAME).read_bytes(),
        [replace(epoch, seconds=0) for epoch in record.history],
        {
            split: predictions_as_json(predictions)
            for split, predictions in record.predictions.items()
        },
    )


@pytest.mark.parametrize("save", [2, 4, 5], ids=["checkpoint", "model", "record"])
def test_a_run_killed_while_saving_ends_bit_for_bit(tmp_path, save):
    killed = tmp_path / "killed"
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, killed, str(save)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -9
    assert list(killed.glob(".*.unfinished"))
    for folder in (killed, tmp_path / "unbroken"):
        toy.train(toy.job(**toy.TUNED), folder)
    assert outcome(killed) == outcome(tmp_path / "unbroken")
    assert not list(killed.glob(".*.unfinished"))


@pytest.mark.parametrize("engine", ["fused", "stock"])
def test_a_higher_cap_continues_bit_for_bit(tmp_path, engine):
    assert not toy.train(toy.job(epochs=1), tmp_path / "a", engine=engine).converged
    for name in "ab":
        toy.train(toy.job(epochs=3), tmp_path / name, engine=engine)
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")


@pytest.mark.parametrize("engines", [("fused", "stock"), ("stock", "fused")])
def test_one_engine_resumes_the_other(tmp_path, engines):
    toy.train(toy.job(epochs=1), tmp_path / "a", engine=engines[0])
    mixed, plain = (toy.train(toy.job(epochs=2), tmp_path / n, engine=engines[1]) for n in "ab")
    assert mixed.history[1].loss == pytest.approx(plain.history[1].loss, rel=1e-4)


def test_a_finished_run_is_reused(tmp_path):
    first = toy.train(toy.job(), tmp_path)
    written = (tmp_path / MODEL_NAME).stat().st_mtime_ns
    assert toy.train(toy.job(), tmp_path).history == first.history  # with the epochs' times
    assert (tmp_path / MODEL_NAME).stat().st_mtime_ns == written


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path):
    record = toy.train(toy.job(epochs=50, patience=2), tmp_path / "long")
    assert record.converged
    assert len(record.history) == record.best_epoch + 2
    assert record.history[record.best_epoch - 1].f == max(e.f for e in record.history) > 90
    assert not (tmp_path / "long" / CHECKPOINT_NAME).exists()
    toy.train(toy.job(epochs=record.best_epoch), tmp_path / "short")
    np.testing.assert_equal(
        *(SavedModel.load(tmp_path / n / MODEL_NAME).weights for n in ("long", "short"))
    )


def test_patience_does_not_run_while_nothing_is_found():
    trainer = toy.job(patience=2).trainer(STOCK)
    trainer.history = [Epoch(1, 0, 0, 0, 1)] * 9
    assert not trainer.converged


def test_the_key_covers_what_changes_the_result(monkeypatch):
    job = toy.job()
    others = [
        toy.job(seed=2),
        toy.job(max_region=3),
        toy.job(table=replace(toy.vectors(), signature="toy#1")),
        replace(job, data=replace(job.data, dev=job.data.test)),
    ]
    assert len({other.key for other in [job, *others]}) == 5
    monkeypatch.setattr("deepexhaustive.__version__", "99")
    renamed = toy.job(epochs=9, table=replace(toy.vectors(), signature="copy#0"))
    assert renamed.key == job.key


@pytest.mark.parametrize("left", [MODEL_NAME, RECORD_NAME, CHECKPOINT_NAME])
def test_another_job_never_overwrites(tmp_path, left):
    toy.train(toy.job(epochs=1), tmp_path)
    for name in {MODEL_NAME, RECORD_NAME, CHECKPOINT_NAME} - {left}:
        (tmp_path / name).unlink()
    before = (tmp_path / left).read_bytes()
    with pytest.raises(Error, match=r"other seed \(1, not 2\)"):
        toy.train(toy.job(seed=2), tmp_path)
    assert (tmp_path / left).read_bytes() == before


def test_two_writers_cannot_share_a_run(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(Error, match="another process"):
        toy.train(toy.job(), tmp_path)


@pytest.mark.parametrize("engine", ["fused", "stock"])
def test_a_loss_that_is_not_finite_keeps_the_last_checkpoint(tmp_path, engine, monkeypatch):
    monkeypatch.setitem(ALLOWED, "learning_rate_decay", Allowed(float, high=1e45))
    job = toy.job(learning_rate_decay=1e45, epochs=1)
    toy.train(job, tmp_path, engine=engine)
    good = (tmp_path / CHECKPOINT_NAME).read_bytes()
    with pytest.raises(Error, match="not finite in epoch 2; the checkpoint of epoch 1 is kept"):
        toy.train(job.changed(epochs=2), tmp_path, engine=engine)
    assert (tmp_path / CHECKPOINT_NAME).read_bytes() == good


def test_a_record_round_trips_and_holds_no_text(tmp_path):
    record = toy.train(toy.job(), tmp_path)
    loaded = Record.load(tmp_path / RECORD_NAME)
    assert loaded.predictions["test"].gold == record.predictions["test"].gold
    np.testing.assert_equal(*(r.predictions["test"].probabilities for r in (loaded, record)))
    assert b"Myc" not in lzma.decompress((tmp_path / RECORD_NAME).read_bytes())


def test_a_run_beyond_the_cap_is_reused_with_a_warning_or_retrained(tmp_path, caplog):
    for _ in range(2):
        toy.train(toy.job(epochs=2), tmp_path)
    assert not caplog.messages
    toy.train(toy.job(epochs=1), tmp_path)
    assert "beyond the cap of 1; --retrain" in caplog.text
    assert len(toy.train(toy.job(epochs=1), tmp_path, retrain=True).history) == 1


def test_retraining_with_wrong_settings_costs_no_model(tmp_path):
    toy.train(toy.job(epochs=1), tmp_path)
    with pytest.raises(Error, match="head must be one of"):
        toy.train(toy.job(head="absent"), tmp_path, retrain=True)
    assert (tmp_path / MODEL_NAME).exists()


def test_a_checkpoint_that_cannot_be_written_stops_the_run(tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("deepexhaustive.runs.checkpoint.save_tensors", full)
    with pytest.raises(OSError, match="No space"):
        toy.train(toy.job(epochs=1), tmp_path)
    assert not (tmp_path / RECORD_NAME).exists()
