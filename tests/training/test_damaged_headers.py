"""Whatever value of a header has the wrong type, the file works or is refused in one line."""

import json
import lzma
import shutil
from copy import deepcopy

import pytest
from deepexhaustive.training.checkpoint import restore_checkpoint
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from deepexhaustive import Error
from deepexhaustive.model.engines import choose_engine
from deepexhaustive.model.file import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.scoring.counts import count
from deepexhaustive.training.job import RECORD_NAME, warn_if_stale
from deepexhaustive.training.record import Record
from deepexhaustive.training.trainer import Trainer
from tests import toy


def damaged(header, depth=3):
    """Copies of a JSON value in which one part has another type."""
    places = header if isinstance(header, dict) else range(min(len(header), 1))
    for place in places:
        value = header[place]
        others = [other for other in (None, "x", 1.5, [[]]) if type(other) is not type(value)]
        if depth and isinstance(value, dict | list):
            others += damaged(value, depth - 1)
        for other in others:
            copy = deepcopy(header)
            copy[place] = other
            yield copy


def damaged_tensors(source, target):
    with safe_open(source, "numpy") as file:
        header = json.loads(file.metadata()["deepexhaustive"])
    arrays = load_file(source)
    for each in damaged(header):
        save_file(arrays, target, {"deepexhaustive": json.dumps(each)})
        yield


def refused(work):
    try:
        work()
    except Error as error:
        assert "\n" not in str(error)
        return True
    return False


def test_a_model(toy_model, tmp_path, cli):
    path, refusals = tmp_path / MODEL_NAME, 0
    for _ in damaged_tensors(toy_model / MODEL_NAME, path):
        result = cli("info", path)
        if result.exit_code:
            assert len(result.stderr.splitlines()) == 1
            refusals += 1
        else:
            assert cli("tag", "--model", path, "--device", "cpu", input="in Myc").exit_code == 0
    assert refusals > 100


def test_a_checkpoint(toy_model, tmp_path):
    path, trainer = tmp_path / CHECKPOINT_NAME, Trainer(toy.job(), choose_engine("fused"), "cpu")

    def resume():
        restore_checkpoint(trainer, path)
        assert trainer.best_epoch > 0 < trainer.optimiser.alpha_t

    assert sum(refused(resume) for _ in damaged_tensors(toy_model / CHECKPOINT_NAME, path)) > 20


def test_a_record(toy_model, tmp_path):
    path, refusals = tmp_path / RECORD_NAME, 0

    def use():
        record = Record.load(path)
        warn_if_stale(record, "it", record.settings)
        for found in record.predictions.values():
            count(found.gold, found.mentions())
        sum(epoch.seconds for epoch in record.history[: record.best_epoch])
        sum(record.statistics["dev"]["lengths"])

    for each in damaged(json.loads(lzma.decompress((toy_model / RECORD_NAME).read_bytes()))):
        path.write_bytes(lzma.compress(json.dumps(each).encode(), preset=0))
        refusals += refused(use)
    assert refusals > 100


@pytest.mark.parametrize("command", ["tag", "info"])
def test_an_interrupted_training_says_to_resume(toy_model, tmp_path, cli, command):
    shutil.copy(toy_model / CHECKPOINT_NAME, tmp_path)
    result = cli(command, *["--model"] * (command == "tag"), tmp_path, input="a")
    assert result.exit_code == 1
    assert "run the same command again to resume" in result.stderr
