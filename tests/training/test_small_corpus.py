"""A small corpus is trained on whole, and its dev score comes from a cross-validation."""

import logging
import re

import numpy as np
import pytest

from deepexhaustive import train
from deepexhaustive.documents import from_tokens
from deepexhaustive.own_data.jobs import SMALL_SCHEDULE
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.record import RECORD_NAME, Record
from tests import toy

SMALL = {"lstm_units": 16, "character_units": 4, "hidden_units": 16, "min_epoch_steps": 40}
SMALL |= {"learning_rate": 0.03, "min_word_count": 1, "averaged_steps": 0}
SMALL |= {"input_dropout": 0, "lstm_dropout": 0, "word_dropout": 0}
QUICK = {"settings": SMALL, "vectors": "none", "language": "en", "device": "cpu"}
BRIEF = QUICK | {"settings": SMALL | {"min_epoch_steps": 0}}


def test_every_sentence_is_learned_and_none_is_scored_by_a_network_that_saw_it(tmp_path):
    """Each word has a random type, so only a network that was trained on it can know the type."""
    types = np.random.default_rng(0).choice(list("ABCD"), 24).tolist()
    data = [from_tokens(str(k), [([f"w{k}"], [(0, 1, t)])]) for k, t in enumerate(types)]
    tagger = train(data, tmp_path, epochs=1, **QUICK)
    assert [m.type for d in data for m in tagger.tag(d.text)] == types
    assert tagger.saved.about.dev["mentions"] == 24
    assert tagger.saved.about.dev["f"] < 60


def test_the_dev_score_comes_with_its_count_and_interval(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    data = toy.documents(40)
    dev = train(data, tmp_path, epochs=1, **QUICK).saved.about.dev
    assert dev["mentions"] == sum(len(document.mentions) for document in data)
    assert 80 < dev["low"] <= dev["f"] <= dev["high"]
    line = f"F {dev['f']:.1f} on {dev['mentions']} mentions (95% interval {dev['low']:.1f} to"
    assert line in caplog.text
    assert len(re.findall(r"epoch 1\b.* loss", caplog.text)) == 1


def test_too_few_mentions_get_no_interval(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    train(toy.documents(8), tmp_path, dev=toy.documents(2, 1), epochs=1, **BRIEF)
    assert re.search(r"dev P .* on \d mentions \(too few for an interval\)", caplog.text)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    data = toy.documents(20)
    whole = train(data, tmp_path / "whole", epochs=3, **BRIEF).saved
    train(data, tmp_path / "resumed", epochs=2, **BRIEF)
    resumed = train(data, tmp_path / "resumed", epochs=3, **BRIEF).saved
    assert (resumed.about, resumed.calibration) == (whole.about, whole.calibration)
    assert all((resumed.weights[name] == whole.weights[name]).all() for name in whole.weights)


@pytest.mark.parametrize("recipe", [None, "tuned"])
def test_its_settings_change_unless_the_user_gave_them_or_named_a_recipe(tmp_path, recipe):
    train(toy.documents(8), tmp_path, recipe=recipe, epochs=1, **BRIEF)
    settings = Record.load(tmp_path / RECORD_NAME).settings
    usual = load_recipe("tuned").settings.batch_size
    assert settings.batch_size == (usual if recipe else SMALL_SCHEDULE["batch_size"])
    assert settings.min_epoch_steps == 0
