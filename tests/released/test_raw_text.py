"""A run that the first release began on raw text resumes, though sentences now end elsewhere."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from deepexhaustive import Error, train
from deepexhaustive.runs.run import RunFolder
from reproduce.experiment import Options
from reproduce.experiment_files import read_experiments
from reproduce.training import make_jobs

HERE = Path(__file__).parent


def go_on(folder, **options):
    return train(
        HERE / "raw-text" / "corpus.jsonl",
        folder,
        recipe="paper",
        settings={"lstm_units": 2, "characters": False},
        vectors=HERE / "format-1" / "vectors.safetensors",
        device="cpu",
        **options,
    )


def test_it_resumes_under_its_own_key_and_no_other(tmp_path, caplog):
    caplog.set_level("INFO")
    shutil.copy(HERE / "raw-text" / "checkpoint.safetensors", tmp_path)
    for epochs in (2, 3):
        assert len(go_on(tmp_path, epochs=epochs).curves) == epochs
        assert f"resuming after epoch {epochs - 1}" in caplog.messages
    with pytest.raises(Error, match="contains a run with other"):
        go_on(tmp_path, seed=2)


def test_an_experiment_finds_it_by_any_seed(tmp_path):
    file = tmp_path / "e.toml"
    file.write_text(
        f"corpus.train = '{HERE / 'raw-text' / 'corpus.jsonl'}'\nlstm_units = 2\n"
        f"characters = false\nvectors = '{HERE / 'format-1' / 'vectors.safetensors'}'"
    )
    key = RunFolder(HERE / "raw-text").origins[0].key
    options = Options(out=tmp_path / "runs")
    (todays,) = make_jobs(read_experiments([file]), options).values()
    (options.out / f"e-seed1-{key}").mkdir(parents=True)
    (earlier,) = make_jobs(read_experiments([file]), options).values()
    assert earlier.key == key != todays.key
    shutil.rmtree(options.out)
    (options.out / f"e-seed2-{replace(earlier, seed=2).key}").mkdir(parents=True)
    assert [job.key for job in make_jobs(read_experiments([file]), options).values()] == [key]
