"""Real trainings, on a few made-up sentences."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from deepexhaustive import write
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.model import network
from deepexhaustive.model.heads.paper import PaperHead
from deepexhaustive.runs.record import Record
from deepexhaustive.text.examples import Example
from reproduce.training import forecast
from tests import toy
from tests.reproduce.conftest import register_corpus

SPANS = ((0, 1, "protein"), (0, 2, "DNA"), (3, 5, "cell_type"))
SENTENCES = [Example((f"p{i}", "gene", "in", "T", "cells"), SPANS, i) for i in range(6)]
SMALL = ("--set=lstm_units=4", "--set=learning_rate=0.02", "--set=patience=1000")
HERE = ("--device", "cpu", "--json")
TRAIN = ("--vectors", "words.txt", *SMALL, *HERE)


@pytest.fixture(autouse=True)
def tiny(reproduce, commit, monkeypatch):
    genia = Corpus("tiny", "alphanumeric", SENTENCES[:2], SENTENCES[2:4], SENTENCES[4:])
    register_corpus(monkeypatch, "genia", genia)
    register_corpus(monkeypatch, "jnlpba", replace(genia, tokeniser="hyphenated"))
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
    reproduce("table2", *TRAIN, "--epochs", 1, "--seeds", 2, "--jobs", 1)
    shutil.rmtree(*Path("runs").glob("genia-seed1-*"))
    next(Path("runs").glob("genia-seed2-*/record.json.xz")).write_text("damaged")
    result = reproduce("table2", *TRAIN, "--epochs", 1, "--seeds", 3, "--jobs", 2, status=1)
    assert "|seeds:1,3|" in json.loads(result.stdout)["signature"]
    assert "warning: genia seed 2 failed: " in result.stderr
    assert result.stderr.endswith("not finished: genia seed 2; the other runs are kept\n")


def test_a_seed_of_all_tables_is_eight_different_trainings(reproduce):
    tables = json.loads(reproduce("tables", *TRAIN, "--epochs", 1, "--jobs", 1).stdout)["tables"]
    assert (len(tables), len(folders())) == (7, 8)


def test_missing_vectors_are_one_line(reproduce):
    assert reproduce("table2", "--vectors", "absent.bin", status=1).stderr.count("\n") == 1


def test_the_signature_shows_what_was_changed(reproduce):
    changes = ("--epochs=1", "--vectors=none", "--set=characters=false", "--set=batch_size=100")
    found = json.loads(reproduce("table2", *HERE, *changes).stdout)
    assert found["title"].endswith("(characters = false, epochs = 1, vectors = none)")
    assert "|vectors:none|recipe:paper|characters:false|epochs:1|seeds:1|" in found["signature"]
    record = Record.load(*Path("runs").glob("*/record.json.xz"))
    assert not record.settings.characters
    assert record.parameters["lstm"] == 2 * 4 * 200 * (200 + 200 + 2)


def test_an_edited_recipe_file_is_another_run(reproduce):
    for size in (3, 4):
        Path("mine.toml").write_text(f'epochs = 1\ncharacter_size = {size}\nvectors = "words.txt"')
        found = json.loads(reproduce("table2", "--recipe", "mine.toml", *HERE).stdout)
        assert f"|recipe:mine.toml|base:paper|character_size:{size}|" in found["signature"]
    assert len(folders()) == 2


@pytest.mark.parametrize("change", ["--set=max_region=5", "--recipe=mine.toml"])
def test_a_change_cannot_make_the_name_of_a_row_untrue(reproduce, change):
    Path("mine.toml").write_text("max_region = 5\n")
    assert "the rows differ in max_region" in reproduce("table5", *TRAIN, change, status=1).stderr


def test_nor_can_an_edit_of_the_papers_own_recipe(reproduce, monkeypatch, tmp_path):
    (tmp_path / "paper.toml").write_text("max_region = 3\n")
    monkeypatch.setattr("deepexhaustive.recipes.ASSETS", tmp_path)  # in place of editing the file
    assert "the rows differ in max_region" in reproduce("table5", *TRAIN, status=1).stderr


def test_an_unknown_head_is_refused_before_any_run_begins(reproduce):
    refused = reproduce("table2", *TRAIN, "--set", "head=neighbors", status=1)
    assert ("head must be one of" in refused.stderr, Path("runs").exists()) == (True, False)


def test_an_edit_trains_anew_keeps_the_old_run_and_never_mixes_seeds(reproduce, monkeypatch):
    def table(seeds):
        return reproduce("table2", *TRAIN, "--epochs", 1, "--jobs", 1, "--seeds", seeds)

    first, forward = table(1), PaperHead.forward
    (record,) = Path("runs").glob("*/record.json.xz")
    stored = record.read_bytes()
    with monkeypatch.context() as edit:
        edit.setattr(PaperHead, "forward", lambda self, h, fits: forward(self, 2 * h, fits))
        edited = table(2)
        assert "to train: genia seed 1, genia seed 2" in edited.stderr
        assert "|code:edited|" in edited.stdout
        assert table(2).stderr == ""
    undone = table(1)
    assert (undone.stdout, undone.stderr, record.read_bytes()) == (first.stdout, "", stored)
    both = table(2)
    assert "to train: genia seed 2\n" in both.stderr
    assert "code:edited" not in both.stdout
    assert len(folders()) == 4


def test_retraining_trains_a_finished_run_again(reproduce):
    options = ("table2", *TRAIN, "--epochs", 1)
    reproduce(*options)
    assert "to train: genia seed 1" in reproduce(*options, "--retrain").stderr
    assert reproduce(*options).stderr == ""
    assert folders() == ["genia-seed1"]


def test_the_usual_cap_is_not_in_a_folders_name_and_any_other_is(reproduce):
    options = ("table2", "--vectors=none", "--set=lstm_units=4", "--set=learning_rate=0", *HERE)
    for cap in ([], ["--epochs=60"], ["--epochs=2"]):
        reproduce(*options, *cap)
    usual, capped = sorted(path.name for path in Path("runs").iterdir())
    assert capped == f"{usual}-epochs2"


@pytest.mark.parametrize(
    ("seconds", "workers", "start"),
    [
        ([120, 300, 120, 180], 2, "about 7 min with 2 at a time"),
        ([5], 1, "about 1 min with 1"),
        ([4500, 4500], None, "about 2.5 h of CPU work"),
    ],
)
def test_the_forecast_shares_the_work_out(seconds, workers, start):
    assert forecast(seconds, "cpu", workers).startswith(start)


def test_there_is_no_forecast_for_a_gpu_or_for_a_run_unlike_any_recorded():
    assert forecast([600], "gpu:0", 1) == forecast([600, 0], "cpu", 1) == ""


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


def test_a_grid_warns_once_about_its_corpus(reproduce):
    write(toy.documents(12), "a.jsonl")
    Path("grid.toml").write_text(
        'corpus = { train = "a.jsonl", test = "a.jsonl" }\ndev_only = true\n'
        "max_region = 1\ncharacter_size = [2, 3]"
    )
    options = ("--vectors", "words.txt", "--epochs", 1, "--seeds", 1, "--jobs", 1)
    said = reproduce("run", "grid.toml", *options, "--device", "cpu").stderr
    assert said.count("longer than the region size") == 1
    assert len(folders()) == 2


def test_code_that_diverges_never_passes_for_the_old_run(reproduce, monkeypatch):
    options, loss = ("table2", *TRAIN, "--epochs", 1), network.cross_entropy
    reproduce(*options)
    monkeypatch.setattr(network, "cross_entropy", lambda *a: loss(*a) * float("nan"))
    assert "not finite in epoch 1" in reproduce(*options, status=1).stderr
