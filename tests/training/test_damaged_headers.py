"""A header in which one value has the wrong type is refused in one line.

The exceptions are listed in each test: a missing value that has a default, and values that the
command does not use.
"""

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
from deepexhaustive.runs import checkpoint
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import RECORD_NAME, Record
from deepexhaustive.runs.run import RunFolder
from tests import toy

# Format 1 has no origin. Facts may be any value, since they are only compared with a job's.
ORIGIN = {"origin", *(f"origin/facts/{name}" for name in ("lstm_units", "head", "threshold"))}


def damaged(header, depth=3):
    """Copies of a JSON value in which one part has another type, each with that part's path."""
    places = list(header) if isinstance(header, dict) else range(min(len(header), 1))
    if "lstm_units" in places:  # settings and facts, which one piece of code checks
        places = ["lstm_units", "head", "threshold"]
    for place in places:
        value = header[place]
        others = [("", other) for other in (None, "x", 1.5, [[]]) if type(other) is not type(value)]
        if depth and isinstance(value, dict | list):
            others += [(f"/{path}", other) for path, other in damaged(value, depth - 1)]
        for path, other in others:
            copy = deepcopy(header)
            copy[place] = other
            yield f"{place}{path}", copy


def damaged_tensors(source, target):
    with safe_open(source, "numpy") as file:
        header = json.loads(file.metadata()["deepexhaustive"])
    arrays = load_file(source)
    for path, each in damaged(header):
        save_file(arrays, target, {"deepexhaustive": json.dumps(each)})
        yield path


def is_refused(work):
    try:
        work()
    except Error as error:
        assert "\n" not in str(error)
        return True
    return False


def test_a_model(toy_model, tmp_path, cli):
    path = tmp_path / MODEL_NAME

    def use():
        for command in (["info"], ["tag", "--device", "cpu", "--model"]):
            if (result := cli(*command, path, input="in Myc")).exit_code:
                raise Error(result.stderr.removesuffix("\n"))

    places = damaged_tensors(toy_model / MODEL_NAME, path)
    accepted = {place for place in places if not is_refused(use)}
    # The seed may be none, and the other two may be floats.
    assert accepted == {*ORIGIN, "about/seed", "about/curves/0/epoch", "about/dev/mentions"}


def test_a_checkpoint(toy_model, tmp_path):
    path, job, engine = tmp_path / CHECKPOINT_NAME, toy.job(epochs=13), choose_engine("fused")
    trainer, probe = job.trainer(engine), Probe(job, engine)

    def resume():
        if RunFolder(tmp_path).differences(job, probe):
            raise Error("another run")
        checkpoint.restore(trainer, path)
        assert trainer.best_epoch > 0 < trainer.optimiser.alpha_t

    places = damaged_tensors(toy_model / CHECKPOINT_NAME, path)
    assert [place for place in places if not is_refused(resume)] == []


def test_a_record(toy_model, tmp_path):
    path, accepted = tmp_path / RECORD_NAME, set()

    def use():
        record = Record.load(path)
        for found in record.predictions.values():
            count(found.gold, found.mentions())
        sum(epoch.seconds for epoch in record.history[: record.best_epoch])
        sum(record.statistics["dev"]["lengths"])

    for place, each in damaged(json.loads(lzma.decompress((toy_model / RECORD_NAME).read_bytes()))):
        path.write_bytes(lzma.compress(json.dumps(each).encode(), preset=0))
        if not is_refused(use):
            accepted.add(place)
    assert accepted == {*ORIGIN, *(f"statistics/{split}/tokens" for split in toy.job().data.splits)}


@pytest.mark.parametrize("command", ["tag", "info"])
def test_an_interrupted_training_says_to_resume(toy_model, tmp_path, cli, command):
    shutil.copy(toy_model / CHECKPOINT_NAME, tmp_path)
    result = cli(command, *["--model"] * (command == "tag"), tmp_path, input="a")
    assert result.exit_code == 1
    assert "run the same command again to resume" in result.stderr
