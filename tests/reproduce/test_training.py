"""Real trainings, on a few made-up sentences."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.text.examples import Example
from deepexhaustive.training.record import Record
from reproduce.runs import catalogue, forecast
from reproduce.runs.plan import plan
from reproduce.tables import EXPERIMENTS

SPANS = ((0, 1, "protein"), (0, 2, "DNA"), (3, 5, "cell_type"))
SENTENCES = [Example((f"p{i}", "gene", "in", "T", "cells"), SPANS, i) for i in range(6)]
SMALL = {"lstm_units": 4, "learning_rate": 0.02, "patience": 1000}
# The stock engine has no kernels to compile.
TRAIN = ("--vectors", "words.txt", "--engine", "stock", "--device", "cpu", "--json")


@pytest.fixture(autouse=True)
def tiny(reproduce, commit, monkeypatch):
    genia = Corpus("tiny", "alphanumeric", SENTENCES[:2], SENTENCES[2:4], SENTENCES[4:])
    corpora = {"genia": genia, "jnlpba": replace(genia, tokeniser="hyphenated")}
    load_recipe = catalogue.load_recipe
    monkeypatch.setattr(catalogue, "load_corpus", corpora.get)
    monkeypatch.setattr(catalogue, "load_recipe", lambda name, **k: load_recipe(name, **k | SMALL))
    Path("words.txt").write_text("3 2\ngene 1 0\nT 0 1\ncells 1 1\n")


def folders(out="runs"):
    return sorted(path.name.rsplit("-", 2)[0] for path in Path(out).iterdir())


def test_tables_train_what_is_missing_and_share_it(reproduce, commit):
    commit()  # four epochs of a minute
    first = reproduce("table2", *TRAIN, "--epochs", 2)
    assert "to train: genia seed 1\nabout 2 min with 1 at a time" in first.stderr
    found = json.loads(first.stdout)
    assert "data:tiny#" in found["signature"]  # not the committed record
    assert "vectors:words.txt#" in found["signature"]

    assert reproduce("table4", *TRAIN, "--epochs", 2).stderr == ""
    sizes = reproduce("table5", *TRAIN, "--epochs", 2, "--jobs", 1)
    assert (
        "to train: region-3 seed 1, region-6 seed 1, region-8 seed 1\nabout 6 min" in sizes.stderr
    )
    assert folders() == ["genia-seed1", "region-3-seed1", "region-6-seed1", "region-8-seed1"]


def test_one_failed_run_costs_no_other(reproduce):
    runs = list(plan(["genia"], "paper", 3, 1, "words.txt", Path("runs")))
    runs[1].folder.mkdir(parents=True)
    (runs[1].folder / "record.json.xz").write_text("damaged")
    result = reproduce("table2", *TRAIN, "--epochs", 1, "--seeds", 3, "--jobs", 2, status=1)
    assert "|seeds:1,3|" in json.loads(result.stdout)["signature"]
    assert "warning: genia seed 2 failed: " in result.stderr
    assert result.stderr.endswith("not finished: genia seed 2; the other runs are kept\n")


def test_a_seed_of_all_tables_is_eight_different_trainings():
    jobs = plan(EXPERIMENTS, "paper", vectors="words.txt").values()
    assert len(jobs) == len({job.key for job in jobs}) == 8


def test_missing_vectors_are_one_line(reproduce):
    assert reproduce("table2", "--vectors", "absent.bin", status=1).stderr.count("\n") == 1


def test_the_forecast_shares_the_work_out():
    assert forecast.wall_seconds([2, 5, 2, 3], workers=2) == 7
    assert [forecast.in_words(s) for s in (5, 700, 9000)] == ["1 min", "12 min", "2.5 h"]


def kill_after_first_checkpoint(cluster):
    import psutil

    for _ in range(6000):
        for checkpoint in Path("runs").glob("*/checkpoint.safetensors"):
            lock = str(checkpoint.resolve().with_name(".lock"))
            for worker in (psutil.Process(nanny.pid) for nanny in cluster.workers.values()):
                if any(file.path == lock for file in worker.open_files()):
                    worker.kill()
                    return
        time.sleep(0.01)


def test_a_cluster_that_loses_a_worker_in_mid_training_ends_as_one_machine_does(reproduce, cluster):
    options = ("table2", *TRAIN, "--epochs", 12, "--seeds", 2)

    with ThreadPoolExecutor(1) as thread:
        killer = thread.submit(kill_after_first_checkpoint, cluster)
        shared = reproduce(*options, "--scheduler", cluster.scheduler_address)
        killer.result()
    with cluster.get_client() as client:
        events = [event for _, event in client.get_events("all")]
    assert any(e["action"] == "remove-worker" and e["processing-tasks"] for e in events)

    assert shared.stdout == reproduce(*options, "--jobs", 1, "--out", "alone").stdout
    assert folders() == folders("alone") == ["genia-seed1", "genia-seed2"]
    for path in Path("runs").glob("*/record.json.xz"):
        twin = Path("alone", path.parent.name, path.name)
        curves = [[replace(e, seconds=0) for e in Record.load(p).history] for p in (path, twin)]
        assert curves[0] == curves[1]
        assert len(curves[0]) == 12
