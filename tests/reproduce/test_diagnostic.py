"""The diagnostic's own trainings, on a few made-up sentences."""

import json
from pathlib import Path

import pytest

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.runs.record import Record
from deepexhaustive.text.examples import Example
from reproduce.beyond.diagnostic import CHOSEN
from tests.reproduce.conftest import register_corpus

SENTENCES = [Example((f"p{i}", "gene"), ((0, 1, "protein"), (0, 2, "DNA")), i) for i in range(6)]
TRAIN = ("--vectors", "none", "--engine", "stock", "--device", "cpu", "--diagnostic", "--json")


@pytest.fixture(autouse=True)
def tiny(commit, monkeypatch):
    corpus = Corpus("tiny", "alphanumeric", SENTENCES[:2], SENTENCES[2:4], SENTENCES[4:])
    register_corpus(monkeypatch, "genia", corpus)


def epochs_trained():
    return sorted(len(Record.load(path).history) for path in Path("runs").glob("*/record.json.xz"))


def test_it_trains_a_shorter_run_with_the_users_settings(reproduce):
    longer = CHOSEN.epochs + 1
    result = reproduce("table2", *TRAIN, "--set", "lstm_units=4", "--epochs", longer)
    found = json.loads(result.stdout)
    assert epochs_trained() == [CHOSEN.epochs, longer]
    assert f"|epochs:{longer}|" in found["signature"]
    assert f"|epochs:{CHOSEN.epochs}|" in found["diagnostic"]["signature"]
    assert "|lstm_units:4|" in found["diagnostic"]["signature"]
    assert found["rows"][0]["diagnostic"].keys() == set("prf")
    assert not found["claims"]


@pytest.mark.parametrize("cap", ["--epochs=1", "--set=epochs=1"])
def test_it_keeps_to_a_lower_cap(reproduce, cap):
    found = json.loads(reproduce("table2", *TRAIN, "--set", "lstm_units=4", cap).stdout)
    assert set(epochs_trained()) == {1}
    assert "after 1 epoch" in found["diagnostic"]["description"]


def test_an_ablation_takes_a_recipes_file_and_names_it(reproduce):
    Path("mine.toml").write_text("lstm_units = 4\nepochs = 1\n")
    found = json.loads(reproduce("table6", *TRAIN, "--recipe", "mine.toml", "--jobs", 1).stdout)
    assert "mine.toml recipe" in found["title"]
    assert "lstm_units = 4" in found["title"]
    assert not found["claims"]
