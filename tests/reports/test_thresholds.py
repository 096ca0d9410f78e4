import numpy as np
import pytest

from deepexhaustive.metrics import Counts
from deepexhaustive.reports.thresholds import Thresholds, calibration_error

OUTCOMES = [(1.0, True), (0.7, True), (0.55, False), (0.25, True), (0.1, False)]


def test_calibration_error_is_the_weighted_gap_of_each_bin():
    scores, correct = [0.9, 1.0, 0.95, 0.3], [True, False, True, True]
    assert calibration_error(scores, correct) == pytest.approx((3 * (0.95 - 2 / 3) + 0.7) / 4)


def test_true_chances_are_calibrated_and_shrunken_ones_are_not():
    random = np.random.default_rng(0)
    chances = random.random(20_000)
    correct = random.random(len(chances)) < chances
    assert calibration_error(chances, correct) < 0.01
    assert calibration_error(0.8 * chances, correct) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(("in_use", "row"), [(0.33, "0.33 (in use)"), (None, "argmax (in use)")])
def test_the_table_has_the_threshold_in_use_and_the_best_one(in_use, row):
    thresholds = Thresholds.of(4, OUTCOMES[:3], OUTCOMES, in_use)
    rows = {name: tuple(counts[:3]) for name, *counts in thresholds.table().rows}
    assert (rows[row], rows["0.15"], rows["0.7"]) == ((4, 3, 2), (4, 4, 3), (4, 2, 2))
    assert thresholds.notes()[0].startswith("F is highest at the threshold 0.15, with 75.00.")


def test_without_predictions_there_is_no_calibration_error():
    thresholds = Thresholds.of(4, [], [], 0.5)
    assert (thresholds.calibration_error, thresholds.notes()) == (None, [])
    assert set(thresholds.counts.values()) == {Counts(4, 0, 0)}
