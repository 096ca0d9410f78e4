import numpy as np
import pytest

from deepexhaustive.metrics import Span
from deepexhaustive.reports.bootstrap import interval, paired_test, tally


def system(correct, gold=20):
    """Tallies in which as many are predicted as are gold, so that F is the share correct."""
    correct = np.atleast_2d(correct)
    return np.stack([np.full_like(correct, gold), np.full_like(correct, gold), correct], axis=-1)


def test_sentences_are_tallied_by_document():
    a, b, c = Span(0, 0, 1, "DNA"), Span(1, 0, 1, "DNA"), Span(3, 0, 2, "RNA")
    found = tally({a, b, c}, {a, c._replace(type="DNA")}, documents=[7, 7, 8, 9])
    assert found.tolist() == [[2, 1, 1], [0, 0, 0], [1, 1, 0]]


def test_nothing_to_score_gives_zero():
    assert interval(tally(set(), set(), [0, 1])[None]) == (0, 0)


def test_the_interval_agrees_with_the_standard_error_of_a_mean():
    correct = np.random.default_rng(1).integers(8, 21, size=400)
    scores = 5 * correct
    margin = 1.96 * scores.std() / np.sqrt(len(scores))
    expected = (scores.mean() - margin, scores.mean() + margin)
    assert interval(system(correct)) == pytest.approx(expected, abs=0.1 * margin)
    assert interval(system(correct)) == interval(system(correct))


def test_seeds_that_disagree_widen_the_interval():
    assert interval(system([[15] * 50] * 3)) == (75, 75)
    assert interval(system([[13] * 50, [15] * 50, [17] * 50])) == (65, 85)


def test_pairing_finds_a_small_steady_gain_that_the_intervals_hide():
    base = np.random.default_rng(2).integers(0, 20, size=60)
    better, worse = system(base + 1), system(base)
    assert interval(better)[0] < interval(worse)[1]
    found = paired_test(better, worse)
    assert (found.value, found.low, found.high) == pytest.approx((5, 5, 5))
    assert found.p_value < 0.002
    assert paired_test(worse, better).value == pytest.approx(-5)


def test_a_system_does_not_differ_from_itself():
    same = system(np.arange(20))
    assert paired_test(same, same).p_value == 1


def test_equal_systems_are_told_apart_about_one_time_in_twenty():
    random = np.random.default_rng(3)
    pairs = [[system(random.binomial(20, 0.7, size=60)) for _ in "ab"] for _ in range(200)]
    assert 3 <= sum(paired_test(*pair).p_value < 0.05 for pair in pairs) <= 20


def test_other_documents_cannot_be_paired():
    with pytest.raises(ValueError, match="same documents"):
        paired_test(system([1, 2]), system([1, 2, 3]))
