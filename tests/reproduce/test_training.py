"""Real trainings, on a few made-up sentences."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from deepexhaustive import write
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.model import network
from deepexhaustive.model.heads.paper import PaperHead
from deepexhaustive.runs import job
from deepexhaustive.runs.record import Record
from deepexhaustive.text.examples import Example
from reproduce.cli.run_source import RunSource
from reproduce.runs import catalogue, execution, experiment
from reproduce.runs.plan import Run, plan
from reproduce.runs.results import signature
from reproduce.tables import EXPERIMENTS
from tests import toy

SPANS = ((0, 1, "protein"), (0, 2, "DNA"), (3, 5, "cell_type"))
SENTENCES = [Example((f"p{i}", "gene", "in", "T", "cells"), SPANS, i) for i in range(6)]
SMALL = {"lstm_units": 4, "learning_rate": 0.02, "patience": 1000}
TRAIN = ("--vectors", "words.txt", "--device", "cpu", "--json")


@pytest.fixture(autouse=True)
def tiny(reproduce, commit, monkeypatch):
    genia = Corpus("tiny", "alphanumeric", SENTENCES[:2], SENTENCES[2:4], SENTENCES[4:])
    corpora = {"genia": genia, "jnlpba": replace(genia, tokeniser="hyphenated")}
    load_recipe = experiment.load_recipe
    monkeypatch.setattr(catalogue, "load_corpus", corpora.get)
    monkeypatch.setattr(experiment, "load_recipe", lambda name, **k: load_recipe(name, **k | SMALL))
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
    runs = plan(EXPERIMENTS, "paper", vectors="words.txt")
    assert len(runs) == len({run.folder for run in runs}) == 8


def test_missing_vectors_are_one_line(reproduce):
    assert reproduce("table2", "--vectors", "absent.bin", status=1).stderr.count("\n") == 1


def load(**changes):
    options = RunSource(False, 1, None, "words.txt", Path("runs"), 1, None, "cpu", None)
    return replace(options, **changes).load(["genia"])


def test_the_signature_shows_what_was_changed():
    results = load(epochs=1, vectors="none", settings={"characters": False, "batch_size": 100})
    assert results.changes == {"characters": False, "epochs": 1, "vectors": "none"}
    assert not results.runs("genia")[0].settings.characters
    assert "|vectors:none|recipe:paper|characters:false|epochs:1|seeds:1|" in signature(
        results.runs("genia"), results.recipe, results.changes
    )


def test_an_edited_recipe_file_is_another_run():
    for size in (3, 4):
        Path("mine.toml").write_text(f"epochs = 1\ncharacter_size = {size}\n")
        results = load(recipe="mine.toml")
        assert results.runs("genia")[0].settings.character_size == size
        assert results.changes == {"base": "paper", "character_size": size, "epochs": 1}
    assert len(folders()) == 2


def test_a_change_cannot_make_the_name_of_a_row_untrue(reproduce):
    refused = reproduce("table5", *TRAIN, "--set", "max_region=5", status=1)
    assert "the rows differ in max_region" in refused.stderr
    Path("mine.toml").write_text("max_region = 5\n")
    with pytest.raises(Error, match="the rows differ in max_region"):
        plan(["region-3", "genia"], "mine.toml")


def test_nor_can_an_edit_of_the_papers_own_recipe(monkeypatch, tmp_path):
    (tmp_path / "paper.toml").write_text("max_region = 3\n")
    monkeypatch.setattr("deepexhaustive.settings.ASSETS", tmp_path)
    with pytest.raises(Error, match="the rows differ in max_region"):
        plan(["region-3", "genia"], "paper")


def test_an_unknown_head_is_refused_before_any_run_is_planned():
    with pytest.raises(Error, match="head must be one of"):
        plan(["genia"], "paper", settings={"head": "neighbors"})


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


def test_the_usual_cap_is_not_in_a_folders_name_and_any_other_is():
    def folder(recipe, **options):
        return plan(["genia"], recipe, vectors="words.txt", **options)[0].folder.name

    assert folder("paper") == folder("paper", epochs=60)
    assert folder("paper", epochs=2) == f"{folder('paper')}-epochs2"
    assert folder("tuned", epochs=60) != folder("tuned")


def test_the_forecast_gives_no_cpu_minutes_for_a_gpu(reproduce, commit, monkeypatch):
    commit()
    monkeypatch.setattr(execution, "share_device", lambda *_: ("gpu:0", 1))
    monkeypatch.setattr(Run, "train", lambda *_, **__: Error("no card here"))
    said = reproduce("table2", *TRAIN, status=1).stderr
    assert "to train: genia seed 1\nan interrupted run resumes" in said
    assert " min" not in said


def test_the_forecast_shares_the_work_out():
    assert execution.wall_seconds([2, 5, 2, 3], workers=2) == 7
    assert [execution.in_words(s) for s in (5, 700, 9000)] == ["1 min", "12 min", "2.5 h"]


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


def test_a_grid_opens_its_vectors_once_and_warns_once(reproduce, monkeypatch):
    write(toy.documents(12), "a.jsonl")
    Path("grid.toml").write_text(
        'corpus = { train = "a.jsonl", test = "a.jsonl" }\ndev_only = true\n'
        "max_region = 1\ncharacter_size = [2, 3]"
    )
    opened = Mock(wraps=job.open_vectors)
    monkeypatch.setattr(job, "open_vectors", opened)
    options = ("--vectors", "words.txt", "--epochs", 1, "--seeds", 1, "--jobs", 1)
    said = reproduce("run", "grid.toml", *options, "--device", "cpu").stderr
    assert (opened.call_count, said.count("longer than the region size")) == (1, 1)
    assert len(folders()) == 2


def test_code_that_diverges_never_passes_for_the_old_run(reproduce, monkeypatch):
    options, loss = ("table2", *TRAIN, "--epochs", 1), network.cross_entropy
    reproduce(*options)
    monkeypatch.setattr(network, "cross_entropy", lambda *a: loss(*a) * float("nan"))
    assert "not finite in epoch 1" in reproduce(*options, status=1).stderr
