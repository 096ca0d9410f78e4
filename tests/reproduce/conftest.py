"""Records small enough to score in one's head."""

import random
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from deepexhaustive import corpora
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.decoding import Predictions
from deepexhaustive.metrics import Epoch, gold_spans
from deepexhaustive.model.labels import Labels
from deepexhaustive.reports.corpus_statistics import describe_splits
from deepexhaustive.runs.record import Record
from deepexhaustive.text.examples import Example
from reproduce.__main__ import main
from reproduce.experiment import records_folder
from reproduce.paper_table import experiments_of
from reproduce.tables import TABLES

EXPERIMENTS = {experiment.name: experiment for experiment in experiments_of(TABLES)}
TYPES = ("DNA", "RNA", "cell_line", "cell_type", "protein")
GOLD = (
    (0, 1, "protein"),
    (0, 3, "DNA"),
    (4, 6, "cell_type"),
    (6, 18, "RNA"),  # longer than any region
    (20, 21, "cell_line"),
)
GUESSES = (
    (0, 1, "protein", 0.9),
    (0, 3, "DNA", 0.8),
    (4, 6, "protein", 0.7),  # the wrong type
    (20, 21, "cell_line", 0.3),  # too unsure
    (22, 24, "protein", 0.65),  # two false alarms, one inside the other
    (23, 24, "protein", 0.6),
)


def build_record(experiment="genia", seed=1, guesses=GUESSES, noise=0, **changes):
    """Twenty one-sentence abstracts with the same gold mentions and, without noise, guesses."""
    examples = [Example(("word",) * 25, GOLD, number) for number in range(20)]
    regions, probabilities, dice = [], [], random.Random(seed)
    for sentence in range(len(examples)):
        for start, end, type_, probability in guesses:
            probability = 0.1 if dice.random() < noise else probability
            regions.append((sentence, start, end))
            probabilities.append([1 - probability, *(probability * (t == type_) for t in TYPES)])
    predictions = Predictions(
        Labels(TYPES),
        (25,) * len(examples),
        tuple(example.document for example in examples),
        tuple(gold_spans(examples)),
        np.array(regions),
        np.array(probabilities),
    )
    record = Record(
        key="0" * 12,
        data="JNLPBA#2" if experiment == "jnlpba" else "GENIA#1",
        tokeniser="alphanumeric",
        vectors="medline#3",
        seed=seed,
        settings=EXPERIMENTS.get(experiment, EXPERIMENTS["genia"]).recipe.settings,
        history=tuple(Epoch(1.0, f, f, f, seconds=60.0) for f in (20.0, 40.0, 30.0, 35.0)),
        best_epoch=2,
        converged=True,
        environment={"engine": "fused"},
        statistics=describe_splits(dict.fromkeys(("train", "dev", "test"), examples)),
        predictions={"dev": predictions, "test": predictions},
    )
    return replace(record, **changes)


def register_corpus(monkeypatch, name, corpus):
    """Make `corpus` the built-in corpus of this name, as the manual says to add one."""
    module = SimpleNamespace(CORPUS=PublicCorpus({}, lambda: corpus, corpora.is_flat(name)))
    monkeypatch.setitem(sys.modules, f"made_up_{name}", module)
    monkeypatch.setitem(corpora.MODULES, name, f"made_up_{name}")


@pytest.fixture
def make_record():
    return build_record


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Start with no committed records, and add one with each call."""
    monkeypatch.setenv("DEEPEXHAUSTIVE_RECORDS", str(tmp_path / "records"))

    def add(experiment="genia", seed=1, recipe="paper", **details):
        path = records_folder() / recipe / f"{experiment}-seed{seed}.json.xz"
        build_record(experiment, seed, **details).save(path)

    return add


@pytest.fixture
def everything(commit):
    for experiment in EXPERIMENTS:
        for seed in (1, 2):
            commit(experiment, seed, noise=0.1)
        commit(experiment, 1, "audit", noise=0.3)


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    """Run `python -m reproduce` in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
