"""A mention's score is the chance that it is right."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from deepexhaustive import Tagger
from deepexhaustive.calibration import KNOTS, Calibration, calibrate
from deepexhaustive.decoding import Predictions
from deepexhaustive.metrics import Span
from deepexhaustive.model.labels import Labels
from deepexhaustive.settings import Settings

TEXT = "IL-2 gene expression and NF-kappa B activation through CD28 in human T cells."
SHAPES = {
    "too modest": lambda p: np.minimum(1.25 * p, 0.99),
    "too sure": lambda p: 0.7 * p,
    "steep": lambda p: p**3,
}


def predictions(count, chance, seed):
    """One-word sentences, whose mention is right with the `chance` of its probability."""
    random = np.random.default_rng(seed)
    p = random.uniform(0.05, 1, count)
    gold = tuple(Span(k, 0, 1, "X") for k in np.flatnonzero(random.random(count) < chance(p)))
    regions = np.array([(k, 0, 1) for k in range(count)]).reshape(-1, 3)
    return Predictions(Labels(("X",)), (1,) * count, (0,) * count, gold, regions, np.c_[1 - p, p])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_curve_recovers_the_true_chances(shape):
    curve = calibrate([predictions(5000, SHAPES[shape], 0)], Settings())
    p = np.linspace(0.1, 0.95, 50)
    assert np.abs(curve.score(p) - SHAPES[shape](p)).mean() < 0.02
    assert [curve.probability(s) for s in curve.score(p)] == pytest.approx(p)


@pytest.mark.parametrize("chance", [0, 1])
@pytest.mark.parametrize("count", [0, 3, 3000])
def test_any_dev_set_gives_a_rising_curve(count, chance):
    curve = calibrate([predictions(count, lambda p: chance, 0)], Settings(boundary_smoothing=0.9))
    assert (np.diff(curve.score([0, *KNOTS])) > 0).all()


def test_a_few_mentions_hardly_move_the_initial_models_curve():
    prior = calibrate([predictions(2000, SHAPES["too sure"], 0)], Settings())
    curve = calibrate([predictions(3, SHAPES["too modest"], 1)], Settings(), prior)
    assert curve.score(0.9) == pytest.approx(prior.score(0.9), abs=0.2)


@pytest.mark.parametrize("scores", [[0.5], KNOTS[::-1], [2 * knot for knot in KNOTS]])
def test_a_stored_curve_must_rise_within_0_and_1(scores):
    with pytest.raises(msgspec.ValidationError, match="not a rising curve"):
        msgspec.convert({"scores": scores}, Calibration)


def test_calibration_changes_scores_and_no_default_mention():
    calibrated, raw = Tagger.load(device="cpu"), Tagger.load(device="cpu")
    raw.saved = replace(raw.saved, calibration=Calibration())
    assert raw.threshold == 0.4
    before, after = raw.tag(TEXT), calibrated.tag(TEXT)
    assert [replace(m, score=None) for m in before] == [replace(m, score=None) for m in after]
    expected = calibrated.saved.calibration.score([m.score for m in before])
    assert [m.score for m in after] == pytest.approx(expected, abs=1e-3)


def test_a_threshold_is_the_score_that_a_mention_needs():
    tagger = Tagger.load(device="cpu")
    every = tagger.tag(TEXT, threshold=0.01)
    for threshold in (0.1, tagger.threshold, 0.85, 1):
        expected = [mention for mention in every if mention.score >= threshold]
        assert tagger.tag(TEXT, threshold=threshold) == expected
    assert 0 < len(tagger.tag(TEXT, threshold=0.85)) < len(tagger.tag(TEXT)) < len(every)
