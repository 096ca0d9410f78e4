"""Whatever value of a header has the wrong type, the file works or is refused in one line."""

import json
import lzma
import shutil
from copy import deepcopy

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from deepexhaustive import Error
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.metrics import count
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import RECORD_NAME, Record
from deepexhaustive.runs.run import RunFolder
from deepexhaustive.runtime.tensors import open_tensors
from tests import toy


def damaged(header, depth=3):
    """Copies of a JSON value in which one part has another type."""
    places = list(header) if isinstance(header, dict) else range(min(len(header), 1))
    if "lstm_units" in places:  # settings and facts, which one piece of code checks
        places = ["lstm_units", "head", "threshold"]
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
        for command in (["info"], ["tag", "--device", "cpu", "--model"]):
            if (result := cli(*command, path, input="in Myc")).exit_code:
                assert len(result.stderr.splitlines()) == 1
                refusals += 1
                break
    assert refusals > 50


def test_a_checkpoint(toy_model, tmp_path):
    path, job, engine = tmp_path / CHECKPOINT_NAME, toy.job(), choose_engine("fused")
    trainer, code = job.trainer(engine, "cpu"), Probe(job, engine)

    def resume():
        RunFolder(tmp_path).differences(job, code)
        with open_tensors(path, "checkpoint") as (header, arrays):
            trainer.restore(header, arrays)
        assert trainer.best_epoch > 0 < trainer.optimiser.alpha_t

    assert sum(refused(resume) for _ in damaged_tensors(toy_model / CHECKPOINT_NAME, path)) > 20


def test_a_record(toy_model, tmp_path):
    path, refusals = tmp_path / RECORD_NAME, 0

    def use():
        record = Record.load(path)
        for found in record.predictions.values():
            count(found.gold, found.mentions())
        sum(epoch.seconds for epoch in record.history[: record.best_epoch])
        sum(record.statistics["dev"]["lengths"])

    for each in damaged(json.loads(lzma.decompress((toy_model / RECORD_NAME).read_bytes()))):
        path.write_bytes(lzma.compress(json.dumps(each).encode(), preset=0))
        refusals += refused(use)
    assert refusals > 50


@pytest.mark.parametrize("command", ["tag", "info"])
def test_an_interrupted_training_says_to_resume(toy_model, tmp_path, cli, command):
    shutil.copy(toy_model / CHECKPOINT_NAME, tmp_path)
    result = cli(command, *["--model"] * (command == "tag"), tmp_path, input="a")
    assert result.exit_code == 1
    assert "run the same command again to resume" in result.stderr
